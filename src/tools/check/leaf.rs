//! The primitives within a type.

use einkorn_ir::{Scalar, Type};

/// One primitive within a value. Padding has none.
pub struct Leaf {
    pub offset: usize,
    pub scalar: Scalar,
    /// The way to it, as Rust would write it.
    pub path: String,
}

/// The primitives of a type, in the order of declaration.
pub fn leaves(ty: &Type) -> Vec<Leaf> {
    let within = |offset: usize, step: String, part: &Type| {
        let outer = move |leaf: Leaf| Leaf {
            offset: offset + leaf.offset,
            path: format!("{step}{}", leaf.path),
            ..leaf
        };
        leaves(part).into_iter().map(outer)
    };
    match ty {
        Type::Scalar(scalar) => vec![Leaf { offset: 0, scalar: *scalar, path: String::new() }],
        Type::Array(element, length) if element.size() > 0 => {
            (0..*length).flat_map(|k| within(k * element.size(), format!("[{k}]"), element)).collect()
        }
        Type::Record(record) => {
            let step =
                |k: usize| record.names.get(k).map_or_else(|| format!(".{k}"), |name| format!(".{name}"));
            record
                .fields
                .iter()
                .enumerate()
                .flat_map(|(k, (offset, field))| within(*offset, step(k), field))
                .collect()
        }
        _ => Vec::new(),
    }
}
