//! Names that are fine in Rust, and that C, a vendor's headers or einkorn's own code may have taken.

pub const VARIABLES: &str = "a b c d a b c d a_1 b_2 v0 t1 _x int float double long unsigned register auto \
    default switch goto class this new template half kernel global local constant private uint float4 \
    min abs sqrt threadIdx warpSize ek ek_fail p fast at k items next step __cx __value __tried __slot0 \
    r#type r#match r#struct é 变量";

pub const FUNCTIONS: &str =
    "helper select dot mad barrier printf fmax main ek_main ek_body r#fn r#return größe";
pub const METHODS: &str = "update apply abs max sqrt len r#loop delete";
pub const STRUCTS: &str = "Point Pair FILE Größe T0";
pub const ENUMS: &str = "Kind State EOF";
pub const VARIANTS: [&str; 4] = ["NULL", "NAN", "Low", "High"];
pub const CONSTANTS: &str = "LIMIT M_PI INT_MAX EK_BLOCK TABLE";
pub const LABELS: &str = "'a 'b 'outer 'int 'done '__label";
