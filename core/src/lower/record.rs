//! Structs and `Option`.

use einkorn_ir::{Expr, OPTION, Place, Type};

use super::builder::{Builder, Live};
use super::fold::boolean;
use super::place::part;
use crate::reflection::syntax::Node;

impl Builder<'_> {
    /// The field with this name, or at this position.
    pub fn field(&mut self, place: &Place, name: &str) -> Live<Place> {
        let position = |count: usize| name.parse().ok().filter(|&k| k < count);
        let (found, origin) = match &place.ty {
            Type::Bundle(fields, origin) => {
                (fields.iter().position(|(field, _)| *field == name), origin.as_ref())
            }
            Type::Record(_) if place.ty.is_named(OPTION) => (Some(1), None),
            Type::Record(record) if record.names.is_empty() => {
                (position(record.fields.len()), record.origin.as_ref())
            }
            Type::Record(record) => {
                (record.names.iter().position(|field| *field == name), record.origin.as_ref())
            }
            Type::Array(_, length) => (position(*length), None),
            _ => (None, None),
        };
        let found =
            found.filter(|&field| origin.is_none_or(|origin| origin.shows(field, self.syntax.module)));
        let Some(position) = found else {
            return self.refuse(format!(
                "a device has no field `{name}`, since it is skipped or is reached through `Deref`"
            ));
        };
        Ok(match self.module.fields(&place.clone().read()) {
            Some(mut fields) => self.located(fields.swap_remove(position)),
            None => part(place, position),
        })
    }

    /// A struct expression, or `Some`.
    pub fn structure(&mut self, fact: usize, names: &[&str], values: &[Node]) -> Live<Expr> {
        let mut values = self.operands(values)?;
        let whole = self.blank(self.ty(fact));
        if let Some(rest) = values.split_off(names.len()).pop() {
            self.assign(whole.clone(), rest);
        } else if whole.ty.is_named(OPTION) {
            self.assign(part(&whole, 0), boolean(true));
        }
        for (name, value) in names.iter().zip(values) {
            let field = self.field(&whole, name)?;
            self.assign(field, value);
        }
        Ok(whole.read())
    }
}
