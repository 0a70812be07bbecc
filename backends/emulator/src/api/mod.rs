//! The exported C functions. Their callers answer for pointers as they would to the real libraries.

/// Exports functions whose bodies give a `status::Result`.
macro_rules! export {
    ($(fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> u32 {
            $crate::status::report(stringify!($name), || $body)
        }
    )*};
}

/// Exports each function under CUDA's name and HIP's. The first parameter is the current context.
macro_rules! export_both {
    ($(fn $cuda:ident | $hip:ident($context:ident $(, $parameter:ident: $type:ty)* $(,)?) $body:block)*) => {$(
        export! {
            fn $cuda($($parameter: $type),*) { let $context = $crate::Vendor::Cuda.context()?; $body }
            fn $hip($($parameter: $type),*) { let $context = $crate::Vendor::Hip.context()?; $body }
        }
    )*};
}

mod common;
mod cublas;
mod cuda;
mod event;
mod graph;
mod hip;
mod rtc;
mod shared;
