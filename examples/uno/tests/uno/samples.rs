//! A network that is small enough for any test.

use einkorn_uno::{Architecture, Dataset, Setting};

pub fn tiny(setting: Setting, data: &Dataset) -> Architecture {
    let mut architecture = Architecture::small(setting, data.widths());
    (architecture.tower, architecture.head) = (vec![5, 4], vec![6, 3]);
    architecture
}
