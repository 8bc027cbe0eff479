//! What comes of a Catch2 or doctest case.

use super::{Framework, message, run};
use crate::support::*;
use crate::tools::MPIRUN;

in_each!([catch2: Catch2, catch3: Catch3, doctest: Doctest] {
    each_outcome_is_the_frameworks_own,
    a_failure_has_its_assertion_as_its_message,
    expected_failures_explain_the_exit_status,
    any_other_exit_status_is_red,
    an_imitated_pass_hides_no_failure,
    a_crash_keeps_the_failures_before_it,
    what_a_case_prints_is_its_output,
    a_case_has_its_own_duration,
    a_failure_on_one_rank_fails_only_its_case,
});

fn each_outcome_is_the_frameworks_own(framework: Framework) {
    let project = framework.project("");
    framework.run(&project, &["result*"]).exits(1);
    let outcomes = "result fails in a part=fail result fails=fail result may fail=pass \
                    result passes noisily=pass result passes though its child aborts=pass \
                    result should fail but passes=fail result should fail=pass result throws=fail";
    assert_eq!(project.each("outcome"), outcomes);
    assert_eq!(project.records("error").len(), 0);
}

fn a_failure_has_its_assertion_as_its_message(framework: Framework) {
    let project = framework.project("");
    framework.run(&project, &["result*"]).exits(1);
    let assertion = "CHECK( bytes == 4 )\nwith expansion: 3 == 4";
    let with_context = match framework {
        Framework::Doctest => format!("{assertion}\nwhile copying"),
        _ => format!("while copying\n{assertion}"),
    };
    assert_eq!(message(&project, "result fails"), with_context);
    assert_eq!(message(&project, "result throws"), "threw: no <memory>");
    assert_eq!(
        message(&project, "result should fail but passes"),
        "it should have failed, and did not"
    );
}

fn expected_failures_explain_the_exit_status(framework: Framework) {
    let known = [
        "result fails*",
        "result throws",
        "result should fail but passes",
    ];
    let project = framework.project(&known.map(|test| entry(test, "all = 'fail'")).concat());
    framework.run(&project, &["result*"]).exits(0);
}

fn any_other_exit_status_is_red(framework: Framework) {
    let project = framework.project(&entry("result fails", "all = 'fail'"));
    let run = framework.run(&project, &["result fails"]);
    run.env("MAIN", "bad-exit").exits(1).says("99");
}

fn an_imitated_pass_hides_no_failure(framework: Framework) {
    let project = framework.project("");
    framework.run(&project, &["other imitates*"]).exits(1);
    assert_eq!(project.each("outcome"), "other imitates a pass=fail");
}

fn a_crash_keeps_the_failures_before_it(framework: Framework) {
    let project = framework.project("");
    framework
        .run(&project, &["other crashes*", "other takes*"])
        .exits(1);
    let outcomes = "other crashes in a part=crash other takes its time=pass";
    assert_eq!(project.each("outcome"), outcomes);
    assert!(message(&project, "other crashes in a part").contains("CHECK( 5 == 6 )"));
}

fn what_a_case_prints_is_its_output(framework: Framework) {
    let project = framework.project("[run]\nskip-output = ['no device & no test']");
    framework
        .run(&project, &["other prints*", "Faults.Then"])
        .exits(0);
    let outcomes = "Faults.Then=pass other prints that it has no device=skip";
    assert_eq!(project.each("outcome"), outcomes);
}

fn a_case_has_its_own_duration(framework: Framework) {
    let project = framework.project("");
    // The output arrives all at once, when the program has ended.
    project.script(
        "late",
        "./suite \"$@\" > out.$$; status=$?; cat out.$$; exit $status",
    );
    let kind = if framework == Framework::Doctest {
        "doctest"
    } else {
        "catch2"
    };
    let run = project
        .command(&format!("run --kind {kind} -- ./late"))
        .on("gb10");
    run.args([framework.filter(&["other takes*"])]).exits(0);
    let micros = &project.result("other takes its time")["duration_us"];
    assert!(micros.as_u64().unwrap() >= 49_000, "{micros}");
}

fn a_failure_on_one_rank_fails_only_its_case(framework: Framework) {
    let project = framework.project("");
    let run = project
        .command(&format!("run {MPIRUN} -- ./suite"))
        .on("gb10");
    run.args([framework.filter(&["ranks*", "Faults.Crashes"])])
        .exits(1);
    let outcomes = "Faults.Crashes=crash ranks one fails=fail ranks pass=pass";
    assert_eq!(project.each("outcome"), outcomes);
    assert_eq!(project.records("error").len(), 0);
}

#[test]
#[ignore = "needs Catch2 3"]
fn a_catch2_process_in_which_every_case_skips_has_not_failed() {
    let project = Framework::Catch3.project("[[needs]]\ntest = 'skips'\nfresh-process = true");
    run(&project, "skips,Faults.Then").exits(0);
    assert_eq!(project.each("outcome"), "Faults.Then=pass skips=skip");
    assert_eq!(message(&project, "skips"), "not today");
}

#[test]
#[ignore = "needs doctest"]
fn doctests_own_timeout_is_a_failure() {
    let project = Framework::Doctest.project("");
    run(&project, "-tc=late")
        .exits(1)
        .says("decorator `timeout`");
    assert_eq!(project.each("outcome"), "late=fail");
}
