//! The options that settle what a table leaves ambiguous.

use std::path::Path;

use anyhow::Result;
use clap::{Args, ValueEnum};
use einkorn_gp::Table;
use einkorn_table::{DateOrder, Options};
use serde::{Deserialize, Serialize};

#[derive(Args)]
pub struct Dialect {
    /// The decimal mark, for numbers like 1.234 and 1,234 [default: what the other cells show]
    #[arg(long, value_name = "MARK", ignore_case = true)]
    decimal_mark: Option<Mark>,
    /// What comes first in dates like 01/02/2024 [default: what the other cells show]
    #[arg(long, value_name = "FIRST", ignore_case = true)]
    pub date_order: Option<Order>,
    /// The row that has the headings, from 1 [default: what the table shows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    header_row: Option<u16>,
    /// Leave out the rows that lack a value, which are otherwise an error
    #[arg(long)]
    pub skip_incomplete: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    #[value(alias = "dmy")]
    Day,
    #[value(alias = "mdy")]
    Month,
}

impl From<Order> for DateOrder {
    fn from(order: Order) -> Self {
        if order == Order::Day { Self::DayFirst } else { Self::MonthFirst }
    }
}

impl Dialect {
    /// `earlier_mark` is the decimal mark where the table shows none.
    pub fn read(&self, path: &Path, expected: &[&str], earlier_mark: Option<char>) -> Result<Table> {
        let options = Options {
            expected,
            header_row: self.header_row.map(usize::from),
            decimal_mark: self.decimal_mark.map(|mark| if matches!(mark, Mark::Point) { '.' } else { ',' }),
            earlier_mark,
            usual_mark: None,
        };
        Ok(Table { cells: einkorn_table::Table::read(path, options)? })
    }

    /// The order of a column's dates, if the user or its cells tell it.
    pub fn order(&self, table: &Table, column: usize) -> Option<Order> {
        let shown = |order| if order == DateOrder::DayFirst { Order::Day } else { Order::Month };
        self.date_order.or_else(|| table.cells.date_order(column).map(shown))
    }
}
