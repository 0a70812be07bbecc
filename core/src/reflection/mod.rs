//! What the macros say of a kernel or a device function: its syntax, and the types that rustc inferred for it.

mod facts;
mod site;
pub mod syntax;

pub(crate) use facts::conjure;
pub use facts::{
    Callee, CaptureType, Description, Fact, Mode, NotDevice, ReducerDescription, ReducerStep, Slot, Token,
    VectorWidth, describe,
};
pub(crate) use facts::{Listed, ReducerForm};
pub use site::{Site, Vouched};
