//! Subtests have results of their own.

use super::{go_test, module};
use crate::support::*;

#[test]
#[ignore = "needs Go"]
fn an_entry_for_a_subtest_is_enough() {
    let project = module(&entry(
        "TestGoodParent/fails",
        "all = 'fail'\nmessage = 'no pool'",
    ));
    go_test(&project, "./plain -run GoodParent")
        .exits(0)
        .says("test TestGoodParent ... expected-divergence (fail: a subtest failed)");
    project
        .command("audit --milestone 1 --allow-simulated report.jsonl")
        .exits(0);
}

#[test]
#[ignore = "needs Go"]
fn a_parent_that_also_fails_by_itself_is_red() {
    let project = module(&entry("TestGoodOwnFailure/fails", "all = 'fail'"));
    go_test(&project, "./plain -run OwnFailure")
        .exits(1)
        .says("it leaked");
}

#[test]
#[ignore = "needs Go"]
fn a_flaky_subtest_gets_its_attempts() {
    let project = module(&entry(
        "TestFlaky/once",
        "all = ['pass', 'fail']\nattempts = 3",
    ));
    go_test(&project, "./plain -run Flaky").exits(0);
    assert_eq!(project.attempts("TestFlaky/once"), 2);
}

#[test]
#[ignore = "needs Go"]
fn a_full_run_knows_the_patterns_of_subtests() {
    let project = module(
        &(entry("TestOther/huge", "all = 'pass'") + &entry("TestOther/gone", "all = 'pass'")),
    );
    go_test(&project, "./other")
        .exits(0)
        .says("`TestOther/gone` matches no test")
        .lacks("`TestOther/huge` matches no test");
}

#[test]
#[ignore = "needs Go"]
fn rerun_starts_the_parent_of_a_red_subtest() {
    let project = module(&entry("TestGoodTable/small", "all = 'fail'"));
    go_test(&project, "./plain -run 'GoodTable|GoodPass'")
        .env("GPU_EXPECT_REPORT", "first.jsonl")
        .exits(1);
    go_test(&project, "./plain -run 'GoodTable|GoodPass'")
        .env("GPU_EXPECT_RERUN", "first.jsonl")
        .exits(1)
        .says("TestGoodTable/small ... FAILED")
        .lacks("TestGoodPass");
}

#[test]
#[ignore = "needs Go"]
fn a_filter_on_subtests_makes_no_full_run() {
    for filter in ["-run GoodParent/passes", "-run Good -skip GoodParent/fails"] {
        let project = module("");
        go_test(&project, &format!("./plain {filter}")).ran();
        assert!(project.records("suite")[0]["size"].is_null(), "{filter}");
    }
}
