//! What surrounds the closures: the parameters, the thread's state, the pattern and the kernel's entry.

use std::fmt::Write;

use einkorn_core::ir::{Access, Type};

use super::function::Body;
use super::types::{Member, lay_out};
use super::{ENTRIES, Printer};
use crate::Dialect;
use crate::plan::Pattern;

impl<'p> Printer<'p> {
    /// The number, the element type and the rank of each captured view.
    fn views(&self) -> Vec<(usize, &'p Type, usize)> {
        let captures = self.program.captures.iter().enumerate();
        let views = captures.filter_map(|(number, capture)| match &capture.ty {
            Type::View { element, rank } => Some((number, &**element, *rank)),
            _ => None,
        });
        views.collect()
    }

    /// A capture, as any function can name it.
    pub(super) fn capture(&self, number: usize) -> String {
        let name = &self.capture_names[number];
        match self.program.captures[number].ty {
            Type::View { .. } => format!("ek->{name}"),
            _ => format!("ek->captures->{name}"),
        }
    }

    /// Prints the closures, and the pattern that calls them as `ek_run`.
    pub(super) fn pattern(&mut self) {
        let (program, plan) = (self.program, self.plan);
        let body = self.plain_function(program.body);
        let mut glue = String::new();
        let mut result = "void";
        if let Some(reduction) = &program.reduction {
            Body::new(self, None).reducer(reduction, false);
            let _ = writeln!(glue, "typedef {} ek_value;\n", self.type_name(&reduction.ty));
            result = "ek_value";
        }
        let position = |axis| plan.variant.order.iter().position(|&other| usize::from(other) == axis);
        let subscripts = if program.teams { 2 } else { program.rank };
        let index: String = (0..subscripts).filter_map(position).map(|at| format!(", at[{at}]")).collect();
        let returns = if program.reduction.is_some() { "return " } else { "" };
        let _ = writeln!(
            glue,
            "EK_FN {result} ek_body(ek_thread* ek, bool fast, const u64* at) {{ {returns}{body}(ek, fast{index}); }}\n"
        );
        if let Some(write) = program.write {
            let _ = writeln!(
                glue,
                "EK_FN void ek_write(ek_thread* ek, bool fast, u64 index, ek_value before, ek_value through) {{\n    \
                 {}(ek, fast, index, before, through);\n}}\n",
                self.plain_function(write)
            );
        }

        let walk = if program.teams { "ek_walk_league" } else { "ek_walk_range" };
        let block_scan = if plan.waves { "ek_wave_scan" } else { "ek_tree_scan" };
        let templates: &[&str] = match plan.pattern {
            Pattern::For => &["ek_visit_for", walk, "ek_run_for"],
            Pattern::Reduce => &["ek_visit_reduce", walk, "ek_finish", "ek_store_total", "ek_run_reduce"],
            Pattern::FixedOrderScan => &["ek_tile_access", block_scan, "ek_run_fixed_order"],
            Pattern::SinglePassScan => &["ek_tile_access", block_scan, "ek_run_look_back"],
        };
        glue.extend(templates.iter().map(|name| self.support.template(name)));
        glue += &self.entry(ENTRIES[0], "ek_run(&ek, &p)");
        if plan.finishes_apart() {
            glue += &self.entry(ENTRIES[1], "ek_finish(&ek, p.grid.partials)");
        }
        self.own_code(&glue);
    }

    /// Declares `ek_parameters`, `ek_shared` and `ek_thread`, once it is known what they must hold.
    pub(super) fn declarations(&mut self) -> String {
        let (program, captures) = (self.program, &self.plan.captures);
        let mut text = self.support.template("ek_grid").to_owned() + self.support.template("ek_axis");
        let mut parameters = "    ek_grid grid;\n    ek_axis axes[EK_RANK];\n".to_owned();
        let mut thread = "    ek_fault fault;\n    EK_GLOBAL void* scratch;\n".to_owned();

        if !captures.fields.is_empty() {
            let members = captures.fields.iter().map(|&(number, offset)| {
                let (ty, name) = (&program.captures[number].ty, self.capture_names[number].clone());
                let (size, declaration) = match ty {
                    Type::View { rank, .. } => (8 + 16 * rank, format!("u64 {name}[{}]", 1 + 2 * rank)),
                    _ => (ty.size(), format!("{} {name}", self.type_name(ty))),
                };
                Member { offset, size, declaration }
            });
            let members = lay_out(members.collect(), captures.size, 8);
            let _ = writeln!(text, "// A view is its offset in bytes, its extents and its strides.");
            let _ = writeln!(text, "typedef struct {{\n{members}}} ek_captures;\n");
            if captures.spilled {
                thread += "    const EK_GLOBAL ek_captures* captures;\n";
            } else {
                parameters += "    ek_captures captures;\n";
                thread += "    const ek_captures* captures;\n";
            }
        }
        for (number, ..) in self.views() {
            let ty = self.type_name(&program.captures[number].ty);
            let _ = writeln!(thread, "    {ty} {};", self.capture_names[number]);
        }
        let shared = self.shared_members();
        if !shared.is_empty() {
            let _ = writeln!(text, "typedef struct {{\n{shared}}} ek_shared;\n");
            thread += "    EK_LOCAL ek_shared* shared;\n";
        }
        if self.votes_in_memory() {
            thread += "    u32 turn;\n";
        }
        let _ = writeln!(text, "typedef struct {{\n{parameters}}} ek_parameters;\n");
        let _ = writeln!(text, "// Once all is inlined, only the parts in use remain, in registers.");
        let _ = writeln!(text, "typedef struct {{\n{thread}}} ek_thread;\n");
        text
    }

    fn votes_in_memory(&self) -> bool {
        self.voting && self.plan.dialect == Dialect::OpenCl
    }

    fn shared_members(&mut self) -> String {
        let mut members = String::new();
        if let (Some(reduction), Some(_)) = (&self.program.reduction, self.program.write) {
            let _ = writeln!(members, "    {} tile[1 + EK_BLOCK * EK_ITEMS];", self.type_name(&reduction.ty));
        }
        if !self.pool.is_empty() {
            let pool: String = self.pool.iter().map(|member| format!("        {member};\n")).collect();
            let _ = writeln!(members, "    union {{\n{pool}    }} pool;");
        }
        if self.plan.pattern == Pattern::SinglePassScan {
            members += "    u32 ticket;\n";
        }
        if self.votes_in_memory() {
            members += "    u32 votes[2];\n";
        }
        members
    }

    /// A kernel that sets up `ek` and makes one call. `queue/launch.rs` passes the buffers in this order.
    fn entry(&mut self, name: &str, call: &str) -> String {
        let (program, plan) = (self.program, self.plan);
        let mut parameters =
            vec!["EK_GLOBAL ek_state* state".to_owned(), "EK_GLOBAL ek_mailbox* mailbox".to_owned()];
        let start = "ek_thread ek;\n    const ek_fault fault = {state, mailbox, p.grid.launch, false};\n    ek.fault = fault";
        let mut lines = vec![start.to_owned()];
        if plan.pattern != Pattern::For {
            parameters.push("EK_GLOBAL void* scratch".to_owned());
            lines.push("ek.scratch = scratch".to_owned());
        }
        if plan.captures.spilled {
            parameters.push("const EK_GLOBAL ek_captures* __restrict__ captures".to_owned());
            lines.push("ek.captures = captures".to_owned());
        } else if !plan.captures.fields.is_empty() {
            lines.push("ek.captures = &p.captures".to_owned());
        }
        let collectives = program.functions[program.body].summary.collectives;
        for ((number, element, rank), unit) in self.views().into_iter().zip(plan.variant.unit_axes) {
            let (element, name) = (self.type_name(element), &self.capture_names[number]);
            let (constant, restrict) = match program.captures[number].access {
                Access::Read => ("const ", "__restrict__ "),
                // With `restrict`, a compiler may keep an element in a register across a barrier.
                Access::Write if !collectives => ("", "__restrict__ "),
                _ => ("", ""),
            };
            parameters.push(format!("{constant}EK_GLOBAL {element}* {restrict}{name}"));
            let field = |k: usize| format!("ek.captures->{name}[{k}]");
            lines.push(format!(
                "ek.{name}.data = (EK_GLOBAL {element}*)((EK_GLOBAL u8*){name} + {})",
                field(0)
            ));
            for axis in 0..rank {
                let stride = if axis == usize::from(unit) { "1".to_owned() } else { field(1 + rank + axis) };
                lines.push(format!("ek.{name}.extent[{axis}] = {}", field(1 + axis)));
                lines.push(format!("ek.{name}.stride[{axis}] = {stride}"));
            }
            lines.push(format!("ek.{name}.capture = {number}"));
        }
        parameters.push("EK_BY_VALUE ek_parameters p".to_owned());
        if !self.shared_members().is_empty() {
            lines.extend(["EK_LOCAL_VARIABLE ek_shared shared", "ek.shared = &shared"].map(String::from));
        }
        if self.votes_in_memory() {
            let clear = "if (ek_thread_rank() == 0) shared.votes[0] = shared.votes[1] = 0";
            lines.extend(["ek.turn = 0", clear, "ek_barrier()"].map(String::from));
        }
        lines.push(call.to_owned());
        format!(
            "EK_KERNEL {name}(\n    {}\n) {{\n    {};\n}}\n\n",
            parameters.join(",\n    "),
            lines.join(";\n    ")
        )
    }
}
