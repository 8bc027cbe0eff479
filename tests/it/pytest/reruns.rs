//! `--rerun` and `--repeat`.

use super::*;

#[test]
#[ignore = "needs pytest"]
fn a_rerun_has_the_tests_of_a_module_that_could_not_be_imported() {
    let project = with_module("", "import helper\ndef test_a(): assert 0");
    project.write(
        "test_b.py",
        "def test_b(): import helper\ndef test_c(): pass",
    );
    run(&project, "--report first.jsonl -- pytest").exits(1);
    project.write("helper.py", "");
    run(&project, "--rerun first.jsonl -- pytest").exits(1);
    let outcomes = "test_a.py::test_a=fail test_b.py::test_b=pass";
    assert_eq!(project.each("outcome"), outcomes);
}

#[test]
#[ignore = "needs pytest"]
fn a_marker_of_one_round_hides_no_failure_of_the_next() {
    let source = "def test_a(request):
    os.mkdir('once')
    request.applymarker(pytest.mark.xfail(reason='cold'))";
    let project = with_module("", source);
    run(&project, "--repeat 3 -- pytest").exits(1);
    assert_eq!(project.attempts("test_a.py::test_a"), 3);
}

#[test]
#[ignore = "needs pytest"]
fn each_round_has_a_fresh_test_whether_or_not_workers_are_forked() {
    let source = "def double(x):
    '''
    >>> double(2)
    4
    '''
    return 2 * x
class TestA:
    def test_fresh(self):
        assert not hasattr(self, 'buffer')
        self.buffer = 1";
    let thread = "import threading, time
threading.Thread(target=time.sleep, args=[99], daemon=True).start()\n";
    for start in ["", thread] {
        let project = with_module("", &format!("{start}{source}"));
        run(&project, "--repeat 3 -- pytest --doctest-modules test_a.py").exits(0);
        assert_eq!(project.attempts("test_a.py::test_a.double"), 3);
        assert_eq!(project.attempts("test_a.py::TestA::test_fresh"), 3);
    }
}
