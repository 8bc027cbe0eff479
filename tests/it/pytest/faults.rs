//! Each fault costs one verdict, whether workers are forked or started afresh.

use super::{attempt, project, run, with_module};
use crate::support::Project;

const CULPRIT: &str = "test_faults.py::test_fault";

/// Returns the project whose workers were forked.
#[track_caller]
fn costs_one_verdict(fault: &str, outcome: &str) -> Project {
    let [_, forked] = ["1", ""].map(|cuda_at_import| {
        let limit = if fault == "hang" { "2s" } else { "5m" };
        let project = project(&format!(
            "[[needs]]\ntest = '{CULPRIT}'\ntimeout = '{limit}'"
        ));
        project.shell("cp \"$FIXTURES/pytest/test_faults.py\" .");
        let call = run(&project, "-- pytest").env("FAULT", fault);
        let ran = call.env("CUDA_AT_IMPORT", cuda_at_import).exits(1);
        let wanted = format!(
            "test_faults.py::test_after=pass test_faults.py::test_before=pass {CULPRIT}={outcome}"
        );
        assert_eq!(project.each("outcome"), wanted, "{}", ran.all);
        assert!(project.records("error").is_empty(), "{}", ran.all);
        assert_eq!(count(&project, "fault"), 1);
        project
    });
    forked
}

fn count(project: &Project, event: &str) -> usize {
    project.started().iter().filter(|own| *own == event).count()
}

#[test]
#[ignore = "needs pytest"]
fn a_segfault_costs_one_verdict_and_no_import() {
    let project = costs_one_verdict("segfault", "crash");
    assert_eq!(count(&project, "import"), 1);
    let output = attempt(&project, CULPRIT, "output");
    assert!(output.contains("last words") && output.contains("in segfault"));
}

#[test]
#[ignore = "needs pytest"]
fn an_exit_with_status_0_costs_one_verdict() {
    costs_one_verdict("exit", "crash");
}

#[test]
#[ignore = "needs pytest"]
fn a_hang_costs_one_verdict_and_shows_where() {
    let output = attempt(&costs_one_verdict("hang", "timeout"), CULPRIT, "output");
    assert!(output.contains("last words") && output.contains("in hang"));
}

#[test]
#[ignore = "needs pytest"]
fn an_oversize_allocation_is_refused_and_costs_one_verdict() {
    let result = costs_one_verdict("oversize", "fail").result(CULPRIT);
    assert!(result.to_string().contains("cuMemAlloc"), "{result}");
}

#[test]
#[ignore = "needs pytest"]
fn a_sticky_error_that_nothing_waited_for_costs_one_verdict_and_no_import() {
    let project = costs_one_verdict("sticky", "fail");
    assert!(attempt(&project, CULPRIT, "message").contains("ILLEGAL_ADDRESS"));
    let wanted = "import set-up fault teardown set-up teardown";
    assert_eq!(project.started().join(" "), wanted);
}

#[test]
#[ignore = "needs pytest"]
fn the_session_ends_once_however_many_workers_die() {
    let source = "
def test_1(): gpu.launch_faulting_kernel()
def test_2(): os.abort()";
    let project = with_module("", source);
    let hook = "import gpu\ndef pytest_unconfigure(): gpu.log('end')";
    project.write("conftest.py", hook);
    run(&project, "-- pytest").exits(1);
    assert_eq!(project.started(), ["end"]);
    assert!(project.records("error").is_empty());
}

/// Whether the test runs in another process than the one that imported it.
fn forks_after(at_import: &str) -> bool {
    let source = format!("{at_import}\ngpu.log('import')\ndef test_1(): gpu.log('test')");
    let project = with_module("", &source);
    run(&project, "-- pytest").exits(0);
    project.processes() == 2
}

#[test]
#[ignore = "needs pytest"]
fn a_process_forks_only_if_the_child_would_lack_nothing() {
    assert!(forks_after("import ctypes; ctypes.CDLL('libcuda.so.1')"));
    assert!(!forks_after("gpu.driver()"));
    assert!(!forks_after(
        "import _thread, time; _thread.start_new_thread(time.sleep, (600,))"
    ));
    assert!(!forks_after(
        "import subprocess; server = subprocess.Popen(['sleep', '600'])"
    ));
}

#[test]
#[ignore = "needs pytest"]
fn a_seed_that_is_set_at_import_holds_in_a_worker() {
    let source = "
import random
random.seed(7)
def test_1(): assert random.random() == random.Random(7).random()";
    run(&with_module("", source), "-- pytest").exits(0);
}

#[test]
#[ignore = "needs pytest"]
fn allocations_are_counted_for_the_test_that_made_them() {
    let source = "
def test_1(): gpu.allocate(8); gpu.allocate(8)
def test_2(): gpu.allocate(8)";
    let project = with_module("[[needs]]\ntest = '*'\nmax-allocs = 1", source);
    run(&project, "-- pytest").exits(1);
    let wanted = "test_a.py::test_1=fail test_a.py::test_2=pass";
    assert_eq!(project.each("outcome"), wanted);
}
