//! The library and the command, against a plain recurrence.

mod alignments;
mod command;
mod readers;
mod samples;
mod scores;
mod searches;
