//! The probe, driver faults, launchers, and machines that are short of something.

use crate::support::*;

#[test]
fn the_probe_says_why_each_device_has_its_model() {
    let project = Project::new("").with_fake_driver();
    for (profile, model) in [
        ("gb10", "unified"),
        ("gh200", "coherent"),
        ("rtx-hmm", "discrete"),
        ("rtx-wsl", "discrete"),
    ] {
        project
            .command("probe")
            .on(profile)
            .exits(0)
            .says(&format!("{model} because"))
            .says("(SIMULATED)")
            .says("(assumed)");
    }
}

#[test]
fn the_probe_records_what_a_real_driver_says() {
    let project = Project::new("").with_fake_driver();
    let file = project
        .command("probe --json")
        .env("FAKE", "unified")
        .exits(0)
        .json();
    let facts = [
        &file["origin"],
        &file["cuda"],
        &file["devices"][0]["memory_model"],
        &file["devices"][0]["uuid"],
    ]
    .map(text);
    assert_eq!(
        facts,
        [
            "probe",
            "12.8",
            "unified",
            "GPU-11111111-1111-1111-1111-111111111111"
        ]
    );
}

#[test]
fn the_probe_lists_every_card() {
    let project = Project::new("");
    assert_eq!(
        project
            .command("probe --json --simulate h100,h100")
            .exits(0)
            .json()["devices"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn each_driver_fault_is_one_message_and_never_a_fallback() {
    let project = Project::new("[run]\nno-device = 'simulate:gb10'").with_fake_driver();
    for (fault, cause, advice) in [
        ("34", "CUDA_ERROR_STUB_LIBRARY", "`stubs` folder"),
        ("803", "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "Reboot"),
        ("12345", "an unknown CUDA error (12345)", "cuda.h"),
        ("query", "cuDeviceGetAttribute failed", "nvidia-smi"),
        ("hang", "the time limit passed", "nvidia-smi"),
        ("die", "SIGSEGV", "nvidia-smi"),
    ] {
        let limit = if fault == "hang" { "500ms" } else { "" };
        for call in [project.command("probe"), project.mock("pass").on("")] {
            call.env("FAKE", fault)
                .env("GPU_EXPECT_START_TIMEOUT", limit)
                .exits(3)
                .says(cause)
                .says(advice)
                .lacks("panicked");
        }
    }
    assert!(project.started().is_empty());
}

#[test]
fn a_card_that_is_in_use_blames_no_test() {
    let project = Project::new("[run]\nno-device = 'simulate:gb10'").with_fake_driver();
    project
        .mock("pass")
        .on("")
        .env("FAKE", "busy")
        .exits(3)
        .says("before any test began")
        .says("CUDA_ERROR_DEVICE_UNAVAILABLE");
    assert!(project.started().is_empty() && project.records("result").is_empty());
}

#[test]
fn a_driver_with_no_card_allows_the_fallback() {
    let project = Project::new("[run]\nno-device = 'simulate:gb10'").with_fake_driver();
    project
        .mock("pass")
        .on("")
        .env("FAKE", "100")
        .exits(0)
        .says("(SIMULATED)");
}

#[test]
fn a_launcher_that_dies_silently_blames_no_test() {
    let project = Project::new("");
    project.script("dies", "exit 1");
    project.script("t", "true");
    let ran = project
        .command("run --launcher ./dies --kind exe -- ./t")
        .on("h100")
        .env("API_TOKEN", "hunter2")
        .env("LOADEDMODULES", "cuda/12")
        .exits(3);
    ran.says("no test is to blame")
        .says("command: ./dies ")
        .says("ended with: exit status 1")
        .says("without the launcher: it works");
    ran.says(&format!(
        "launcher: {}",
        project.path("dies").canonicalize().unwrap().display()
    ))
    .says("working directory: /");
    ran.says("libcuda.so.1")
        .says("LOADEDMODULES: cuda/12")
        .says("output: none")
        .lacks("hunter2");
    assert!(project.records("result").is_empty());
}

#[test]
fn doctor_finds_a_launcher_that_dies() {
    let project = Project::new("");
    project.script("dies", "exit 1");
    project
        .command("doctor --launcher ./dies")
        .on("h100")
        .exits(3)
        .says("without the launcher: it works");
}

#[test]
fn doctor_finds_a_launcher_that_does_not_exist() {
    let project = Project::new("");
    project
        .command("doctor --launcher no-such-launcher")
        .on("h100")
        .exits(3)
        .says("launcher: not found");
}

#[test]
fn doctor_describes_a_healthy_machine() {
    let project = Project::new("");
    project
        .command("doctor --launcher env")
        .on("gb10")
        .exits(0)
        .says("guard: a budget of 91.3 GiB")
        .says("launcher: 1 rank");
}

/// Adds the launcher `picky`, which starts only the probe, and three tests.
fn with_picky_launcher() -> Project {
    let project = Project::new("");
    project.script(
        "picky",
        "case \"$2\" in --gpu-expect-probe) exec \"$@\";; *) exit 137;; esac",
    );
    for name in ["a", "b", "c"] {
        project.script(name, "true");
    }
    project
}

#[test]
fn a_launcher_that_kills_every_executable_blames_none() {
    let project = with_picky_launcher();
    project
        .command("run --launcher ./picky --kind exe -- ./a ./b ./c")
        .on("h100")
        .exits(3)
        .says("all 3 executables failed")
        .says("SIGKILL")
        .says("it works");
    assert!(project.records("result").is_empty());
}

#[test]
fn a_launcher_that_kills_every_worker_blames_no_test() {
    let project = with_picky_launcher();
    project
        .mock("pass")
        .env("GPU_EXPECT_LAUNCHER", "./picky")
        .exits(3)
        .says("ended before any test began")
        .says("listing its tests works");
    assert!(project.records("result").is_empty());
}

#[test]
fn the_users_own_canary_must_pass() {
    with_picky_launcher()
        .command("run --launcher ./picky --canary ./a --kind exe -- ./b")
        .on("h100")
        .exits(3)
        .says("the canary failed");
}

#[test]
fn a_device_file_serves_for_a_launcher_that_cannot_run_the_probe() {
    let project = Project::new(&entry("b", "coherent = 'skip'"));
    project.script(
        "own-only",
        "case \"$1\" in ./*) exec \"$@\";; *) echo not one of mine; exit 9;; esac",
    );
    ["a", "b"]
        .iter()
        .for_each(|name| project.script(name, "true"));
    project
        .command("run --launcher ./own-only --kind exe -- a b")
        .exits(3)
        .says("| not one of mine")
        .says("--device FILE");
    project
        .command("run --launcher ./own-only --device gh200 --canary ./a --kind exe -- a b")
        .exits(0);
    assert_eq!(project.each("outcome"), "a=pass b=withheld");
}

#[test]
fn several_ranks_are_each_judged() {
    let project = Project::new(&entry("panic", "all = 'fail'"));
    project.script(
        "two",
        "\"$@\" & \"$@\"; own=$?; wait $!; other=$?; [ $own = 0 ] && exit $other || exit $own",
    );
    project
        .mock("pass-1 panic flaky-1 pass-2")
        .env("GPU_EXPECT_LAUNCHER", "./two")
        .with("pass panic")
        .exits(0);
    assert_eq!(project.result("panic")["attempts"][1]["rank"], 1);
    project
        .mock("pass-1 segv pass-2")
        .env("GPU_EXPECT_LAUNCHER", "./two")
        .exits(101);
    assert_eq!(
        project.each("outcome"),
        "pass-1=pass pass-2=pass segv=crash"
    );
}

#[test]
fn a_report_that_cannot_be_written_is_exit_3_before_any_test() {
    let project = Project::new("");
    let report = |path| project.mock("pass").env("GPU_EXPECT_REPORT", path).exits(3);
    report("/dev/full").says("cannot be written: No space left");
    report("/proc/report.jsonl").says("cannot be written");
    assert!(project.started().is_empty());
}

#[test]
fn a_lock_folder_that_cannot_be_made_is_exit_3_before_any_test() {
    let project = Project::new("");
    project
        .mock("pass")
        .env("GPU_EXPECT_LOCK_DIR", "/proc/locks")
        .exits(3)
        .says("--lock-dir");
    assert!(project.started().is_empty());
}

#[test]
fn junit_that_cannot_be_written_is_exit_3() {
    Project::new("")
        .mock("pass")
        .env("GPU_EXPECT_JUNIT", "/dev/full")
        .exits(3)
        .says("cannot be written");
}

#[test]
fn output_that_cannot_be_written_is_exit_3() {
    Project::new("")
        .shell(&format!("{COMMAND} schema > /dev/full; test $? = 3"))
        .says("cannot be written");
}

#[test]
fn a_closed_pipe_loses_no_verdict() {
    let project = Project::new("");
    let mut harness = project.mock("pass*300 panic").spawn();
    drop(harness.stdout.take());
    assert_eq!(harness.wait().unwrap().code(), Some(101));
    assert_eq!(project.records("result").len(), 301);
}

#[test]
fn a_folder_that_cannot_hold_our_libraries_is_passed_over() {
    let project = Project::new("");
    project
        .mock("pass")
        .env("GPU_EXPECT_LOCK_DIR", "with space")
        .exits(0);
    project
        .mock("pass")
        .env("GPU_EXPECT_LOCK_DIR", "with space")
        .env("CARGO_TARGET_DIR", "/proc/none")
        .exits(3)
        .says("no folder can hold");
}
