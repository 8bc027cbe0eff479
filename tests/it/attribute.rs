//! Tests written with `#[gpu_test]`, and the errors for its misuse.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::support::*;

/// Compiles `fixtures/attribute/NAME.rs` against the library, as a user's target.
fn rustc(project: &Project, name: &str) -> Call {
    let library = built("gpu_expect");
    let dependencies = library.parent().unwrap();
    project
        .program("rustc")
        .with("--edition 2021 --error-format short --extern")
        .args([format!("gpu_expect={}", library.display())])
        .args([format!("-Ldependency={}", dependencies.display())])
        .args([format!("--remap-path-prefix={}=", fixture("attribute/"))])
        .args([fixture(&format!("attribute/{name}.rs"))])
}

/// The program of `fixtures/attribute/NAME.rs`, with debugging information.
pub fn compile(name: &str) -> PathBuf {
    let project = Project::new("");
    rustc(&project, name).with("-g").exits(0);
    // It outlives its folder. A rename does not disturb a process that runs the last one.
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::rename(project.path(name), &kept).unwrap();
    kept
}

/// `suite.rs` on a simulated GB10.
fn suite(project: &Project) -> Call {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| compile("suite"));
    project.program(&*PROGRAM).on("gb10")
}

/// Compares with `snapshots/saved/attribute_NAME.snap`.
#[track_caller]
fn assert_saved(name: &str, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("snapshots/saved");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    // The rest of such a line is the compiler's wording, which changes.
    settings.add_filter(r"(mismatched types|return `bool`).*", "$1");
    settings.bind(|| insta::assert_snapshot!(format!("attribute_{name}"), text));
}

#[test]
fn tests_are_named_by_module_function_and_case() {
    let project = Project::new("");
    let listing = suite(&project).with("--list --skip red:: --skip no_device");
    assert_saved("names", &listing.exits(0).out);
}

#[test]
fn each_case_gets_its_own_values_and_verdict() {
    let project = Project::new("");
    suite(&project)
        .with("cases::length cases::round_trip")
        .exits(101);
    assert_eq!(
        project.each("outcome"),
        "cases::length[one,3]=pass cases::length[two\\twords,9]=pass \
         cases::length[wrong,-1]=fail \
         cases::round_trip[1]=pass cases::round_trip[4*KIB]=pass"
    );
}

#[test]
fn the_manifest_can_withhold_one_case() {
    let project = Project::new(&entry("cases::round_trip[1]", "unified = 'skip'"));
    suite(&project).with("round_trip").exits(0);
    assert_eq!(
        project.each("outcome"),
        "cases::round_trip[1]=withheld cases::round_trip[4*KIB]=pass"
    );
}

#[test]
fn an_ignored_test_runs_only_when_asked_for() {
    let project = Project::new("");
    let ran = suite(&project).with("selection").exits(0);
    ran.says("selection::slow ... ignored, takes an hour");
    ran.says("1 passed; 0 failed; 2 ignored");
    suite(&project)
        .with("selection --ignored")
        .exits(0)
        .says("2 passed");
}

#[test]
fn should_panic_accepts_the_tests_own_panic() {
    let project = Project::new("");
    suite(&project).with("panics::").exits(0).says("2 passed");
}

#[test]
fn should_panic_accepts_nothing_else() {
    let project = Project::new("");
    suite(&project)
        .with("red::")
        .exits(101)
        .says("0 passed; 5 failed");
    for (test, message) in [
        ("returns_another_error", "invalid digit"),
        ("does_not_panic", "did not panic as expected"),
        ("returns_an_error_and_does_not_panic", "only an error"),
        ("panics_with_other_text", "lacks the expected \"of bounds\""),
        ("trips_a_watch", "no panic of the test's own"),
    ] {
        let found = text(&project.result(&format!("red::{test}"))["message"]);
        assert!(found.contains(message), "{test}: {found}");
    }
}

#[test]
fn should_panic_does_not_accept_the_want_of_a_guard() {
    let project = Project::new("[run]\nmemory-limit = 'off'");
    let ran = suite(&project).with("trips_a_watch").exits(101);
    ran.says("a watch needs the guard");
}

#[test]
fn should_panic_does_not_accept_the_want_of_a_device() {
    let project = Project::new("[run]\nno-device = 'run'");
    suite(&project)
        .on("")
        .with("with_its_text asks_on_another_thread")
        .exits(101);
    assert_eq!(
        project.each("outcome"),
        "no_device::asks_on_another_thread=fail panics::with_its_text=skip"
    );
}

#[test]
fn should_panic_does_not_accept_the_want_of_a_driver() {
    let project = Project::new("[run]\nno-device = 'run'");
    suite(&project).on("").with("calls_the_driver").exits(101);
    assert_eq!(project.each("outcome"), "no_device::calls_the_driver=fail");
}

#[test]
fn a_harness_runs_its_own_tests_and_the_declared_ones() {
    let project = Project::new("");
    rustc(&project, "mixed").exits(0);
    project.program("./mixed").on("gb10").exits(0);
    assert_eq!(
        project.each("outcome"),
        "declared=pass made_at_run_time=pass"
    );
}

#[test]
fn a_target_that_libtest_would_run_does_not_compile() {
    let project = Project::new("");
    let call = rustc(&project, "mixed").with("--test --emit metadata -Awarnings");
    assert_saved("under_libtest", &call.exits(1).all);
}

#[test]
fn misuse_is_an_error_at_its_line() {
    let project = Project::new("");
    let call = rustc(&project, "misuse").with("--emit metadata");
    assert_saved("misuse", &call.exits(1).all);
}

#[test]
fn a_wrong_type_is_an_error_at_its_line() {
    let project = Project::new("");
    let errors = rustc(&project, "types")
        .with("--emit metadata")
        .exits(1)
        .all;
    assert_saved("types", &errors);
}

/// `kernels.rs` on a simulated GB10.
fn kernels(project: &Project) -> Call {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| compile("kernels"));
    project.program(&*PROGRAM).on("gb10")
}

#[test]
fn a_test_may_leave_a_kernel_running_if_the_manifest_allows() {
    let project = Project::new("[[needs]]\ntest = '*running'\nallow-running-kernel = true");
    kernels(&project).with("running next").exits(0);
    assert_eq!(
        project.each("outcome"),
        "leaves_a_kernel_running=pass next=pass"
    );
}

#[test]
fn a_fault_that_nobody_waited_for_is_its_tests_with_the_guard_on_or_off() {
    for limit in ["75%", "off"] {
        let project = Project::new(&format!("[run]\nmemory-limit = '{limit}'"));
        kernels(&project).with("fault next").exits(101);
        assert_eq!(
            project.each("outcome"),
            "leaves_a_fault=fail next=pass",
            "{limit}"
        );
    }
}
