//! Leagues of teams.

use super::{Indices, Serves};
use crate::Team;
use crate::launch::{Domain, Schedule};

/// A policy that runs the kernel once for each team of threads. The kernel takes a [`Team`].
///
/// This is Kokkos' `TeamPolicy`, or a grid of thread blocks in CUDA. All the teams together are called the *league*. It
/// has `R` axes, from 1 to 6.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let ranks = space.parallel_reduce("ranks", Teams::new(5), Sum, kernel!(|team: Team| team.league_rank()))?;
/// assert_eq!(ranks, 10);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[doc(alias("TeamPolicy", "league", "grid"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "a policy does nothing until a space launches it"]
pub struct Teams<const R: usize = 1> {
    extents: [usize; R],
    team_size: Option<usize>,
    chunk: Option<usize>,
}

impl Teams {
    /// Makes a league of this many teams. The space picks their size, as with `Kokkos::AUTO`.
    pub fn new(league_size: usize) -> Self {
        Self::grid([league_size])
    }
}

impl<const R: usize> Teams<R> {
    /// Makes a league with this many teams along each axis, for a kernel that takes `Team<R>`.
    pub fn grid(extents: [usize; R]) -> Self {
        Self { extents, team_size: None, chunk: None }
    }

    /// Asks for this many threads in each team. It is a hint: the host uses one, and a device uses
    /// fewer if the kernel's registers demand it. A launch with 0, or with more than
    /// [`max_team_size`](crate::DeviceInfo::max_team_size), is an error.
    #[doc(alias = "blockDim")]
    pub fn team_size(self, threads: usize) -> Self {
        Self { team_size: Some(threads), ..self }
    }

    /// Has the host's threads take `chunk` teams at a time, as [`Ranges::dynamic`](crate::Ranges::dynamic) does.
    pub fn dynamic(self, chunk: usize) -> Self {
        Self { chunk: Some(chunk), ..self }
    }
}

// SAFETY: the rank is `R`.
unsafe impl<const R: usize> Serves<Team<R>> for Teams<R> {}

// SAFETY: checks stay on.
unsafe impl<const R: usize> Indices for Teams<R> {
    #[inline]
    fn indices(self) -> (Domain, Schedule) {
        let (domain, schedule) = self.extents.map(|extent| 0..extent).indices();
        (domain, Schedule { team_size: self.team_size, chunk: self.chunk, ..schedule })
    }
}
