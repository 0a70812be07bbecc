#![allow(unused)]
use einkorn::prelude::*;

type Counter<'a> = Atomic<'a, u32, 0, HostMemory>;

#[device]
fn bump(counter: Counter<'_>) -> u32 {
    counter.fetch_add([], 1)
}

#[device]
fn bump_indirectly(counter: Counter<'_>) -> u32 {
    bump(counter)
}

fn side_effects_behind_calls(counter: Counter<'_>) {
    kernel!(|team: Team| bump_indirectly(counter)); // refused
    kernel!(|i| bump_indirectly(counter), |i, before| ()); // refused
}

#[device]
fn even(n: u32) -> bool { // refused
    n == 0 || odd(n - 1)
}

#[device]
fn odd(n: u32) -> bool {
    n != 0 && even(n - 1)
}

#[device]
fn factorial(n: u32) -> u32 { // refused
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

fn main() {}
