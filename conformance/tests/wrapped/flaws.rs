//! The suite can fail: each flaw is caught by a case that the same driver passes without it.

use std::sync::atomic::Ordering;

use einkorn_conformance::{Case, Verdict, cases};
use libtest_mimic::Trial;

use crate::driver::Fixture;
use crate::injection::Flaw::{self, *};

/// A name, the flaw, and the case that must catch it.
#[rustfmt::skip]
const BREAKS: &[(&str, Flaw, &str)] = &[
    ("drops_the_last_index", Rewrites("p->axes[last].extent", "p->axes[last].extent - 1"), "ranges::each_index_of_a_range_runs_once"),
    ("removes_a_barrier", Rewrites("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);", ""), "teams::the_body_reads_before_a_nested_write"),
    ("fuses_a_multiply_and_an_add", Rewrites("FP_CONTRACT OFF", "FP_CONTRACT ON"), "arithmetic::fusing_is_the_users_choice"),
    ("skips_the_wait_of_a_fence", FenceDoesNotWait, "ordering::a_fence_waits_for_transfers"),
    ("skips_the_wait_before_a_read", ReadDoesNotWait, "ordering::a_mirror_waits_for_a_slow_kernel"),
    ("lets_a_write_overtake_a_copy", WriteOvertakes, "memory::transfers_keep_their_order"),
    ("reuses_memory_under_a_queued_kernel", FreesUnderQueuedWork, "ordering::a_dropped_input_outlives_its_reader"),
    ("reads_arguments_late", SharesArguments, "launch::each_launch_keeps_its_own_arguments"),
    ("caches_kernels_by_name", CachesByName, "launch::kernels_with_one_label_are_told_apart"),
    ("zeroes_only_whole_words", ZeroesWholeWords, "memory::zeroing_reaches_the_last_byte"),
    ("drops_the_offset_of_a_copy", CopyDropsAnOffset, "memory::a_copy_takes_both_offsets"),
    ("cuts_offsets_to_32_bits", Has32BitOffsets, "large::offsets_pass_32_bits"),
    ("has_an_unsigned_char", Rewrites("typedef char i8;", "typedef uchar i8;"), "arithmetic::no_rule_of_c_leaks_through"),
    ("approximates_square_roots", Rewrites("typedef float f32;", "typedef float f32;\n#undef sqrt\n#define sqrt(x) (1 / rsqrt(x))"), "workloads::same-bits-f32"),
    ("returns_an_atomics_new_value", Rewrites("atomic_add(p, a)", "atomic_add(p, a) + a"), "atomics::tickets_are_unique_through_copies_of_a_handle"),
    ("loses_a_fault", Rewrites("->site = site;", "->site = 0;"), "faults::a_bad_index_names_kernel_view_index_and_extents"),
];

pub fn case(name: &str) -> &'static Case {
    cases().iter().find(|case| case.name() == name).unwrap_or_else(|| panic!("there is no case {name}"))
}

/// The verdict, and the times that the flaw made a difference.
fn run(flaw: Option<Flaw>, case: &Case) -> (Verdict, usize) {
    let fixture = Fixture::new(flaw);
    (case.run(&fixture.backend("wrapped", |_| ())).verdict, fixture.changes.load(Ordering::Relaxed))
}

fn is_caught(flaw: Flaw, case: &Case) {
    let (verdict, changes) = run(None, case);
    assert!(matches!(verdict, Verdict::Passed(_)) && changes == 0, "without the flaw: {verdict:?}");

    let (verdict, changes) = run(Some(flaw), case);
    assert!(changes > 0, "{flaw:?} changed nothing");
    let Verdict::Failed(failure) = verdict else { panic!("{} lets {flaw:?} through", case.name()) };
    // A rewrite that broke the syntax would fail too, and prove nothing.
    let values = ["the values differ", "but should be", "expected a fault"];
    assert!(values.iter().any(|phrase| failure.message.contains(phrase)), "{}", failure.message);
}

fn a_failure_shows_its_input_both_values_and_the_source() {
    let flaw = Rewrites("typedef char i8;", "typedef uchar i8;");
    let (Verdict::Failed(failure), _) = run(Some(flaw), case("arithmetic::no_rule_of_c_leaks_through"))
    else {
        panic!("the case passes")
    };
    let shown = failure.to_string();
    let values = ["(300, 200, ", "left: [((44, 200, ", "right: [((44, -56, ", "at [0].0.1", "arithmetic.rs:"];
    for part in values.into_iter().chain(["source of kernel `evaluate`", "__kernel"]) {
        assert!(shown.contains(part), "`{part}` is not in {shown}");
    }
}

fn the_first_topic_needs_no_compiler() {
    for case in cases().iter().take_while(|case| case.name().starts_with("memory::")) {
        assert_eq!(run(Some(Refuses("")), case), (Verdict::Passed(None), 0), "for {}", case.name());
    }
    let (verdict, _) = run(Some(Refuses("")), case("launch::one_index_writes_a_constant"));
    let Verdict::Failed(failure) = verdict else { panic!("a launch needs no compiler") };
    assert!(failure.message.contains("could not compile kernel `first`"), "{failure}");
    assert_eq!(failure.sources.len(), 1, "the source that was refused is shown");
}

pub fn trials() -> Vec<Trial> {
    let caught = |&(name, flaw, catcher): &(&str, Flaw, &'static str)| {
        crate::trial(&format!("flaws::{name}"), move || is_caught(flaw, case(catcher)))
    };
    let others = crate::trials![
        a_failure_shows_its_input_both_values_and_the_source,
        the_first_topic_needs_no_compiler
    ];
    BREAKS.iter().map(caught).chain(others).collect()
}
