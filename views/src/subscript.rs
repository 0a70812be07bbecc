//! What names an element or a subview, and the rank that results.

use std::ops::{Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use sealed::{Count, Cut, Rank, Subscript};

/// The index of one element in a view of rank `R`.
///
/// An index is a `[usize; R]`. At rank 1 it may also be a plain `usize`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an index into a view of rank {R}",
    note = "use `[usize; {R}]`, or a plain `usize` at rank 1"
)]
pub trait ViewIndex<const R: usize>: sealed::Index<R> {}

/// The part that [`View::subview`](crate::View::subview) takes from each of `R` axes.
///
/// This is a tuple with one entry for each axis: a range, `..`, or an index, which drops the axis. At rank 1 you may
/// leave out the tuple. Code that is generic over the rank can pass `[Range<usize>; R]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not select from a view of rank {R}",
    note = "give a tuple with a `usize`, a range or `..` for each of the {R} axes"
)]
pub trait Subscripts<const R: usize>: sealed::Cuts<R> {
    /// The rank of the subview, as a type.
    #[doc(hidden)]
    type Rank;
}

pub(crate) mod sealed {
    use std::ops::Bound;

    pub trait Index<const R: usize>: Copy {
        fn into_array(self) -> [usize; R];
    }

    pub trait Cuts<const R: usize> {
        fn cuts(self) -> [Cut; R];
    }

    /// What is taken from one axis.
    #[derive(Clone, Copy)]
    pub enum Cut {
        Index(usize),
        Range(usize, Bound<usize>),
    }

    /// A rank as a type, since stable Rust cannot add constants in a signature.
    pub struct Rank<const R: usize>;

    pub trait Count {
        type Next: Count;
    }

    pub trait Subscript {
        /// The rank once this axis is added to `N` others.
        type Plus<N: Count>: Count;

        fn cut(self) -> Cut;
    }
}

impl ViewIndex<1> for usize {}
impl sealed::Index<1> for usize {
    #[inline(always)]
    fn into_array(self) -> [usize; 1] {
        [self]
    }
}

impl<const R: usize> ViewIndex<R> for [usize; R] {}
impl<const R: usize> sealed::Index<R> for [usize; R] {
    #[inline(always)]
    fn into_array(self) -> [usize; R] {
        self
    }
}

macro_rules! successors {
    ($($rank:literal => $next:literal),*) => {$(
        impl Count for Rank<$rank> {
            type Next = Rank<$next>;
        }
    )*};
}

// No tuple is long enough to ask what follows 8, but the chain has to end somewhere.
successors!(0 => 1, 1 => 2, 2 => 3, 3 => 4, 4 => 5, 5 => 6, 6 => 7, 7 => 8, 8 => 8);

impl Subscript for usize {
    type Plus<N: Count> = N;

    fn cut(self) -> Cut {
        Cut::Index(self)
    }
}

macro_rules! ranges {
    ($($range:ty),*) => {$(
        impl Subscript for $range {
            type Plus<N: Count> = N::Next;

            fn cut(self) -> Cut {
                // None of these types excludes its start.
                let start = if let Bound::Included(&start) = self.start_bound() { start } else { 0 };
                Cut::Range(start, self.end_bound().cloned())
            }
        }
    )*};
}

ranges!(
    Range<usize>,
    RangeInclusive<usize>,
    RangeFrom<usize>,
    RangeTo<usize>,
    RangeToInclusive<usize>,
    RangeFull
);

macro_rules! rank_of {
    () => { Rank<0> };
    ($first:ident $($rest:ident)*) => { $first::Plus<rank_of!($($rest)*)> };
}

macro_rules! tuples {
    ($($rank:literal: ($($axis:ident $field:tt),*);)*) => {$(
        impl<$($axis: Subscript),*> Subscripts<$rank> for ($($axis,)*) {
            type Rank = rank_of!($($axis)*);
        }

        impl<$($axis: Subscript),*> sealed::Cuts<$rank> for ($($axis,)*) {
            fn cuts(self) -> [Cut; $rank] {
                [$(self.$field.cut()),*]
            }
        }
    )*};
}

tuples! {
    0: ();
    1: (A 0);
    2: (A 0, B 1);
    3: (A 0, B 1, C 2);
    4: (A 0, B 1, C 2, D 3);
    5: (A 0, B 1, C 2, D 3, E 4);
    6: (A 0, B 1, C 2, D 3, E 4, F 5);
    7: (A 0, B 1, C 2, D 3, E 4, F 5, G 6);
    8: (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
}

#[diagnostic::do_not_recommend]
impl<A: Subscript> Subscripts<1> for A {
    type Rank = rank_of!(A);
}

impl<A: Subscript> sealed::Cuts<1> for A {
    fn cuts(self) -> [Cut; 1] {
        [self.cut()]
    }
}

impl<const R: usize> Subscripts<R> for [Range<usize>; R] {
    type Rank = Rank<R>;
}

impl<const R: usize> sealed::Cuts<R> for [Range<usize>; R] {
    fn cuts(self) -> [Cut; R] {
        self.map(Subscript::cut)
    }
}

impl Cut {
    /// The first index and, if the axis stays, its new extent. Otherwise, what is wrong.
    pub(crate) fn within(self, extent: usize) -> Result<(usize, Option<usize>), String> {
        let (start, bound) = match self {
            Self::Index(index) if index < extent => return Ok((index, None)),
            Self::Index(index) => return Err(format!("index {index} is out of bounds")),
            Self::Range(start, bound) => (start, bound),
        };
        let end = match bound {
            Bound::Excluded(end) => end,
            // Extents are below `usize::MAX`, so a saturated end is still refused.
            Bound::Included(last) => last.saturating_add(1),
            Bound::Unbounded => extent,
        };
        if start <= end && end <= extent {
            return Ok((start, Some(end - start)));
        }
        let problem = if start.max(end) > extent { "is out of bounds" } else { "begins above its end" };
        Err(match bound {
            Bound::Excluded(end) => format!("range {start}..{end} {problem}"),
            Bound::Included(last) => format!("range {start}..={last} {problem}"),
            Bound::Unbounded => format!("range {start}.. {problem}"),
        })
    }
}
