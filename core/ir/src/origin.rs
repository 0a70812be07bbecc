//! Where a user's struct is declared. Rust passes over a field that it may not name, and looks on through `Deref`.

use std::any::TypeId;

/// The Rust type behind a record or a bundle.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    id: TypeId,
    /// Its path, whose first part stands for the crate.
    module: &'static str,
    fields: &'static [Visibility],
}

/// The module within which a field can be named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Visibility {
    /// The one whose path is the first so many parts of the struct's. With none, the field is public.
    Within(usize),
    /// The one this far above the struct's own.
    Above(usize),
}

impl Origin {
    /// Of `T`, which is declared in this module.
    pub fn of<T>(module: &'static str, fields: &'static [Visibility]) -> Box<Self> {
        Box::new(Self { id: typeid::of::<T>(), module, fields })
    }

    /// Whether code in that module can name the field at this position.
    pub fn shows(&self, field: usize, module: &str) -> bool {
        let depth = match self.fields[field] {
            Visibility::Within(depth) => depth,
            Visibility::Above(levels) => self.module.split("::").count().saturating_sub(levels),
        };
        module.split("::").take(depth).eq(self.module.split("::").take(depth))
    }
}
