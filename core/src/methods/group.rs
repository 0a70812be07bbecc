//! The methods of a group, which on the host is one thread.

use std::marker::PhantomData;

use einkorn_ir::Exchange;

use super::intrinsic::{Builtin, builtin};
use crate::context::{Cx, Flow};
use crate::reflection::{Fact, Token};
use crate::value::Data;
use crate::{Group, Int};

builtin!(group_rank[](_group: &Group) -> usize, effects: false, R => Fact::Group { size: false }, 0);
builtin!(group_size[](_group: &Group) -> usize, effects: false, R => Fact::Group { size: true }, 1);
builtin!(group_ballot[](_group: &Group, vote: bool) -> u64, effects: false, R => Fact::Exchange(Exchange::Ballot), vote.into());
builtin!(group_match_byte[](_group: &Group, _byte: u8) -> u64, effects: false, R => Fact::Exchange(Exchange::Match), 1);

macro_rules! shuffles {
    ($($name:ident $op:ident),*) => {$(
        builtin!($name[T: Data](_group: &Group, value: T, _other: usize) -> T, effects: false, R => Fact::Exchange(Exchange::$op), value);
    )*};
}

shuffles!(group_shuffle Shuffle, group_shuffle_up ShuffleUp, group_shuffle_down ShuffleDown, group_shuffle_xor ShuffleXor);

#[einkorn_macros::device(crate = crate)]
pub fn group_any(group: &Group, vote: bool) -> bool {
    group.ballot(vote) != 0
}

#[einkorn_macros::device(crate = crate)]
pub fn group_all(group: &Group, vote: bool) -> bool {
    group.ballot(!vote) == 0
}

#[einkorn_macros::device(crate = crate)]
pub fn group_match_any<T: Int>(group: &Group, value: T) -> u64 {
    let mut peers = u64::MAX;
    #[unroll]
    for byte in 0..T::BITS as usize / 8 {
        peers &= group_match_byte(group, (value >> (8 * byte)).cast());
    }
    peers
}
