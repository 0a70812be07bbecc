//! Smith-Waterman local alignment scores of a query against many targets, on any einkorn backend.
//!
//! ```
//! use einkorn_align::{Database, Gaps, Matrix, read_fasta};
//!
//! let targets = read_fasta(&b">same\nGATTACA\n>gapped\nGATTTACA\n>other\nCCC\n"[..])?;
//! let queries = read_fasta(&b">query\ngattaca\n"[..])?;
//!
//! let space = einkorn::Rayon::new();
//! let database = Database::new(&space, &targets, Matrix::dna(2, -3), Gaps::new(1, 1)?)?;
//! assert_eq!(database.scores(&queries[0])?, [14, 12, 2]);
//! # Ok::<(), einkorn_align::Error>(())
//! ```

#![forbid(unsafe_code)]

mod error;
mod fasta;
mod lines;
mod matrix;
mod search;

pub use error::{Error, Result};
pub use fasta::{Sequence, read_fasta};
pub use matrix::Matrix;
pub use search::{Database, Gaps};
