#![allow(unused)]
use einkorn::prelude::*;

macro_rules! chained {
    ([] $($terms:tt)*) => { kernel!(|i| i $($terms)*) }; // refused
    ([$one:tt $($more:tt)*] $($terms:tt)*) => { chained!([$($more)*] $($terms)* $($terms)*) };
}

macro_rules! nested {
    ([] $inner:tt) => { kernel!(|_| $inner) };
    ([$one:tt $($more:tt)*] $inner:tt) => { nested!([$($more)*] [[[[[[[[[[$inner]]]]]]]]]]) }; // refused
}

fn main() {
    chained!([1 2 3 4 5 6 7 8 9] + 1);
    nested!([1 2 3 4 5 6 7] 0);
}
