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
    project
        .mock("pass")
        .on("")
        .env("FAKE", "busy")
        .exits(3)
        .says("before any test began")
        .says("CUDA_ERROR_DEVICE_UNAVAILABLE");
    assert!(project.started().is_empty() && project.records("result").is_empty());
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
    project
        .command("doctor --launcher ./dies")
        .on("h100")
        .exits(3)
        .says("without the launcher: it works");
    project
        .command("doctor --launcher no-such-launcher")
        .on("h100")
        .exits(3)
        .says("launcher: not found");
    project
        .command("doctor --launcher env")
        .on("gb10")
        .exits(0)
        .says("guard: a budget of 91.3 GiB")
        .says("launcher: 1 rank");
}

#[test]
fn a_launcher_that_starts_the_canary_but_kills_every_test_blames_none() {
    let project = Project::new("");
    project.script(
        "picky",
        "case \"$2\" in --gpu-expect-probe) exec \"$@\";; *) exit 137;; esac",
    );
    ["a", "b", "c"]
        .iter()
        .for_each(|name| project.script(name, "true"));
    project
        .command("run --launcher ./picky --kind exe -- ./a ./b ./c")
        .on("h100")
        .exits(3)
        .says("all 3 executables failed")
        .says("SIGKILL")
        .says("it works");
    assert!(project.records("result").is_empty());
    project
        .mock("pass")
        .env("GPU_EXPECT_LAUNCHER", "./picky")
        .exits(3)
        .says("ended before any test began")
        .says("listing its tests works");
    assert!(project.records("result").is_empty());
    project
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
fn a_report_that_cannot_be_written_is_exit_3() {
    let project = Project::new("");
    project
        .mock("pass")
        .env("GPU_EXPECT_REPORT", "/dev/full")
        .exits(3)
        .says("cannot be written: No space left");
    project
        .mock("pass")
        .env("GPU_EXPECT_REPORT", "/proc/report.jsonl")
        .exits(3)
        .says("cannot be written");
    project
        .mock("pass")
        .env("GPU_EXPECT_LOCK_DIR", "/proc/locks")
        .exits(3)
        .says("--lock-dir");
    assert!(project.started().is_empty());
    project
        .mock("pass")
        .env("GPU_EXPECT_JUNIT", "/dev/full")
        .exits(3)
        .says("cannot be written");
    project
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
