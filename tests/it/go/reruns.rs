//! Subtests do not make up for the tests that a run never reached.

use super::*;

const SOURCE: &str = r#"package cut
import ("testing"; "time")
func TestA(t *testing.T) {
    for _, name := range []string{"a", "b", "c", "d"} { t.Run(name, func(*testing.T) {}) }
}
func TestB(t *testing.T) { t.Fatal("no") }
func TestC(t *testing.T) { if testing.Short() { return }; time.Sleep(time.Hour) }
func TestD(t *testing.T) {}
"#;

/// `first.jsonl` ends at `TestB`, with more results than the package has tests.
fn cut_off() -> Project {
    let project = module("");
    project.write("cut/cut_test.go", SOURCE);
    let first = go_test(&project, "-failfast ./cut");
    first.env("GPU_EXPECT_REPORT", "first.jsonl").exits(1);
    project
}

#[test]
#[ignore = "needs Go"]
fn a_rerun_reaches_the_tests_after_the_cut() {
    let project = cut_off();
    let rerun = go_test(&project, "-short ./cut");
    rerun.env("GPU_EXPECT_RERUN", "first.jsonl").exits(1);
    assert_eq!(project.each("outcome"), "TestB=fail TestC=pass TestD=pass");
}

#[test]
#[ignore = "needs Go"]
fn an_audit_does_not_take_the_run_for_a_full_one() {
    let project = cut_off();
    let audit = project.command("audit --milestone 1 --format json first.jsonl");
    assert_eq!(audit.exits(1).json()["runs"][0]["full"], false);
}
