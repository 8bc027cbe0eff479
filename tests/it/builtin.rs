//! The built-in suite, on every profile.

use crate::support::*;

#[test]
fn it_is_green_on_every_profile_and_diverges_as_the_manifest_says() {
    let (withheld, diverges, passes) = (
        "withheld/expected-divergence",
        "fail/expected-divergence",
        "pass/pass",
    );
    for (profile, oversize, separate, prefetch) in [
        ("gb10", withheld, diverges, passes),
        ("thor", withheld, diverges, passes),
        ("orin", withheld, diverges, diverges),
        ("gh200", diverges, passes, passes),
        ("h100", passes, passes, passes),
        ("h200", diverges, passes, passes),
        ("rtx4090", passes, passes, passes),
        ("rtx-hmm", passes, passes, passes),
        ("rtx-wsl", withheld, passes, diverges),
    ] {
        let project = Project::new("");
        let harness = project
            .program(built("gpu_harness"))
            .env("GPU_EXPECT_MANIFEST", format!("{ROOT}/expectations.toml"));
        harness
            .on(profile)
            .exits(0)
            .says("(SIMULATED)\n\nrunning")
            .lacks("warning")
            .lacks("guard refused");
        let of = |name| {
            project.result(name)["outcome"].as_str().unwrap().to_owned()
                + "/"
                + &text(&project.result(name)["verdict"])
        };
        let names = [
            "alloc::oversize_100gb",
            "accounting::host_and_device_memory_are_separate",
            "managed::prefetch",
            "alloc::too_large_is_refused_or_bounded",
        ];
        assert_eq!(
            names.map(of),
            [oversize, separate, prefetch, passes],
            "{profile}"
        );
        let started_oversize = project
            .records("start")
            .iter()
            .any(|start| text(&start["name"]).contains("oversize"));
        assert_eq!(started_oversize, oversize != withheld, "{profile}");
        assert!(
            project
                .records("result")
                .iter()
                .filter(|result| result["outcome"] != "skip")
                .count()
                >= 30
        );
        assert_eq!(
            project.result("kernel::null_write_is_sticky")["message"],
            "the simulator runs no kernels"
        );
        assert_eq!(project.records("run")[0]["simulated"], true);
    }
}

#[test]
fn the_stray_allocation_fails_and_is_named() {
    let project = Project::new("");
    let ran = project
        .program(built("gpu_harness"))
        .on("h100")
        .with("watch::")
        .exits(101);
    ran.says("test watch::pooled_aggregation ... ok")
        .says("forbidden driver call: cuMemAlloc_v2 of 4096 bytes")
        .says("scratch_outside_the_pool");
}

#[test]
fn the_root_manifest_is_clean() {
    Project::new("")
        .command("lint --deny-warnings --manifest")
        .args([format!("{ROOT}/expectations.toml")])
        .exits(0);
}

#[test]
fn the_simulator_ends_a_process_that_would_endanger_a_real_host() {
    let project = Project::new("[run]\nmemory-limit = 'off'");
    project
        .mock("alloc-300 pass")
        .exits(101)
        .says("would endanger");
    assert_eq!(project.each("outcome"), "alloc-300=crash pass=pass");
    project.mock("refused-300").on("h100").exits(0);
}

#[test]
fn the_simulator_caps_the_bytes_that_a_test_touches() {
    let project = Project::new("");
    project
        .mock("touch-1")
        .env("GPU_EXPECT_SIMULATE_CAP", "8MiB")
        .exits(0);
    project
        .mock("touch-64")
        .env("GPU_EXPECT_SIMULATE_CAP", "8MiB")
        .exits(101)
        .says("not simulated: writing more than 8.0 MiB");
}
