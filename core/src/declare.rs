//! Declarations, for rustdoc, of the methods that `kernel!` and `#[device]` translate by name.

/// Declares methods of a type whose values exist only in translated code, so that no call can reach them.
///
/// Generic parameters and `where` clauses stand in square brackets.
macro_rules! kernel_methods {
    ($(
        $(#[$doc:meta])*
        fn $name:ident$([$($generics:tt)*])?($($parameters:tt)*) $(-> $result:ty)? $(where [$($bounds:tt)*])?;
    )*) => {$(
        $(#[$doc])*
        #[allow(unused_variables)]
        pub fn $name$(<$($generics)*>)?($($parameters)*) $(-> $result)? $(where $($bounds)*)? {
            unreachable!("only a kernel has such a value, and its calls of this method are translated")
        }
    )*};
}
pub(crate) use kernel_methods;
