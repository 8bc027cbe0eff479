//! What the manifest skips never starts.

use super::{go_test, module, with_go};
use crate::support::*;

fn skip(pattern: &str) -> String {
    // Only then does the rest of a subtest's top-level test run.
    let is_optional = pattern.contains('/');
    entry(
        pattern,
        &format!("unified = 'skip'\noptional = {is_optional}"),
    )
}

#[test]
#[ignore = "needs Go"]
fn a_skip_of_a_subtest_withholds_its_top_level_test() {
    let project = module(&entry("TestGoodTable/renamed", "unified = 'skip'"));
    go_test(&project, "./plain -run 'Table|GoodPass'").exits(0);
    assert_eq!(project.result("TestGoodTable")["outcome"], "withheld");
    assert!(!project.started().concat().contains("Table"));
}

/// What has started below `TestGoodTable`.
fn started_in_table(project: &Project) -> String {
    project.started().join(" ").replace("TestGoodTable/", "")
}

#[test]
#[ignore = "needs Go"]
fn a_withheld_test_never_starts() {
    let project = module(&skip("TestBadPanic"));
    go_test(&project, "./plain -run 'BadPanic|BadLast'").exits(0);
    assert_eq!(
        project.each("outcome"),
        "TestBadLast=pass TestBadPanic=withheld"
    );
    assert_eq!(project.started(), ["TestBadLast"]);
}

#[test]
#[ignore = "needs Go"]
fn a_withheld_subtest_never_starts_nor_does_its_namesake() {
    let names = ["big_one", "group/huge", "f(x)|[*"];
    let project = module(
        &names
            .map(|name| skip(&format!("TestGoodTable/{name}")))
            .concat(),
    );
    go_test(&project, "./plain -run Table").exits(0);
    assert_eq!(started_in_table(&project), "small group group/tiny");
    // It was never seen, so nothing is said of it.
    assert!(!project.each("outcome").contains("withheld"));
}

#[test]
#[ignore = "needs Go"]
fn a_deeper_skip_does_not_hide_a_shallower_one() {
    let project = module(&skip("TestGoodTable/group"));
    go_test(&project, "./plain -run Table/g -skip Table/group/tiny").exits(0);
    assert_eq!(started_in_table(&project), "big_one big_one#01");
}

#[test]
#[ignore = "needs Go"]
fn a_subtest_stays_withheld_after_another_has_crashed() {
    let project = module(&(skip("TestInside/group/hangs") + &entry("*/panics", "all = 'crash'")));
    go_test(&project, "./plain -run Inside").exits(0);
    assert!(!project.started().join(" ").contains("hangs"));
}

#[test]
#[ignore = "needs Go"]
fn a_skip_for_another_model_withholds_nothing() {
    let project = module(&skip("TestGoodTable/small"));
    go_test(&project, "./plain -run Table/small")
        .on("h100")
        .exits(0);
    assert_eq!(started_in_table(&project), "small");
}

#[test]
#[ignore = "needs Go"]
fn a_star_that_spans_levels_is_refused() {
    let project = module(&skip("TestGoodTable/*/huge"));
    go_test(&project, "./plain -run Table")
        .exits(2)
        .says("may span the levels");
    assert!(project.started().is_empty());
}

#[test]
#[ignore = "needs Go"]
fn a_pattern_for_top_level_tests_also_keeps_subtests_from_starting() {
    let project = module(&entry("*huge*", "all = 'skip'\noptional = true"));
    go_test(&project, "./plain -run Table/group").exits(0);
    assert_eq!(started_in_table(&project), "group group/tiny");
}

#[test]
#[ignore = "needs Go"]
fn a_skip_under_a_renamed_test_stops_the_run() {
    let project = module(&entry("TestOldName/huge", "unified = 'skip'"));
    go_test(&project, "./plain -run Table")
        .exits(2)
        .says("matches no test");
    assert!(project.started().is_empty());
}

#[test]
#[ignore = "needs Go"]
fn one_package_can_be_run_alone() {
    let of_suite = entry("TestSizes", "all = 'skip'\nsuite = 'example.com/gpu/cuda'");
    let project = module(&(skip("TestBadPanic") + &skip("TestGoodTable/small") + &of_suite));
    go_test(&project, "./other").exits(0);
}

#[test]
#[ignore = "needs Go"]
fn a_withheld_subtest_that_starts_all_the_same_is_red() {
    let project = module(&skip("TestGoodTable/small"));
    go_test(&project, "./plain -run Table")
        .env("DROP_SKIP", "1")
        .exits(1)
        .says("`TestGoodTable/small` started though it was not asked for");
}

#[test]
#[ignore = "needs Go"]
fn a_subtest_stays_withheld_under_a_debugger() {
    let project = module(&skip("TestGoodParent/fails"));
    let debug = project.command("run --debugger env -- go test ./plain -run GoodParent");
    with_go(debug)
        .on("gb10")
        .exits(0)
        .says("--- PASS: TestGoodParent/passes");
    assert_eq!(project.started(), ["TestGoodParent/passes"]);
}
