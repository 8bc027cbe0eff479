//! A `skip` is accounted for, or the run stops.

use crate::support::*;

const SKIP: &str = "all = 'skip'";
const WILFUL: &str = "c++ \"$FIXTURES/wilful.cc\" -lgtest -o wilful";

fn run(project: &Project, args: &str) -> Call {
    project.command(&format!("run {args}")).on("gb10")
}

fn skip_in(suite: &str, test: &str) -> String {
    entry(test, &format!("suite = '{suite}'\n{SKIP}"))
}

/// `plain`, and a script that starts it.
fn wrapped(manifest: &str) -> Project {
    let project = Project::new(manifest).with_libtest();
    project.script("wrapper", "exec ./plain \"$@\"");
    project
}

#[test]
fn a_wrapper_does_not_hide_its_suite_from_a_skip() {
    let project = wrapped(&skip_in("plain", "good::alloc"));
    run(&project, "--kind libtest -- ./wrapper good::")
        .exits(2)
        .says("which may be `wrapper` under another name")
        .says("--suite plain");
    assert!(project.started().is_empty());
}

#[test]
fn suite_names_the_program_behind_a_wrapper() {
    let project = wrapped(&(skip_in("plain", "good::alloc") + &skip_in("wrapper", "good::panics")));
    run(&project, "--kind libtest --suite plain -- ./wrapper good::").exits(0);
    assert_eq!(project.started(), ["good::alloc_more"]);
    assert_eq!(project.result("good::alloc")["suite"], "plain");
}

#[test]
fn optional_does_not_let_a_renamed_suite_start_the_test() {
    let project =
        Project::new(&skip_in("old-name'\noptional = true #", "good::alloc")).with_libtest();
    run(&project, "-- ./plain good::")
        .exits(2)
        .says("under another name");
    assert!(project.started().is_empty());
}

#[test]
fn a_link_to_the_program_is_no_other_suite() {
    let project = Project::new(&skip_in("plain", "good::alloc")).with_libtest();
    project.shell("ln -s plain latest");
    run(&project, "-- ./latest good::").exits(2);
    assert!(project.started().is_empty());
}

#[test]
fn a_program_next_door_is_no_evidence() {
    let project = Project::new(&skip_in("other", "good::alloc")).with_libtest();
    project.script("other", "true");
    run(&project, "-- ./plain good::alloc")
        .exits(2)
        .says("under another name");
    assert!(project.started().is_empty());
}

#[test]
fn an_entry_of_its_own_shows_that_a_namesake_is_another_test() {
    let own = entry("good::alloc", "suite = 'plain'\nall = 'pass'");
    let project = Project::new(&(skip_in("elsewhere", "good::alloc") + &own)).with_libtest();
    project.write("src/elsewhere.cu", "");
    run(&project, "-- ./plain --exact good::alloc").exits(0);
}

#[test]
fn a_skip_for_another_suite_that_matches_nothing_here_stops_nothing() {
    let project = Project::new(&skip_in("gone", "old_name")).with_libtest();
    run(&project, "-- ./plain good::").exits(0);
}

#[test]
fn a_skip_for_a_suite_in_another_language_stops_nothing() {
    let skips = skip_in("pytest", "*::test_huge") + &skip_in("example.com/gpu/pool", "TestHuge");
    let project = Project::new(&skips).with_libtest();
    project.write("python/test_pool.py", "");
    project.write("go/pool/pool_test.go", "");
    run(&project, "-- ./plain good::").exits(0);
}

/// Two packages. `risky` has the test `huge`, and each has a test `same`.
pub fn workspace(manifest: &str) -> Project {
    let project = Project::new(manifest);
    project.write(
        "Cargo.toml",
        "[workspace]\nmembers = ['risky', 'safe']\nresolver = '2'",
    );
    let same = r#"#[test] fn same() {
        assert_ne!(std::env::var("BROKEN").unwrap_or_default(), env!("CARGO_PKG_NAME"));
    }"#;
    let huge = r#"#[test] fn huge() { std::fs::write("../huge.started", "x").unwrap() }"#;
    for (package, tests) in [("risky", [same, huge].concat()), ("safe", same.into())] {
        let cargo = format!("[package]\nname = '{package}'\nedition = '2021'");
        project.write(&format!("{package}/Cargo.toml"), cargo);
        project.write(&format!("{package}/tests/gpu.rs"), tests);
    }
    project
}

#[test]
fn one_package_runs_alone_though_the_skipped_test_is_in_another() {
    let project = workspace(&entry("huge", SKIP));
    run(&project, "-- cargo test --offline -p safe").exits(0);
    assert_eq!(project.each("outcome"), "same=pass");
    assert_eq!(project.read("huge.started"), "");
}

#[test]
fn a_skip_that_matches_nothing_in_the_whole_workspace_stops_one_package() {
    let project = workspace(&entry("huge_before_its_rename", SKIP));
    run(&project, "-- cargo test --offline -p risky")
        .exits(2)
        .says("matches no test");
    assert_eq!(project.read("huge.started"), "");
}

#[test]
fn a_skip_for_one_packages_target_leaves_the_others_alone() {
    let project = workspace(&skip_in("risky/gpu", "same"));
    run(&project, "-- cargo test --offline -p safe").exits(0);
    assert_eq!(project.each("outcome"), "same=pass");
}

fn wilful(manifest: &str, how: &str) -> (Project, Call) {
    let project = Project::new(manifest).with_compiled(WILFUL);
    let call = run(&project, "-- ./wilful").env("WILFUL", how);
    (project, call)
}

#[test]
#[ignore = "needs GoogleTest"]
fn a_main_that_hides_its_arguments_starts_no_test() {
    let (project, call) = wilful(&entry("Pool.Huge", SKIP), "no-arguments");
    call.exits(2);
    assert!(project.started().is_empty());
}

#[test]
#[ignore = "needs GoogleTest"]
fn a_main_that_adds_to_the_filter_starts_no_withheld_test() {
    let (project, call) = wilful(&entry("Pool.Huge", SKIP), "adds-to-filter");
    call.exits(2).says("also selects `Pool.Huge`");
    assert!(project.started().is_empty());
}

fn count_of(project: &Project, outcome: &str) -> usize {
    let results = project.records("result");
    let results = results.iter().filter(|own| own["outcome"] == outcome);
    results.count()
}

#[test]
#[ignore = "needs GoogleTest"]
fn tests_that_no_argument_can_all_name_share_one_process_without_the_withheld() {
    let (project, call) = wilful(&entry("Pool.Huge", SKIP), "crowd");
    call.exits(0);
    assert_eq!(count_of(&project, "pass"), 3001);
    assert_eq!(project.processes(), 1);
    assert!(!project.started().contains(&"Huge".into()));
}

#[test]
#[ignore = "needs GoogleTest"]
fn a_crash_among_so_many_costs_one_verdict_and_starts_no_withheld_test() {
    let (project, call) = wilful(&entry("Pool.Huge", SKIP), "crowd crashes");
    call.exits(1);
    assert_eq!(count_of(&project, "crash"), 1);
    assert_eq!(count_of(&project, "pass"), 3000);
    assert_eq!(project.processes(), 2);
    assert!(!project.started().contains(&"Huge".into()));
}

#[test]
#[ignore = "needs GoogleTest"]
fn a_test_that_main_hides_among_so_many_stays_hidden() {
    let manifest = entry("Pool.Small", SKIP);
    let (project, call) = wilful(&manifest, "crowd hides-by-default");
    call.exits(0);
    assert_eq!(count_of(&project, "pass"), 3000);
    assert!(project.started().iter().all(|name| name == "Crowd"));
}

#[test]
#[ignore = "needs GoogleTest"]
fn a_program_that_runs_more_than_it_was_asked_is_red() {
    let (project, call) = wilful(&entry("Pool.Huge", SKIP), "drops-filter-when-running");
    call.exits(1)
        .says("it announced 2 tests, and was asked for 1");
    assert_eq!(
        project.each("outcome"),
        "Pool.Huge=withheld Pool.Small=missing"
    );
    assert!(!project.started().contains(&"Huge".into()));
}

#[test]
#[ignore = "needs GoogleTest"]
fn what_main_prints_around_the_listing_is_no_test() {
    let (project, call) = wilful("", "noisy");
    call.exits(0);
    assert_eq!(project.each("outcome"), "Pool.Huge=pass Pool.Small=pass");
}

#[test]
#[ignore = "needs GoogleTest"]
fn a_failed_suite_set_up_is_the_failure_of_its_tests() {
    let expected = entry("Pool.*", "all = 'fail'\nmessage = 'no pool'");
    let (project, call) = wilful(&expected, "set-up-fails");
    call.exits(0);
    assert_eq!(project.each("outcome"), "Pool.Huge=fail Pool.Small=fail");
}

#[test]
#[ignore = "needs GoogleTest"]
fn an_expected_set_up_failure_does_not_excuse_a_failed_teardown() {
    let (_project, call) = wilful(
        &entry("Pool.*", "all = 'fail'"),
        "set-up-fails teardown-fails",
    );
    call.exits(1).says("SetUpTestSuite or TearDownTestSuite");
}

#[test]
#[ignore = "needs GoogleTest"]
fn googletests_own_sharding_flags_are_refused() {
    let (_project, call) = wilful("", "");
    call.with("--gtest_shard_index=0")
        .exits(2)
        .says("use --shard");
}

#[test]
#[ignore = "needs GoogleTest"]
fn the_report_file_that_bazel_names_is_written_by_us() {
    let (project, call) = wilful("", "");
    call.env("XML_OUTPUT_FILE", "partial.xml").exits(0);
    assert!(project.read("partial.xml").contains("<testcase"));
}

#[test]
#[ignore = "needs GoogleTest"]
fn names_that_no_filter_tells_apart_are_refused() {
    let (_project, call) = wilful("", "look-alikes");
    call.exits(2)
        .says("no filter selects `Copy.a:b` without `Copy.axb`");
}
