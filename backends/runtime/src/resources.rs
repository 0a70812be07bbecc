//! What a compiled kernel needs of a GPU.

use std::fmt;

/// The most that any kernel of a unit needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resources {
    /// Registers for each thread.
    pub registers: u64,
    /// Bytes that each thread spills from them.
    pub spills: u64,
    /// Bytes of each thread's frame in memory, spills included.
    pub scratch: u64,
    /// Bytes of static shared memory for each block.
    pub shared: u64,
}

impl Resources {
    /// Reads the log of `ptxas -v`.
    pub fn from_ptxas(log: &str) -> Option<Self> {
        let before = |words: &str| {
            log.match_indices(words).filter_map(|(at, _)| log[..at].rsplit(' ').next()?.parse().ok()).max()
        };
        Some(Self {
            registers: before(" registers")?,
            spills: before(" bytes spill stores")?,
            scratch: before(" bytes stack frame")?,
            shared: before(" bytes smem").unwrap_or(0),
        })
    }

    /// Reads the MessagePack metadata in an AMD code object.
    pub fn from_code_object(image: &[u8]) -> Option<Self> {
        let number = |bytes: &[u8]| match *bytes {
            [small @ ..0x80, ..] => Some(small.into()),
            [tag @ 0xcc..=0xcf, ref rest @ ..] => Some(
                rest.get(..1 << (tag - 0xcc))?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)),
            ),
            _ => None,
        };
        let after = |key: &str| {
            (0..image.len()).filter_map(|at| number(image[at..].strip_prefix(key.as_bytes())?)).max()
        };
        Some(Self {
            registers: after(".vgpr_count")?,
            spills: 4 * after(".vgpr_spill_count").unwrap_or(0),
            scratch: after(".private_segment_fixed_size")?,
            shared: after(".group_segment_fixed_size")?,
        })
    }
}

impl fmt::Display for Resources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { registers, spills, scratch, shared } = self;
        write!(
            f,
            "{registers} registers, {spills} bytes of spills and {scratch} bytes of scratch for each thread; "
        )?;
        write!(f, "{shared} bytes of static shared memory for each block")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_figure_is_the_largest_of_its_kind() {
        let log = "ptxas info    : 0 bytes gmem\n    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n\
                   ptxas info    : Used 255 registers, used 1 barriers, 4112 bytes smem\n    \
                   800 bytes stack frame, 24 bytes spill stores, 32 bytes spill loads\nptxas info    : Used 8 registers\n";
        let expected = Resources { registers: 255, spills: 24, scratch: 800, shared: 4112 };
        assert_eq!(Resources::from_ptxas(log), Some(expected));
        let image = b"\xab.vgpr_count\x08\xab.vgpr_count\xcc\xff\xb1.vgpr_spill_count\x06\
                      \xbb.private_segment_fixed_size\xcd\x03\x20\xb9.group_segment_fixed_size\xcd\x10\x10";
        assert_eq!(Resources::from_code_object(image), Some(expected));
        assert_eq!(Resources::from_code_object(&image[..image.len() - 1]), None);
        assert_eq!(Resources::from_ptxas(""), None);
    }
}
