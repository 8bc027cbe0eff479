//! The user's command: its packages, flags and outcomes.

use super::{go_test, module, with_go};
use crate::support::*;

#[test]
#[ignore = "needs Go"]
fn each_outcome_is_the_one_that_go_gives() {
    let project = module("");
    for filter in [
        "-run '(?i)good|Other'",
        "-run 'Table/^(s|g)/huge|Parent/p' -skip Table/small",
        "-run Good -skip 'Fail|Table/group/t'",
    ] {
        let args = format!("./plain ./other ./starts {filter}");
        project.write(
            "go.json",
            with_go(project.program("go").with(&format!("test -json {args}")))
                .ran()
                .out,
        );
        project.command("check --device gb10 go.json").ran();
        let wanted = (
            project.each("outcome"),
            project.each("suite"),
            project.each("verdict"),
        );
        assert!(
            wanted.0.contains("TestGoodTable/group/huge=pass"),
            "{wanted:?}"
        );

        go_test(&project, &args).ran();
        assert_eq!(
            (
                project.each("outcome"),
                project.each("suite"),
                project.each("verdict")
            ),
            wanted,
            "{filter}"
        );
        assert!(project.records("error").is_empty(), "{filter}");
    }
}

#[test]
#[ignore = "needs Go"]
fn a_failure_has_its_message_and_the_command_to_rerun_it() {
    let project = module("");
    go_test(&project, "./plain -run 'GoodFail|Example' -args -size=1")
        .exits(1)
        .says("'-run=^TestGoodFail$' -args '-size=1'");
    assert!(text(&project.result("TestGoodFail")["message"]).ends_with(": sums differ"));
    assert_eq!(
        project.result("Example_good")["message"],
        "got:\none\nwant:\ntwo"
    );
}

#[test]
#[ignore = "needs Go"]
fn the_program_keeps_its_folder_and_flags() {
    go_test(&module(""), "-C plain -short -run Placed -args -size 3")
        .exits(0)
        .says("1 passed");
}

#[test]
#[ignore = "needs Go"]
fn a_result_that_go_has_cached_stands_for_no_run() {
    let project = module("");
    with_go(project.program("go").with("test ./other")).exits(0);
    go_test(&project, "./other").exits(0).says("2 passed");
}

#[test]
#[ignore = "needs Go"]
fn a_filter_that_selects_nothing_is_red() {
    go_test(&module(""), "./other -run Nothing")
        .exits(1)
        .says("no test was selected");
}

#[test]
#[ignore = "needs Go"]
fn a_module_with_no_test_is_red() {
    go_test(&module(""), "./starts")
        .exits(1)
        .says("no test was selected");
}

#[test]
#[ignore = "needs Go"]
fn a_flag_that_cannot_be_honoured_is_refused_by_name() {
    let project = module("");
    for flag in ["-exec=env", "-json", "-cover", "-c", "-test.bench=."] {
        go_test(&project, &format!("./other {flag}"))
            .exits(2)
            .says(&format!("`{flag}` cannot be honoured"));
    }
}

#[test]
#[ignore = "needs Go"]
fn a_bad_expression_is_exit_2() {
    go_test(&module(""), "./other -run '('")
        .exits(2)
        .says("invalid regexp");
}

#[test]
#[ignore = "needs Go"]
fn a_failed_build_is_exit_2_with_the_compilers_words() {
    let project = module("");
    project.write("other/broken_test.go", "package other\nvar x int = missing");
    go_test(&project, "./other")
        .exits(2)
        .says("the build failed")
        .says("undefined: missing");
}

#[test]
#[ignore = "needs Go"]
fn the_programs_are_removed_afterwards() {
    let project = module("");
    project.shell("mkdir tmp");
    go_test(&project, "./other")
        .env("GOTMPDIR", project.path("tmp"))
        .exits(0);
    assert_eq!(project.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs Go"]
fn a_flag_in_goflags_counts_too() {
    go_test(&module(""), "./other")
        .env("GOFLAGS", "-trimpath -vet=off -buildvcs=false -bench=.")
        .exits(2)
        .says("`-test.bench=.` cannot be honoured");
}

#[test]
fn init_prints_the_command_of_a_go_module() {
    let project = module("");
    project
        .command("init --manifest new.toml")
        .exits(0)
        .says("Next: gpu-expect run -- go test ./...")
        .lacks("cargo");
}
