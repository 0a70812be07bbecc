//! Reducers: the functions that join values, and those that take them across a block or a group.

use einkorn_ir::{Expr, Reduction};

use super::function::Body;
use super::types::Space;

/// Whose values a reducer joins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The kernel's own. Its state is read from the captures; any other's may use locals, and is passed in.
    Kernel,
    TeamReduce,
    TeamScan,
    Group,
}

/// A printed reducer.
pub(super) struct Reducer {
    /// The number in its functions' names, and the arguments that they all begin with.
    number: usize,
    arguments: String,
    pub(super) ty: String,
    pub(super) faults: bool,
}

impl Reducer {
    /// A call of `ek_NAME_N`.
    pub(super) fn call(&self, name: &str, operands: &[&str]) -> String {
        let operands: String = operands.iter().flat_map(|operand| [", ", operand]).collect();
        format!("ek_{name}_{}({}{operands})", self.number, self.arguments)
    }
}

impl Body<'_, '_> {
    /// Prints `ek_identity_N` and `ek_join_N`, and `ek_reduce_N` or `ek_prefixes_N` as the purpose needs.
    pub(super) fn reducer(&mut self, reduction: &Reduction, purpose: Purpose) -> Reducer {
        let nested = purpose != Purpose::Kernel;
        self.printer.reducers += usize::from(nested);
        let number = if nested { self.printer.reducers } else { 0 };
        let mut parameters = "ek_thread* ek".to_owned();
        let mut passed = "ek";
        let mut arguments = "ek".to_owned();
        let mut state = String::new();
        let mut spaces = Vec::new();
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
        let ty = printer.type_name(&reduction.ty);
        let waves = printer.plan.waves;

        let faults = printer.analysis.functions[reduction.join].faults;
        let mut templates = vec![if faults { "ek_checked_join_$R" } else { "ek_join_$R" }];
        let mut partner = String::new();
        if purpose != Purpose::Group {
            let slots = if waves { "EK_BLOCK / EK_WAVE" } else { "EK_BLOCK" };
            printer.pool.push(format!("{ty} values_{number}[{slots}]"));
            templates.extend(waves.then_some("ek_shuffle_$R"));
        }
        match purpose {
            Purpose::Kernel if printer.program.write.is_some() => {}
            Purpose::Group if !printer.plan.groups => {}
            Purpose::Group => {
                partner = printer.shuffle(&reduction.ty, "xor");
                templates.push("ek_group_reduce_$R");
            }
            Purpose::TeamScan => {
                templates.push(if waves { "ek_wave_prefixes_$R" } else { "ek_tree_prefixes_$R" })
            }
            _ => templates.push(if waves { "ek_wave_reduce_$R" } else { "ek_tree_reduce_$R" }),
        }
        let text: String = templates.iter().map(|name| printer.support.template(name)).collect();
        printer.own_code(
            &text
                .replace("$PARAMETERS", &parameters)
                .replace("$ARGUMENTS", passed)
                .replace("$IDENTITY", &format!("{identity}(ek{state})"))
                .replace("$JOIN", &format!("{join}(ek{state}, a, b)"))
                .replace("$PARTNER", &partner)
                .replace("$R", &number.to_string())
                .replace("$V", &ty),
        );
        Reducer { number, arguments, ty, faults }
    }

    /// Joins a value to this thread's `total`.
    pub(super) fn accumulate(&mut self, reducer: &Reducer, value: &Expr) {
        let value = self.expr(value);
        self.lines.push(format!("total = {};", reducer.call("join", &["total", &value])));
        if reducer.faults {
            self.lines.push(format!("if (ek->fault.stopped) {}", self.stop));
        }
    }
}
