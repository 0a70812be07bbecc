//! The kernel's entry, which turns its parameters into the thread's state.

use einkorn_ir::Access;

use super::Printer;
use super::types::Space;
use crate::Dialect;
use crate::plan::Pattern;
use crate::storage::Home;

impl Printer<'_> {
    /// A kernel that sets up `ek` and makes one call. `queue/launch.rs` passes the buffers in this order.
    pub(super) fn entry(&mut self, name: &str, call: &str) -> String {
        let (program, plan) = (self.program, self.plan);
        let mut parameters =
            vec!["EK_GLOBAL ek_state* state".to_owned(), "EK_GLOBAL ek_mailbox* mailbox".to_owned()];
        let start = "ek_thread ek;\n    const ek_fault fault = {state, mailbox, p.grid.launch, false, false};\n    ek.fault = fault";
        let mut lines = vec![start.to_owned()];
        if plan.pattern != Pattern::For {
            parameters.extend(["EK_GLOBAL void* scratch", "EK_GLOBAL u8* total"].map(String::from));
            lines.extend(["ek.scratch = scratch", "ek.total = total + p.grid.total"].map(String::from));
        }
        if plan.storage.uses(Home::Slab) {
            parameters.push("EK_GLOBAL u8* slabs".to_owned());
            lines.push("EK_GLOBAL u8* slab = slabs + ek_block_rank() * p.grid.slab".to_owned());
        }
        if !program.prints.is_empty() {
            parameters.push("EK_GLOBAL u32* prints".to_owned());
            lines.push("ek.prints = prints".to_owned());
        }
        lines.extend(program.lanes.then(|| "ek.lanes = p.grid.lanes".to_owned()));
        if plan.captures.spilled {
            parameters.push("const EK_GLOBAL ek_captures* __restrict__ captures".to_owned());
            lines.push("ek.captures = captures".to_owned());
        } else if plan.captures.size > 0 {
            lines.push("ek.captures = &p.captures".to_owned());
        }
        let collectives = program.functions[program.body].summary.collectives;
        for ((number, element, rank), unit) in self.views().into_iter().zip(plan.variant.unit_axes) {
            let element = self.type_name(element);
            let name = &self.capture_names[number];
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
            lines.push(format!("ek.{name}.start = 0"));
            for axis in 0..rank {
                let stride = if axis == usize::from(unit) { "1".to_owned() } else { field(1 + rank + axis) };
                lines.push(format!("ek.{name}.extent[{axis}] = {}", field(1 + axis)));
                lines.push(format!("ek.{name}.stride[{axis}] = {stride}"));
            }
            lines.push(format!("ek.{name}.origin = {}", number + 1));
        }
        parameters.push("EK_BY_VALUE ek_parameters p".to_owned());
        if plan.storage.uses(Home::Shared) && plan.dialect == Dialect::OpenCl {
            // The type gives the alignment.
            parameters.push("__local ulong2* vectors".to_owned());
            lines.push("__local u8* dynamic = (__local u8*)vectors".to_owned());
        } else if plan.storage.uses(Home::Shared) {
            lines.push("EK_DYNAMIC_SHARED".to_owned());
        }
        for (number, space) in self.scratch_views() {
            self.set_up_scratch(number, space, &mut lines);
        }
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

    /// Fills in a row-major view, with numbers for all that the plan knows.
    fn set_up_scratch(&mut self, number: usize, space: Space, lines: &mut Vec<String>) {
        let piece = &self.plan.storage.pieces[number];
        let element = self.type_name(&self.program.scratch[number].element);
        let name = &self.scratch_names[number];
        let base = if space == Space::Local { "dynamic" } else { "slab" };
        let field = |known: Option<usize>, k: usize| {
            known.map_or_else(|| format!("ek.captures->{name}[{k}]"), |known| format!("{known}U"))
        };
        let qualifier = space.qualifier();
        let offset = field(piece.offset, 0);
        lines.push(format!("ek.{name}.data = ({qualifier}{element}*)({base} + {offset})"));
        lines.push(format!("ek.{name}.start = 0"));
        let mut stride = "1".to_owned();
        for (axis, &extent) in piece.extents.iter().enumerate().rev() {
            lines.push(format!("ek.{name}.extent[{axis}] = {}", field(extent, 1 + axis)));
            lines.push(format!("ek.{name}.stride[{axis}] = {stride}"));
            stride = format!("ek.{name}.stride[{axis}] * ek.{name}.extent[{axis}]");
        }
        lines.push(format!("ek.{name}.origin = {}", self.program.captures.len() + number + 1));
    }
}
