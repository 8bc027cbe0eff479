//! What a subtest's expected failure, or its death, must not hide or repeat.

use super::{go_test, with_go};
use crate::support::*;

const SOURCE: &str = r#"package m
import ("os"; "syscall"; "testing")
var leaked bool
func TestMain(m *testing.M) {
    status := m.Run()
    if leaked { println("it leaked"); status = 1 }
    os.Exit(status)
}
func TestKnown(t *testing.T) { t.Run("fails", func(t *testing.T) { t.Fail() }) }
func TestLeaks(t *testing.T) { leaked = true }
func TestMixed(t *testing.T) {
    t.Run("dies", func(t *testing.T) { os.Exit(7) })
    t.Run("fails", func(t *testing.T) { t.Fail() })
    t.Fail()
}
func TestKilled(t *testing.T) {
    t.Run("huge", func(t *testing.T) { syscall.Kill(os.Getpid(), 9) })
}
func TestMended(t *testing.T) { t.Run("huge", func(t *testing.T) {}) }
"#;

fn project(manifest: &str) -> Project {
    let project = Project::new(manifest);
    project.write("go.mod", "module m\ngo 1.20\n");
    project.write("m_test.go", SOURCE);
    project
}

fn run(project: &Project, flags: &str, test: &str) -> Call {
    with_go(project.command(&format!("run {flags} -- go test -run {test}"))).on("gb10")
}

#[test]
#[ignore = "needs Go"]
fn another_tests_failure_in_test_main() {
    let project = project(&entry("TestKnown/fails", "all = 'fail'"));
    go_test(&project, "-run Known").exits(0);
    go_test(&project, "-run 'Known|Leaks'")
        .exits(1)
        .says("it leaked");
}

#[test]
#[ignore = "needs Go"]
fn the_parents_own_failure_after_a_crash() {
    let manifest =
        entry("TestMixed/dies", "all = 'crash'") + &entry("TestMixed/fails", "all = 'fail'");
    go_test(&project(&manifest), "-run Mixed")
        .exits(1)
        .says("also fails without");
}

#[test]
#[ignore = "needs Go"]
fn a_subtest_that_was_killed_never_runs_again() {
    let project = project("");
    run(&project, "--repeat 3", "Killed").exits(1);
    assert_eq!(project.attempts("TestKilled/huge"), 1);
}

#[test]
#[ignore = "needs Go"]
fn a_subtest_that_is_tried_may_pass() {
    let project = project(&entry("TestMended/huge", "all = 'skip'"));
    run(&project, "--try-withheld TestMended/huge", "Mended").exits(0);
    assert_eq!(project.result("TestMended/huge")["verdict"], "pass");
}
