//! Policies: the indices that a kernel runs over.

use std::ops::Range;

use crate::Team;
use crate::launch::{Domain, MAX_RANGE_RANK};

/// The indices of a launch, for a kernel whose parameter is `I`.
///
/// | Policy | Kernel |
/// |---|---|
/// | `a..b` | `kernel!(\|i\| …)` |
/// | `[a..b, c..d]`, of rank 1 to 6 | `kernel!(\|[i, j]\| …)` |
/// | [`Teams`] | `kernel!(\|team: Team\| …)` |
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a policy for a kernel whose parameter is `{I}`",
    note = "`|i|` takes `a..b`, `|[i, j]|` takes `[a..b, c..d]`, and `|team: Team|` takes `Teams::new(n)`; bounds are `usize`"
)]
pub trait Policy<I>: Indices {}

/// A policy with its type erased.
///
/// # Safety
/// The domain has the rank of each index type that the policy serves.
pub unsafe trait Indices {
    /// The indices, and the team size if one is asked for.
    fn indices(self) -> (Domain, Option<usize>);
}

impl Policy<usize> for Range<usize> {}

// SAFETY: the rank is 1.
unsafe impl Indices for Range<usize> {
    #[inline]
    fn indices(self) -> (Domain, Option<usize>) {
        [self].indices()
    }
}

impl<const N: usize> Policy<[usize; N]> for [Range<usize>; N] {}

// SAFETY: the rank is `N`.
unsafe impl<const N: usize> Indices for [Range<usize>; N] {
    #[inline]
    fn indices(self) -> (Domain, Option<usize>) {
        const { assert!(N >= 1 && N <= MAX_RANGE_RANK, "a policy has 1 to 6 ranges") };
        let mut domain = Domain { rank: N, start: [0; MAX_RANGE_RANK], end: [1; MAX_RANGE_RANK] };
        for (axis, range) in self.iter().enumerate() {
            (domain.start[axis], domain.end[axis]) = (range.start, range.end);
        }
        (domain, None)
    }
}

/// A league of teams. The kernel runs once for each, and takes a [`Team`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Teams {
    league_size: usize,
    team_size: Option<usize>,
}

impl Teams {
    /// A league of this many teams, whose size the space picks.
    pub fn new(league_size: usize) -> Self {
        Self { league_size, team_size: None }
    }

    /// Asks for this many threads in each team. It is a hint: the host uses one, and a device uses
    /// fewer if the kernel's registers demand it. A launch with 0, or with more than
    /// [`max_team_size`](crate::DeviceInfo::max_team_size), is an error.
    #[must_use]
    pub fn team_size(self, threads: usize) -> Self {
        Self { team_size: Some(threads), ..self }
    }
}

impl Policy<Team> for Teams {}

// SAFETY: the rank is 1.
unsafe impl Indices for Teams {
    #[inline]
    fn indices(self) -> (Domain, Option<usize>) {
        ((0..self.league_size).indices().0, self.team_size)
    }
}

/// What einkorn publishes.
pub mod exports {
    pub use super::{Policy, Teams};
}
