//! The list of cases.

mod patterns;
mod promises;

use einkorn::ExecutionSpace;

use crate::Case;

/// Every case, from the simplest up: the order in which to bring up a new backend.
pub fn cases<E: ExecutionSpace>() -> Vec<Case<E>> {
    let case = |name, check| Case { name, check, lacks: |_| None };
    vec![
        case("for", patterns::triad),
        case("for-3d", patterns::stencil),
        case("reduce", patterns::reduce),
        case("reduce-location", patterns::location),
        case("scan", patterns::scan),
        case("atomics", patterns::histogram),
        case("teams", patterns::gemv),
        case("fault", promises::fault),
        case("same-bits-integer", promises::integer_bits),
        Case {
            lacks: |info| (!info.exact_f32).then_some("correctly rounded f32"),
            ..case("same-bits-f32", promises::f32_bits)
        },
        Case { lacks: |info| (!info.f64).then_some("f64"), ..case("same-bits-f64", promises::f64_bits) },
        case("smith-waterman", |space, inputs| inputs.proteins.check(space)),
    ]
}
