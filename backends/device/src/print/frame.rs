//! What surrounds the closures: the parameters, the thread's state, and the pattern.

use std::fmt::Write;

use einkorn_core::internal::SIGN;
use einkorn_ir::{Root, Type};

use super::Printer;
use super::function::Body;
use super::reducer::Purpose;
use super::types::{Member, Space, lay_out};
use crate::Dialect;
use crate::entries::Entries;
use crate::plan::Pattern;
use crate::storage::Home;
use crate::variant::IndexWidth;

impl<'p> Printer<'p> {
    /// The number, the element type and the rank of each captured view.
    pub(super) fn views(&self) -> Vec<(usize, &'p Type, usize)> {
        let captures = self.program.captures.iter().enumerate();
        let views = captures.filter_map(|(number, capture)| match &capture.ty {
            Type::View { element, rank } => Some((number, &**element, *rank)),
            _ => None,
        });
        views.collect()
    }

    /// A capture, as any function can name it.
    pub(super) fn capture(&mut self, number: usize) -> String {
        let capture = &self.program.captures[number];
        let name = &self.capture_names[number];
        match (&capture.ty, &self.plan.values[number]) {
            (Type::View { .. }, _) => format!("ek->{name}"),
            (ty, Some(value)) => self.table(Root::Capture(number), &capture.name, ty, value),
            (_, None) => format!("ek->captures->{name}"),
        }
    }

    /// Scratch: a view that any function can name, or an array in one.
    pub(super) fn scratch(&self, number: usize) -> String {
        let in_registers = matches!(self.plan.storage.pieces[number].home, Home::Registers { .. });
        format!("{}{}", if in_registers { "" } else { "ek->" }, self.scratch_names[number])
    }

    /// The number and the space of each piece of scratch that is in memory.
    pub(super) fn scratch_views(&self) -> Vec<(usize, Space)> {
        let pieces = self.plan.storage.pieces.iter().enumerate();
        let views = pieces.filter_map(|(number, piece)| match piece.home {
            Home::Shared => Some((number, Space::Local)),
            Home::Slab => Some((number, Space::Global)),
            Home::Registers { .. } => None,
        });
        views.collect()
    }

    /// Prints the closures, and the pattern that calls them as `ek_run`.
    pub(super) fn pattern(&mut self, entries: &Entries) {
        let (program, plan) = (self.program, self.plan);
        let body = self.plain_function(program.body);
        let mut glue = String::new();
        let mut result = "void";
        if let Some(reduction) = &program.reduction {
            Body::new(self, program.body).reducer(reduction, Purpose::Kernel);
            let _ = writeln!(glue, "typedef {} ek_value;\n", self.type_name(&reduction.ty));
            result = "ek_value";
        }
        let position = |axis| plan.variant.order.iter().position(|&other| usize::from(other) == axis);
        let widen = |at: &str| match plan.variant.width {
            IndexWidth::Wide => at.to_owned(),
            IndexWidth::U32 => format!("(u32){at}"),
            IndexWidth::I32 => format!("(u64)(i32){at} ^ {SIGN}UL"),
        };
        let at = |first: usize| {
            (0..program.rank)
                .filter_map(position)
                .map(move |at| format!(", {}", widen(&format!("at[{}]", first + at))))
        };
        let mut index: String = at(0).collect();
        if program.teams {
            index.extend(at(program.rank));
        } else if program.lanes {
            index += ", (EK_INDEX)ek->lanes[0], (EK_INDEX)ek->lanes[1]";
        }
        let returns = if program.reduction.is_some() { "return " } else { "" };
        let _ = writeln!(
            glue,
            "EK_FN {result} ek_body(ek_thread* ek, bool fast, const EK_COORDINATE* at) {{ {returns}{body}(ek, fast{index}); }}\n"
        );
        if let Some(write) = program.write {
            let _ = writeln!(
                glue,
                "EK_FN void ek_write(ek_thread* ek, bool fast, u64 index, ek_value before, ek_value through) {{\n    \
                 {}(ek, fast, {}, before, through);\n}}\n",
                self.plain_function(write),
                widen("index")
            );
        }

        let iterate = if program.teams { "ek_iterate_league" } else { "ek_iterate_range" };
        let block_scan = if plan.waves { "ek_wave_scan" } else { "ek_tree_scan" };
        let templates: &[&str] = match plan.pattern {
            Pattern::For => &["ek_visit_for", iterate, "ek_run_for"],
            Pattern::Reduce => &["ek_visit_reduce", iterate, "ek_finish", "ek_store_total", "ek_run_reduce"],
            Pattern::FixedOrderScan => &["ek_tile_access", block_scan, "ek_run_fixed_order"],
            Pattern::SinglePassScan => &["ek_tile_access", block_scan, "ek_run_look_back"],
        };
        glue.extend(templates.iter().map(|name| self.support.template(name)));
        glue += &self.entry(&entries[0], "ek_run(&ek, &p)");
        if plan.finishes_apart() {
            glue += &self.entry(&entries[1], "ek_finish(&ek, p.grid.partials)");
        }
        self.own_code(&glue);
    }

    /// Declares `ek_parameters`, `ek_shared` and `ek_thread`, once it is known what they must hold.
    pub(super) fn declarations(&mut self) -> String {
        let program = self.program;
        let captures = &self.plan.captures;
        let mut text = self.support.template("ek_grid").to_owned() + self.support.template("ek_axis");
        let mut parameters = "    ek_grid grid;\n    ek_axis axes[EK_RANK];\n".to_owned();
        let mut thread = "    ek_fault fault;\n    EK_GLOBAL void *scratch, *total;\n".to_owned();
        let optional = [
            (program.lanes, "const u64* lanes"),
            (!program.prints.is_empty(), "EK_GLOBAL u32* prints"),
            (self.plan.groups, "ek_group group"),
        ];
        for (_, member) in optional.into_iter().filter(|(needed, _)| *needed) {
            let _ = writeln!(thread, "    {member};");
        }

        if captures.size > 0 {
            let members = captures.fields.iter().map(|&(number, offset)| {
                let ty = &program.captures[number].ty;
                let name = self.capture_names[number].clone();
                let (size, declaration) = match ty {
                    Type::View { rank, .. } => (8 + 16 * rank, format!("u64 {name}[{}]", 1 + 2 * rank)),
                    _ => (ty.size(), format!("{} {name}", self.type_name(ty))),
                };
                Member { offset, size, declaration }
            });
            let mut members: Vec<_> = members.collect();
            for &(number, offset) in &captures.scratch {
                let words = 1 + program.scratch[number].extents.len();
                let declaration = format!("u64 {}[{words}]", self.scratch_names[number]);
                members.push(Member { offset, size: 8 * words, declaration });
            }
            let members = lay_out(members, captures.size, 8);
            let _ = writeln!(
                text,
                "// A view is its offset in bytes, its extents and, unless it is scratch, its strides."
            );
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
        for (number, space) in self.scratch_views() {
            let view = program.scratch[number].ty();
            let _ = writeln!(thread, "    {} {};", self.type_in(&view, space), self.scratch_names[number]);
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

    pub(super) fn votes_in_memory(&self) -> bool {
        self.voting && self.plan.dialect == Dialect::OpenCl
    }

    pub(super) fn shared_members(&mut self) -> String {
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
        } else if self.plan.pattern == Pattern::FixedOrderScan {
            members += "    u32 faulted;\n";
        }
        if self.votes_in_memory() {
            members += "    u32 votes[2];\n";
        }
        members
    }
}
