//! Which facts of the machine a run believes, and which driver its tests find.

use crate::support::*;

#[test]
fn a_device_file_is_no_proof_of_a_device_without_a_launcher() {
    let project = Project::new("");
    project.script("t", "touch started");
    let file = project.probed("gb10");
    project
        .command("run --require unified --kind exe -- ./t")
        .env("GPU_EXPECT_DEVICE", file)
        .exits(3)
        .says("there is no device")
        .says("--device is not used");
    assert!(!project.path("started").exists());
}

#[test]
fn a_device_file_does_not_lift_a_skip_on_the_card_that_is_there() {
    let project = Project::new(&entry("big", "unified = 'skip'")).with_fake_driver();
    project
        .mock("big small")
        .on("")
        .env("FAKE", "unified")
        .env("GPU_EXPECT_DEVICE", "h100")
        .exits(0)
        .says("--device is not used");
    assert_eq!(project.started(), ["small"]);
}

/// The stand-in driver as `fake/libcuda.so.1`, the toolkit's stub as
/// `stubs/libcuda.so`, and a program `linked` that needs a driver.
fn with_a_stub() -> Project {
    Project::new("").with_linked(
        "rm fake/libcuda.so && mkdir stubs \
         && echo 'int cuInit(unsigned flags) { return 34; }' \
            | cc -xc - -shared -fPIC -Wl,-soname,libcuda.so.1 -o stubs/libcuda.so \
         && echo 'int cuInit(unsigned); int main(void) { return cuInit(0); }' \
            | cc -xc - -Lstubs -lcuda -o linked",
    )
}

fn library_path(project: &Project, folders: &[&str]) -> std::ffi::OsString {
    std::env::join_paths(folders.iter().map(|folder| project.path(folder))).unwrap()
}

#[test]
fn a_linked_program_runs_though_a_stub_is_on_the_path() {
    let project = with_a_stub();
    project
        .command("run --kind exe -- ./linked")
        .env(
            "LD_LIBRARY_PATH",
            library_path(&project, &["stubs", "fake"]),
        )
        .exits(0)
        .says("toolkit's stub");
    assert_eq!(project.each("outcome"), "linked=pass");
}

#[test]
fn cudarc_is_led_past_a_stub_to_the_driver() {
    let project = with_a_stub();
    project
        .mock("allocs-1")
        .on("")
        .env(
            "LD_LIBRARY_PATH",
            library_path(&project, &["stubs", "fake"]),
        )
        .env("FAKE_LOG", "driver.log")
        .exits(0);
    assert_eq!(project.read("driver.log"), "1000\n");
}

#[test]
fn a_stub_with_only_another_stub_behind_it_is_a_broken_environment() {
    let project = with_a_stub();
    project.shell("cp stubs/libcuda.so fake/libcuda.so.1");
    project
        .command("probe")
        .env(
            "LD_LIBRARY_PATH",
            library_path(&project, &["stubs", "fake"]),
        )
        .exits(3)
        .says("CUDA_ERROR_STUB_LIBRARY");
}

#[test]
fn the_probe_records_the_page_size() {
    let project = Project::new("").with_fake_driver();
    let file = project.command("probe --json").exits(0).json();
    let size = project.shell("getconf PAGESIZE").json();
    assert_eq!(file["host"]["page_bytes"], size);
}

#[test]
fn a_simulated_host_has_the_page_size_of_its_device_file() {
    let project = Project::new("");
    let file = project.probed("gh200");
    let facts = project.command("probe --json").on(&file).exits(0).json();
    assert_eq!(facts["host"]["page_bytes"], 65536);
}

/// A project whose one card is in exclusive-process compute mode.
fn exclusive_process(manifest: &str) -> Project {
    Project::new(manifest).with_compiled(
        "mkdir fake && cc -shared -fPIC -o fake/libcuda.so.1 \"$FIXTURES/compute_mode.c\" \
         && ln -s libcuda.so.1 fake/libcuda.so",
    )
}

#[test]
fn an_exclusive_process_card_gets_one_process_whatever_its_slots() {
    let project = exclusive_process("[run]\nslots = 3");
    let ran = project.mock("sleep-10*12").on("").exits(0);
    ran.says("GPU 0 is in exclusive-process compute mode");
    assert_eq!(project.processes(), 1);
}

#[test]
fn a_test_that_needs_several_slots_still_runs_on_an_exclusive_process_card() {
    let project = exclusive_process("[run]\nslots = 3\n[[needs]]\ntest = 'wide'\nslots = 2");
    project.mock("wide").on("").exits(0);
    assert_eq!(project.each("outcome"), "wide=pass");
}

#[test]
fn an_idle_worker_does_not_keep_an_exclusive_process_card_from_the_next() {
    let project = exclusive_process("[[needs]]\ntest = 'fresh'\nfresh-process = true");
    project.mock("first*3 fresh last*3").on("").exits(0);
    assert_eq!(project.started().len(), 7);
}

#[test]
fn two_runs_take_turns_on_an_exclusive_process_card() {
    let project = exclusive_process("");
    let runs = ["a.jsonl", "b.jsonl"].map(|report| {
        let run = project.mock("sleep-30*20").on("");
        run.env("GPU_EXPECT_REPORT", report).spawn()
    });
    for run in runs {
        let ended = run.wait_with_output().unwrap();
        assert!(
            ended.status.success(),
            "{}",
            String::from_utf8_lossy(&ended.stdout)
        );
    }
}

#[test]
fn mps_lets_processes_share_an_exclusive_process_card() {
    let project = exclusive_process("[run]\nslots = 3");
    let call = project.mock("sleep-10*12").on("").env("FAKE_MPS", "1");
    call.exits(0).lacks("exclusive-process");
    assert_eq!(project.processes(), 3);
}

#[test]
fn a_device_file_keeps_the_compute_mode() {
    let project = exclusive_process("");
    let file = project
        .command("probe --json")
        .env("FAKE_MPS", "0")
        .exits(0);
    project.write("card.json", file.out);
    let shown = project.command("probe").on("card.json").exits(0);
    shown.says("exclusive_process yes");
}
