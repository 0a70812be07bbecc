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

mod common;
mod cuda;
mod hip;
mod rtc;
mod shared;
