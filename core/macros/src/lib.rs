//! The procedural macros of einkorn. Programs use them through the `einkorn` crate.
//!
//! Each runs in three stages. `parse` turns Rust syntax into the kernel language, resolves its names,
//! and refuses all else. `check` rules out data races and misplaced side effects. `generate` prints
//! the same tree twice: as Rust for the host, and as a constant from which device code is lowered.

mod ast;
mod check;
mod generate;
mod manual;
mod parse;

use proc_macro::TokenStream;
use syn::parse::Parser;

/// The implementation of `kernel!`.
#[doc(hidden)]
#[proc_macro]
pub fn kernel(input: TokenStream) -> TokenStream {
    let expand = || {
        let unit = parse::kernel.parse(input)?;
        check::unit(&unit)?;
        Ok(generate::kernel(&unit))
    };
    expand().unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The implementation of `reducer!`.
#[doc(hidden)]
#[proc_macro]
pub fn reducer(input: TokenStream) -> TokenStream {
    let expand = || {
        let (identity, unit) = parse::reducer.parse(input)?;
        check::unit(&unit)?;
        Ok(generate::reducer(&identity, &unit))
    };
    expand().unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The implementation of `device_fn!`.
#[doc(hidden)]
#[proc_macro]
pub fn device_fn(input: TokenStream) -> TokenStream {
    let expand = || {
        let unit = parse::callable.parse(input)?;
        check::unit(&unit)?;
        Ok(generate::callable(&unit))
    };
    expand().unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a function, or the methods of an `impl` or a trait, callable from kernels, also from those of other crates.
///
/// ```
/// use einkorn::prelude::*;
///
/// #[device]
/// fn row_norm<T: Real, M: MemorySpace>(a: &View<T, 2, M>, row: usize) -> T {
///     let mut sum = T::ZERO;
///     for col in 0..a.extent(1) {
///         sum += a[[row, col]] * a[[row, col]];
///     }
///     sum.sqrt()
/// }
///
/// # fn main() -> einkorn::Result<()> {
/// let space = Serial::new();
/// let a = View::from_slice(&space, "a", [2, 2], &[3.0, 4.0, 5.0, 12.0])?;
/// assert_eq!(space.parallel_reduce("largest", 0..2, Max, kernel!(|i| row_norm(&a, i)))?, 13.0);
/// assert_eq!(row_norm(&a, 0), 5.0);
/// # Ok(())
/// # }
/// ```
///
/// The body is in the kernel language. It takes plain data, `&` or `&mut` to plain data, `&View`,
/// atomic handles and `&Team`, and returns plain data. Plain Rust can call it too, with the same
/// arithmetic; there a fault is a panic.
///
/// The attribute also takes the function's name in the type namespace, so a module or a type of that
/// name cannot stand beside it. Where einkorn goes by another name, write `#[device(crate = path)]`.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let expand = || {
        let options = parse::options.parse(arguments)?;
        match syn::parse(item)? {
            syn::Item::Fn(function) => Ok(generate::function(&options.root, &function)),
            syn::Item::Impl(methods) => generate::implementation(&options, &methods),
            syn::Item::Trait(methods) => Ok(generate::device_trait(&options.root, &methods)),
            other => Err(syn::Error::new_spanned(
                quote::ToTokens::into_token_stream(other).into_iter().next(),
                "`#[device]` goes on a function with a body, an `impl` or a trait; for a type, derive `Element` or `Capture`",
            )),
        }
    };
    expand().unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a struct, or an enum without fields, plain data for views and kernels.
///
/// ```
/// use einkorn::prelude::*;
///
/// #[derive(Clone, Copy, Debug, PartialEq, Element)]
/// enum Phase {
///     Solid,
///     Liquid,
/// }
///
/// #[derive(Clone, Copy, Element)]
/// struct Cell {
///     phase: Phase,
///     heat: f32,
/// }
///
/// # fn main() -> einkorn::Result<()> {
/// let space = Serial::new();
/// let mut cells = View::<Cell, 1, _>::zeros(&space, "cells", [4])?;
/// space.parallel_for("melt", 2..4, kernel!(|i| cells[i] = Cell { phase: Phase::Liquid, heat: 1.0 }))?;
/// assert_eq!([cells[1].phase, cells[2].phase], [Phase::Solid, Phase::Liquid]);
/// # Ok(())
/// # }
/// ```
///
/// Each field must be an element, and an enum needs a variant that is 0. Any `repr` will do, up to an
/// alignment of 16. Where einkorn goes by another name, add `#[einkorn(crate = path)]`.
#[proc_macro_derive(Element, attributes(einkorn))]
pub fn element(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .and_then(|input| generate::element(&input))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Makes a struct plain data for kernels alone, so that it can hold what no view can: an `Option`, a
/// mask, a native vector, or another such struct.
///
/// ```
/// use einkorn::prelude::*;
///
/// #[derive(Clone, Copy, Data)]
/// struct Points {
///     x: Simd<f32>,
///     y: Simd<f32>,
/// }
///
/// #[device]
/// impl Points {
///     fn norms(self) -> Simd<f32> {
///         (self.x * self.x + self.y * self.y).sqrt()
///     }
/// }
///
/// # fn main() -> einkorn::Result<()> {
/// let space = Serial::new();
/// let mut x = View::from_slice(&space, "x", [2], &[3.0, 0.0])?;
/// space.parallel_for("norms", 0..2, kernel!(|i: Lanes<f32>| x[i] = Points { x: x[i], y: Simd::splat(4.0) }.norms()))?;
/// assert_eq!(x.to_vec()?, [5.0, 4.0]);
/// # Ok(())
/// # }
/// ```
///
/// A device lays it out in its own way, and it is converted where it is captured or returned.
#[proc_macro_derive(Data, attributes(einkorn))]
pub fn data(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .and_then(|input| generate::data(&input))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Lets a kernel borrow a struct that holds views, to call its methods or to pass it on.
///
/// ```
/// use einkorn::prelude::*;
///
/// #[derive(Capture)]
/// struct Table<M: MemorySpace> {
///     values: View<f64, 1, M>,
///     step: f64,
/// }
///
/// #[device]
/// impl<M: MemorySpace> Table<M> {
///     fn nearest(&self, x: f64) -> f64 {
///         self.values[(x / self.step).round() as usize]
///     }
/// }
///
/// # fn main() -> einkorn::Result<()> {
/// let space = Serial::new();
/// let table = Table { values: View::from_slice(&space, "values", [3], &[1.0, 2.0, 4.0])?, step: 0.5 };
/// assert_eq!(space.parallel_reduce("sum", 0..2, Sum, kernel!(|i| table.nearest(i as f64)))?, 5.0);
/// # Ok(())
/// # }
/// ```
///
/// Its fields are plain data, views, atomic handles, device closures and other such structs, or shared
/// references to them. Mark any other field `#[einkorn(skip)]`. The kernel only reads its views.
#[proc_macro_derive(Capture, attributes(einkorn))]
pub fn capture(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .and_then(|input| generate::capture(&input))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Makes a method of one of the library's own functions of numbers.
#[doc(hidden)]
#[proc_macro]
pub fn number_method(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .map(|signature| generate::number_method(&signature))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// A page of the manual as a string, with its links turned to the modules of `einkorn::guide`.
#[doc(hidden)]
#[proc_macro]
pub fn manual_page(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .and_then(|file| manual::page(&file))
        .map_or_else(syn::Error::into_compile_error, quote::ToTokens::into_token_stream)
        .into()
}
