//! Leagues of teams.

use super::{Indices, Serves};
use crate::Team;
use crate::launch::{Domain, Schedule};

/// A league of teams with `R` axes, from 1 to 6. The kernel runs once for each, and takes a [`Team`].
///
/// ```
/// use einkorn::prelude::*;
///
/// # fn main() -> einkorn::Result<()> {
/// # let space = einkorn::auto()?;
/// let ranks = space.parallel_reduce("ranks", Teams::new(5), Sum, kernel!(|team: Team| team.league_rank()))?;
/// assert_eq!(ranks, 10);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "a policy does nothing until a space launches it"]
pub struct Teams<const R: usize = 1> {
    extents: [usize; R],
    team_size: Option<usize>,
    chunk: Option<usize>,
}

impl Teams {
    /// A league of this many teams, whose size the space picks.
    pub fn new(league_size: usize) -> Self {
        Self::grid([league_size])
    }
}

impl<const R: usize> Teams<R> {
    /// A league with this many teams along each axis, for a kernel that takes `Team<R>`.
    pub fn grid(extents: [usize; R]) -> Self {
        Self { extents, team_size: None, chunk: None }
    }

    /// Asks for this many threads in each team. It is a hint: the host uses one, and a device uses
    /// fewer if the kernel's registers demand it. A launch with 0, or with more than
    /// [`max_team_size`](crate::DeviceInfo::max_team_size), is an error.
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
