//! A reader's options.

/// What is known of a table before it is read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Headings that it is likely to have, which tell the header from a title.
    pub expected: &'a [&'a str],
    /// The header's row from 1, if the user names it. With 0, each row is data.
    pub header_row: Option<usize>,
    /// The decimal mark, if the user names it.
    pub decimal_mark: Option<char>,
    /// The decimal mark of the table's format, for numbers that the file leaves ambiguous.
    pub usual_mark: Option<char>,
    /// The decimal mark of a table that this one goes with, which holds unless the file shows its own.
    pub earlier_mark: Option<char>,
}
