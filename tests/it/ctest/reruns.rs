//! `--rerun`, `--repeat` and `--shard`, where tests need each other.

use super::*;

/// `gpu-expect run`, with options of its own.
fn run_with(project: &Project, options: &str) -> Call {
    let line = format!("run {options} -- ctest --test-dir build");
    project.command(&line).on("gb10")
}

const FIXTURES: &str = "script(up true FIXTURES_SETUP f)\nscript(down true FIXTURES_CLEANUP f)\n";

#[test]
#[ignore = "needs CMake"]
fn a_test_that_another_depends_on_is_repeated_too() {
    let tests = "script(first \"mkdir once\")\nscript(second true DEPENDS first)";
    let project = project("", tests);
    run_with(&project, "--repeat 3").exits(1);
    assert_eq!(project.attempts("first"), 3);
}

#[test]
#[ignore = "needs CMake"]
fn a_rerun_of_only_fixtures_is_not_green() {
    let project = project("", &format!("{FIXTURES}script(a true FIXTURES_REQUIRED f)"));
    run_with(&project, "--report first.jsonl").exits(0);
    let ran = run_with(&project, "--rerun first.jsonl").exits(1);
    ran.says("no test was selected");
}

#[test]
#[ignore = "needs CMake"]
fn a_rerun_has_the_cases_of_a_program_that_was_not_built() {
    let tests = "add_test(NAME unit COMMAND ${CMAKE_SOURCE_DIR}/late)\nscript(other true)";
    let project = project("", tests).with_gtest();
    run_with(&project, "--report first.jsonl").exits(1);
    project.shell("cp nine late");
    run_with(&project, "--rerun first.jsonl").exits(1);
    assert_eq!(project.result("Nine.Asserts")["outcome"], "fail");
    assert!(!project.each("outcome").contains("other"));
}

#[test]
#[ignore = "needs CMake"]
fn the_fixtures_of_each_shard_count_once_towards_min_passed() {
    let skips = "script(a \"exit 77\" FIXTURES_REQUIRED f SKIP_RETURN_CODE 77)";
    let manifest = "[run]\nmin-passed = { Demo = 3 }\n";
    let project = project(manifest, &format!("{FIXTURES}{skips}"));
    for shard in 1..=3 {
        run_with(&project, &format!("--shard {shard}/3 --report shards/")).exits(0);
    }
    let audit = project.command("audit --milestone 1 shards").exits(1);
    audit.says("2 tests of `Demo` passed");
}

#[test]
#[ignore = "needs CMake"]
fn fixtures_do_not_make_filtered_shards_a_full_run() {
    let tests = "script(a true FIXTURES_REQUIRED f)\nscript(b false)";
    let project = project("", &format!("{FIXTURES}{tests}"));
    for shard in 1..=3 {
        let options = format!("--shard {shard}/3 --report shards/");
        run_with(&project, &options).with("-R ^a$").exits(0);
    }
    let audit = project.command("audit --milestone 1 --allow-simulated --format json shards");
    assert_eq!(audit.exits(0).json()["runs"][0]["full"], false);
}
