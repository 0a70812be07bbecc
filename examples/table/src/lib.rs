//! Tables as people save them, for einkorn's applications. None of it is stable.
//!
//! A [`Reader`] goes through a file of any length row by row, and a [`Table`] holds all of one.

#![forbid(unsafe_code)]

mod cell;
mod date;
mod decimals;
mod error;
mod header;
mod layout;
mod number;
mod options;
mod reader;
mod rows;
mod separator;
mod table;
mod totals;
mod units;

pub use self::cell::{escaped, is_missing};
pub use self::date::{DateOrder, written};
pub use self::error::{Error, Result, quoted};
pub use self::header::Header;
pub use self::options::Options;
pub use self::reader::Reader;
pub use self::rows::Row;
pub use self::table::{Kind, Table};
