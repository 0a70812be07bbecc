//! Policies: the indices that a kernel runs over, and how they are run.

mod ranges;
mod teams;
mod unchecked;

pub use ranges::Ranges;
pub use teams::Teams;
pub use unchecked::Unchecked;

use crate::kernel::{Body, ScanBody};
use crate::launch::{Domain, Schedule};

/// An execution policy, which gives the indices of a launch to a kernel whose parameter is `I`.
///
/// A plain range is Kokkos' `RangePolicy`, and an array of ranges is its `MDRangePolicy`.
/// [`parallel_for`](crate::ExecutionSpace::parallel_for) has an example.
///
/// | Policy | Kernel |
/// |---|---|
/// | `a..b` | `kernel!(\|i\| …)`, `\|i: i64\|` (also `isize`, `i32`) or `\|i: Lanes<T>\|` |
/// | `[a..b, c..d]`, of rank 1 to 6 | `kernel!(\|[i, j]\| …)`, `\|[i, j]: [i64; 2]\|` or `\|(j, i): (usize, Lanes<T>)\|` |
/// | [`Ranges`](crate::Ranges) | as for its ranges |
/// | [`Teams`](crate::Teams) | `kernel!(\|team: Team\| …)` or `\|team: Team<2>\|` |
/// | [`Unchecked`](crate::Unchecked) | as for the policy inside |
#[doc(alias("RangePolicy", "MDRangePolicy"))]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a policy for a kernel whose parameter is `{I}`",
    note = "`|i|` takes `a..b`, `|[i, j]|` takes `[a..b, c..d]`, `|team: Team|` takes `Teams::new(n)`, and `|team: Team<2>|` takes `Teams::grid([m, n])`",
    note = "bounds are `usize`, unless the parameter is signed, as in `|i: i64|`"
)]
pub trait Policy<I>: Indices + Serves<I> {}

/// Seals [`Policy`] for each type of index.
///
/// # Safety
/// The policy's domain has the rank of `I`, and holds only values of `I`.
pub unsafe trait Serves<I> {}

#[diagnostic::do_not_recommend]
impl<I, P: Indices + Serves<I>> Policy<I> for P {}

/// A policy with its type erased.
///
/// # Safety
/// Checks are off, in the schedule or in a body, only where the user has vouched for the subscripts.
pub unsafe trait Indices: 'static {
    /// The indices, with lanes counted one by one, and how to run them.
    fn indices(self) -> (Domain, Schedule);

    /// The body as this policy runs it.
    #[inline(always)]
    fn body<'a, B: Body>(
        &self,
        body: &'a B,
    ) -> &'a (impl Body<Index = B::Index, Output = B::Output> + use<Self, B>) {
        body
    }

    /// A scan's body as this policy runs it.
    #[inline(always)]
    fn scan_body<'a, B: ScanBody>(
        &self,
        body: &'a B,
    ) -> &'a (impl ScanBody<Output = B::Output> + use<Self, B>) {
        body
    }
}
