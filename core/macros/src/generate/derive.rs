//! `#[derive(Element)]` and `#[derive(Capture)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Result};

use super::{emit, here};
use crate::ast::member_name;

/// Reads each `#[einkorn(…)]`. Gives the path of the library's hidden module, and whether it says `skip`.
fn options(attributes: &[syn::Attribute]) -> Result<(TokenStream, bool)> {
    let (mut root, mut skip) = (quote!(::einkorn), false);
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("einkorn")) {
        attribute.parse_nested_meta(|option| {
            if option.path.is_ident("crate") {
                root = option.value()?.call(syn::Path::parse_mod_style)?.into_token_stream();
            } else if option.path.is_ident("skip") {
                skip = true;
            } else {
                return Err(
                    option.error("write `crate = path` on the type, or `skip` on a field of a `Capture`")
                );
            }
            Ok(())
        })?;
    }
    Ok((emit!(here() => #root::__private), skip))
}

/// The type's own bounds, and one more for the type of each field.
fn bounds(input: &DeriveInput, types: &[&syn::Type], bound: &TokenStream) -> TokenStream {
    let own = input.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let added = types.iter().map(|ty| {
        let bound: TokenStream = (bound.clone().into_iter())
            .map(|mut token| {
                token.set_span(token.span().located_at(ty.span()));
                token
            })
            .collect();
        emit!(ty.span() => #ty: #bound)
    });
    emit!(here() => #(#own,)* #(#added,)*)
}

pub fn element(input: &DeriveInput) -> Result<TokenStream> {
    let (private, name) = (options(&input.attrs)?.0, &input.ident);
    let (generics, instance, _) = input.generics.split_for_impl();
    let (mut types, mut checks) = (Vec::new(), TokenStream::new());
    let (ty, difference) = match &input.data {
        syn::Data::Struct(data) => {
            for field in &data.fields {
                if options(&field.attrs)?.1 {
                    return Err(Error::new_spanned(field, "a device needs every field of an element"));
                }
                types.push(&field.ty);
            }
            let (members, label): (Vec<_>, _) = (data.fields.members().collect(), name.unraw().to_string());
            let names =
                members.iter().filter(|member| matches!(member, syn::Member::Named(_))).map(member_name);
            let fields = emit!(here() => [#((::core::mem::offset_of!(Self, #members), <#types as #private::Value>::ty())),*]);
            (
                emit!(here() => #private::structure::<Self>(#label, &[#(#names),*], #fields.into())),
                emit!(here() => #private::None #(.or_else(|| #private::Data::first_difference(self.#members, other.#members, op)))*),
            )
        }
        syn::Data::Enum(data) => {
            if let Some(variant) =
                data.variants.iter().find(|variant| !matches!(variant.fields, syn::Fields::Unit))
            {
                let message =
                    "an enum in a kernel has no fields: put them in a struct beside it, or use `Option`";
                return Err(Error::new_spanned(&variant.fields, message));
            }
            let variants = data.variants.iter().map(|variant| &variant.ident);
            let variants = emit!(here() => [#((#name::#variants, #name::#variants as i128)),*]);
            // SAFETY: an enum without fields has no padding.
            checks =
                emit!(name.span() => const _: () = unsafe { #private::check_tags::<#name>(&#variants) };);
            (
                emit!(here() => #private::tag::<Self>(&#variants)),
                emit!(here() => #private::Data::first_difference(self as i128, other as i128, op)),
            )
        }
        syn::Data::Union(data) => {
            return Err(Error::new_spanned(
                data.union_token,
                "a kernel has no unions: use a struct, or `to_bits`",
            ));
        }
    };
    let bounds = bounds(input, &types, &emit!(here() => #private::Element));
    let bounds =
        if input.generics.params.is_empty() { bounds } else { emit!(here() => #bounds Self: Copy + 'static) };
    let readable = readable(input, &private, &bounds);
    // SAFETY: the type gives the layout that rustc chose, and zero is valid in each field.
    Ok(emit!(name.span() =>
        #checks

        #[automatically_derived]
        unsafe impl #generics #private::Value for #name #instance where #bounds {
            type Memory = #private::Anywhere;

            fn ty() -> #private::Type {
                #ty
            }
        }

        #[automatically_derived]
        unsafe impl #generics #private::Data for #name #instance where #bounds {
            type Columns<const __LANES: usize> = [Self; __LANES];

            #[inline(always)]
            #[allow(unused_variables)]
            fn first_difference(self, other: Self, op: #private::BinaryOp) -> ::core::option::Option<bool> {
                #difference
            }
        }

        #[automatically_derived]
        impl #generics #private::Element for #name #instance where #bounds {}

        #readable
    ))
}

fn readable(input: &DeriveInput, private: &TokenStream, bounds: &TokenStream) -> TokenStream {
    let (name, (generics, instance, _)) = (&input.ident, input.generics.split_for_impl());
    emit!(here() =>
        #[automatically_derived]
        impl #generics #private::Readable for #name #instance where #bounds {
            type Handle<'__a> = &'__a Self where Self: '__a;

            #[inline(always)]
            fn handle(&self) -> &Self {
                self
            }
        }
    )
}

pub fn capture(input: &DeriveInput) -> Result<TokenStream> {
    let (private, name) = (options(&input.attrs)?.0, &input.ident);
    let syn::Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(name, "only a struct can hold views for a kernel"));
    };
    let (mut members, mut types) = (Vec::new(), Vec::new());
    for (member, field) in data.fields.members().zip(&data.fields) {
        if !options(&field.attrs)?.1 {
            members.push(member);
            types.push(&field.ty);
        }
    }
    let (generics, instance, _) = input.generics.split_for_impl();
    let mut with_memory = input.generics.clone();
    with_memory.params.push(syn::parse_quote!(__Memory));
    let (with_memory, names) = (with_memory.split_for_impl().0, members.iter().map(member_name));
    // A bound on a field's type could mention a lifetime, which confuses rustc's choice among bounds.
    let generic: Vec<_> = types.iter().copied().filter(|ty| is_parameter(input, ty)).collect();
    let bounds = bounds(input, &generic, &emit!(here() => #private::Value));
    let readable = readable(input, &private, &emit!(here() => #bounds Self: Sync));
    let described = types.iter().map(|ty| emit!(ty.span() => <#ty as #private::Value>::ty()));
    // SAFETY: the type, the accesses and the arguments list the same fields in the same order.
    Ok(emit!(here() =>
        #[automatically_derived]
        #[allow(unused_mut, unused_assignments)]
        unsafe impl #generics #private::Value for #name #instance where #bounds {
            type Memory = Self;
            const PARTS: usize = 0 #(+ <#types as #private::Value>::PARTS)*;

            fn ty() -> #private::Type {
                #private::Type::Bundle([#((#names, #described)),*].into())
            }

            fn accesses(list: &mut #private::Vec<#private::Access>) {
                #(<#types as #private::Value>::accesses(list);)*
            }

            #[inline]
            fn part(&self, mut part: usize) -> #private::Argument<'_> {
                #(
                    if part < <#types as #private::Value>::PARTS {
                        return <#types as #private::Value>::part(&self.#members, part);
                    }
                    part -= <#types as #private::Value>::PARTS;
                )*
                ::core::unreachable!("a program asks only for its own captures")
            }
        }

        #[automatically_derived]
        impl #generics #private::Referent for #name #instance where #bounds {}

        #[automatically_derived]
        impl #with_memory #private::Within<__Memory> for #name #instance
        where
            #bounds #(<#types as #private::Value>::Memory: #private::Within<__Memory>,)*
        {
        }

        #readable
    ))
}

/// Whether the type is one of the input's own type parameters.
fn is_parameter(input: &DeriveInput, ty: &syn::Type) -> bool {
    matches!(ty, syn::Type::Path(path) if input.generics.type_params().any(|own| path.path.is_ident(&own.ident)))
}
