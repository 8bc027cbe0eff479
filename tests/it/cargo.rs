//! `gpu-expect run -- cargo test`.

use crate::support::*;

/// A workspace whose test `placed` passes only in its package's folder, with
/// Cargo's variables, the feature `cuda`, and `VIA=runner`.
fn workspace() -> Project {
    let project = Project::new(&entry("same", "suite = 'my-crate'\nall = 'skip'"));
    project.write(
        "Cargo.toml",
        "[workspace]\nmembers = ['inner']\nresolver = '2'",
    );
    let package = "[package]\nname = 'my-crate'\nedition = '2021'\n\
                   [features]\ncuda = []\n\
                   [[test]]\nname = 'own'\nharness = false";
    project.write("inner/Cargo.toml", package);
    project.write("inner/src/lib.rs", "#[test] fn same() { panic!() }");
    project.write("inner/tests/own.rs", "fn main() {}");
    let checks = r#"#[test] fn same() {}
        #[test] #[cfg(feature = "cuda")] fn placed() {
            assert!(std::env::current_dir().unwrap().ends_with("inner"));
            assert_eq!(std::env::var("CARGO_PKG_NAME").unwrap(), "my-crate");
            assert_eq!(std::env::var("VIA").unwrap(), "runner");
        }"#;
    project.write("inner/tests/second.rs", checks);
    project.write("inner/examples/started.rs", "fn main() {}");
    project
}

fn cargo(project: &Project, args: &str) -> Call {
    project
        .command(&format!("run -- cargo test --offline {args}"))
        .on("gb10")
}

/// Configures a runner for the host that makes `placed` fail, and returns the
/// host's triple.
fn set_other_runner(project: &Project) -> String {
    let host = project
        .shell("rustc -vV | sed -n 's/host: //p'")
        .out
        .trim()
        .to_owned();
    let config = format!("[target.{host}]\nrunner = ['env', 'VIA=other']");
    project.write(".cargo/config.toml", config);
    host
}

#[test]
fn every_target_runs_with_cargos_runner_folder_and_environment() {
    let project = workspace();
    project.write(
        ".cargo/config.toml",
        "[target.'cfg(unix)']\nrunner = ['env', 'VIA=runner']",
    );
    cargo(&project, "--features cuda")
        .exits(0)
        .says("own has a harness of its own")
        .says("test my_crate same ... expected-divergence");
    assert_eq!(
        project.each("outcome"),
        "own=pass placed=pass same=pass same=withheld"
    );
    let example = project.path("target/debug/examples/started");
    assert!(example.exists(), "a test may start an example");
}

#[test]
fn a_filter_that_selects_nothing_is_red() {
    cargo(&workspace(), "no_such_test")
        .exits(1)
        .says("no test was selected");
}

#[test]
fn the_command_to_rerun_a_test_keeps_cargos_arguments() {
    let project = workspace();
    set_other_runner(&project);
    let rerun = "rerun: gpu-expect run -- cargo test --offline --features cuda --test \
                 second -- --exact placed";
    cargo(&project, "--features cuda --test second plac")
        .exits(1)
        .lacks("doc tests")
        .says(rerun);
}

#[test]
fn a_runner_in_a_variable_beats_the_configured_one() {
    let project = workspace();
    let host = set_other_runner(&project).replace('-', "_").to_uppercase();
    cargo(&project, "--features cuda --test second -- --exact placed")
        .env(&format!("CARGO_TARGET_{host}_RUNNER"), "env VIA=runner")
        .exits(0)
        .says("1 passed");
}

#[test]
fn a_failed_build_is_exit_2_and_blocks_the_audit() {
    let project = workspace();
    project.write("inner/src/lib.rs", "does not compile");
    cargo(&project, "").exits(2).says("the build failed");
    project
        .command("audit --milestone 1 report.jsonl")
        .exits(1)
        .says("the build failed");
}

#[test]
fn check_sees_that_a_target_with_a_harness_of_its_own_has_failed() {
    let project = workspace();
    project.write("inner/src/lib.rs", "");
    for (main, status) in [("fn main() {}", 0), ("fn main() { panic!() }", 1)] {
        project.write("inner/tests/own.rs", main);
        project.manifest("");
        project.shell("cargo test --offline --no-fail-fast > log 2>&1; true");
        project.command("check --device gb10 log").exits(status);
    }
    assert_eq!(project.records("error")[0]["suite"], "own");
}
