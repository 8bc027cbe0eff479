//! `gpu-expect run`, with each kind of suite.

use super::Transcript;
use crate::support::*;

fn run(project: &Project, args: &str) -> Call {
    project.command(&format!("run --simulate gb10 {args}"))
}

fn libtest(name: &str, manifest: &str, args: &str) {
    let project = Project::new(manifest).with_libtest();
    Transcript::new(&project)
        .judging(run(&project, args))
        .matches(name);
}

#[test]
fn libtest_with_every_outcome() {
    let manifest = "[[needs]]\ntest = '*hang'\ntimeout = '1s'\n".to_owned()
        + &entry("good::alloc_more", "unified = 'skip'");
    libtest("run_libtest_red", &manifest, "-- ./plain bad:: good::");
}

#[test]
fn libtest_with_expected_failures() {
    let manifest = entry("bad::b_segv", "unified = 'crash'")
        + &entry("odd::flaky", "all = ['pass', 'fail']\nattempts = 3");
    let args = "-- ./plain good:: b_segv flaky";
    libtest("run_libtest_green", &manifest, args);
}

#[test]
fn a_dry_run() {
    let manifest = entry("good::alloc_more", "unified = 'skip'");
    libtest("run_dry", &manifest, "--dry-run -- ./plain good::");
}

#[test]
fn executables() {
    let project = Project::new(&entry("known", "all = 'fail'\nmessage = 'no pool'"));
    project.script("passes", "true");
    project.script("known", "echo no pool; exit 4");
    project.script("fails", "echo sums differ; exit 1");
    project.script("skips", "echo no peer; exit 77");
    project.script("crashes", "kill -SEGV $$");
    let args = "--kind exe -- passes known fails skips crashes";
    Transcript::new(&project)
        .judging(run(&project, args))
        .matches("run_exe");
}

#[test]
fn cargo() {
    let project = Project::new(&entry("same", "suite = 'my-crate'\nall = 'skip'"));
    let package = "[package]\nname = 'my-crate'\nedition = '2021'\n[workspace]";
    project.write("Cargo.toml", package);
    project.write("src/lib.rs", "#[test] fn same() {} #[test] fn passes() {}");
    project.write("tests/second.rs", "#[test] fn same() { panic!(\"boom\") }");
    Transcript::new(&project)
        .judging(run(&project, "-- cargo test --offline --quiet"))
        .matches("run_cargo");
}

#[test]
#[ignore = "needs GoogleTest"]
fn googletest() {
    let project = Project::new(&entry("Nine.Fourth", "unified = 'skip'")).with_gtest();
    Transcript::new(&project)
        .judging(run(&project, "-- ./nine"))
        .matches("run_gtest");
}
