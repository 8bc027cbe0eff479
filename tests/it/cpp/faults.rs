//! Each kind of harm costs one verdict, in every C++ framework.

use super::{Framework, message};
use crate::support::*;

in_each!([gtest: Gtest, catch2: Catch2, catch3: Catch3, doctest: Doctest] {
    a_crash_costs_one_verdict,
    an_exit_costs_one_verdict,
    a_hang_costs_one_verdict,
    an_oversize_allocation_costs_one_verdict,
    a_sticky_error_that_was_waited_for_costs_one_verdict,
    a_sticky_error_that_nothing_waited_for_costs_one_verdict,
    a_withheld_case_never_starts,
});

/// Runs `test` between two that use the device, and checks that they pass.
fn between_two(framework: Framework, manifest: &str, test: &str, outcome: &str) -> Project {
    let project = framework.project(manifest);
    let name = format!("Faults.{test}");
    framework
        .run(&project, &["Faults.Before", &name, "Faults.Then"])
        .exits(1);
    assert_eq!(
        project.each("outcome"),
        format!("Faults.Before=pass {name}={outcome} Faults.Then=pass")
    );
    // The next test may begin before a poisoned process is ended.
    let mut started = project.started();
    started.dedup_by(|next, last| next == last && next == "Then");
    assert_eq!(started, ["Before", test, "Then"]);
    assert_eq!(project.records("error").len(), 0);
    project
}

fn a_crash_costs_one_verdict(framework: Framework) {
    let project = between_two(framework, "", "Crashes", "crash");
    assert!(message(&project, "Faults.Crashes").contains("SIGSEGV"));
    assert_eq!(project.processes(), 2);
}

fn an_exit_costs_one_verdict(framework: Framework) {
    between_two(framework, "", "Exits", "crash");
}

fn a_hang_costs_one_verdict(framework: Framework) {
    let manifest = "[[needs]]\ntest = 'Faults.Hangs'\ntimeout = '1s'";
    between_two(framework, manifest, "Hangs", "timeout");
}

fn an_oversize_allocation_costs_one_verdict(framework: Framework) {
    let project = between_two(framework, "", "Oversize", "fail");
    assert!(project.read("report.jsonl").contains("cuMemAlloc"));
    assert_eq!(project.processes(), 1);
}

fn a_sticky_error_that_was_waited_for_costs_one_verdict(framework: Framework) {
    let project = between_two(framework, "", "StickyWaited", "fail");
    assert!(message(&project, "Faults.StickyWaited").contains("ILLEGAL_ADDRESS"));
}

fn a_sticky_error_that_nothing_waited_for_costs_one_verdict(framework: Framework) {
    let project = between_two(framework, "", "StickyUnseen", "fail");
    assert!(message(&project, "Faults.StickyUnseen").contains("ILLEGAL_ADDRESS"));
}

fn a_withheld_case_never_starts(framework: Framework) {
    let project = framework.project(&entry("Faults.Crashes", "unified = 'skip'"));
    framework
        .run(&project, &["Faults.Before", "Faults.C*", "Faults.Then"])
        .exits(0);
    assert_eq!(
        project.each("outcome"),
        "Faults.Before=pass Faults.Crashes=withheld Faults.Then=pass"
    );
    assert_eq!(project.started(), ["Before", "Then"]);
}
