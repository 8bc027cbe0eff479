//! Modules that give no tests, and workers that disagree.

use super::{attempt, logging, module, project, run, with_module};
use crate::support::entry;

#[test]
#[ignore = "needs pytest"]
fn a_module_that_cannot_be_imported_is_red_and_the_rest_run() {
    let project = with_module("", "import absent_library");
    project.write("test_b.py", logging(&["b"]));
    run(&project, "-- pytest").exits(1).says("absent_library");
    let wanted = "test_a.py=fail test_b.py::test_b=pass";
    assert_eq!(project.each("outcome"), wanted);
    assert!(project.records("error").is_empty());
}

#[test]
#[ignore = "needs pytest"]
fn a_module_whose_import_kills_pytest_is_a_crash_and_the_rest_run() {
    let project = with_module("", "os.abort()");
    project.write("test_b.py", logging(&["b"]));
    project.write("test_c.py", module("os._exit(0)"));
    run(&project, "-- pytest").exits(1).says("SIGABRT");
    let wanted = "test_a.py=crash test_b.py::test_b=pass test_c.py=crash";
    assert_eq!(project.each("outcome"), wanted);
}

#[test]
#[ignore = "needs pytest"]
fn a_module_that_skips_itself_is_a_skip_and_no_green_alone() {
    let project = with_module("", "pytest.importorskip('absent_library')");
    run(&project, "-- pytest")
        .exits(1)
        .says("no test was selected");
    assert!(attempt(&project, "test_a.py", "message").contains("absent_library"));
}

#[test]
#[ignore = "needs pytest"]
fn a_skip_in_a_broken_module_does_not_hide_the_error() {
    let manifest = entry("test_a.py::test_big", "all = 'skip'");
    let project = with_module(&manifest, "import absent_library");
    run(&project, "-- pytest").exits(1).says("absent_library");
}

#[test]
#[ignore = "needs pytest"]
fn a_broken_conftest_is_shown() {
    let project = with_module("", "def test_1(): pass");
    project.write("conftest.py", "import absent_library");
    run(&project, "-- pytest").exits(2).says("absent_library");
}

#[test]
#[ignore = "needs pytest"]
fn workers_that_collect_different_tests_stop_the_run() {
    let source = "
@pytest.mark.parametrize('n', [0, 1, 2, f'pid-{os.getpid()}'])
def test_1(n): pass";
    let ran = run(&with_module("", source), "-- pytest -n 2").exits(2);
    ran.says("collected other tests").says("test_1[pid-");
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_runs_alone_imports_only_its_own_module() {
    let project = project("[[needs]]\ntest = 'test_b.py::*'\nfresh-process = true");
    for name in ["a", "b"] {
        let source = format!("gpu.log('{name}')\ndef test_1(): pass\ndef test_2(): pass");
        project.write(&format!("test_{name}.py"), module(&source));
    }
    run(&project, "-- pytest").exits(0).says("4 passed");
    assert_eq!(project.started().join(" "), "a b b b");
}

#[test]
#[ignore = "needs pytest"]
fn a_dry_run_starts_no_test_and_ends_the_session() {
    let project = project("");
    project.write("test_a.py", logging(&["a"]));
    project.write(
        "conftest.py",
        module("def pytest_unconfigure(): gpu.log('end')"),
    );
    for line in ["--dry-run -- pytest", "-- pytest --collect-only"] {
        run(&project, line).exits(0).says("test_a.py::test_a");
    }
    assert_eq!(project.started(), ["end", "end"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_failure_that_a_collection_hook_counts_is_red() {
    let project = with_module("", "def test_a(): pass");
    let hook = "def pytest_collection_finish(session): session.testsfailed += 1";
    project.write("conftest.py", hook);
    run(&project, "-- pytest").exits(1);
}
