//! Functions: one instance for each set of address spaces that their references and views are called with.

use einkorn_ir::{FunctionId, Label, LocalId, Root, StmtKind, Type, visit};

use super::Printer;
use super::text::{Lines, Names};
use super::types::Space;
use crate::storage::Home;

/// How the elements of an asynchronous copy travel.
#[derive(Clone)]
pub(super) enum Transfer {
    /// Straight to shared memory.
    Direct,
    /// By way of the registers with this name, where the range is unrolled. Elsewhere they are stored at once.
    Staged { name: String, unrolled: bool },
}

/// A loop or a block that a jump can name.
pub(super) struct Scope {
    pub(super) label: Label,
    pub(super) is_loop: bool,
    /// The C labels after its end and before its next round, once a `goto` needs them.
    pub(super) exit: Option<String>,
    pub(super) next: Option<String>,
}

/// The state of printing one function.
pub(super) struct Body<'a, 'p> {
    pub(super) printer: &'a mut Printer<'p>,
    pub(super) id: FunctionId,
    pub(super) lines: Lines,
    /// The C name of each local, and where it points if it is a reference or a view.
    pub(super) names: Vec<String>,
    pub(super) spaces: Vec<Space>,
    pub(super) types: Vec<&'p Type>,
    pub(super) scopes: Vec<Scope>,
    labels: usize,
    /// The statement that a thread stops with.
    pub(super) stop: String,
    /// Whether this code runs only where every check with a proof is known to pass.
    pub(super) proven: bool,
    /// The statements that complete the asynchronous copies since the last barrier.
    pub(super) copies: Vec<String>,
    /// The asynchronous copy that is being printed.
    pub(super) copy: Option<Transfer>,
    /// Whether a group runs this code, and meets in it.
    pub(super) in_group: bool,
    /// Whether one of its threads may have faulted since it last voted. None has when a function begins.
    pub(super) may_have_faulted: bool,
}

impl<'p> Printer<'p> {
    /// Prints a function on first use, and returns its name. `spaces` has one entry for each parameter.
    pub(super) fn function(&mut self, id: FunctionId, spaces: Vec<Space>) -> String {
        let key = (id, spaces);
        if let Some(name) = self.instances.get(&key) {
            return name.clone();
        }
        let program = self.program;
        let function = &program.functions[id];
        let name = self.function_names.fresh(&function.name);
        let is_entry = id == program.body || Some(id) == program.write;
        let result = function.result.as_ref().map_or_else(|| "void".to_owned(), |ty| self.type_name(ty));
        let stop = match &function.result {
            Some(ty) => format!("return {};", self.zero(ty)),
            None => "return;".to_owned(),
        };

        let mut body = Body::new(self, id);
        body.stop = stop;
        let mut parameters = vec!["ek_thread* ek".to_owned()];
        parameters.extend(is_entry.then(|| "const bool fast".to_owned()));
        for (local, &space) in key.1.iter().enumerate() {
            parameters.push(body.declare(local, space));
        }
        let qualifiers =
            if function.outlined && !function.summary.collectives { "EK_OUTLINED" } else { "EK_FN" };
        body.lines.push(format!("{qualifiers} {result} {name}({}) {{", parameters.join(", ")));
        body.declare_registers();
        body.block(&function.body);
        // C cannot tell that the end is never reached.
        let returns = matches!(function.body.last().map(|last| &last.kind), Some(StmtKind::Return(_)));
        if function.result.is_some() && !returns {
            body.lines.push(body.stop.clone());
        }
        body.lines.push("}");
        let text = body.lines.finish();
        self.functions.push_str(&text);
        self.instances.insert(key, name.clone());
        name
    }

    /// As `function`, for one whose parameters are all values.
    pub(super) fn plain_function(&mut self, id: FunctionId) -> String {
        self.function(id, vec![Space::Private; self.program.functions[id].parameters])
    }
}

impl<'a, 'p> Body<'a, 'p> {
    pub(super) fn new(printer: &'a mut Printer<'p>, id: FunctionId) -> Self {
        let function = &printer.program.functions[id];
        let locals = &function.locals;
        let mut names = Names::new("_");
        Self {
            id,
            lines: Lines::new(function.file, function.line),
            names: locals.iter().map(|(name, _)| names.fresh(name)).collect(),
            spaces: vec![Space::Private; locals.len()],
            types: locals.iter().map(|(_, ty)| ty).collect(),
            scopes: Vec::new(),
            labels: 0,
            stop: String::new(),
            proven: false,
            copies: Vec::new(),
            copy: None,
            in_group: printer.analysis.functions[id].synchronises,
            may_have_faulted: false,
            printer,
        }
    }

    /// Declares the arrays of the private state that this function keeps in registers.
    fn declare_registers(&mut self) {
        let program = self.printer.program;
        let storage = &self.printer.plan.storage;
        let mut used = Vec::new();
        visit::collectives(&program.functions[self.id].body, &mut |collective| {
            visit::places_within(collective, &mut |place| used.push(place.root));
        });
        for (number, piece) in storage.pieces.iter().enumerate() {
            if let Home::Registers { tiling } = piece.home
                && used.contains(&Root::Scratch(number))
            {
                let element = self.printer.type_name(&program.scratch[number].element);
                let name = self.printer.scratch(number);
                self.lines.push(format!("{element} {name}[{}];", storage.tilings[tiling].slots()));
            }
        }
    }

    /// A local's type and name.
    pub(super) fn declare(&mut self, local: LocalId, space: Space) -> String {
        self.spaces[local] = space;
        format!("{} {}", self.printer.type_in(self.types[local], space), self.names[local])
    }

    /// A C label that this function has not used.
    pub(super) fn fresh_label(&mut self, purpose: &str) -> String {
        self.labels += 1;
        format!("{purpose}{}", self.labels)
    }
}
