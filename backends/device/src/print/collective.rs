//! Reducers, and the work that a team's threads share.

use einkorn_core::ir::{Collective, NestedRange, Reduction};

use super::effects::Effects;
use super::function::Body;
use super::types::Space;

/// Rounds of a nested range whose loads are in flight together.
const UNROLL: usize = 4;

/// A printed reducer: the number in its functions' names, and the arguments that they all begin with.
pub(super) struct Reducer {
    number: usize,
    arguments: String,
}

impl Body<'_, '_> {
    /// Prints `ek_identity_N`, `ek_join_N` and `ek_reduce_N`. The state of a nested reducer may use
    /// locals, so it is passed in. That of the kernel's own is read from the captures.
    pub(super) fn reducer(&mut self, reduction: &Reduction, nested: bool) -> Reducer {
        self.printer.reducers += usize::from(nested);
        let number = if nested { self.printer.reducers } else { 0 };
        let (mut parameters, mut passed, mut arguments) = ("ek_thread* ek".to_owned(), "ek", "ek".to_owned());
        let (mut state, mut spaces) = (String::new(), Vec::new());
        if let Some(value) = &reduction.state {
            spaces.push(self.space_of(value));
            state = format!(", {}", self.expr(value));
            if nested {
                parameters += &format!(", {} state", self.printer.type_in(&value.ty, spaces[0]));
                arguments += &std::mem::replace(&mut state, ", state".to_owned());
                passed = "ek, state";
            }
        }
        let printer = &mut *self.printer;
        let identity = printer.function(reduction.identity, spaces.clone());
        let join = printer.function(reduction.join, [spaces, vec![Space::Private; 2]].concat());
        let value = printer.type_name(&reduction.ty);

        let faults = printer.program.functions[reduction.join].summary.faults;
        let mut templates = vec![if faults { "ek_checked_join_$R" } else { "ek_join_$R" }];
        let slots = if printer.plan.waves { "EK_BLOCK / EK_WAVE" } else { "EK_BLOCK" };
        templates.extend(printer.plan.waves.then_some("ek_shuffle_$R"));
        if nested || printer.program.write.is_none() {
            templates.push(if printer.plan.waves { "ek_wave_reduce_$R" } else { "ek_tree_reduce_$R" });
        }
        printer.pool.push(format!("{value} values_{number}[{slots}]"));
        let text: String = templates.iter().map(|name| printer.support.template(name)).collect();
        printer.own_code(
            &text
                .replace("$PARAMETERS", &parameters)
                .replace("$ARGUMENTS", passed)
                .replace("$IDENTITY", &format!("{identity}(ek{state})"))
                .replace("$JOIN", &format!("{join}(ek{state}, a, b)"))
                .replace("$R", &number.to_string())
                .replace("$V", &value),
        );
        Reducer { number, arguments }
    }

    pub(super) fn collective(&mut self, collective: &Collective, ends_kernel: bool) {
        let line = self.lines.line;
        let effects = self.printer.analysis.within(collective);

        let result = collective.result.filter(|_| collective.value.is_some());
        if let Some(result) = result {
            let declared = self.declare(result, Space::Private);
            self.lines.push(format!("{declared};"));
        }
        // Every collective that touches such memory ends with a barrier, so only the code between them counts.
        if effects.writes && self.printer.analysis.between_collectives().touches {
            self.lines.push("ek_barrier();");
        }
        self.lines.push("{");
        let reducer = collective.reduction.as_ref().map(|reduction| {
            let (reducer, ty) = (self.reducer(reduction, true), self.printer.type_name(&reduction.ty));
            self.lines.push(format!("{ty} total = ek_identity_{}({});", reducer.number, reducer.arguments));
            reducer
        });
        let slot = collective.value.as_ref().filter(|_| reducer.is_none() && result.is_some()).map(|value| {
            let slot = format!("single_{}", self.printer.pool.len());
            let ty = self.printer.type_name(&value.ty);
            self.printer.pool.push(format!("{ty} {slot}"));
            format!("ek->shared->pool.{slot}")
        });

        let end = self.fresh_label("stopped");
        let stop = std::mem::replace(&mut self.stop, format!("goto {end};"));
        if let Some(range) = &collective.range {
            self.lines.push("{");
            self.nested_range(collective, range, reducer.as_ref(), effects);
        } else {
            self.lines.push("if (ek_thread_rank() == 0) {");
            self.block(&collective.body);
            if let (Some(slot), Some(value)) = (&slot, &collective.value) {
                let value = self.expr(value);
                self.lines.push(format!("{slot} = {value};"));
            }
        }
        self.stop = stop;
        self.lines.push(if effects.faults { format!("}} {end}:;") } else { "}".to_owned() });

        self.lines.line = line;
        if let (Some(result), Some(Reducer { number, arguments })) = (result, &reducer) {
            self.lines.push(format!("{} = ek_reduce_{number}({arguments}, total);", self.names[result]));
        }
        if effects.faults {
            self.printer.voting = true;
            self.lines.push(format!("if (ek_vote(ek)) {}", self.stop));
        } else if result.is_some() || (effects.touches && !ends_kernel) {
            self.lines.push("ek_barrier();");
        }
        if let (Some(result), Some(slot)) = (result, slot) {
            self.lines.push(format!("{} = {slot};", self.names[result]));
            self.lines.push("ek_barrier();");
        }
        self.lines.push("}");
    }

    /// Neighbouring threads take neighbouring indices. Where no check can fail they take several rounds
    /// at once, and a checked loop runs whatever is left.
    fn nested_range(
        &mut self,
        collective: &Collective,
        range: &NestedRange,
        reducer: Option<&Reducer>,
        effects: Effects,
    ) {
        let line = self.lines.line;
        let (start, end) = (self.expr(&range.axes[0].start), self.expr(&range.axes[0].end));
        self.lines.push(format!("const u64 first = {start}, count = ek_max_u64(first, {end}) - first;"));
        self.lines.push("u64 offset = ek_thread_rank();");
        if let Some(fits) = &range.fits {
            let rounds = if effects.loops || effects.calls > 8 { 1 } else { UNROLL };
            let (fast, fits) = (if self.is_kernel { "fast && " } else { "" }, self.operand(fits));
            let last = rounds - 1;
            self.lines.push(format!("if ({fast}{fits}) {{"));
            self.lines.push("#pragma unroll 1");
            self.lines.push(format!(
                "for (; offset + {last} * EK_THREADS < count; offset += {rounds} * EK_THREADS) {{"
            ));
            self.lines.push("#pragma unroll");
            self.lines.push(format!("for (u32 item = 0; item < {rounds}; item++) {{"));
            self.proven = true;
            self.round(collective, range, reducer, "first + offset + item * EK_THREADS");
            self.proven = false;
            (0..3).for_each(|_| self.lines.push("}"));
            self.lines.line = line;
        }
        self.lines.push("#pragma unroll 1");
        self.lines.push("for (; offset < count; offset += EK_THREADS) {");
        self.round(collective, range, reducer, "first + offset");
        self.lines.push("}");
    }

    fn round(
        &mut self,
        collective: &Collective,
        range: &NestedRange,
        reducer: Option<&Reducer>,
        index: &str,
    ) {
        let declared = self.declare(range.axes[0].index, Space::Private);
        self.lines.push(format!("{declared} = {index};"));
        self.block(&collective.body);
        if let (Some(Reducer { number, arguments }), Some(value), Some(reduction)) =
            (reducer, &collective.value, &collective.reduction)
        {
            let value = self.expr(value);
            self.lines.push(format!("total = ek_join_{number}({arguments}, total, {value});"));
            if self.printer.program.functions[reduction.join].summary.faults {
                self.lines.push(format!("if (ek->fault.stopped) {}", self.stop));
            }
        }
    }
}
