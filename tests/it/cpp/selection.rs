//! Which Catch2 and doctest cases are listed and started.

use super::{Framework, run};
use crate::support::*;

in_each!([catch2: Catch2, catch3: Catch3, doctest: Doctest] {
    each_name_selects_exactly_one_case,
    a_skip_withholds_only_its_own_name,
    a_full_run_lists_each_case_and_ignores_the_hidden,
    a_hidden_case_runs_when_it_is_asked_for,
    a_filter_of_parts_holds,
    a_main_with_its_own_filter_is_refused_beside_a_skip,
    a_file_of_results_is_refused_by_name,
    stopping_at_the_first_failure_holds,
    a_debugger_gets_the_frameworks_own_console,
});

mod namesakes {
    use super::{cases_of_one_name_are_one_test, only_the_selected_namesake_runs};

    in_each!([catch3: Catch3, doctest: Doctest] {
        cases_of_one_name_are_one_test,
        only_the_selected_namesake_runs,
    });
}

/// What the cases with awkward names log, in order.
const KEYS: &str = "comma space star backslash brackets markup last-star first-star \
                    tilde dash hash exclude accent long";

fn each_name_selects_exactly_one_case(framework: Framework) {
    let project = framework.project("[[needs]]\ntest = '*name*'\nfresh-process = true");
    framework.run(&project, &["*name*"]).exits(0);
    let (mut started, mut keys) = (project.started(), Vec::from_iter(KEYS.split(' ')));
    started.sort();
    keys.sort();
    assert_eq!(started, keys);
    assert_eq!(project.processes(), keys.len());
    assert_eq!(project.result("name \"<a> & b\"")["outcome"], "pass");
}

fn a_skip_withholds_only_its_own_name(framework: Framework) {
    let project = framework.project(&entry("name a b", "all = 'skip'"));
    framework.run(&project, &["*name*"]).exits(0);
    assert_eq!(project.started().join(" "), KEYS.replace(" space", ""));
    assert_eq!(project.processes(), 1);
}

fn a_full_run_lists_each_case_and_ignores_the_hidden(framework: Framework) {
    let project = framework.project(&entry("Faults.Hangs", "all = 'skip'"));
    run(&project, "").exits(1);
    let cases = match framework {
        Framework::Catch2 => 37,
        Framework::Catch3 => 40,
        _ => 42,
    };
    assert_eq!(project.records("result").len(), cases);
    assert_eq!(project.result("hidden")["outcome"], "skip");
    assert!(!project.started().iter().any(|key| key.contains("hidden")));
    assert!(!project.each("outcome").contains("=missing"));
}

fn a_hidden_case_runs_when_it_is_asked_for(framework: Framework) {
    let project = framework.project("");
    let asked = if framework == Framework::Doctest {
        "-tc=hidden -ns"
    } else {
        "[slow]"
    };
    run(&project, asked).exits(0);
    assert_eq!(project.each("outcome"), "hidden=pass");
}

fn a_filter_of_parts_holds(framework: Framework) {
    let project = framework.project("");
    let part = if framework == Framework::Doctest {
        "-sc=good"
    } else {
        "-c good"
    };
    framework
        .run(&project, &["result fails in a part"])
        .with(part)
        .exits(0);
    assert_eq!(project.each("outcome"), "result fails in a part=pass");
}

fn a_main_with_its_own_filter_is_refused_beside_a_skip(framework: Framework) {
    let project = framework.project(&entry("Faults.Hangs", "all = 'skip'"));
    run(&project, "")
        .env("MAIN", "own-filter")
        .exits(2)
        .says("also selects `Faults.");
    assert_eq!(project.started().len(), 0);
}

fn a_file_of_results_is_refused_by_name(framework: Framework) {
    let project = framework.project("");
    run(&project, "--out=results.xml")
        .exits(2)
        .says("`--out")
        .says("--junit");
}

fn stopping_at_the_first_failure_holds(framework: Framework) {
    let project = framework.project("");
    let abort = if framework == Framework::Doctest {
        "-aa=1"
    } else {
        "-a"
    };
    framework
        .run(&project, &["Faults.Crashes", "Faults.Then"])
        .with(abort)
        .exits(1);
    assert_eq!(project.started(), ["Crashes"]);
}

fn a_debugger_gets_the_frameworks_own_console(framework: Framework) {
    let project = framework.project("");
    let run = project.command("run --debugger env -- ./suite").on("gb10");
    let ran = run.args([framework.filter(&["result fails"])]).ran();
    ran.says("while copying").lacks("<Expression");
}

fn cases_of_one_name_are_one_test(framework: Framework) {
    let project = framework.project("");
    let shown = if framework == Framework::Doctest {
        "-tc=twice*"
    } else {
        "*between,[fast],[large]"
    };
    run(&project, shown).exits(1).says("1 == 2");
    assert_eq!(project.each("outcome"), "twice between=pass twice=fail");
    assert_eq!(project.started(), ["twice-1", "twice-2"]);
}

fn only_the_selected_namesake_runs(framework: Framework) {
    let project = framework.project("");
    let large = if framework == Framework::Doctest {
        "-ts=large"
    } else {
        "[large]"
    };
    run(&project, large).exits(0);
    assert_eq!(project.each("outcome"), "twice=pass");
    assert_eq!(project.started(), ["twice-2"]);
}

#[test]
#[ignore = "needs doctest"]
fn doctest_tells_names_apart_by_letter_case() {
    let project = Framework::Doctest.project(&entry("Twin", "all = 'skip'"));
    run(&project, "-tc=TWIN").exits(0);
    assert_eq!(project.each("outcome"), "Twin=withheld twin=pass");
    assert_eq!(project.started(), ["lower"]);
}

#[test]
#[ignore = "needs Catch2 2"]
fn catch2_names_that_differ_only_in_letter_case_are_refused() {
    let project = Framework::Catch2.project("");
    let refused = run(&project, "").env("MAIN", "twins").exits(2);
    refused.says("no filter selects `Twin` without `twin`");
}

#[test]
#[ignore = "needs Catch2 3"]
fn a_catch2_main_that_ignores_its_arguments_starts_no_case() {
    let project = Framework::Catch3.project("");
    run(&project, "")
        .env("MAIN", "deaf")
        .exits(2)
        .says("must pass its arguments");
    assert_eq!(project.started().len(), 0);
}

#[test]
#[ignore = "needs Catch2 3"]
fn catch2s_own_shards_cover_each_case_once() {
    let project = Framework::Catch3.project("");
    for index in 0..2 {
        run(
            &project,
            &format!("*name* --shard-count 2 --shard-index {index}"),
        )
        .exits(0);
    }
    assert_eq!(project.started().join(" "), KEYS);
}

#[test]
#[ignore = "needs Catch2 3"]
fn bazels_variables_replace_no_filter() {
    let project = Framework::Catch3.project("");
    let run = run(&project, "Faults.Then").env("BAZEL_TEST", "1");
    run.env("TESTBRIDGE_TEST_ONLY", "Faults.Before").exits(0);
    assert_eq!(project.started(), ["Then"]);
}

#[test]
#[ignore = "needs doctest"]
fn a_program_that_holds_two_frameworks_needs_its_kind_named() {
    let project = Framework::Doctest.project("");
    project.shell("echo GTEST_SHARD_INDEX >> suite");
    run(&project, "-tc=Faults.Then").exits(2).says("--kind");
    let named = project.command("run --kind doctest -- ./suite -tc=Faults.Then");
    named.on("gb10").exits(0);
}
