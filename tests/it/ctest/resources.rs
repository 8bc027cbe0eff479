//! `RESOURCE_GROUPS` gets cards from the pool.

use super::{project, run};
use crate::support::*;

/// A test that writes its cards and CTest's variables into a file of its name.
fn asking(name: &str, groups: &str) -> String {
    let line = format!("env | grep -e ^CTEST_RESOURCE -e ^CUDA_VISIBLE | sort > {name}");
    format!("script({name} \"{line}\" RESOURCE_GROUPS \"{groups}\")\n")
}

/// Gives the project a file by which each card has 100 slots.
fn with_spec(project: Project) -> Project {
    let spec = r#"{"version": {"major": 1, "minor": 0}, "local": [{"gpus": [{"id": "0", "slots": 100}]}]}"#;
    project.write("build/spec.json", spec);
    project
}

fn cards_of(project: &Project, name: &str) -> usize {
    let seen = project.read(&format!("build/{name}"));
    seen.split_once("CUDA_VISIBLE_DEVICES=")
        .unwrap()
        .1
        .split(',')
        .count()
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn each_group_gets_a_leased_card_in_ctests_variables() {
    let project = with_spec(project(
        "",
        &(asking("two", "2,gpus:1") + &asking("one", "gpus:1")),
    ));
    run(&project, "-j2 --resource-spec-file spec.json")
        .on("h100,h100,h100")
        .exits(0);
    let variables = "CTEST_RESOURCE_GROUP_0=gpus\nCTEST_RESOURCE_GROUP_0_GPUS=id:0,slots:1\n\
                     CTEST_RESOURCE_GROUP_1=gpus\nCTEST_RESOURCE_GROUP_1_GPUS=id:1,slots:1\n\
                     CTEST_RESOURCE_GROUP_COUNT=2\n";
    assert!(project.read("build/two").starts_with(variables));
    assert_eq!(
        (cards_of(&project, "two"), cards_of(&project, "one")),
        (2, 1)
    );
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn more_slots_than_a_card_has_take_the_whole_card() {
    let project = project("", &asking("most", "gpus:70"));
    run(&project, "").exits(0);
    assert_eq!(project.each("outcome"), "most=pass");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn tests_that_do_not_fit_on_one_card_take_turns() {
    let tests = r#"
        foreach(n 1 2)
          script(big_${n} "mkdir card && sleep 0.2 && rmdir card" RESOURCE_GROUPS gpus:60)
        endforeach()"#;
    let project = with_spec(project("", tests));
    run(&project, "-j4 --resource-spec-file spec.json").exits(0);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn with_no_resource_file_every_test_runs_as_under_ctest() {
    let project = project("", &(asking("two", "2,gpus:1") + "script(other true)"));
    run(&project, "").exits(0);
    assert_eq!(project.each("outcome"), "other=pass two=pass");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn groups_share_a_card_that_the_project_says_has_room() {
    let project = project("", &asking("two", "2,gpus:1"));
    let spec = r#"{"version": {"major": 1, "minor": 0},
                   "local": [{"gpus": [{"id": "5", "slots": 2}]}]}"#;
    project.write("build/spec.json", spec);
    run(&project, "--resource-spec-file spec.json").exits(0);
    assert_eq!(project.read("build/two").matches("id:0,").count(), 2);
}
