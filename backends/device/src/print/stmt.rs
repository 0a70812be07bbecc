//! Statements: control flow, calls, checks and atomics.

use einkorn_core::ir::{AtomicOp, Block, Check, Expr, Label, LocalId, Proof, Scalar, Stmt, StmtKind, Type};

use super::function::{Body, Scope};
use super::literal::scalar_name;
use super::types::Space;
use crate::Dialect;

impl Body<'_, '_> {
    pub(super) fn outermost_block(&mut self, block: &Block) {
        for (k, stmt) in block.iter().enumerate() {
            let last = block[k + 1..].iter().all(|rest| matches!(rest.kind, StmtKind::Return(None)));
            self.stmt(stmt, last && self.is_kernel);
        }
    }

    pub(super) fn block(&mut self, block: &[Stmt]) {
        for stmt in block {
            self.stmt(stmt, false);
        }
    }

    fn stmt(&mut self, stmt: &Stmt, ends_kernel: bool) {
        self.lines.line = stmt.line;
        let line = match &stmt.kind {
            StmtKind::Let(local, None) => format!("{};", self.declare(*local, Space::Private)),
            StmtKind::Let(local, Some(value)) => {
                let text = self.expr(value);
                return self.bind(Some(*local), self.space_of(value), &text);
            }
            StmtKind::Assign(place, value) => format!("{} = {};", self.place(place), self.expr(value)),
            StmtKind::Call { result, function, arguments } => {
                let spaces = arguments.iter().map(|argument| self.space_of(argument)).collect();
                let name = self.printer.function(*function, spaces);
                let arguments: String =
                    arguments.iter().map(|value| format!(", {}", self.expr(value))).collect();
                self.bind(*result, Space::Private, &format!("{name}(ek{arguments})"));
                if !self.printer.program.functions[*function].summary.faults {
                    return;
                }
                format!("if (ek->fault.stopped) {}", self.stop)
            }
            StmtKind::Atomic { result, op, arguments } => {
                let call = self.atomic(*op, arguments);
                return self.bind(*result, Space::Private, &call);
            }
            StmtKind::Check(check) => return self.check(check),
            StmtKind::If(condition, then, otherwise) => return self.branch(condition, then, otherwise),
            StmtKind::For { label, index, start, end, body, .. } => {
                let head = self.counted(*index, start, end);
                return self.scope(*label, Some(&head), &[], body);
            }
            StmtKind::Loop { label, polls, body, .. } => {
                let poll = polls.then(|| format!("if (ek_poll(&ek->fault)) {}", self.stop));
                // In OpenCL C a loop with no condition may be endless, and hipRTC is given an option.
                let endless = self.printer.plan.dialect == Dialect::Cuda;
                let first = poll.or_else(|| endless.then(|| "EK_MAY_NOT_END;".to_owned()));
                return self.scope(*label, Some("for (;;)"), first.as_slice(), body);
            }
            StmtKind::Block(label, body) => return self.scope(*label, None, &[], body),
            StmtKind::Exchange { .. } | StmtKind::Print { .. } => todo!(),
            StmtKind::Break(label) => self.jump(*label, true),
            StmtKind::Continue(label) => self.jump(*label, false),
            StmtKind::Return(None) => "return;".to_owned(),
            StmtKind::Return(Some(value)) => format!("return {};", self.expr(value)),
            StmtKind::Collective(collective) => return self.collective(collective, ends_kernel),
        };
        self.lines.push(line);
    }

    fn branch(&mut self, condition: &Expr, then: &Block, otherwise: &Block) {
        if self.lines.is_deep() {
            let (condition, skip, done) =
                (self.operand(condition), self.fresh_label("else"), self.fresh_label("done"));
            self.lines.push(format!("if (!{condition}) goto {skip};"));
            self.block(then);
            self.lines.push(format!("goto {done}; {skip}:;"));
            self.block(otherwise);
            return self.lines.push(format!("{done}:;"));
        }
        let condition = self.expr(condition);
        self.lines.push(format!("if ({condition}) {{"));
        self.block(then);
        if !otherwise.is_empty() {
            self.lines.push("} else {");
            self.block(otherwise);
        }
        self.lines.push("}");
    }

    /// Declares a local with a value, or else only evaluates it.
    fn bind(&mut self, local: Option<LocalId>, space: Space, value: &str) {
        let line = match local {
            // C++ lets a jump pass a declaration only if it has no initialiser.
            Some(local) if self.lines.is_deep() => {
                format!("{}; {} = {value};", self.declare(local, space), self.names[local])
            }
            Some(local) => format!("{} = {value};", self.declare(local, space)),
            None => format!("{value};"),
        };
        self.lines.push(line);
    }

    /// The head of a counted loop. Its index stays below `end`, so a signed one cannot overflow.
    fn counted(&mut self, index: LocalId, start: &Expr, end: &Expr) -> String {
        let (declared, name) = (self.declare(index, Space::Private), self.names[index].clone());
        let (first, bound) = (self.expr(start), self.operand(end));
        if start.ty.size() < 16 {
            return format!("for ({declared} = {first}; {name} < {bound}; {name}++)");
        }
        let ty = self.printer.type_name(&start.ty);
        format!(
            "for ({declared} = {first}; ek_lt_{ty}({name}, {bound}); {name} = ek_add_{ty}({name}, ek_words(0, 1)))"
        )
    }

    /// A loop with this head, or else a block.
    fn scope(&mut self, label: Label, head: Option<&str>, first: &[String], body: &Block) {
        self.scopes.push(Scope { label, is_loop: head.is_some(), exit: None, next: None });
        self.lines.push(head.map_or_else(|| "{".to_owned(), |head| format!("{head} {{")));
        first.iter().for_each(|line| self.lines.push(line));
        // C++ forbids a jump past a declaration, so a label must lie outside the body's braces.
        let wrapped = head.is_some() && continued_from_within(body, label, false);
        if wrapped {
            self.lines.push("{");
        }
        self.block(body);
        let scope = self.scopes.pop().expect("the scope was pushed above");
        let close =
            |label: Option<String>| label.map_or_else(|| "}".to_owned(), |label| format!("}} {label}:;"));
        if wrapped {
            self.lines.push(close(scope.next));
        }
        self.lines.push(close(scope.exit));
    }

    fn jump(&mut self, label: Label, leaves: bool) -> String {
        let at =
            self.scopes.iter().rposition(|scope| scope.label == label).expect("a jump is within its scope");
        if self.scopes.iter().rposition(|scope| scope.is_loop) == Some(at) {
            return if leaves { "break;" } else { "continue;" }.to_owned();
        }
        let fresh = self.fresh_label(if leaves { "exit" } else { "next" });
        let scope = &mut self.scopes[at];
        format!("goto {};", if leaves { &mut scope.exit } else { &mut scope.next }.get_or_insert(fresh))
    }

    fn check(&mut self, check: &Check) {
        let unless_fast = match check.proof {
            Proof::Launch | Proof::Nested if self.proven => return,
            Proof::Launch => "!fast && ",
            Proof::Nested | Proof::None => "",
        };
        let holds = self.operand(&check.holds);
        let view =
            check.view.as_ref().map_or("0".to_owned(), |view| format!("{}.capture + 1", self.place(view)));
        let mut report = format!("ek_fail(&ek->fault, {}, {view})", check.site + 1);
        let subscripts = check.index.iter().map(|index| self.cast(index, Scalar::U64)).enumerate();
        let stores: Vec<_> =
            subscripts.map(|(axis, at)| format!("ek->fault.mailbox->index[{axis}] = {at}")).collect();
        if !stores.is_empty() {
            report = format!("if ({report}) {}", stores.join(", "));
        }
        self.lines.push(format!("if ({unless_fast}EK_UNLIKELY(!{holds})) {{ {report}; {} }}", self.stop));
    }

    fn atomic(&mut self, op: AtomicOp, arguments: &[Expr]) -> String {
        let Type::Ref(element) = &arguments[0].ty else { unreachable!("an atomic takes a reference") };
        let scalar = element.scalar().expect("an atomic element is a primitive");
        self.printer.needs.atomics_64 |= scalar.size() == 8;
        let (name, typed) = match op {
            AtomicOp::Load => ("load", false),
            AtomicOp::Store => ("store", false),
            AtomicOp::Swap => ("swap", false),
            AtomicOp::CompareExchange => ("compare_exchange", false),
            AtomicOp::Add => ("add", scalar.is_float()),
            AtomicOp::Min => ("min", true),
            AtomicOp::Max => ("max", true),
            AtomicOp::And => ("and", false),
            AtomicOp::Or => ("or", false),
            AtomicOp::Xor => ("xor", false),
        };
        // The others see only bits, so the unsigned helper serves every type.
        let own = scalar_name(scalar);
        let word = if typed { own.to_owned() } else { format!("u{}", 8 * scalar.size()) };
        let (to_word, from_word) = match scalar {
            _ if word == own => (String::new(), String::new()),
            Scalar::F32 | Scalar::F64 => (format!("ek_to_bits_{own}"), format!("ek_from_bits_{own}")),
            _ => (format!("({word})"), format!("({own})")),
        };
        let mut call = format!("ek_atomic_{name}_{word}((EK_GLOBAL {word}*){}", self.expr(&arguments[0]));
        for operand in &arguments[1..] {
            call += &format!(", {to_word}({})", self.expr(operand));
        }
        if op == AtomicOp::Store || word == own { call + ")" } else { format!("{from_word}({call}))") }
    }
}

/// Whether a loop inside `block` continues the loop `label`.
fn continued_from_within(block: &Block, label: Label, nested: bool) -> bool {
    block.iter().any(|stmt| match &stmt.kind {
        StmtKind::Continue(target) => nested && *target == label,
        StmtKind::If(_, then, otherwise) => {
            continued_from_within(then, label, nested) || continued_from_within(otherwise, label, nested)
        }
        StmtKind::Block(_, body) => continued_from_within(body, label, nested),
        StmtKind::For { body, .. } | StmtKind::Loop { body, .. } => continued_from_within(body, label, true),
        _ => false,
    })
}
