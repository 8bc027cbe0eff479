//! A spare worker is started ahead of need, and only where it does no harm.

use crate::support::*;

/// Each worker adds a line to `workers.log` as it starts. The test `await-N`
/// passes once that has N lines, and `workers-N` if it has just N.
fn mock(project: &Project, tests: &str) -> Call {
    project
        .mock(tests)
        .env("MOCK_WORKERS", project.path("workers.log"))
}

fn workers(project: &Project) -> usize {
    project.read("workers.log").lines().count()
}

#[test]
fn a_healthy_run_has_none() {
    let project = Project::new("");
    mock(&project, "sleep-20*5").exits(0);
    assert_eq!(workers(&project), 1);
}

#[test]
fn one_is_ready_before_a_crash_that_the_manifest_expects() {
    let project =
        Project::new(&("[run]\ntimeout = '60s'".to_owned() + &entry("segv", "all = 'crash'")));
    mock(&project, "await-2 segv pass").exits(0);
    let spare = project.read("workers.log");
    assert!(
        spare
            .lines()
            .take(2)
            .any(|pid| pid == project.starts()[2][1]),
        "{spare}"
    );
}

#[test]
fn one_is_started_after_the_first_crash() {
    let project = Project::new("[run]\ntimeout = '60s'");
    mock(&project, "segv await-3 pass").exits(101);
    assert_eq!(project.each("outcome"), "await-3=pass pass=pass segv=crash");
}

#[test]
fn none_is_beside_an_exclusive_test() {
    let needs = "[[needs]]\ntest = 'sleep-*'\nexclusive = true\n".to_owned();
    let project = Project::new(&(needs + &entry("segv", "all = 'crash'")));
    mock(&project, "sleep-100*2 sleep-1::workers-1 segv").exits(0);
}

#[test]
fn none_is_beside_a_test_that_books_the_whole_card() {
    let needs = "[[needs]]\ntest = 'sleep-*'\nmemory = '121GiB'\n".to_owned();
    let project = Project::new(&(needs + &entry("segv", "all = 'crash'")));
    mock(&project, "sleep-100*2 sleep-1::workers-1 segv").exits(0);
}

#[test]
fn a_test_that_lacks_memory_beside_one_runs_again_without() {
    let project =
        Project::new(&("[run]\ntimeout = '60s'".to_owned() + &entry("segv", "all = 'crash'")));
    let call = mock(&project, "await-2 alloc-50 segv").env("MOCK_START_GIB", "30");
    call.exits(0);
    assert_eq!(
        project.each("outcome"),
        "alloc-50=pass await-2=pass segv=crash"
    );
    assert_eq!(
        project
            .started()
            .iter()
            .filter(|name| *name == "alloc-50")
            .count(),
        2
    );
}
