//! Files of the same features for different ids.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::table::{Table, are_equal};

/// The rows of some tables, one after another. A column that a table lacks is missing in its rows.
#[derive(Clone, Debug, Default)]
pub struct Union {
    pub tables: Vec<Table>,
    /// Each id's table, and its row there.
    rows: IndexMap<String, [usize; 2]>,
    /// The ids whose features are unreliable, and why.
    pub conflicts: HashMap<String, String>,
}

impl From<Table> for Union {
    fn from(table: Table) -> Self {
        let mut union = Self::default();
        union.push(table);
        union
    }
}

impl Union {
    /// Adds a table. An id that an earlier one has stays with that.
    pub fn push(&mut self, table: Table) {
        let ids = table.ids.clone();
        self.push_by_key(table, ids.iter().zip(&ids), |_| unreachable!("each id is its own key"));
    }

    /// The same for one whose rows are found by a key for each id. `conflict` judges an id whose keys' rows differ.
    pub fn push_by_key<'a>(
        &mut self,
        table: Table,
        keys: impl Iterator<Item = (&'a String, &'a String)>,
        conflict: impl Fn(&str) -> String,
    ) {
        let own = self.tables.len();
        for (id, row) in keys.filter_map(|(id, key)| Some((id, table.ids.get_index_of(key)?))) {
            let [source, first] = *self.rows.entry(id.clone()).or_insert([own, row]);
            if source != own {
                continue;
            }
            let differs = first != row && !are_equal(table.row(first), table.row(row));
            let found = if differs { Some(conflict(id)) } else { table.conflicts.get(&row).cloned() };
            self.conflicts.extend(found.map(|reason| (id.clone(), reason)));
        }
        self.tables.push(table);
    }

    /// Forgets the ids whose values are all missing, which would otherwise pass for the mean.
    pub fn drop_blank_rows(&mut self) {
        self.rows.retain(|_, &mut [table, row]| {
            let table = &self.tables[table];
            table.has_value(row, table.columns.values().copied())
        });
    }

    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.rows.keys()
    }

    pub fn has(&self, id: &str) -> bool {
        self.rows.contains_key(id)
    }

    /// The file in which an id's row looks like totals or a comment.
    pub fn file_of_remark(&self, id: &str) -> Option<&str> {
        let [table, row] = self.rows[id];
        self.tables[table].remarks.contains(&row).then_some(&self.tables[table].file)
    }

    pub fn columns(&self) -> Vec<String> {
        let names: IndexSet<_> = self.tables.iter().flat_map(|table| table.columns.keys()).collect();
        names.into_iter().cloned().collect()
    }

    /// A function that copies an id's values to the places of their names, and leaves the other places as they are.
    /// It returns whether the id has any.
    pub fn copier(&self, names: &[String]) -> impl Fn(&str, &mut [f32]) -> bool + use<'_> {
        let places = |table: &Table| -> Vec<_> {
            names.iter().enumerate().filter_map(|(to, name)| Some((table.place(name)?, to))).collect()
        };
        let places: Vec<_> = self.tables.iter().map(places).collect();
        move |id, into| {
            let [table, row] = self.rows[id];
            let values = self.tables[table].row(row);
            places[table].iter().for_each(|&(from, to)| into[to] = values[from]);
            self.tables[table].has_value(row, places[table].iter().map(|&(from, _)| from))
        }
    }
}
