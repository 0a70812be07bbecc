//! The header of an `.npy` file: a Python dictionary of three entries. Nothing in it nests, so no parser recurses.

use std::io::{ErrorKind, Read};

const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_BYTES: usize = 1 << 16;
/// NumPy starts the data at a multiple of this.
const ALIGNMENT: usize = 64;

#[derive(Debug, PartialEq)]
pub(super) struct Header {
    pub descr: String,
    pub fortran_order: bool,
    pub shape: Vec<usize>,
}

impl Header {
    /// The header, and the bytes before the data.
    pub fn read(from: &mut dyn Read) -> Result<(Self, u64), String> {
        let mut take = |count: usize| {
            let mut bytes = vec![0; count];
            from.read_exact(&mut bytes).map(|()| bytes).map_err(|error| match error.kind() {
                ErrorKind::UnexpectedEof => "it ends before an .npy header is whole".to_owned(),
                _ => error.to_string(),
            })
        };
        let start = take(8)?;
        let width = match start.strip_prefix(MAGIC) {
            Some([1, 0]) => 2,
            Some([2 | 3, 0]) => 4,
            Some(_) => {
                return Err(format!("it is of version {}.{}, and 1.0 to 3.0 are known", start[6], start[7]));
            }
            None if start.starts_with(b"PK") => {
                return Err("it is a zip file, as .npz is; unzip it first".to_owned());
            }
            None => return Err("it does not begin as an .npy file does".to_owned()),
        };
        let length = take(width)?.iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
        if length > MAX_BYTES {
            return Err(format!("its header has {length} bytes, and the limit is {MAX_BYTES}"));
        }
        let header = Self::parse(&mut Text(&String::from_utf8_lossy(&take(length)?)));
        Ok((header.map_err(|problem| format!("its header {problem}"))?, (8 + width + length) as u64))
    }

    fn parse(text: &mut Text<'_>) -> Result<Self, String> {
        let mut descr = None;
        let mut fortran_order = None;
        let mut shape = None;
        text.list('{', '}', |text| {
            let key = text.string()?;
            text.expect(':')?;
            let repeats = match key {
                "descr" if text.takes("[") => {
                    return Err("describes records, and only numbers can be read".to_owned());
                }
                "descr" => descr.replace(text.string()?.to_owned()).is_some(),
                "fortran_order" => fortran_order.replace(text.boolean()?).is_some(),
                "shape" => shape.replace(text.extents()?).is_some(),
                _ => return Err(format!("has the unknown key {}", excerpt(key))),
            };
            if repeats { Err(format!("has '{key}' twice")) } else { Ok(()) }
        })?;
        if !text.0.trim().is_empty() {
            return Err(text.unexpected("its end"));
        }
        let lacks = |key| format!("lacks '{key}'");
        Ok(Self {
            descr: descr.ok_or_else(|| lacks("descr"))?,
            fortran_order: fortran_order.ok_or_else(|| lacks("fortran_order"))?,
            shape: shape.ok_or_else(|| lacks("shape"))?,
        })
    }

    /// Version 1.0, which has room for any view's.
    pub fn to_bytes(&self) -> Vec<u8> {
        let extents: Vec<_> = self.shape.iter().map(usize::to_string).collect();
        let shape = extents.join(", ") + if extents.len() == 1 { "," } else { "" };
        let order = if self.fortran_order { "True" } else { "False" };
        let text = format!("{{'descr': '{}', 'fortran_order': {order}, 'shape': ({shape}), }}", self.descr);
        let before = MAGIC.len() + 4;
        let length = (before + text.len() + 1).next_multiple_of(ALIGNMENT) - before;
        [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), format!("{text:0$}\n", length - 1).as_bytes()]
            .concat()
    }
}

fn excerpt(text: &str) -> String {
    format!("{:?}", text.trim().chars().take(20).collect::<String>())
}

/// What is left to parse.
struct Text<'a>(&'a str);

impl<'a> Text<'a> {
    fn unexpected(&self, wanted: &str) -> String {
        format!("has {} in place of {wanted}", excerpt(self.0))
    }

    fn takes(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).inspect(|rest| self.0 = rest).is_some()
    }

    fn expect(&mut self, mark: char) -> Result<(), String> {
        if self.takes(&mark.to_string()) { Ok(()) } else { Err(self.unexpected(&format!("`{mark}`"))) }
    }

    /// Items between brackets, with commas between them and perhaps after the last.
    fn list(
        &mut self,
        open: char,
        close: char,
        mut item: impl FnMut(&mut Self) -> Result<(), String>,
    ) -> Result<(), String> {
        self.expect(open)?;
        while !self.takes(&close.to_string()) {
            item(self)?;
            if !self.takes(",") {
                return self.expect(close);
            }
        }
        Ok(())
    }

    fn string(&mut self) -> Result<&'a str, String> {
        let text = self.0.trim_start();
        let quoted = ['\'', '"'].into_iter().find_map(|quote| text.strip_prefix(quote)?.split_once(quote));
        let string;
        (string, self.0) = quoted.ok_or_else(|| self.unexpected("a string"))?;
        Ok(string)
    }

    fn boolean(&mut self) -> Result<bool, String> {
        let value = self.takes("True");
        if value || self.takes("False") { Ok(value) } else { Err(self.unexpected("True or False")) }
    }

    fn extents(&mut self) -> Result<Vec<usize>, String> {
        let mut extents = Vec::new();
        self.list('(', ')', |text| {
            let number = text.0.trim_start();
            let (digits, rest) = number.split_at(number.bytes().take_while(u8::is_ascii_digit).count());
            extents.push(digits.parse().map_err(|_| text.unexpected("an extent"))?);
            // Python 2 marked long integers.
            text.0 = rest.strip_prefix('L').unwrap_or(rest);
            if extents.len() > 64 { Err("has more than 64 extents".to_owned()) } else { Ok(()) }
        })?;
        Ok(extents)
    }
}
