//! The procedural macros of einkorn. Programs use them through the `einkorn` crate.
//!
//! Each runs in three stages. `parse` turns Rust syntax into the kernel language, resolves its names,
//! and refuses all else. `check` rules out data races and misplaced side effects. `generate` prints
//! the same tree twice: as Rust for the host, and as a constant from which device code is lowered.

mod ast;
mod check;
mod generate;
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

/// Makes a function callable from kernels, also from those of other crates.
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
        let root = parse::crate_argument.parse(arguments)?;
        let function = parse::item(item.into())?;
        let checked = || {
            let unit = parse::function(root.clone(), &function)?;
            check::unit(&unit)?;
            Ok(generate::function(&function, &unit))
        };
        checked().or_else(|error: syn::Error| {
            // Callers still find the function, so that the mistake gives one error.
            let mut tokens = generate::stand_in(&root, &function);
            tokens.extend(error.into_compile_error());
            Ok(tokens)
        })
    };
    expand().unwrap_or_else(syn::Error::into_compile_error).into()
}
