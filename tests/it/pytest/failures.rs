//! What an entry's `message` is matched against.

use super::{attempt, run, with_module};
use crate::support::{Project, entry};

/// `test_1` is expected to fail with `messages`, and another test passes.
fn expecting(messages: &str, source: &str) -> Project {
    let manifest = entry("*::test_1", &format!("all = 'fail'\nmessage = {messages}"));
    with_module(&manifest, &format!("def test_0(): pass\n{source}"))
}

#[test]
#[ignore = "needs pytest"]
fn the_source_listing_is_output_and_meets_no_message() {
    let project = expecting("'granted'", "def test_1(): assert typo(), 'granted'");
    run(&project, "-- pytest").exits(1);
    let field = |key| attempt(&project, "test_a.py::test_1", key);
    assert_eq!(field("message"), "NameError: name 'typo' is not defined");
    assert!(field("output").contains("assert typo(), 'granted'"));
}

#[test]
#[ignore = "needs pytest"]
fn the_source_of_a_broken_module_meets_no_message() {
    let manifest = entry("test_a.py", "all = 'fail'\nmessage = 'granted'");
    let project = with_module(&manifest, "import absent  # granted");
    run(&project, "-- pytest").exits(1);
    let wanted = "ModuleNotFoundError: No module named 'absent'";
    assert_eq!(attempt(&project, "test_a.py", "message"), wanted);
}

#[test]
#[ignore = "needs pytest"]
fn a_cause_meets_a_message_whatever_the_traceback_style() {
    let source = "def test_1(): raise RuntimeError('outer') from MemoryError('no pages')";
    run(&expecting("'no pages'", source), "-- pytest --tb=no").exits(0);
}

#[test]
#[ignore = "needs pytest"]
fn each_failure_of_a_test_must_be_accepted() {
    let teardown = "
@pytest.fixture
def own():
    yield
    raise ValueError('second')
def test_1(own): raise ValueError('first')";
    let subtests = "
def test_1(subtests):
    for word in ('first', 'second'):
        with subtests.test(): raise ValueError(word)";
    for source in [teardown, subtests] {
        let ran = run(&expecting("'first'", source), "-- pytest").exits(1);
        ran.says("ValueError: second").lacks("2 attempts");
        run(&expecting("['first', 'second']", source), "-- pytest").exits(0);
    }
}

#[test]
#[ignore = "needs pytest"]
fn an_expected_failure_hides_no_teardown_of_wider_scope() {
    for scope in ["module", "session"] {
        let source = format!(
            "
@pytest.fixture(scope='{scope}', autouse=True)
def wide():
    yield
    raise RuntimeError('leak')
def test_0(): pass
def test_1(): assert 0"
        );
        let project = with_module(&entry("*::test_1", "all = 'fail'"), &source);
        let ran = run(&project, "-- pytest").exits(1);
        ran.says("failed in its teardown")
            .says("RuntimeError: leak");
    }
}
