//! `run -- pytest`, with whichever pytest is on the `PATH`.
//!
//! They also need xdist, pytest-cov, pytest-rerunfailures and, before pytest 9,
//! pytest-subtests.

mod collection;
mod commands;
mod failures;
mod faults;
mod names;
mod options;
mod outcomes;
mod reruns;

use crate::support::{Call, Project, text};

/// A project with `gpu.py` from the fixtures, and this manifest.
fn project(manifest: &str) -> Project {
    let project = Project::new(manifest);
    project.write("pytest.ini", "[pytest]\npythonpath = .\n");
    project.shell("cp \"$FIXTURES/pytest/gpu.py\" .");
    project
}

/// A project whose one module is `test_a.py`.
fn with_module(manifest: &str, source: &str) -> Project {
    let project = project(manifest);
    project.write("test_a.py", module(source));
    project
}

fn module(source: &str) -> String {
    format!("import os, gpu, pytest\n{source}\n")
}

/// A module whose tests have these names, and only log their start.
fn logging(names: &[&str]) -> String {
    let each = names
        .iter()
        .map(|name| format!("def test_{name}(): gpu.log('{name}')\n"));
    module(&each.collect::<String>())
}

/// `gpu-expect run`, on a simulated GB10.
fn run(project: &Project, line: &str) -> Call {
    let call = project.command(&format!("run {line}")).on("gb10");
    call.env("PYTEST_ADDOPTS", "")
}

/// A field of a test's first attempt.
fn attempt(project: &Project, name: &str, key: &str) -> String {
    text(&project.result(name)["attempts"][0][key])
}

#[test]
fn init_recognises_a_pytest_project() {
    let project = Project::new("");
    project.write("tests/test_a.py", "");
    let ran = project.command("init --manifest new.toml").exits(0);
    ran.says("Next: gpu-expect run -- pytest").lacks("cargo");
    assert!(project.read("new.toml").contains(".py::"));
}

#[test]
fn a_pytest_that_is_not_installed_is_named() {
    let ran = run(&Project::new(""), "-- absent/pytest").exits(2);
    ran.says("absent/pytest: there is no such program");
}
