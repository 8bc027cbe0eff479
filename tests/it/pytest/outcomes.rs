//! What pytest reports, as outcomes.

use super::{attempt, module, project, run, with_module};
use crate::support::{Project, entry, text};

fn of_every_outcome() -> Project {
    let project = project("");
    project.shell("cp \"$FIXTURES/pytest/test_outcomes.py\" .");
    run(&project, "-- pytest").exits(1);
    project
}

#[test]
#[ignore = "needs pytest"]
fn each_kind_of_report_has_its_outcome() {
    let project = of_every_outcome();
    let results = project.records("result");
    assert_eq!(results.len(), 14);
    for result in results {
        let (name, outcome) = (text(&result["name"]), text(&result["outcome"]));
        assert!(name.ends_with(&format!("_{outcome}")), "{result}");
    }
    assert!(project.records("error").is_empty());
}

#[test]
#[ignore = "needs pytest"]
fn texts_are_pytests_own() {
    let project = of_every_outcome();
    for (test, key, wanted) in [
        ("assertion_fail", "message", "At index 1 diff: 2 != 3"),
        ("assertion_fail", "output", "printed by the test"),
        ("set_up_fail", "message", "error at setup"),
        ("subtest_fail", "message", "number=1"),
        ("marked_skip", "message", "not today"),
        ("xfail_skip", "message", "xfail: known"),
        ("passes_when_rerun_fail", "message", "ran it again"),
        ("last_of_its_module_fail", "message", "no wide teardown"),
    ] {
        let found = attempt(&project, &format!("test_outcomes.py::test_{test}"), key);
        assert!(found.contains(wanted), "{test}: no {wanted:?} in {found}");
    }
}

const WIDE_FIXTURES: &str = "
@pytest.fixture(scope='session', autouse=True)
def session():
    gpu.log('session'); yield; gpu.log('/session')
@pytest.fixture(scope='module', autouse=True)
def module():
    gpu.log('module'); yield; gpu.log('/module')
";

#[test]
#[ignore = "needs pytest"]
fn wide_fixtures_are_set_up_once_and_torn_down() {
    let tests = "def test_1(): pass\ndef test_2(): assert 0\ndef test_3(): pass";
    let project = with_module(&entry("*::test_2", "all = 'fail'"), tests);
    project.write("test_b.py", module(tests));
    project.write("conftest.py", module(WIDE_FIXTURES));
    // With -x, tests are handed out one by one.
    for line in ["-- pytest", "-- pytest -x"] {
        project.write("starts.log", "");
        run(&project, line).exits(0);
        let wanted = "session module /module module /module /session";
        assert_eq!(project.started().join(" "), wanted);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_teardown_that_fails_outside_any_test_is_red() {
    let source = "
@pytest.fixture(scope='session')
def wide():
    yield
    raise RuntimeError('no teardown')
def test_1(wide): assert 0
def test_2(): pass";
    let ran = run(&with_module("", source), "-- pytest -x").exits(1);
    ran.says("failed in its teardown").says("no teardown");
}

#[test]
#[ignore = "needs pytest"]
fn pytest_exit_fails_its_test_and_the_rest_run() {
    let source = "def test_1(): pytest.exit('enough', returncode=0)\ndef test_2(): pass";
    let project = with_module("", source);
    run(&project, "-- pytest").exits(1).says("enough");
    let wanted = "test_a.py::test_1=fail test_a.py::test_2=pass";
    assert_eq!(project.each("outcome"), wanted);
}

#[test]
#[ignore = "needs pytest"]
fn a_session_that_a_hook_fails_is_red_beside_an_expected_failure() {
    let source = "def test_1(): pass\ndef test_2(): assert 0";
    let project = with_module(&entry("*::test_2", "all = 'fail'"), source);
    let hook = "def pytest_sessionfinish(session): session.exitstatus = 1";
    project.write("conftest.py", hook);
    run(&project, "-- pytest").exits(1).says("exit status 1");
}

#[test]
#[ignore = "needs pytest"]
fn skip_output_is_looked_for_in_captured_output() {
    let source = "def test_1(): print('no CUDA here')\ndef test_2(): pass";
    let project = with_module("[run]\nskip-output = ['no CUDA']", source);
    run(&project, "-- pytest").exits(0);
    assert_eq!(project.result("test_a.py::test_1")["outcome"], "skip");
}
