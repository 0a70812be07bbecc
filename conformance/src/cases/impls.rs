//! A user's own impls mean in a kernel what they mean in Rust, or the kernel is refused.

use std::ops::Deref;

use einkorn::Result;
use einkorn::prelude::*;

use self::private::{Body, SAMPLE};
use crate::support::{agrees, pairs, refusal, vector};

mod private {
    use einkorn::prelude::*;

    #[derive(Clone, Copy, Element)]
    pub struct Body {
        pub mass: u32,
        pub charge: u32,
    }

    #[derive(Clone, Copy, Element)]
    pub struct Tracked {
        mass: u32,
        pub(super) charge: u32,
        pub body: Body,
    }

    pub const SAMPLE: Tracked = Tracked { mass: 1000, charge: 100, body: Body { mass: 2, charge: 3 } };

    impl std::ops::Deref for Tracked {
        type Target = Body;

        fn deref(&self) -> &Body {
            &self.body
        }
    }

    #[device]
    pub fn own_mass(tracked: &Tracked) -> u32 {
        tracked.mass
    }
}

#[derive(Clone, Copy, Element)]
struct Span {
    ends: [u32; 2],
    owner: u32,
}

impl Deref for Span {
    type Target = [u32; 2];

    fn deref(&self) -> &[u32; 2] {
        &self.ends
    }
}

#[derive(Clone, Copy, Element)]
struct Pair {
    both: (u32, u32),
    owner: u32,
}

impl Deref for Pair {
    type Target = (u32, u32);

    fn deref(&self) -> &(u32, u32) {
        &self.both
    }
}

#[device]
fn mass(body: &Body) -> u32 {
    body.mass
}

fn a_visible_field_comes_before_deref<E: ExecutionSpace>(space: &E) -> Result<()> {
    let p = vector(space, "p", &[SAMPLE])?;
    let fields = kernel!(|i| (p[i].charge, p[i].body.mass, private::own_mass(&p[i])));
    assert_eq!(space.parallel_reduce("fields", 0..1, (Sum, Sum, Sum), fields)?, (100, 2, 1000));
    // Rust itself finds a field that is captured alone.
    let one = SAMPLE;
    assert_eq!(space.parallel_reduce("captured", 0..1, Sum, kernel!(|_| one.mass))?, 2);
    Ok(())
}

fn what_rust_finds_through_deref_is_refused<E: ExecutionSpace>(space: &E) -> Result<()> {
    let p = vector(space, "p", &[SAMPLE])?;
    let span = vector(space, "span", &[Span { ends: [10, 30], owner: 7 }])?;
    let pair = vector(space, "pair", &[Pair { both: (10, 30), owner: 7 }])?;
    let typed = kernel!(|_| {
        let body: &Body = &p[0];
        body.charge
    });
    for message in [
        refusal(space.parallel_reduce("private", 0..1, Sum, kernel!(|_| p[0].mass))),
        refusal(space.parallel_reduce("numbered", 0..1, Sum, kernel!(|_| pair[0].1))),
        refusal(space.parallel_reduce("length", 0..1, Sum, kernel!(|_| span[0].len()))),
        refusal(space.parallel_reduce("argument", 0..1, Sum, kernel!(|_| mass(&p[0])))),
        refusal(space.parallel_reduce("typed", 0..1, Sum, typed)),
    ] {
        assert!(message.contains("`Deref`"), "{message}");
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Element)]
enum Rank {
    High = 7,
    Low = 0,
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[cfg_attr(not(target_os = "none"), derive(PartialOrd))]
struct Job(Rank, f32);

fn derived_comparisons_are_rusts<E: ExecutionSpace>(space: &E) -> Result<()> {
    let jobs = [Job(Rank::High, 0.0), Job(Rank::High, -0.0), Job(Rank::Low, 2.0), Job(Rank::Low, f32::NAN)];
    agrees!(space, pairs(&jobs), |(a, b)| [a == b, a != b, a < b, a <= b, a > b, a >= b, (1, a) < (1, b)]);
    Ok(())
}

crate::cases![
    a_visible_field_comes_before_deref,
    what_rust_finds_through_deref_is_refused,
    derived_comparisons_are_rusts,
];
