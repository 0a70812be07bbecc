#![allow(unused)]
use einkorn::prelude::*;

pub struct Changing;

impl std::ops::Deref for Changing {
    type Target = usize;

    fn deref(&self) -> &usize {
        Box::leak(Box::new(std::process::id() as usize))
    }
}

static OFFSET: Changing = Changing;

#[device]
fn a_constant_that_runs_code() -> usize {
    *OFFSET // refused
}

fn main() {}
