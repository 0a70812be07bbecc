//! The expressions that `kernel!` and `reducer!` stand for.

use proc_macro2::{Span, TokenStream};
use syn::spanned::Spanned;

use super::{allowed, emit, facts, file, here, imports, numbered, slots, tree};
use crate::ast::{Closure, Mode, Unit};

/// The statements that take a unit's captures, and those that begin each run of its closure. `list`
/// puts a capture, and whether it is a constant, in front of `__captures`.
fn take(unit: &Unit, list: impl Fn(Span, &TokenStream, &TokenStream) -> TokenStream) -> [TokenStream; 2] {
    let mut captures = emit!(here() => let __captures = (););
    let mut prologue = TokenStream::new();
    for (position, capture) in unit.captures.iter().enumerate().rev() {
        let path = &capture.path;
        let span = capture.path.span();
        let (handle, local) = (numbered("handle", position, span), numbered("capture", position, span));
        let constant = match path {
            syn::Expr::Path(_) if capture.mode != Mode::Written => {
                emit!(span => __einkorn::is_constant(&|| { let _ = &#path; }))
            }
            _ => emit!(span => false),
        };
        let borrow = match capture.mode {
            Mode::Copied => None,
            Mode::Receiver => Some(emit!(span => __einkorn::Pass((#path).__referent()).__receiver())),
            Mode::Referred => Some(emit!(span => __einkorn::Pass((#path).__referent()).__referred())),
            Mode::Borrowed => Some(emit!(span => __einkorn::read(&#path))),
            Mode::Written => Some(emit!(span => __einkorn::write((#path).__reborrow()))),
        };
        if let Some(borrow) = borrow {
            let list = list(span, &emit!(span => #handle), &constant);
            captures.extend(emit!(span => let #handle = #borrow; let __captures = #list;));
        } else {
            let list = list(span, &emit!(span => #path), &constant);
            captures.extend(emit!(span => let __captures = #list; let #local = *__captures.first();));
        }
        if !matches!(capture.mode, Mode::Copied | Mode::Written) {
            prologue.extend(emit!(span => let #local = __einkorn::Lend::lend(#handle, __cx);));
        }
        if capture.passed {
            captures.extend(emit!(span => let #handle = __einkorn::Pass(#local).__handle();));
            prologue.extend(emit!(span => let #handle = #handle.lend(__cx);));
        }
    }
    [captures, prologue]
}

pub fn kernel(unit: &Unit) -> TokenStream {
    let [captures, prologue] =
        take(unit, |span, value, constant| emit!(span => __einkorn::capture(&#value, #constant, __captures)));
    let closures = unit.closures.iter().map(|closure| entry(unit, closure, &prologue));
    let make = if unit.closures.len() == 1 { emit!(here() => closure) } else { emit!(here() => scan) };
    let facts = facts(unit);
    expression(
        unit,
        &emit!(here() => #captures __einkorn::#make(__vouched, __captures, #(#closures,)* move || #facts)),
    )
}

pub fn reducer(identity: &syn::Expr, unit: &Unit) -> TokenStream {
    let mut captures = emit!(here() => let __captures = (););
    for (position, capture) in unit.captures.iter().enumerate().rev() {
        let path = &capture.path;
        let span = capture.path.span();
        let local = numbered("capture", position, span);
        captures.extend(
            emit!(span => let #local = __einkorn::copy(&#path); let __captures = (#local, __captures);),
        );
    }
    let join = entry(unit, &unit.closures[0], &TokenStream::new());
    let facts = facts(unit);
    let describe = emit!(here() => move || (&__SYNTAX, #facts));
    expression(
        unit,
        &emit!(here() => #captures __einkorn::operator(__vouched, #identity, __captures, #join, #describe)),
    )
}

pub fn callable(unit: &Unit) -> TokenStream {
    let [captures, prologue] =
        take(unit, |span, value, _| emit!(span => __einkorn::pair(&#value, __captures)));
    function(unit, &captures, &prologue)
}

/// A closure within other code, whose captures have these values.
pub(super) fn closure(unit: &Unit, values: &[TokenStream]) -> TokenStream {
    let locals: Vec<_> = (0..values.len()).map(|position| numbered("capture", position, here())).collect();
    let reversed = locals.iter().rev();
    let captures =
        emit!(here() => let __captures = (); #(let __captures = __einkorn::pair(&#reversed, __captures);)*);
    let function = function(unit, &captures, &TokenStream::new());
    emit!(here() => ({ let (#(#locals,)*) = (#(#values,)*); #function }))
}

fn function(unit: &Unit, captures: &TokenStream, prologue: &TokenStream) -> TokenStream {
    let body = entry(unit, &unit.closures[0], prologue);
    let facts = facts(unit);
    let describe = emit!(here() => move || (&__SYNTAX, #facts));
    expression(unit, &emit!(here() => #captures __einkorn::callable(__vouched, __captures, #body, #describe)))
}

fn entry(unit: &Unit, closure: &Closure, prologue: &TokenStream) -> TokenStream {
    let file = file(unit);
    let closure = unit.closure(closure, &emit!(here() => let __cx = __cx.in_file(#file); #prologue));
    let inlined = super::inlined();
    emit!(here() => #inlined move #closure)
}

fn expression(unit: &Unit, value: &TokenStream) -> TokenStream {
    let [outer, inner] = imports(unit);
    let slots = slots(unit);
    let syntax = tree::syntax(unit, "closure");
    let allowed = allowed(unit);
    emit!(here() => {
        #outer
        #allowed
        let __kernel = {
            #inner
            static __SYNTAX: __einkorn::Syntax = #syntax;
            static __SITE: __einkorn::Site = __einkorn::Site::new(&__SYNTAX);
            // SAFETY: the syntax, the closures and the facts come from one tree.
            let __vouched = unsafe { __SITE.vouch() };
            #slots
            #value
        };
        __kernel
    })
}
