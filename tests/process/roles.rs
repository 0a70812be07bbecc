//! What a child process can be asked to do.

use einkorn::Result;
use einkorn::prelude::*;

/// One kernel at one place in the source, before and after an edit to the function that it calls.
macro_rules! editions {
    ($($edition:ident: $factor:literal),*) => {$(
        mod $edition {
            use einkorn::prelude::*;

            #[device]
            fn helper(x: usize) -> usize {
                x * $factor
            }

            pub fn run(space: &AnySpace, scale: usize) -> einkorn::Result<usize> {
                space.parallel_reduce("edited", 0..4, Sum, kernel!(|i| helper(i) * scale))
            }
        }
    )*};
}

editions!(double: 2, triple: 3);

pub fn play(role: &str) -> Result<()> {
    let (role, scale) =
        role.split_once(' ').and_then(|(role, scale)| Some((role, scale.parse().ok()?))).unwrap_or((role, 0));
    let (space, passed_over) = einkorn::auto_explained()?;
    if let Some(ending) = role.strip_prefix("neglect:") {
        return crate::endings::neglect(&space, ending);
    }
    match role {
        "fork" => crate::endings::fork(&space)?,
        "panic in debug" => crate::endings::panic_in_debug()?,
        "queues" => crate::endings::drop_queues(&space)?,
        "uncomparable" => crate::check::uncomparable(&space)?,
        "tour" => crate::tour::main()?,
        "double" => println!("{}", double::run(&space, scale)?),
        "triple" => println!("{}", triple::run(&space, scale)?),
        "allocations" => println!("{}", crate::allocations::of_warm_launches(&space)?),
        "right driver" => crate::check::play(false, 0.0)?,
        "slightly wrong driver" => crate::check::play(true, 1e-11)?,
        "wrong driver" => crate::check::play(true, 1e-4)?,
        "dump" => crate::dump::play(&space)?,
        "passes" => crate::passes::play(&space)?,
        "stream" => crate::overlap::stream()?,
        "threads" => crate::outside::overlap(&space)?,
        "profile" => crate::profile::play(&space)?,
        _ => {
            println!("{}", space.info().backend);
            passed_over.iter().for_each(|reason| println!("{reason}"));
        }
    }
    Ok(())
}
