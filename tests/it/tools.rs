//! Launchers, nextest and a browser: real tools that `cargo test` alone may
//! not have. `.ci/run` installs them.

use crate::support::*;

pub const MPIRUN: &str = "--launcher 'mpirun --allow-run-as-root --oversubscribe -np 3'";

#[test]
#[ignore = "needs Open MPI"]
fn mpirun_runs_a_suite_of_executables() {
    let project = Project::new(&entry(
        "test-rank",
        "all = 'fail'\nmessage = 'rank 1 failed'",
    ));
    project.script("test-hello", "echo $OMPI_COMM_WORLD_RANK >> ranks");
    project.script(
        "test-rank",
        "[ $OMPI_COMM_WORLD_RANK != 1 ] || { echo rank 1 failed; exit 5; }",
    );
    project.script("test-segv", "kill -SEGV $$");
    project
        .command(&format!(
            "run {MPIRUN} --kind exe -- ./test-hello ./test-rank ./test-segv"
        ))
        .on("gb10")
        .exits(1)
        .says("crash, SIGSEGV");
    assert_eq!(
        project.each("verdict"),
        "test-hello=pass test-rank=expected-divergence test-segv=unexpected-failure"
    );
    assert_eq!(project.read("ranks").lines().count(), 3);
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_runs_the_harness_and_its_partitions_merge() {
    let project = Project::new("");
    let nextest = |partition: &str| {
        let target = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))
            .parent()
            .unwrap();
        let call = project.program(env!("CARGO")).args([
            "nextest",
            "run",
            "--test",
            "gpu_harness",
            "--partition",
            partition,
            "--manifest-path",
        ]);
        call.args([format!("{ROOT}/Cargo.toml")])
            .env("CARGO_TARGET_DIR", target)
            .env("GPU_EXPECT_REPORT", project.path("reports"))
            .on("orin")
            .exits(0);
    };
    let audit = || {
        project
            .command("audit --milestone 1 --allow-simulated reports --manifest")
            .args([format!("{ROOT}/expectations.toml")])
    };
    nextest("hash:1/2");
    audit().exits(1).says("a partition is absent");
    nextest("hash:2/2");
    audit().exits(0).says("full 28 9 7 0");
}

/// Runs one of the files in `tests/browser`, each of which has many tests.
fn in_a_browser(file: &str) {
    let project = Project::new("");
    let node = project.program("node").with("--test --test-reporter=spec");
    let node = node.args([format!("{ROOT}/tests/browser/{file}")]);
    node.env("GPU_EXPECT", COMMAND)
        .exits(0)
        .says("✔ on a phone");
}

#[test]
#[ignore = "needs Chromium, Node and playwright-core"]
fn the_page_works_in_chromium() {
    in_a_browser("chromium.test.cjs");
    in_a_browser("blockers.test.cjs");
}

#[test]
#[ignore = "needs Firefox, Node and puppeteer-core"]
fn the_pages_address_works_in_firefox() {
    in_a_browser("firefox.test.cjs");
}
