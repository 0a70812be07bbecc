//! The loops that share a nested range among threads.

use einkorn_ir::analysis::Effects;
use einkorn_ir::{Collective, NestedRange, Proof, StmtKind, visit};

use super::function::Body;
use super::progress::Progress;
use super::reducer::Reducer;
use super::types::Space;
use crate::tiling::Tiling;

/// The most rounds of a range of known size that are unrolled.
const MAX_ROUNDS: u64 = 32;

/// The threads that share a range.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Threads {
    Team,
    Group,
    Alone,
}

impl Threads {
    pub(super) fn rank(self) -> &'static str {
        ["ek_thread_rank()", "ek->group.rank", "0"][self as usize]
    }

    pub(super) fn size(self) -> &'static str {
        ["(i32)EK_THREADS", "(i32)ek->group.size", "1"][self as usize]
    }
}

/// One range, while it is printed.
#[derive(Clone, Copy)]
struct LoopNest<'c> {
    collective: &'c Collective,
    range: &'c NestedRange,
    threads: Threads,
    reducer: Option<&'c Reducer>,
    progress: Progress<'c>,
    /// The distance between a thread's indices.
    stride: &'c str,
    line: u32,
}

impl LoopNest<'_> {
    /// The `k`-th of a list for each axis.
    fn each(self, item: impl FnMut(usize) -> String) -> Vec<String> {
        (0..self.range.axes.len()).map(item).collect()
    }

    /// What takes a loop to the thread's next index.
    fn advance(self) -> String {
        let size = self.stride;
        match self.range.axes.len() {
            1 => format!("offset += {size}"),
            axes => {
                format!("offset += {size}, ek_advance_{}(digits, step, counts, {axes})", counter(self.range))
            }
        }
    }

    fn index(self) -> Vec<String> {
        let one = self.range.axes.len() == 1;
        self.each(|a| if one { "first0 + offset".to_owned() } else { format!("first{a} + digits[{a}]") })
    }
}

/// Whether a range's body is worth printing once for each of several rounds.
fn is_light(effects: Effects) -> bool {
    !effects.loops && effects.calls <= 8
}

/// The type that counts a range's indices.
pub(super) fn counter(range: &NestedRange) -> &'static str {
    if range.narrow { "i32" } else { "u64" }
}

impl Body<'_, '_> {
    /// Declares `firstA` and `countA` for each axis `A`.
    pub(super) fn bounds(&mut self, range: &NestedRange) {
        let ty = counter(range);
        for (a, axis) in range.axes.iter().enumerate() {
            let (start, end) = (self.expr(&axis.start), self.expr(&axis.end));
            self.lines.push(format!(
                "const {ty} first{a} = {start}, count{a} = ek_max_{ty}(first{a}, {end}) - first{a};"
            ));
        }
    }

    /// The conditions under which the body's checks that have a proof cannot fail.
    fn proofs(&mut self, LoopNest { collective, range, .. }: LoopNest<'_>) -> Vec<String> {
        let has = |proof| {
            visit::any(
                &collective.body,
                |stmt| matches!(&stmt.kind, StmtKind::Check(check) if check.proof == proof),
            )
        };
        let Some(fits) = &range.fits else { return Vec::new() };
        let launch = has(Proof::Launch).then(|| "fast".to_owned());
        launch.into_iter().chain(has(Proof::Nested).then(|| self.operand(fits))).collect()
    }

    /// Neighbouring threads take neighbouring indices. Where no check can fail they take several rounds
    /// at once, and a checked loop runs whatever is left.
    pub(super) fn range(
        &mut self,
        collective: &Collective,
        range: &NestedRange,
        threads: Threads,
        reducer: Option<&Reducer>,
        effects: Effects,
    ) {
        let line = self.lines.line;
        let progress = self.begin_progress(collective, reducer);
        let varies = threads == Threads::Team && self.is_unshared(range, "count").is_some();
        let stride = if varies { "stride" } else { threads.size() };
        self.loops(LoopNest { collective, range, threads, reducer, progress, stride, line }, effects);
        self.end_progress(progress);
    }

    fn loops(&mut self, nest: LoopNest<'_>, effects: Effects) {
        let LoopNest { collective, range, threads, .. } = nest;
        let plan = self.printer.plan;
        self.bounds(range);
        let fits = self.proofs(nest);

        let mut tiling = None;
        visit::places_within(collective, &mut |place| tiling = tiling.or(self.tiling_of(place)));
        if let Some(tiling) = tiling {
            return self.loop_over_registers(nest, &plan.storage.tilings[tiling], &fits);
        }
        let light = is_light(effects);
        if let Some((extents, mut conditions)) =
            self.full_box(range, effects).filter(|_| threads == Threads::Team)
        {
            conditions.extend(fits.iter().cloned());
            self.open(&conditions);
            self.loop_over_box(nest, &extents, !fits.is_empty());
            if !conditions.is_empty() {
                self.lines.push("} else {");
                self.begin_loop(nest, &nest.each(|a| format!("count{a}")));
                self.loop_over_rest(nest, None);
            }
            return self.lines.push("}");
        }
        self.begin_loop(nest, &nest.each(|a| format!("count{a}")));
        if !fits.is_empty() || (light && range.fits.is_some()) {
            // Narrow elements need more loads to keep as many bytes in flight.
            let narrow = threads == Threads::Team && (1..=2).contains(&effects.widest);
            let rounds = if !light {
                1
            } else if narrow {
                8
            } else {
                4
            };
            self.open(&fits);
            self.lines.push("#pragma unroll 1");
            self.lines.push(format!("while (offset + {} * {} < count) {{", rounds - 1, nest.stride));
            self.lines.push("#pragma unroll");
            self.lines.push(format!("for (u32 item = 0; item < {rounds}; item++, {}) {{", nest.advance()));
            self.round(nest, &nest.index(), true);
            self.lines.push("}");
            self.make_progress(nest.progress, rounds, &self.stop.clone());
            (0..2).for_each(|_| self.lines.push("}"));
        }
        self.loop_over_rest(nest, None);
    }

    /// Opens a block that runs if all the conditions hold.
    fn open(&mut self, conditions: &[String]) {
        self.lines.push(if conditions.is_empty() {
            "{".to_owned()
        } else {
            format!("if ({}) {{", conditions.join(" && "))
        });
    }

    /// The largest extents that a small range can have, as a tile that an edge may cut has, and the conditions
    /// under which it has them.
    pub(super) fn full_box(&self, range: &NestedRange, effects: Effects) -> Option<(Vec<u64>, Vec<String>)> {
        let plan = self.printer.plan;
        if !is_light(effects) || plan.resizable || !plan.gpu {
            return None;
        }
        let axes = &range.axes;
        let counts: Vec<_> =
            axes.iter().map(|axis| axis.ends.end().saturating_sub(*axis.starts.start())).collect();
        let points = counts.iter().try_fold(1_u64, |points, &count| points.checked_mul(count))?;
        let open = (0..axes.len())
            .filter(|&a| axes[a].ends.start().saturating_sub(*axes[a].starts.end()) != counts[a]);
        let conditions: Vec<_> = open.map(|a| format!("count{a} == {}", counts[a])).collect();
        // One axis of any length runs well without this.
        let worthwhile = counts.len() > 1 || conditions.is_empty();
        (worthwhile && (1..=MAX_ROUNDS * plan.block as u64).contains(&points)).then_some((counts, conditions))
    }

    /// Declares a thread's place in a range: `offset` among `count`, and on several axes `digits`.
    fn begin_loop(&mut self, nest: LoopNest<'_>, counts: &[String]) {
        let axes = counts.len();
        let rank = nest.threads.rank();
        let ty = counter(nest.range);
        self.lines.line = nest.line;
        let mut count = counts.join(" * ");
        if let Some(unshared) = self.is_unshared(nest.range, &count).filter(|_| nest.threads == Threads::Team)
        {
            self.lines.push(format!("const i32 stride = {unshared} ? 1 : {};", nest.threads.size()));
            count = format!("{unshared} && {rank} ? 0 : {count}");
        }
        self.lines.push(format!("const {ty} count = {count}; {ty} offset = {rank};"));
        if axes > 1 {
            self.lines.push(format!(
                "const {ty} counts[] = {{{}}}; {ty} digits[{axes}], step[{axes}];",
                counts.join(", ")
            ));
            let size = nest.stride;
            self.lines.push(format!(
                "ek_digits_{ty}(digits, counts, {axes}, {rank}); ek_digits_{ty}(step, counts, {axes}, {size});"
            ));
        }
    }

    /// All the rounds of a range with these extents, whose index arithmetic the compiler then works out.
    fn loop_over_box(&mut self, nest: LoopNest<'_>, extents: &[u64], proven: bool) {
        let points = extents.iter().product::<u64>();
        let block = self.printer.plan.block as u64;
        self.begin_loop(nest, &nest.each(|a| extents[a].to_string()));
        self.lines.push("#pragma unroll");
        self.lines.push(format!(
            "for (u32 item = 0; item < {}; item++, {}) {{",
            points.div_ceil(block),
            nest.advance()
        ));
        if points % block != 0 {
            self.lines.push(format!("if (item == {} && offset >= count) break;", points / block));
        }
        self.unroll_copy(true);
        self.round(nest, &nest.index(), proven);
        self.unroll_copy(false);
        self.lines.push("}");
    }

    /// The checked loop, which passes over the indices at which `skipped` holds.
    fn loop_over_rest(&mut self, nest: LoopNest<'_>, skipped: Option<String>) {
        self.lines.line = nest.line;
        self.lines.push("#pragma unroll 1");
        self.lines.push(format!("for (; offset < count; {}) {{", nest.advance()));
        if let Some(skipped) = skipped {
            self.lines.push(format!("if ({skipped}) continue;"));
        }
        self.round(nest, &nest.index(), false);
        self.make_progress(nest.progress, 1, &self.stop.clone());
        self.lines.push("}");
    }

    /// Each thread runs the indices whose private state it holds. Any others have no state, so a subscript there
    /// fails its check.
    fn loop_over_registers(&mut self, nest: LoopNest<'_>, tiling: &Tiling, fits: &[String]) {
        if !fits.is_empty() {
            self.open(fits);
            self.loop_over_slots(nest, tiling, true);
            self.lines.push("} else {");
        }
        self.loop_over_slots(nest, tiling, false);
        if !fits.is_empty() {
            self.lines.push("}");
        }
        let mut axes = nest.range.axes.iter().zip(&tiling.axes);
        if axes.all(|(axis, spread)| *axis.ends.end() <= spread.extent as u64) {
            return;
        }
        let beyond = nest.each(|a| format!("first{a} + count{a} > {}", tiling.axes[a].extent));
        self.lines.push(format!("if (EK_UNLIKELY({})) {{", beyond.join(" || ")));
        self.lines.push("const u32 slot = 0;");
        self.begin_loop(nest, &nest.each(|a| format!("count{a}")));
        let index = nest.index();
        self.loop_over_rest(
            nest,
            Some(nest.each(|a| format!("{} < {}", index[a], tiling.axes[a].extent)).join(" && ")),
        );
        self.lines.push("}");
    }

    fn loop_over_slots(&mut self, nest: LoopNest<'_>, tiling: &Tiling, proven: bool) {
        self.lines.line = nest.line;
        self.lines.push("#pragma unroll");
        self.lines.push(format!("for (u32 slot = 0; slot < {}; slot++) {{", tiling.slots()));
        let mut faster = tiling.slots();
        let mut conditions = Vec::new();
        for (a, (spread, axis)) in tiling.axes.iter().zip(&nest.range.axes).enumerate() {
            faster /= spread.slots;
            let index = spread.index(&format!("(slot / {faster} % {})", spread.slots));
            self.lines.push(format!("const {} at{a} = {index};", counter(nest.range)));
            conditions.extend(spread.padded.then(|| format!("at{a} < {}", spread.extent)));
            if *axis.starts.end() > 0 || *axis.ends.start() < spread.extent as u64 {
                conditions.push(format!("at{a} >= first{a} && at{a} < first{a} + count{a}"));
            }
        }
        self.open(&conditions);
        self.round(nest, &nest.each(|a| format!("at{a}")), proven);
        (0..2).for_each(|_| self.lines.push("}"));
    }

    /// The body at one index.
    fn round(&mut self, nest: LoopNest<'_>, index: &[String], proven: bool) {
        for (axis, index) in nest.range.axes.iter().zip(index) {
            self.bind(Some(axis.index), Space::Private, index);
        }
        self.proven = proven;
        self.block(&nest.collective.body);
        if let (Some(reducer), Some(value)) = (nest.reducer, &nest.collective.value) {
            self.accumulate(reducer, value);
        }
        self.proven = false;
    }
}
