//! A digest must depend on what its program computes, or a wrong value would pass unseen.
//!
//! Each expression of a primitive type is spoilt in turn, as a miscompilation would spoil it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::panic;

use einkorn_generator::{Input, Program};

type Tapped = (u64, usize, fn(Input) -> u64);

include!(concat!(env!("OUT_DIR"), "/tapped.rs"));

thread_local! {
    static SPOILT: Cell<Option<usize>> = const { Cell::new(None) };
    static REACHED: RefCell<BTreeSet<usize>> = const { RefCell::new(BTreeSet::new()) };
}

trait Spoil {
    fn spoil(self) -> Self;
}

macro_rules! spoil {
    ($($ty:ty),* => |$value:ident| $spoilt:expr) => {
        $(impl Spoil for $ty {
            fn spoil(self) -> Self {
                let $value = self;
                $spoilt
            }
        })*
    };
}
spoil!(bool, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize => |value| !value);
spoil!(f32, f64 => |value| if value.is_finite() { -1.5 * value - 1.0 } else { 1.0 });

fn tap<T: Spoil>(number: usize, value: T) -> T {
    match SPOILT.get() {
        None => REACHED.with_borrow_mut(|reached| _ = reached.insert(number)),
        Some(spoilt) if spoilt == number => return value.spoil(),
        Some(_) => {}
    }
    value
}

#[test]
fn digests_depend_on_most_expressions_and_on_their_inputs() {
    let mut taps = 0;
    let mut reached = 0;
    let mut noticed = 0;
    let mut inputs = 0;
    let mut faults = 0;
    let mut distinct = 0;
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    for &(seed, count, run) in TAPPED {
        let program = Program::new(seed);
        let results = || program.inputs.iter().map(|&input| panic::catch_unwind(|| run(input)).ok());
        SPOILT.set(None);
        let right: Vec<_> = results().collect();
        taps += count;
        inputs += right.len();
        faults += right.iter().filter(|result| result.is_none()).count();
        distinct += right.iter().flatten().collect::<BTreeSet<_>>().len();
        for number in REACHED.take() {
            SPOILT.set(Some(number));
            reached += 1;
            noticed += usize::from(results().ne(right.iter().copied()));
        }
    }
    panic::set_hook(hook);

    let percent = |part: usize, whole: usize| 100 * part / whole;
    let [reached, noticed] = [reached, noticed].map(|part| percent(part, taps));
    let [faults, distinct] = [faults, distinct].map(|part| percent(part, inputs));
    println!("of {taps} expressions, {reached}% run and {noticed}% change a result when spoilt");
    println!("of {inputs} inputs, {faults}% fault and {distinct}% give a digest that no other does");
    // The rest are masked as in any program: by a comparison, a `min`, or a branch that is not taken.
    assert!(reached >= 85 && noticed >= 60);
    assert!((1..=10).contains(&faults) && distinct >= 85);
}
