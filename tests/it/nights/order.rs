//! Which run is newer, and what clears a red.

use serde_json::json;

use super::made_up::*;
use crate::support::*;

const FUTURE: &str = "2999-01-01T00:00:00Z";

#[test]
fn an_old_commit_that_is_run_last_clears_no_red() {
    let project = Project::new("");
    let ids = commits(&project, 3);
    let runs = [
        day(1).at(&ids[1]).tests("a!"),
        day(2).at(&ids[0]).tests("a"),
    ];
    audit_in(&project, &runs, "", 1).says("1 red test: a");
}

#[test]
fn a_later_commit_clears_a_red_whatever_the_clocks_say() {
    let project = Project::new("");
    let ids = commits(&project, 3);
    let runs = [
        day(2).at(&ids[0]).tests("a!"),
        day(1).at(&ids[1]).tests("a"),
    ];
    audit_in(&project, &runs, "--strict", 0);
}

#[test]
fn a_merge_is_later_than_both_of_its_sides() {
    let project = Project::new("");
    let side = commits(&project, 2).remove(1);
    project.shell("git checkout -q HEAD~ && echo >> expectations.toml");
    project.commit();
    let merge = format!("git -c user.name=t -c user.email=t@example.com merge -q -m m {side}");
    let merged = project.shell(&format!("{merge} && git rev-parse HEAD")).out;
    project.commit();
    let runs = [
        day(2).at(&side).tests("a!"),
        day(1).at(merged.trim()).tests("a"),
    ];
    audit_in(&project, &runs, "", 0);
}

#[test]
fn the_checked_out_commit_is_newer_than_one_that_git_does_not_know() {
    let project = Project::new("");
    let head = &commits(&project, 1)[0];
    audit_in(
        &project,
        &[day(1).at(head).tests("a!"), night(2).tests("a")],
        "",
        1,
    );
    audit_in(
        &project,
        &[day(1).at(head).tests("a"), night(2).tests("a!")],
        "",
        0,
    );
}

#[test]
fn a_red_with_no_commit_stands_against_an_earlier_run_of_the_checked_out_one() {
    let project = Project::new("");
    let head = &commits(&project, 1)[0];
    audit_in(
        &project,
        &[day(1).at(head).tests("a"), day(2).tests("a!")],
        "",
        1,
    );
    audit_in(
        &project,
        &[day(2).at(head).tests("a"), day(1).tests("a!")],
        "",
        0,
    );
}

#[test]
fn commits_that_git_cannot_relate_go_by_time() {
    clears(&[night(1).tests("a!"), night(2).tests("a")]);
    blocks(&[night(1).tests("a"), night(2).tests("a!")]);
}

#[test]
fn an_unknown_commit_that_is_run_again_stays_old() {
    let again = day(3).at(&commit(1));
    blocks(&[
        night(1).tests("a"),
        night(2).tests("a!"),
        again.clone().tests("a"),
    ]);
    // Nothing shows that it is old, so its own red stands too.
    blocks(&[night(1).tests("a"), night(2).tests("a"), again.tests("a!")]);
}

#[test]
fn a_fix_after_the_checked_out_commit_is_left_out_and_named() {
    let project = Project::new("");
    let ids = commits(&project, 2);
    project.shell("git checkout -q HEAD~");
    let runs = [
        day(1).at(&ids[0]).tests("a!"),
        day(2).at(&ids[1]).tests("a"),
    ];
    audit_in(&project, &runs, "", 1).says("theirs: reports/001.jsonl");
}

#[test]
fn at_equal_times_the_red_stands() {
    blocks(&[night(1).tests("a!"), night(1).tests("a")]);
    blocks(&[day(1).tests("a!"), day(1).tests("a")]);
}

#[test]
fn where_one_time_is_in_the_future_the_red_stands() {
    let future = day(1).with("time", FUTURE);
    blocks(&[future.clone().tests("a"), day(2).tests("a!")]).says("check the clock");
    blocks(&[future.tests("a!"), day(2).tests("a")]);
}

#[test]
fn a_green_run_from_the_future_hides_no_error_and_no_cut() {
    let future = day(1).with("time", FUTURE).tests("a");
    blocks(&[future.clone(), day(2).tests("a").error("teardown failed")]);
    blocks(&[future, day(2).tests("a").cut_off()]);
}

#[test]
fn a_rerun_clears_a_red_only_at_a_later_commit() {
    let red = night(1).tests("a! b");
    let rerun = day(2).with("rerun", true);
    blocks(&[red.clone(), rerun.clone().at(&commit(1)).tests("a")]).says("1 red test: a");
    blocks(&[day(1).tests("a!"), rerun.clone().tests("a")]);
    clears(&[red, rerun.at(&commit(2)).tests("a")]);
}

#[test]
fn a_rerun_does_not_complete_a_run_that_was_cut_off() {
    let rerun = day(2).at(&commit(1)).with("rerun", true).tests("a b");
    blocks(&[night(1).tests("a").cut_off(), rerun]).says("is incomplete");
}

#[test]
fn a_filtered_run_of_all_that_was_reported_does_not_complete_it_either() {
    let filtered = night(2).filtered("a").tests("a");
    blocks(&[night(1).tests("a").cut_off(), filtered]).says("is incomplete");
}

#[test]
fn a_name_that_comes_twice_in_one_run_stays_red() {
    blocks(&[night(1).tests("a! a")]);
    let shard = |run: Run, index| run.at(&commit(1)).shard(index, 2);
    blocks(&[shard(day(1), 1).tests("a!"), shard(day(2), 2).tests("a")]);
}

#[test]
fn only_a_full_run_of_a_later_commit_drops_a_test_that_it_lacks() {
    let red = || night(1).tests("a! b");
    clears(&[red(), night(2).tests("b")]);
    blocks(&[red(), day(2).at(&commit(1)).tests("b")]);
    blocks(&[red(), day(2).at(&commit(1)).tests("a? b")]);
    blocks(&[red(), night(2).filtered("b").tests("b")]);
    blocks(&[red(), night(2).shard(1, 2).tests("b")]).says("1 red test: a");
}

#[test]
fn a_changed_command_takes_over_and_another_build_does_not() {
    let job = |number, build| night(number).with("command", ["ctest", "-C", build]);
    let red = || job(1, "Debug").tests("a! b");
    clears(&[red(), job(2, "Checked").tests("a b")]);
    clears(&[red(), job(2, "Checked").tests("b")]);
    blocks(&[red(), job(2, "Checked").filtered("b").tests("b")]);
    blocks(&[
        red(),
        job(1, "Release").tests("a b"),
        job(2, "Release").tests("a b"),
    ])
    .says("run `ctest -C Debug` again");
    clears(&[
        red(),
        job(1, "Release").tests("a! b"),
        job(2, "Release").tests("a b"),
    ]);
    // Parallelism makes no other job, and a job speaks for its own selection.
    let marked = |number, jobs| {
        night(number)
            .with("command", ["ctest", "-L", "gpu", jobs])
            .filtered("-L")
    };
    clears(&[marked(1, "-j2").tests("a! b"), marked(2, "-j8").tests("b")]);
}

#[test]
fn a_shallow_clone_counts_only_the_reds_of_the_commits_that_it_lacks() {
    let project = Project::new("");
    let ids = commits(&project, 3);
    project.write(".git/shallow", format!("{}\n", ids[2]));
    let at = |commit: usize| day(1).at(&ids[commit]);
    audit_in(&project, &[at(0).tests("a!"), at(1).tests("a")], "", 1).says("git fetch --unshallow");
    audit_in(&project, &[at(0).tests("a!"), at(2).tests("a")], "", 0);

    project.manifest("[run]\nmin-passed = { gpu = 1 }");
    let runs = [at(0).tests("a"), at(2).suite("cpu", "b")];
    audit_in(&project, &runs, "--strict", 1).says("no report holds a run of it");
}

#[test]
fn an_error_stands_until_its_selection_has_run_again() {
    let broken = || {
        night(2)
            .filtered("a")
            .tests("")
            .error("it crashed at its start")
    };
    let full = || night(1).tests("a b");
    blocks(&[full(), broken(), night(3).suite("other", "b")]).says("crashed at its start");
    clears(&[full(), broken(), night(3).filtered("a").tests("a")]);
    clears(&[full(), broken(), night(3).tests("a b")]);
}

#[test]
fn shards_join_only_if_they_were_cut_alike() {
    let shard = |index| day(index).at(&commit(1)).shard(index as u8, 2);
    let first = || shard(1).with("timings", "x").tests("a");
    clears(&[first(), shard(2).with("timings", "x").tests("b")]).says("full 2 0 0 0");
    blocks(&[first(), shard(2).with("timings", "y").tests("b")]).says("lacks the shard 1/2");
    blocks(&[first(), shard(2).tests("b")]).says("lacks the shard 1/2");
    let other_command = shard(2).with("timings", "x").with("command", ["./other"]);
    blocks(&[first(), other_command.tests("b")]).says("lacks the shard 1/2");
}

#[test]
fn a_shard_that_is_run_again_ends_its_run_and_clears_no_red() {
    let shard = |number, index| day(number).at(&commit(1)).shard(index, 2);
    let broken = || shard(1, 1).tests("a!").error("teardown failed");
    let cut_off = shard(1, 1).tests("a").cut_off();
    clears(&[cut_off, shard(2, 2).tests("b"), shard(3, 1).tests("a")]).says("full 2 0 0 0");
    blocks(&[broken(), shard(2, 2).tests("b"), shard(3, 1).tests("a")]).says("teardown failed");
}

#[test]
fn a_red_that_a_later_commit_skips_stands_until_it_is_withheld() {
    let red = || night(1).tests("a! b");
    blocks(&[red(), night(2).tests("a? b")]);
    let results = vec![
        json!({"name": "a", "outcome": "withheld"}),
        json!({"name": "b", "outcome": "pass"}),
    ];
    let project = Project::new(&entry("a", "all = 'skip'"));
    audit_in(&project, &[red(), night(2).results("gpu", results)], "", 0);
}

#[test]
fn a_red_whose_module_or_parent_a_later_commit_skips_stands() {
    for (red, holder) in [("m.py::a", "m.py"), ("TestA/sub", "TestA")] {
        let runs = [
            night(1).tests(&format!("{red}! b")),
            night(2).tests(&format!("{holder}? b")),
        ];
        audit_in(&Project::new(""), &runs, "", 1).says("1 red test");
    }
}

#[test]
fn a_red_whose_module_parent_or_package_fails_at_a_later_commit_stands() {
    let pairs = [
        ("m.py::a", "m.py"),
        ("m.TestA::a", "m"),
        ("TestA/sub", "TestA"),
        ("TestA", "TestMain"),
    ];
    for (red, holder) in pairs {
        let runs = [
            night(1).tests(&format!("{red}! b")),
            night(2).tests(&format!("{holder}! b")),
        ];
        let project = Project::new(&entry(holder, "all = 'fail'"));
        audit_in(&project, &runs, "", 1).says("1 red test");
    }
}

#[test]
fn a_red_whose_function_has_no_parameters_left_stands() {
    let red = night(1).tests("f[x]! b");
    let runs = [red.clone(), night(2).tests("f[NOTSET]? b")];
    audit_in(&Project::new(""), &runs, "", 1).says("1 red test");
    clears(&[red, night(2).tests("f[y] f[z]? b")]);
}

#[test]
fn a_red_whose_ctest_test_a_later_commit_disables_stands() {
    let ctest = |number| night(number).with("command", ["ctest"]);
    let red = ctest(1)
        .suite("unit=project", "a=one! b")
        .suite("project", "old?");
    let later = |whole| ctest(2).suite("unit=project", "b").suite("project", whole);
    let runs = [red.clone(), later("old? one?")];
    audit_in(&Project::new(""), &runs, "", 1).says("1 red test");
    clears(&[red, later("old?")]);
}

#[test]
fn passes_of_a_program_that_its_command_no_longer_runs_meet_no_gate() {
    let project = Project::new("[run]\nmin-passed = { project = 3 }\n");
    let ctest = |number| night(number).with("command", ["ctest"]);
    let first = ctest(1).suite("unit=project", "a b").suite("project", "c");
    let elsewhere = ctest(2).with("folder", "other").suite("another", "d");
    audit_in(&project, &[first.clone(), elsewhere], "", 0);
    for later in [ctest(2), ctest(2).shard(1, 1)] {
        let runs = [first.clone(), later.suite("project", "c")];
        audit_in(&project, &runs, "", 1).says("1 test of `project` passed");
    }
}

#[test]
fn a_pass_on_another_kind_of_card_clears_no_red_of_its_commit() {
    let card = |name, model| json!({"name": name, "memory_model": model, "memory_bytes": 1 << 30});
    let cards = [card("Spark", "unified"), card("Hopper", "discrete")];
    let on = |run: Run, card: u8, outcome| {
        let result = json!({"name": "a", "outcome": outcome, "cards": [card]});
        run.with("devices", &cards[..]).results("gpu", vec![result])
    };
    let (red, again) = (on(night(1), 1, "fail"), || day(2).at(&commit(1)));
    blocks(&[red.clone(), on(again(), 0, "pass")]).says("1 red test: a");
    clears(&[red, on(night(2), 0, "pass")]);
}

#[test]
fn a_pass_under_another_cuda_version_clears_no_red_of_its_commit() {
    let under = |number, cuda| day(number).at(&commit(1)).with("cuda", cuda).shard(1, 1);
    let (red, green) = (under(1, "12.4").tests("a!"), under(2, "13.0").tests("a"));
    blocks(&[red.clone(), green.clone()]).says("1 red test: a");
    clears(&[red, green, night(3).with("cuda", "13.0").tests("a")]);
}

#[test]
fn a_program_that_is_run_alone_says_nothing_of_the_rest_of_its_ctest_project() {
    let ctest = night(1)
        .with("command", ["ctest"])
        .suite("pool=project", "a");
    let checked = night(2).suite("project", "a whole!");
    let alone = night(3).with("command", ["./pool"]).suite("pool", "a");
    blocks(&[ctest, checked, alone]).says("1 red test: whole");
}

#[test]
fn a_repository_that_git_cannot_read_is_not_taken_for_none() {
    let project = Project::new("");
    let ids = commits(&project, 1);
    save(
        &project,
        &[day(1).at(&ids[0]).tests("a!"), night(2).tests("a")],
    );
    let audit = || project.command("audit --milestone 1 reports");
    audit().exits(1);
    for (name, value) in [("PATH", "/none"), ("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")] {
        let call = audit()
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        call.env(name, value)
            .exits(3)
            .says("git must say which commit is later");
    }
}

#[test]
fn runs_that_found_no_device_allow_no_cut() {
    let runs = [night(1).with("skipped", true).tests("a?")];
    audit_in(&Project::new(""), &runs, "--allow-simulated", 1).says("executed no test");
}

#[test]
fn a_partial_check_that_executed_nothing_blocks() {
    let project = Project::new("");
    project.write(
        "j.xml",
        "<testsuite><testcase name='a'><skipped/></testcase></testsuite>",
    );
    project
        .command("check --device gb10 --partial j.xml")
        .exits(1);
    project
        .command("audit --milestone 1 report.jsonl")
        .exits(1)
        .says("no test was executed");
}
