//! Runs that could not begin.

use super::made_up::*;
use crate::support::*;

#[test]
fn it_blocks_until_each_of_its_suites_has_run() {
    let broken = || night(1).unstarted(&["pool", "copy"]);
    let copy = || night(2).suite("copy", "a");
    blocks(&[broken(), copy()]).says("the job of pool, copy");
    clears(&[broken(), copy().suite("pool", "a")]);
}

#[test]
fn a_part_of_its_suite_or_an_older_commit_is_not_enough() {
    let broken = || night(2).unstarted(&["gpu"]);
    blocks(&[broken(), night(3).filtered("a").tests("a")]);
    blocks(&[
        night(1).tests("a"),
        broken(),
        day(3).at(&commit(1)).tests("a"),
    ]);
}

#[test]
fn its_device_on_another_host_makes_up_for_it_and_another_device_does_not() {
    let broken = || night(1).unstarted(&["gpu"]);
    clears(&[broken(), night(2).with("host/name", "other").tests("a")]);
    blocks(&[
        broken(),
        night(2).with("devices/0/name", "Other").tests("a"),
    ]);
}

#[test]
fn a_failed_build_blocks_until_its_command_has_run() {
    let package = |run: Run, name| run.with("command", ["cargo", "test", "-p", name]);
    let broken = || package(night(1), "p").unstarted(&[]);
    let other = |number| package(night(number), "q").suite("q:gpu", "a");
    blocks(&[broken(), other(1), other(2)]).says("run `cargo test -p p` again");
    clears(&[broken(), package(night(2), "p").suite("p:gpu", "a")]);
}

#[test]
fn it_hides_no_older_red() {
    let runs = [night(1).tests("a!"), night(2).unstarted(&["gpu"])];
    blocks(&runs)
        .says("1 red test: a")
        .says("crashed while it was listed");
}

#[test]
fn a_run_without_its_label_or_a_rerun_does_not_make_up_for_it() {
    let broken = || {
        night(1)
            .with("devices", [0; 0])
            .with("labels", ["asan"])
            .unstarted(&["gpu"])
    };
    let labelled = || night(2).with("labels", ["asan"]);
    blocks(&[broken(), night(1).tests("a")]);
    blocks(&[broken(), labelled().with("rerun", true).tests("a")]);
    clears(&[broken(), labelled().tests("a")]);
}

#[test]
fn a_fact_that_it_never_learnt_matches_any() {
    let unprobed = night(1).with("devices", [0; 0]).unstarted(&["gpu"]);
    clears(&[unprobed, night(1).with("cuda", "13.0").tests("a")]);
}

#[test]
fn the_simulator_makes_up_for_a_failed_build_only_where_nothing_is_real() {
    let cargo = |run: Run| run.with("command", ["cargo", "test"]);
    let broken = || cargo(night(2)).with("devices", [0; 0]).unstarted(&[]);
    let simulated = cargo(night(3))
        .with("simulated", true)
        .with("host/name", ());
    audit_in(
        &Project::new(""),
        &[broken(), simulated.clone().tests("a")],
        "--allow-simulated",
        0,
    );
    let real = night(1).with("host/name", "other").tests("a");
    blocks(&[real, broken(), simulated.tests("a")]).says("is incomplete");
}
