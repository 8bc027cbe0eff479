//! `update` over several nights: what it takes as evidence.

use serde_json::json;

use super::made_up::*;
use crate::support::*;

/// Runs `update`, and gives the manifest after its version line, and the output.
#[track_caller]
fn update_with(flags: &str, manifest: &str, runs: &[Run], exit: i32) -> (String, Ran) {
    let project = Project::new(manifest);
    save(&project, runs);
    let command = format!("update --reason Known. --permanent {flags} reports");
    let ran = project.command(&command).exits(exit);
    let text = project.read("expectations.toml");
    (text["version = 1\n".len()..].to_owned(), ran)
}

#[track_caller]
fn updated(manifest: &str, runs: &[Run]) -> String {
    update_with("", manifest, runs, 0).0
}

/// Checks that the manifest stays as it is, with a test left to the user.
#[track_caller]
fn left(manifest: &str, runs: &[Run]) -> Ran {
    let (after, ran) = update_with("", manifest, runs, 1);
    assert_eq!(after, manifest);
    ran
}

/// The entry that `update` adds for `a`.
fn added(keys: &str) -> String {
    format!("\n[[expect]]\ntest = \"a\"\n{keys}\nreason = \"Known.\"\npermanent = true\n")
}

const FAILS: &str = "unified = \"fail\"";

#[test]
fn a_regression_is_not_written_down_as_flaky() {
    let runs = [night(1).tests("a"), night(2).tests("a!")];
    assert_eq!(updated("", &runs), added(FAILS));
}

#[test]
fn nor_is_it_where_no_commit_is_known() {
    let runs = [day(1).tests("a"), day(2).tests("a!")];
    assert_eq!(updated("", &runs), added(FAILS));
}

#[test]
fn nor_is_it_after_a_lucky_rerun() {
    let rerun = day(2).at(&commit(1)).with("rerun", true).tests("a");
    assert_eq!(updated("", &[night(1).tests("a!"), rerun]), added(FAILS));
}

#[test]
fn a_pass_and_a_failure_at_one_commit_are_flaky() {
    let runs = [night(1).tests("a"), day(2).at(&commit(1)).tests("a!")];
    assert_eq!(updated("", &runs), added("unified = [\"pass\", \"fail\"]"));
}

#[test]
fn a_failure_that_a_later_commit_has_mended_gets_no_entry() {
    let broken = night(1).tests("a! gone!").error("teardown failed");
    assert_eq!(updated("", &[broken, night(2).tests("a")]), "");
}

#[test]
fn a_fixed_name_goes_though_older_nights_are_given() {
    let runs = [night(1).tests("a!"), night(2).tests("a")];
    assert_eq!(updated(&entry("a", FAILS), &runs), "");
}

#[test]
fn an_old_commit_that_passes_last_removes_nothing() {
    let again = day(3).at(&commit(1)).tests("a");
    let runs = [night(1).tests("a"), night(2).tests("a!"), again];
    left(&entry("a", FAILS), &runs).says("passes in some of these runs only");
}

#[test]
fn an_old_commit_that_fails_last_adds_nothing() {
    let again = day(3).at(&commit(1)).tests("a!");
    let runs = [night(1).tests("a!"), night(2).tests("a"), again];
    left("", &runs).says("its runs disagree");
}

#[test]
fn machines_that_disagree_are_told_apart_by_an_attribute() {
    let with = |has| night(1).with("devices/0/attributes/memory_pools", has);
    let after = updated("", &[with(false).tests("a!"), with(true).tests("a")]);
    assert_eq!(
        after,
        added(&format!("{FAILS}\nwhen = {{ memory-pools = false }}"))
    );
}

#[test]
fn machines_that_nothing_tells_apart_make_no_flaky_entry() {
    let larger = night(1).with("devices/0/memory_bytes", 16u64 << 30);
    left("", &[night(1).tests("a!"), larger.tests("a")]).says("its runs disagree");
}

#[test]
fn an_entry_for_one_package_does_not_excuse_another() {
    let run = night(1)
        .suite("p:gpu", "a!")
        .suite("q:gpu", "a")
        .suite("r:gpu", "a!");
    let each = ["p", "r"].map(|name| added(&format!("suite = \"{name}/gpu\"\n{FAILS}")));
    assert_eq!(updated("", &[run]), each.concat());
}

#[test]
fn a_test_with_two_spellings_gets_one_entry() {
    let ran = night(1).suite("pytest=gpu", "a=b!");
    let checked = night(1).with("devices/0/name", "Other").tests("b=a!");
    assert_eq!(updated("", &[ran, checked]), added(FAILS));
}

#[test]
fn an_entry_under_another_spelling_is_removed() {
    assert_eq!(updated(&entry("b", FAILS), &[night(1).tests("a=b")]), "");
}

#[test]
fn a_profile_removes_nothing_unless_it_is_allowed_to() {
    let runs = [night(1).with("origin", "profile").tests("a")];
    left(&entry("a", FAILS), &runs).says("by a profile");
    let allowed = update_with("--allow-simulated", &entry("a", FAILS), &runs, 0);
    assert_eq!(allowed.0, "");
}

#[test]
fn an_entry_stays_for_a_listed_device_that_has_not_run_the_test() {
    let devices = "devices = ['orin', 'h100']\n";
    let manifest = devices.to_owned() + &entry("a", FAILS);
    let orin = || night(1).with("devices/0/name", "Orin");
    left(&manifest, &[night(1).tests("a")]).says("also covers orin");
    left(&manifest, &[night(1).tests("a"), orin().tests("a? b")]);
    assert_eq!(
        updated(&manifest, &[night(1).tests("a"), orin().tests("a")]),
        devices
    );
}

#[test]
fn an_entry_stays_for_a_value_of_when_that_no_report_has() {
    for (when, unseen) in [
        ("name = ['Spark', '*Orin*']", "*Orin*"),
        ("os = ['linux', 'wsl']", "wsl"),
    ] {
        let manifest = entry("a", &format!("{FAILS}\nwhen = {{ {when} }}"));
        left(&manifest, &[night(1).tests("a")]).says(&format!("also covers `{unseen}`"));
    }
}

#[test]
fn a_banner_is_not_taken_for_the_message() {
    for (rest, wanted) in [
        (
            "error: the copy was refused\nbye",
            "error: the copy was refused",
        ),
        ("step one\nthe sums differ", "the sums differ"),
    ] {
        let output = format!("Using the first card\n{rest}");
        let attempts = json!([{"outcome": "fail", "message": output, "output": output}]);
        let result = json!({"name": "a", "outcome": "fail", "attempts": attempts});
        let after = updated("", &[night(1).results("gpu", vec![result])]);
        assert_eq!(after, added(&format!("{FAILS}\nmessage = \"{wanted}\"")));
    }
}

#[test]
fn a_parent_that_failed_through_its_subtest_gets_no_entry() {
    let attempts = json!([{"outcome": "fail", "inherited": true}]);
    let parent = json!({"name": "parent", "outcome": "fail", "attempts": attempts});
    let run = night(1).results("gpu", vec![parent, json!({"name": "a", "outcome": "fail"})]);
    assert_eq!(updated("", &[run]), added(FAILS));
}

#[test]
fn min_passed_counts_the_shards_of_a_run_together() {
    let shard = |index, tests| night(1).shard(index, 2).tests(tests);
    let manifest = "[run]\nmin-passed = { gpu = 3 }\n";
    left(manifest, &[shard(1, "a"), shard(2, "b")]).says("2 tests of `gpu` passed");
}

#[test]
fn the_manifest_keeps_its_owner() {
    use std::os::unix::fs::{MetadataExt, chown};
    let project = Project::new(&entry("a", FAILS));
    let path = project.path("expectations.toml");
    // Only root can give it away. For others, the owner must simply not change.
    let _ = chown(&path, Some(1234), Some(1234));
    let owner = || {
        path.metadata()
            .map(|file| (file.uid(), file.gid()))
            .unwrap()
    };
    let before = owner();
    save(&project, &[night(1).tests("a")]);
    project.command("update reports").exits(0).says("removed a");
    assert_eq!(owner(), before);
}

#[test]
fn a_name_that_is_gone_goes_though_an_older_night_has_it() {
    let runs = [night(1).tests("m::a! m::b"), night(2).tests("m::b")];
    assert_eq!(updated(&entry("m::a", FAILS), &runs).trim(), "");
}
