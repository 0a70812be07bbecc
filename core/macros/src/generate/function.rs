//! The items that `#[device]` stands for: the function for plain Rust, and its twin for kernels.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::{allowed, emit, facts, file, here, imports, numbered, slots, tree};
use crate::ast::{EventKind, Level, Pattern, Unit, ours};

pub fn function(function: &syn::ItemFn, unit: &Unit) -> TokenStream {
    let (visibility, name, closure) = (&function.vis, &function.sig.ident, &unit.closures[0]);
    let (generics, bounds) = (&function.sig.generics, &function.sig.generics.where_clause);
    let instance = generics.split_for_impl().1;
    let turbofish = instance.as_turbofish();
    let types: Vec<_> = closure.parameters.iter().map(|(_, ty)| ty).collect();
    let arguments: Vec<_> = (0..types.len()).map(|k| numbered("argument", k, here())).collect();
    let result = closure.result.as_ref().map_or(emit!(here() => ()), ToTokens::to_token_stream);

    // Inlining carries the caller's instruction set and its proofs into the callee.
    let inline = function.attrs.iter().find(|attribute| {
        attribute.path().is_ident("inline")
            && attribute.parse_args::<syn::Ident>().is_ok_and(|how| how == "never")
    });
    let inline = inline.map_or(emit!(here() => #[inline(always)]), ToTokens::to_token_stream);

    let type_names = generics.type_params().map(|parameter| &parameter.ident);
    let token_generics = generics.params.iter().map(|parameter| match parameter {
        syn::GenericParam::Type(parameter) => parameter.ident.to_token_stream(),
        other => other.to_token_stream(),
    });
    let parameter_types = types.iter().map(|ty| emit!(ty.span() => <#ty as __einkorn::Value>::ty()));
    let bindings = closure.parameters.iter().zip(&arguments).map(|((pattern, ty), argument)| {
        unit.binding(pattern, None, &emit!(ty.span() => #argument), matches!(pattern, Pattern::Parts { .. }))
    });
    let body = unit.host(&closure.body, true);
    let body = emit!(result.span() => __einkorn::ops::data::<#result>(#body));

    let ([outer, inner], slots, facts, file) = (imports(unit), slots(unit), facts(unit), file(unit));
    let (syntax, summary) = (tree::syntax(unit, &name.unraw().to_string()), summary(unit));
    let (plain, allowed, mut twin) = (plain(function, unit), allowed(unit), name.clone());
    twin.set_span(ours(name.span()));
    emit!(here() =>
        #plain

        #[doc(hidden)]
        #visibility struct #twin {}

        #allowed
        const _: () = {
            #outer
            const _: () = {
                #inner
                static __SYNTAX: __einkorn::Syntax = #syntax;

                #[doc(hidden)]
                pub struct __Token<#(#token_generics),*>(__einkorn::PhantomData<fn() -> (#(#type_names,)*)>);

                #inline
                fn __enter #generics (__mode: __einkorn::Mode<'_, (#(#types,)*)>) -> __einkorn::Flow<#result> #bounds {
                    #slots
                    match __mode {
                        __einkorn::Mode::Run(__cx, (#(#arguments,)*)) => {
                            let __cx = __cx.in_file(#file);
                            #(#bindings)*
                            __einkorn::Ok(#body)
                        }
                        __einkorn::Mode::Describe(__facts) => {
                            *__facts = #facts;
                            __einkorn::Err(__einkorn::Stop)
                        }
                    }
                }

                impl #twin {
                    #summary

                    #[doc(hidden)]
                    #[inline(always)]
                    #[allow(clippy::too_many_arguments, clippy::type_complexity)]
                    pub fn __call #generics (__cx: __einkorn::Cx<'_>, #(#arguments: #types),*)
                        -> (__einkorn::Flow<#result>, __Token #instance) #bounds
                    {
                        // A function that only kernels call is not dead code.
                        let _ = #name #turbofish;
                        (__enter #turbofish (__einkorn::Mode::Run(__cx, (#(#arguments,)*))), __Token(__einkorn::PhantomData))
                    }
                }

                // SAFETY: the syntax, the body and the facts come from one tree.
                unsafe impl #generics __einkorn::Token for __Token #instance #bounds {
                    fn fact() -> __einkorn::Fact {
                        __einkorn::Fact::Function(__einkorn::Callee::new::<Self>(|| {
                            let mut __facts = __einkorn::Vec::new();
                            let _ = __enter #turbofish (__einkorn::Mode::Describe(&mut __facts));
                            let __parameters = __einkorn::Vec::from([#(#parameter_types),*]);
                            __einkorn::Description { syntax: &__SYNTAX, parameters: __parameters, facts: __facts }
                        }))
                    }
                }

                const _: () = #name::DEVICE_FUNCTIONS_CANNOT_RECURSE;
            };
        };
    )
}

/// What takes the place of a function that was refused: itself with no body, and a twin that accepts the same calls.
pub fn stand_in(root: &TokenStream, function: &syn::ItemFn) -> TokenStream {
    let (visibility, signature) = (&function.vis, &function.sig);
    if signature.receiver().is_some() {
        return emit!(here() => #visibility #signature { loop {} });
    }
    let (name, generics, bounds) = (&signature.ident, &signature.generics, &signature.generics.where_clause);
    let types = signature.inputs.iter().filter_map(|input| match input {
        syn::FnArg::Typed(input) => Some(&input.ty),
        syn::FnArg::Receiver(_) => None,
    });
    let result = match &signature.output {
        syn::ReturnType::Type(_, ty) if !matches!(**ty, syn::Type::Reference(_) | syn::Type::Never(_)) => {
            ty.to_token_stream()
        }
        _ => emit!(here() => ()),
    };
    emit!(here() =>
        #[allow(warnings)]
        #visibility #signature { loop {} }

        #[allow(warnings)]
        #visibility struct #name {}

        #[allow(warnings)]
        impl #name {
            pub const HAS_SIDE_EFFECTS: bool = false;
            pub const DEVICE_FUNCTIONS_CANNOT_RECURSE: () = ();

            pub fn __call #generics (_: #root::__private::Cx<'_>, #(_: #types),*)
                -> (#root::__private::Flow<#result>, #root::__private::Refused) #bounds
            {
                loop {}
            }
        }
    )
}

/// Constants that depend on those of each callee. A cycle of calls is a cycle of constants, which rustc refuses.
fn summary(unit: &Unit) -> TokenStream {
    let effects =
        unit.events.iter().filter(|event| event.level == Level::Plain).filter_map(|event| match event.kind {
            EventKind::Atomic => Some(emit!(here() => true)),
            EventKind::Call { callee } => {
                let callee = numbered("callee", callee, here());
                Some(emit!(here() => #callee::HAS_SIDE_EFFECTS))
            }
            _ => None,
        });
    let calls = unit.callees.iter().enumerate().map(|(callee, (path, _))| {
        let callee = numbered("callee", callee, path.span());
        emit!(path.span() => #callee::DEVICE_FUNCTIONS_CANNOT_RECURSE)
    });
    let name = unit.closures[0].span;
    let acyclic = emit!(name => pub const DEVICE_FUNCTIONS_CANNOT_RECURSE: () = { #(#calls;)* };);
    emit!(here() =>
        #[doc(hidden)]
        pub const HAS_SIDE_EFFECTS: bool = { Self::DEVICE_FUNCTIONS_CANNOT_RECURSE; false #(| #effects)* };
        #[doc(hidden)]
        #acyclic
    )
}

/// The function as plain Rust sees it.
fn plain(function: &syn::ItemFn, unit: &Unit) -> TokenStream {
    let (root, attributes, visibility) = (&unit.root, &function.attrs, &function.vis);
    let mut signature = function.sig.clone();
    let (mut arguments, mut checks) = (Vec::new(), TokenStream::new());
    for (position, input) in signature.inputs.iter_mut().enumerate() {
        let syn::FnArg::Typed(syn::PatType { pat, ty, .. }) = input else { continue };
        let argument = match &**pat {
            syn::Pat::Ident(pattern) if !pattern.ident.to_string().starts_with('_') => pattern.ident.clone(),
            _ => numbered("argument", position, here()),
        };
        **pat = syn::parse_quote!(#argument);
        checks
            .extend(emit!(ty.span() => __einkorn::on_host(<#ty as __einkorn::Value>::argument(&#argument));));
        arguments.push(argument);
    }
    let (name, instance) = (&signature.ident, signature.generics.split_for_impl().1);
    let turbofish = instance.as_turbofish();
    emit!(here() =>
        #(#attributes)*
        #visibility #signature {
            use #root::__private as __einkorn;
            #checks
            let __run = move |__cx: __einkorn::Cx<'_>| #name::__call #turbofish (__cx, #(#arguments),*).0;
            // SAFETY: each argument has just been checked.
            unsafe { __einkorn::outside_kernel(__run) }
        }
    )
}
