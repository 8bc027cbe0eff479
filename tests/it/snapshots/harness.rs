//! The harness, through the mock suite.

use super::Transcript;
use crate::support::*;

fn snapshot(name: &str, manifest: &str, tests: &str, args: &str) {
    let project = Project::new(manifest);
    Transcript::new(&project)
        .judging(project.mock(tests).with(args))
        .matches(name);
}

#[test]
fn a_green_run() {
    let manifest = entry("oversize::*", "unified = 'skip'")
        + &entry("panic-pool", "all = 'fail'\nmessage = 'boom'");
    let tests = "pass allocs-3 refused-200 oversize::alloc-200 panic-pool ignored skip say-hello";
    snapshot("harness_green", &manifest, tests, "");
}

#[test]
fn every_kind_of_red() {
    let manifest = "[[needs]]\ntest = 'hang'\ntimeout = '100ms'\n\
                    [[needs]]\ntest = 'allocs-3'\nmax-allocs = 2\n"
        .to_owned()
        + &entry("pass", "all = 'fail'")
        + &entry("error-other", "all = 'fail'\nmessage = 'no pool'");
    let tests = "pass loud-hello error-other segv abort exit hang allocs-3 sticky-700 z-pass";
    snapshot("harness_red", &manifest, tests, "");
}

#[test]
fn a_flaky_test() {
    let manifest = entry("flaky-1", "all = ['pass', 'fail']\nattempts = 3");
    snapshot("harness_flaky", &manifest, "flaky-1", "");
}

#[test]
fn a_failed_teardown() {
    snapshot("harness_teardown", "", "pass teardown", "");
}

#[test]
fn too_few_passes() {
    let manifest = "[run]\nmin-passed = { mock = 5 }";
    snapshot("harness_min_passed", manifest, "pass skip", "");
}

#[test]
fn a_filter() {
    let tests = "a::pass a::ignored b::pass";
    snapshot("harness_filter", "", tests, "a:: --include-ignored");
}

#[test]
fn the_list() {
    let manifest = entry("b::pass", "all = 'skip'");
    let tests = "a::pass a::ignored b::pass";
    snapshot("harness_list", &manifest, tests, "--list");
}

#[test]
fn a_skip_that_matches_nothing() {
    let manifest = entry("renamed", "all = 'skip'");
    snapshot("harness_stale_skip", &manifest, "pass", "");
}

#[test]
fn a_bad_manifest() {
    let manifest = entry("pass", "unifed = 'fail'");
    snapshot("harness_bad_manifest", &manifest, "pass", "");
}
