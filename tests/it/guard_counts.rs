//! The guard's counts: they reach the runner however a process ends, and each
//! kind of memory is counted where it lies.

use std::os::unix::fs::PermissionsExt;

use crate::support::*;

/// Each block of the fixture's is 60 MiB, so there is room for one.
const ONE_BLOCK: &str = "[run]\nmemory-limit = '100MiB'";
const BLOCK: u64 = 60 << 20;

fn project(manifest: &str) -> Project {
    Project::new(manifest).with_actions()
}

#[test]
fn counts_survive_every_ending() {
    let project = project("");
    for ending in ["exit", "_exit", "exec", "abort", "kill"] {
        project.act(&format!("allocate+hold+{ending}")).ran();
        assert_eq!(project.column("allocations"), "2", "{ending}");
        assert_eq!(project.result("actions")["peak_bytes"], BLOCK, "{ending}");
    }
}

#[test]
fn counts_go_on_after_an_exec() {
    let project = project("");
    project.act("allocate+again+allocate+kill").exits(1);
    assert_eq!(project.column("allocations"), "2");
}

#[test]
fn counts_survive_any_output() {
    let project = project("");
    project.act("noise+allocate+noise+allocate").exits(0);
    assert_eq!(project.column("allocations"), "2");
}

#[test]
fn frames_survive_a_program_that_closes_every_descriptor() {
    let project = project(ONE_BLOCK);
    project.act("room+close-all+no-room").exits(0);
    assert_eq!(project.column("outcome"), "guarded");
}

#[test]
fn counts_survive_a_kill_where_the_tally_is_out_of_reach() {
    let project = project("");
    project
        .act("allocate+allocate+kill")
        .env("GPU_EXPECT_LAUNCHER", "env -u GPU_EXPECT_GUARD_CHANNEL")
        .exits(1);
    assert_eq!(project.column("allocations"), "2");
}

#[test]
fn a_child_is_charged_to_its_test_however_it_ends() {
    let project = project("");
    let actions = "child+allocate+kill allocate+fork+allocate pass fork+allocate+exec";
    project.act_in_libtest(actions).exits(0);
    assert_eq!(project.column("allocations"), "1 2 0 1");
}

#[test]
fn what_a_child_held_at_its_end_is_no_leak() {
    let project = project("");
    let actions = "child+hold+noise+kill fork+hold hold free";
    project.act_in_libtest(actions).exits(0);
    assert_eq!(project.column("leaked_bytes"), format!("0 0 {BLOCK} 0"));
}

#[test]
fn a_violation_survives_an_ending_inside_its_region() {
    let project = project("");
    for ending in ["exit", "_exit", "exec"] {
        project
            .act(&format!("open+forbid+hold+{ending}"))
            .exits(1)
            .says("forbidden driver call: cuMemAlloc_v2");
    }
}

#[test]
fn a_forks_free_gives_its_parent_no_room() {
    let project = project(ONE_BLOCK);
    let run = project.act("hold+fork+free+wait+no-room+free+room");
    run.on("gb10").exits(0);
}

#[test]
fn a_dead_fork_gives_its_bytes_back() {
    let project = project(ONE_BLOCK);
    let run = project.act("allocate+fork+hold+kill+wait+room");
    run.on("gb10").exits(0);
    assert_eq!(project.column("outcome"), "pass");
}

#[test]
fn pools_and_handles_in_host_memory_count_on_a_discrete_card() {
    let project = project(ONE_BLOCK);
    for source in ["host-pool", "managed-pool", "host-handle"] {
        project.act(&format!("{source}+no-room")).exits(0);
    }
}

#[test]
fn pools_and_handles_on_a_discrete_card_do_not() {
    let steps = "device-pool+domain-pool+domain-handle+room";
    project(ONE_BLOCK).act(steps).exits(0);
}

#[test]
fn a_retained_handle_lives_until_its_last_release() {
    let steps = "host-handle+map+retain+unmap+release-handle+no-room+release-handle+room";
    project(ONE_BLOCK).act(steps).exits(0);
}

#[test]
fn every_user_of_the_lock_folder_can_write_the_ledger() {
    let project = project("");
    project.act("room").exits(0);
    let ledger = project.path("locks/ledger-1").metadata().unwrap();
    assert_eq!(ledger.permissions().mode() & 0o777, 0o666);
}
