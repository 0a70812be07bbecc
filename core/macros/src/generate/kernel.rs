//! The expressions that `kernel!` and `reducer!` stand for.

use proc_macro2::TokenStream;
use syn::spanned::Spanned;

use super::{allowed, emit, facts, file, here, imports, numbered, slots, tree};
use crate::ast::{Closure, Mode, Unit};

pub fn kernel(unit: &Unit) -> TokenStream {
    let (mut captures, mut prologue) = (emit!(here() => let __captures = ();), TokenStream::new());
    for (position, capture) in unit.captures.iter().enumerate().rev() {
        let (path, span) = (&capture.path, capture.path.span());
        let (handle, local) = (numbered("handle", position, span), numbered("capture", position, span));
        let constant = match path {
            syn::Expr::Path(_) if capture.mode != Mode::Written => {
                emit!(span => __einkorn::is_constant(&|| { let _ = &#path; }))
            }
            _ => emit!(span => false),
        };
        captures.extend(match capture.mode {
            Mode::Copied => emit!(span =>
                let __captures = __einkorn::capture(&#path, #constant, __captures);
                let #local = *__captures.first();
            ),
            Mode::Borrowed | Mode::Written => {
                let borrow = if capture.mode == Mode::Borrowed {
                    prologue.extend(emit!(span => let #local = __einkorn::Lend::lend(#handle, __cx);));
                    emit!(span => __einkorn::read(&#path))
                } else {
                    emit!(span => __einkorn::write((#path).__reborrow()))
                };
                emit!(span => let #handle = #borrow; let __captures = __einkorn::capture(&#handle, #constant, __captures);)
            }
        });
        if capture.passed {
            captures.extend(emit!(span => let #handle = __einkorn::Pass(#local).__handle();));
            prologue.extend(emit!(span => let #handle = #handle.lend(__cx);));
        }
    }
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
        let (path, span) = (&capture.path, capture.path.span());
        let local = numbered("capture", position, span);
        captures.extend(
            emit!(span => let #local = __einkorn::copy(&#path); let __captures = (#local, __captures);),
        );
    }
    let (join, facts) = (entry(unit, &unit.closures[0], &TokenStream::new()), facts(unit));
    let describe = emit!(here() => move || (&__SYNTAX, #facts));
    expression(
        unit,
        &emit!(here() => #captures __einkorn::operator(__vouched, #identity, __captures, #join, #describe)),
    )
}

fn entry(unit: &Unit, closure: &Closure, prologue: &TokenStream) -> TokenStream {
    let file = file(unit);
    let closure = unit.closure(closure, &emit!(here() => let __cx = __cx.in_file(#file); #prologue));
    emit!(here() => #[inline(always)] move #closure)
}

fn expression(unit: &Unit, value: &TokenStream) -> TokenStream {
    let ([outer, inner], slots, syntax) = (imports(unit), slots(unit), tree::syntax(unit, "kernel"));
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
