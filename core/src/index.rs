//! A kernel's parameter.

use std::ops::Range;

use crate::Team;
use crate::context::Cx;
use crate::launch::{IndexForm, MAX_RANGE_RANK, SIGN};
use crate::value::Value;

/// What an index needs to know of its launch.
#[derive(Clone, Debug)]
pub struct Bounds {
    /// Where the domain ends on each axis.
    pub end: [usize; MAX_RANGE_RANK],
    /// As [`Launch::lanes`](crate::launch::Launch).
    pub lanes: Range<usize>,
}

/// Keeps the traits here to the library's own types.
pub trait Sealed {}

/// A kernel's parameter.
pub trait Index: Value + Sealed {
    /// The number of axes.
    const RANK: usize;
    /// How a device makes it.
    const FORM: IndexForm;

    /// The parameter at a point of the domain. Axes past the rank are ignored.
    fn at(point: &[usize; MAX_RANGE_RANK], bounds: &Bounds) -> Self;

    /// The context in which a kernel runs at this index.
    #[inline(always)]
    fn context<'a>(&self, cx: Cx<'a>) -> Cx<'a> {
        cx
    }
}

/// A parameter that is not a team.
#[diagnostic::on_unimplemented(
    message = "a kernel's parameter cannot be `{Self}`",
    note = "write `|i|`, `|[i, j]|` with up to 6 names, `|i: Lanes<T>|` or `|team: Team|`; an index is a `usize`, or is spelled `isize`, `i64` or `i32`"
)]
pub trait RangeIndex: Sealed {
    /// `Self`. A type that is refused here then causes no further error.
    type Checked;
}

/// A parameter that is a signed integer or an array of them, and not another type of that name.
pub trait SignedIndex: Sealed {
    /// `Self`.
    type Checked;
}

/// As [`SignedIndex`], and not an array.
pub trait SignedScalar: Sealed {
    /// `Self`.
    type Checked;
}

impl<T: SignedIndex + crate::Int> SignedScalar for T {
    type Checked = Self;
}

/// A parameter whose last axis is lanes. Its policy is `N` plain ranges.
///
/// # Safety
/// Its `RANK` is `N`, and its `FORM` is `Lanes`.
pub unsafe trait LaneIndex<const N: usize>: Index {}

/// A parameter with `R` axes, of which the last is lanes.
#[diagnostic::on_unimplemented(
    message = "a kernel's parameter cannot be `{Self}`",
    note = "write `|i: Lanes<T>|` or `|(j, i): (usize, Lanes<T>)|`; without lanes, write `|[i, j]|`"
)]
pub trait LanesIndex<const R: usize>: Sealed {
    /// `Self`.
    type Checked;
}

#[diagnostic::do_not_recommend]
impl<I: LaneIndex<R>, const R: usize> LanesIndex<R> for I {
    type Checked = Self;
}

/// A parameter that is a team with `R` axes, and not another type of that name.
pub trait TeamIndex<const R: usize>: Sealed {
    /// `Self`.
    type Checked;
}

macro_rules! integers {
    ($form:ident, $flipped:expr, [$($marker:ident),*]: $name:ty) => {
        $(
            #[diagnostic::do_not_recommend]
            impl $marker for $name {
                type Checked = Self;
            }

            #[diagnostic::do_not_recommend]
            impl<const N: usize> $marker for [$name; N] {
                type Checked = Self;
            }
        )*

        impl Sealed for $name {}
        impl<const N: usize> Sealed for [$name; N] {}

        impl Index for $name {
            const RANK: usize = 1;
            const FORM: IndexForm = IndexForm::$form;

            #[inline(always)]
            fn at(point: &[usize; MAX_RANGE_RANK], _: &Bounds) -> Self {
                (point[0] ^ $flipped) as $name
            }
        }

        impl<const N: usize> Index for [$name; N] {
            const RANK: usize = N;
            const FORM: IndexForm = IndexForm::$form;

            #[inline(always)]
            fn at(point: &[usize; MAX_RANGE_RANK], _: &Bounds) -> Self {
                let mut index = [0; N];
                let mut axis = 0;
                while axis < N {
                    index[axis] = (point[axis] ^ $flipped) as $name;
                    axis += 1;
                }
                index
            }
        }
    };
}

integers!(Unsigned, usize::MIN, [RangeIndex]: usize);
integers!(Signed, SIGN, [SignedIndex]: isize);
integers!(Signed, SIGN, [SignedIndex]: i64);
integers!(Signed, SIGN, [SignedIndex]: i32);

impl<const R: usize> TeamIndex<R> for Team<R> {
    type Checked = Self;
}

impl<const R: usize> Sealed for Team<R> {}

impl<const R: usize> Index for Team<R> {
    const RANK: usize = R;
    const FORM: IndexForm = IndexForm::Team;

    #[inline(always)]
    fn at(point: &[usize; MAX_RANGE_RANK], bounds: &Bounds) -> Self {
        Team::new(Index::at(point, bounds), Index::at(&bounds.end, bounds))
    }
}
