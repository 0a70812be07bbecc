//! What is known of a value: the integers and `bool`s within it, by their offsets.

use super::condition::Condition;
use super::polynomial::Polynomial;
use crate::{Scalar, Type};

/// A type with more integers than this is a table or a vector, and no source of subscripts.
const MAX_FIELDS: usize = 32;

#[derive(Clone, PartialEq)]
pub(super) enum Content {
    /// An integer that is congruent to this, modulo the size of its type's range.
    Integer(Polynomial),
    Bool(Condition),
}

#[derive(Clone, PartialEq)]
pub(super) struct Field {
    pub(super) offset: usize,
    pub(super) scalar: Scalar,
    pub(super) content: Content,
}

/// A view counts as the array of its extents, and a reference as its target.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Value(pub(super) Vec<Field>);

impl Value {
    pub(super) fn integer(value: Polynomial, scalar: Scalar) -> Self {
        Self(vec![Field { offset: 0, scalar, content: Content::Integer(value) }])
    }

    pub(super) fn condition(condition: Condition) -> Self {
        Self(vec![Field { offset: 0, scalar: Scalar::Bool, content: Content::Bool(condition) }])
    }

    pub(super) fn view(extents: impl IntoIterator<Item = Polynomial>) -> Self {
        let field = |(axis, extent)| Field {
            offset: axis * size_of::<usize>(),
            scalar: Scalar::U64,
            content: Content::Integer(extent),
        };
        Self(extents.into_iter().enumerate().map(field).collect())
    }

    /// The part of a constant that has this type, and begins the bytes.
    pub(super) fn of_bytes(bytes: &[u8], ty: &Type) -> Self {
        let field = |(offset, scalar): (usize, Scalar)| {
            let content = match integer(&bytes[offset..][..scalar.size()], scalar) {
                value if scalar == Scalar::Bool => Content::Bool((value != 0).into()),
                value => Content::Integer(value.into()),
            };
            Field { offset, scalar, content }
        };
        Self(fields(ty).into_iter().map(field).collect())
    }

    pub(super) fn get(&self, offset: usize, scalar: Scalar) -> Option<&Content> {
        self.0
            .iter()
            .find(|field| (field.offset, field.scalar) == (offset, scalar))
            .map(|field| &field.content)
    }

    pub(super) fn part(&self, offset: usize, size: usize) -> Self {
        let within =
            |field: &&Field| field.offset >= offset && field.offset + field.scalar.size() <= offset + size;
        Self(
            self.0
                .iter()
                .filter(within)
                .map(|field| Field { offset: field.offset - offset, ..field.clone() })
                .collect(),
        )
    }

    pub(super) fn overwrite(&mut self, offset: usize, size: usize, part: Self) {
        self.0.retain(|field| field.offset + field.scalar.size() <= offset || field.offset >= offset + size);
        let room = MAX_FIELDS.saturating_sub(self.0.len());
        self.0.extend(
            part.0.into_iter().take(room).map(|field| Field { offset: field.offset + offset, ..field }),
        );
    }
}

pub(super) fn is_integer(scalar: Scalar) -> bool {
    !scalar.is_float() && scalar != Scalar::Bool && scalar.size() <= 8
}

fn integer(bytes: &[u8], scalar: Scalar) -> i128 {
    scalar.integer_value(bytes.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte)))
}

/// The offset and the type of each integer and `bool` that is followed in a value of this type.
pub(super) fn fields(ty: &Type) -> Vec<(usize, Scalar)> {
    let shifted =
        |offset: usize, ty: &Type| fields(ty).into_iter().map(move |(at, scalar)| (offset + at, scalar));
    let mut found: Vec<_> = match ty {
        Type::Scalar(scalar) if is_integer(*scalar) || *scalar == Scalar::Bool => vec![(0, *scalar)],
        Type::Array(element, length) if *length <= MAX_FIELDS => {
            let each = fields(element);
            let copies = (0..*length).map(|k| k * element.size());
            copies.flat_map(|offset| each.iter().map(move |&(at, scalar)| (offset + at, scalar))).collect()
        }
        Type::Record(record) => {
            record.fields.iter().flat_map(|(offset, field)| shifted(*offset, field)).collect()
        }
        Type::View { rank, .. } => (0..*rank).map(|axis| (axis * size_of::<usize>(), Scalar::U64)).collect(),
        _ => Vec::new(),
    };
    if found.len() > MAX_FIELDS {
        found.clear();
    }
    found
}
