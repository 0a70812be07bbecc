//! One use of `kernel!` in the source, and the programs lowered from it.

use std::any::TypeId;
use std::sync::OnceLock;

use einkorn_ir::Program;

use super::syntax::Syntax;

/// The `static` behind one `kernel!`. Every instance of a generic function shares it, so it lists
/// its programs by type. The list is short, and reading it takes no lock.
pub struct Site {
    syntax: &'static Syntax,
    programs: OnceLock<Box<Entry>>,
}

struct Entry {
    key: TypeId,
    program: Result<Program, String>,
    next: OnceLock<Box<Entry>>,
}

impl Site {
    /// A site with no programs yet.
    pub const fn new(syntax: &'static Syntax) -> Self {
        Self { syntax, programs: OnceLock::new() }
    }

    /// # Safety
    /// The token is used with the captures, closures and facts that the macro generated with this syntax.
    #[inline(always)]
    pub unsafe fn vouch(&'static self) -> Vouched {
        Vouched(self)
    }
}

/// The macro's word that a closure and a syntax agree. It keeps the user's code out of `unsafe` blocks.
#[derive(Clone, Copy)]
pub struct Vouched(&'static Site);

impl Vouched {
    pub(crate) fn syntax(self) -> &'static Syntax {
        self.0.syntax
    }

    pub(crate) fn program(
        self,
        key: TypeId,
        lower: &dyn Fn() -> Result<Program, String>,
    ) -> Result<&'static Program, &'static str> {
        let mut link = &self.0.programs;
        loop {
            let entry = link.get_or_init(|| Box::new(Entry { key, program: lower(), next: OnceLock::new() }));
            if entry.key == key {
                return entry.program.as_ref().map_err(String::as_str);
            }
            link = &entry.next;
        }
    }
}
