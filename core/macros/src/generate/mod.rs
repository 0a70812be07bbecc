//! The output of each macro.
//!
//! No token of the user's ever stands inside a generated `unsafe` block.

mod function;
mod host;
mod kernel;
mod place;
mod tree;

pub use function::{function, stand_in};
pub use kernel::{kernel, reducer};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote_spanned};
use syn::Ident;

use crate::ast::{EventKind, Fact, Unit, ours};

/// `quote!` with the macro's hygiene, at a user's span or else at the macro's call.
macro_rules! emit {
    ($span:expr => $($tokens:tt)*) => { quote::quote_spanned!($crate::ast::ours($span)=> $($tokens)*) };
}
use emit;

fn here() -> Span {
    Span::call_site()
}

fn numbered(name: &str, number: usize, span: Span) -> Ident {
    format_ident!("__{name}{number}", span = ours(span))
}

fn line(span: Span) -> u32 {
    span.unwrap().line().try_into().unwrap_or(u32::MAX)
}

fn file(unit: &Unit) -> String {
    unit.closures[0].span.unwrap().file()
}

/// The imports that generated code needs, in two nested scopes.
///
/// A device function has a twin of its name in the type namespace. Importing it in the inner scope
/// hides the outer stand-in; a plain function leaves the stand-in visible, which gives our error.
fn imports(unit: &Unit) -> [TokenStream; 2] {
    let root = &unit.root;
    let mut outer = emit!(here() => use #root::__private as __einkorn; use __einkorn::{PassByValue as _, Position as _, Reborrow as _};);
    let mut inner = TokenStream::new();
    for (callee, (path, count)) in unit.callees.iter().enumerate() {
        let alias = numbered("callee", callee, here());
        outer.extend(emit!(here() => type #alias = __einkorn::NotDevice<#count>;));
        inner.extend(emit!(here() => use #path as #alias;));
    }
    for event in &unit.events {
        if let (&EventKind::Call { callee }, Some(reason)) =
            (&event.kind, crate::check::must_be_pure(event.level))
        {
            let (alias, message) =
                (numbered("callee", callee, event.span), format!("this function uses atomics, but {reason}"));
            inner.extend(quote_spanned!(event.span=> const _: () = ::core::assert!(!#alias::HAS_SIDE_EFFECTS, #message);));
        }
    }
    [outer, inner]
}

/// The lints that the user allows, and those that our own code after a jump would set off.
fn allowed(unit: &Unit) -> TokenStream {
    let lists = &unit.allowed;
    emit!(here() => #[allow(unreachable_code, unreachable_patterns)] #(#[allow(#lists)])*)
}

fn slots(unit: &Unit) -> TokenStream {
    let inferred = unit.facts.iter().enumerate().filter(|(_, (_, fact))| !matches!(fact, Fact::Constant(_)));
    let slots = inferred.map(|(fact, &(span, _))| {
        let slot = numbered("slot", fact, span);
        emit!(span => let #slot = __einkorn::Slot::NEW;)
    });
    slots.collect()
}

/// The `Vec` of facts, read from the slots.
fn facts(unit: &Unit) -> TokenStream {
    let facts = unit.facts.iter().enumerate().map(|(position, &(span, ref fact))| {
        let slot = numbered("slot", position, span);
        match fact {
            Fact::Type => emit!(span => #slot.ty()),
            Fact::Literal(value) => emit!(span => __einkorn::Fact::constant(&#slot.of(#value))),
            Fact::Constant(value) => {
                emit!(span => __einkorn::Fact::constant(&__einkorn::Pass(#value).__operand()))
            }
            Fact::Call => emit!(span => #slot.callee()),
            Fact::Reducer => emit!(span => #slot.reducer()),
        }
    });
    emit!(here() => __einkorn::Vec::<__einkorn::Fact>::from([#(#facts),*]))
}
