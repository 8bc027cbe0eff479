//! The real `ctest` says what each outcome must be.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{CASES, Cmake};
use crate::support::*;

const SPEC: &str = r#"{"version": {"major": 1, "minor": 0}, "local": [{
    "gpus": [{"id": "0", "slots": 4}, {"id": "1", "slots": 4}],
    "ports": [{"id": "http"}]
}]}"#;

fn every_property(cmake: Cmake, manifest: &str) -> Project {
    let project = Project::new(manifest).with_compiled(CASES);
    project.write("build/spec.json", SPEC);
    let tests = fixture("cmake/every_property.cmake");
    cmake.configure(&project, &format!("include({tests})"));
    project
}

fn arguments(project: &Project) -> String {
    let spec = project.path("build/spec.json");
    format!(
        "--test-dir build -j4 --resource-spec-file {}",
        spec.display()
    )
}

/// From lines such as `3/7 Test #3: name ....***Exception: SegFault  0.00 sec`.
fn outcomes_in(console: &str) -> BTreeMap<String, String> {
    let outcome_in = |line: &str| {
        let (_, rest) = line.split_once(" Test ")?.1.split_once(": ")?;
        let (name, status) = rest.split_once(" ..")?;
        let words = [
            ("Passed", "pass"),
            ("***Failed", "fail"),
            ("***Exception", "crash"),
            ("***Timeout", "timeout"),
            ("***Skipped", "skip"),
            ("(Disabled)", "skip"),
            ("***Not Run", "missing"),
        ];
        let found = words.iter().find(|(word, _)| status.contains(word));
        Some((name.to_owned(), found.expect(line).1.to_owned()))
    };
    console.lines().filter_map(outcome_in).collect()
}

/// The worst value of `key` among the results that stand for a CTest test.
fn ours(results: &[Value], test: &str, key: &str) -> String {
    let is_it = |result: &&Value| match text(&result["suite"]).split_once('/') {
        Some((_, holder)) => holder == test,
        None => {
            let mut aliases = result["aliases"].as_array().into_iter().flatten();
            result["name"] == test || aliases.any(|alias| alias == test)
        }
    };
    let values = results.iter().filter(is_it).map(|own| text(&own[key]));
    let worst = values.max_by_key(|value| value != "pass");
    worst.unwrap_or("no result".into())
}

fn gives_the_outcomes_of_ctest(cmake: Cmake) {
    let ctest = cmake.program("ctest");
    let theirs = every_property(cmake, "");
    let console = theirs.program(&ctest).with(&arguments(&theirs)).exits(8);
    let expected = outcomes_in(&console.out);
    assert!(expected.len() > 80, "{}", console.all);

    let project = every_property(cmake, "");
    let line = format!("run -- {ctest} {}", arguments(&project));
    let ran = project.command(&line).on("h100,h100").exits(1);
    let results = project.records("result");
    let differences: Vec<_> = expected
        .iter()
        .map(|(test, outcome)| (test, outcome, ours(&results, test, "outcome")))
        .filter(|(_, theirs, ours)| *theirs != ours)
        .collect();
    assert!(differences.is_empty(), "{differences:?}\n{}", ran.all);

    // The two tests that hold several cases have seven between them.
    assert_eq!(results.len(), expected.len() - 2 + 7);
    assert_eq!(project.records("error"), [] as [Value; 0]);
    // Both could agree on a script that is wrong.
    for test in "folder variables modified cmake_list reads after_disabled uses cleans_up \
                 locked_2 serial_1 wide_2 two_groups other_resource Colour.IsBlue reads_results"
        .split(' ')
    {
        assert_eq!(expected[test], "pass", "{test}");
    }
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn every_property_gives_the_outcome_of_the_installed_ctest() {
    gives_the_outcomes_of_ctest(Cmake::OnPath);
}

#[test]
#[ignore = "needs the newest CMake and GoogleTest"]
fn every_property_gives_the_outcome_of_the_newest_ctest() {
    gives_the_outcomes_of_ctest(Cmake::Newest);
}

/// `results` is `results.xml` for CTest's JUnit, or `results.log` for its console.
fn run_agrees_with_check(cmake: Cmake, results: &str) {
    let ctest = cmake.program("ctest");
    let manifest = [
        entry("fails", "all = 'fail'\nmessage = 'no such device'"),
        entry("crashes", "all = 'crash'\nsuite = 'Demo'"),
        entry("hangs", "all = 'timeout'"),
        entry("passes", "all = 'fail'"),
        entry("many_fail", "all = 'fail'"),
        entry("Ends.Fails", "all = 'fail'\nsuite = 'Demo'"),
        entry("Ends.Crashes", "all = 'crash'"),
        entry("Bytes/Sized.Fits/4096*", "all = 'fail'"),
    ];
    let project = every_property(cmake, &manifest.concat());
    let chosen = "--test-dir build --output-on-failure -E Hangs \
        -R '^(fails|crashes|hangs|passes|exits_77|many_fail|no_exe.*|needs_server|\
        Ends.*|Bytes.*)$'";
    let junit = project.path("results.xml");
    let call = project.program(&ctest).with(chosen).with("--output-junit");
    project.write("results.log", call.args([junit]).exits(8).out);
    let check = "check --device gb10 --suite Demo --report checked.jsonl";
    project.command(check).with(results).exits(1);
    let line = format!("run -- {ctest} {chosen}");
    project.command(&line).on("gb10").exits(1);

    let (checked, results) = (
        project.records_in("checked.jsonl", "result"),
        project.records("result"),
    );
    assert_eq!((checked.len(), results.len()), (16, 16));
    for result in &checked {
        let test = text(&result["name"]);
        assert_eq!(
            ours(&results, &test, "verdict"),
            result["verdict"],
            "{test}"
        );
    }
    let verdict = |test| ours(&results, test, "verdict");
    assert_eq!(verdict("many_fail"), "expected-divergence");
    assert_eq!(verdict("Ends.Fails"), "expected-divergence");
    assert_eq!(verdict("passes"), "unexpected-pass");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn one_manifest_gives_the_same_verdicts_through_run_and_check_of_the_console() {
    run_agrees_with_check(Cmake::OnPath, "results.log");
}

/// The JUnit of CMake 3.25 does not tell a crash or a timeout from a failure.
#[test]
#[ignore = "needs the newest CMake and GoogleTest"]
fn one_manifest_gives_the_same_verdicts_through_run_and_check_of_junit() {
    run_agrees_with_check(Cmake::Newest, "results.xml");
}
