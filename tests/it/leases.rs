//! Leases among users, and among runs that are started under one another.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use crate::support::*;

/// A project whose lock folder every user can write.
fn with_shared_folder() -> Project {
    let project = Project::new("").with_fake_driver();
    project.shell("mkdir -m 1777 locks");
    project.script("t", "echo \"$LD_PRELOAD\" > preloaded");
    project
}

const LOCK_FILE: &str = "locks/GPU-11111111-1111-1111-1111-111111111111.lock";

fn mode(project: &Project, file: &str) -> u32 {
    project.path(file).metadata().unwrap().mode() & 0o777
}

#[test]
fn every_user_can_lock_a_card_whatever_the_first_users_umask() {
    let project = with_shared_folder();
    project.shell(&format!("umask 077; {COMMAND} run --kind exe -- ./t"));
    assert_eq!(mode(&project, LOCK_FILE), 0o666);
}

#[test]
fn a_lock_file_of_an_older_release_is_shared_by_its_owners_next_run() {
    let project = with_shared_folder();
    project.shell(&format!("umask 022; touch {LOCK_FILE}"));
    project.command("run --kind exe -- ./t").exits(0);
    assert_eq!(mode(&project, LOCK_FILE), 0o666);
}

#[test]
fn a_link_in_place_of_a_lock_file_is_refused_and_its_target_left_alone() {
    let project = with_shared_folder();
    project.shell(&format!("umask 077; touch own; ln -s ../own {LOCK_FILE}"));
    let ran = project.command("run --kind exe -- ./t").exits(3);
    ran.says("it is a symbolic link");
    assert_eq!(mode(&project, "own"), 0o600);
}

#[test]
fn no_library_is_loaded_from_a_folder_that_others_can_write() {
    let project = with_shared_folder();
    project.command("run --kind exe -- ./t").exits(0);
    let guard = PathBuf::from(project.read("preloaded").trim());
    assert!(
        guard.is_file() && !guard.starts_with(project.path("locks")),
        "{guard:?}"
    );
}

/// A project whose test `outer` starts a run of the mock harness with these
/// tests. That run would soon give up waiting for a card.
fn with_nested_run(manifest: &str, tests: &str) -> Project {
    let project = Project::new(manifest);
    let mock = built("mock").display();
    let variables = "GPU_EXPECT_REPORT=inner.jsonl GPU_EXPECT_LOCK_TIMEOUT=100ms";
    project.script("outer", &format!("{variables} MOCK_TESTS='{tests}' {mock}"));
    project
}

#[test]
fn a_run_under_a_test_does_not_wait_for_that_tests_card() {
    let project = with_nested_run("", "inner");
    project
        .command("run --simulate gb10 --kind exe -- ./outer")
        .exits(0);
    assert_eq!(project.started(), ["inner"]);
}

#[test]
fn a_run_under_a_test_keeps_to_that_tests_card() {
    let project = with_nested_run("[run]\ngpus = 1", "sleep-10*8");
    project.script("widens", "CUDA_VISIBLE_DEVICES=0,1 exec ./outer");
    project
        .command("run --simulate h100,h100 --kind exe -- ./widens")
        .exits(0);
    assert_eq!((project.started().len(), project.processes()), (8, 1));
}

#[test]
fn a_run_under_a_simulated_one_withholds_for_the_simulated_host() {
    let skip = entry("big", "all = 'skip'\nsuite = 'mock'\nwhen = { os = 'wsl' }");
    let project = with_nested_run("", "big small");
    project.write("inner.toml", format!("version = 1\n{skip}"));
    project.script("wsl", "GPU_EXPECT_MANIFEST=inner.toml exec ./outer");
    project
        .command("run --simulate rtx-wsl --kind exe -- ./wsl")
        .exits(0);
    assert_eq!(project.started(), ["small"]);
}

#[test]
fn a_run_under_a_test_has_one_guard_and_it_works() {
    let project = with_nested_run("", "refused-100 watch-count");
    project.script("apart", "GPU_EXPECT_LOCK_DIR=other exec ./outer");
    project
        .command("run --simulate gb10 --kind exe -- ./apart")
        .exits(0);
    assert_eq!(project.started(), ["refused-100", "watch-count"]);
}

/// The cards that a CTest test sees which sets `own` as its `CUDA_VISIBLE_DEVICES`,
/// where the user has set `users`. Each is its place among four simulated cards.
fn cards_seen(users: &str, own: &str) -> String {
    let project = Project::new("");
    project.script("t", "echo \"$CUDA_VISIBLE_DEVICES\" > seen");
    let program = project.path("t");
    let tests = format!(
        "add_test(t {program:?})\n\
         set_tests_properties(t PROPERTIES ENVIRONMENT \"CUDA_VISIBLE_DEVICES={own}\")\n"
    );
    project.write("CTestTestfile.cmake", tests);
    let run = project.command("run --simulate h100,h100,h100,h100 -- ctest");
    run.env("CUDA_VISIBLE_DEVICES", users).exits(0);
    project.read("seen").trim().replace(',', "")
}

#[test]
#[ignore = "needs CTest"]
fn a_tests_own_choice_of_cards_is_among_the_users() {
    assert_eq!(cards_seen("2,3", "0"), "2");
    assert_eq!(cards_seen("2,3", "1,0"), "32");
}

#[test]
#[ignore = "needs CTest"]
fn a_tests_own_choice_reaches_no_card_beyond_its_lease() {
    assert_eq!(cards_seen("0", "0,3"), "0");
}

#[test]
#[ignore = "needs CTest"]
fn a_test_that_hides_every_card_sees_none() {
    assert_eq!(cards_seen("0,1", ""), "");
}
