//! No report is lost, and no run that showed nothing is green.

use crate::support::*;

/// A repository with the program `t`, which fails while the file `bad` exists.
fn project(manifest: &str) -> Project {
    let project = Project::new(manifest);
    project.script("t", "[ ! -e bad ]");
    project.commit();
    project
}

fn run(project: &Project, flags: &str) -> Call {
    let line = format!("run --report reports/ {flags} --kind exe -- ./t");
    project.command(&line).on("gb10")
}

fn audit(project: &Project) -> Call {
    project.command("audit --milestone 1 --allow-simulated reports")
}

fn files(project: &Project) -> usize {
    project.path("reports").read_dir().unwrap().count()
}

#[test]
fn a_red_report_is_moved_aside_and_a_green_one_is_overwritten() {
    let project = project("");
    run(&project, "").exits(0);
    project.write("bad", "");
    run(&project, "").exits(1);
    assert_eq!(files(&project), 1);
    project.shell("rm bad");
    run(&project, "").exits(0);
    assert_eq!(files(&project), 2);
    let advice = "run `./t` again at a later commit, or leave out reports/t.";
    audit(&project).exits(1).says(advice);
    project.commit();
    run(&project, "").exits(0);
    assert_eq!(files(&project), 3);
    audit(&project).exits(0);
}

#[test]
fn a_red_of_uncommitted_edits_is_overwritten_or_cleared_by_any_job() {
    let project = project("labels = ['other']\n");
    run(&project, "--label other").exits(0);
    project.shell("echo >> expectations.toml && touch bad");
    run(&project, "").exits(1);
    run(&project, "").exits(1);
    assert_eq!(files(&project), 2);
    project.shell("rm bad");
    project.commit();
    run(&project, "--label other").exits(0);
    audit(&project).exits(0);
}

#[test]
fn the_simulator_alone_is_not_enough_and_no_report_is_no_yes() {
    let project = project("");
    run(&project, "").exits(0);
    let strict = project.command("audit --milestone 1 reports");
    strict.exits(1).says("--allow-simulated");
    let alone = project.command("audit --milestone 1").exits(0);
    alone.says("only the manifest").lacks("may be cut");
}

#[test]
fn a_refused_command_blocks_only_where_it_has_replaced_a_report() {
    let project = project("");
    let run_into = |report: &str, command: &str| {
        let line = format!("run --report {report} {command}");
        project.command(&line).on("gb10")
    };
    run_into("reports/a.jsonl", "--kind exe -- ./t").exits(0);
    run_into("reports/", "-- ./typo").exits(2);
    audit(&project).exits(0).says("refused");
    run(&project, "").exits(0);
    run_into("reports/a.jsonl", "-- ./typo").exits(2);
    audit(&project).exits(1).says("a.jsonl is incomplete");
}

#[test]
fn a_slip_in_the_manifest_removes_no_report() {
    let project = project("");
    project.write("report.jsonl", "earlier");
    project.manifest("[[expect]]\nunifed = 'fail'");
    project.command("run --kind exe -- ./t").on("gb10").exits(2);
    assert_eq!(project.read("report.jsonl"), "earlier");
}

#[test]
fn a_folder_is_read_to_any_depth_and_an_unread_report_is_named() {
    let project = project("");
    run(&project, "").exits(0);
    project.shell("cp reports/*.jsonl reports/copy.txt && ln -s . reports/circle && touch bad");
    let deep = format!("run --report reports/{} --kind exe -- ./t", "a/".repeat(20));
    project.command(&deep).on("gb10").exits(1);
    audit(&project).exits(1).says("1 red test").says("copy.txt");
}

fn cancel(project: &Project, run: Call) -> String {
    let run = run.spawn();
    wait_until("it began", || project.path("began").exists());
    project.shell(&format!("kill -TERM {}", run.id()));
    let output = run.wait_with_output().unwrap();
    assert_eq!(output.status.code(), None);
    project.read("report.jsonl")
}

#[test]
fn a_run_that_is_killed_while_it_lists_blocks_until_its_job_ends() {
    let project = project("").with_libtest();
    project.script(
        "t",
        "[ -e began ] || { touch began; sleep 600; }\nexec ./plain \"$@\"",
    );
    let line = "run --report reports/ --kind libtest -- ./t good::";
    cancel(&project, project.command(line).on("gb10"));
    audit(&project).exits(1).says("is incomplete");
    project.command(line).on("gb10").exits(0);
    audit(&project).exits(0);
}

#[test]
fn a_cancelled_run_writes_its_junit_and_names_the_running_test() {
    let project = project("");
    project.script("wrong", "exit 1");
    project.script("z-wedged", "sleep 0.2; touch began; sleep 600");
    let run = project.command("run --junit j.xml --kind exe -- ./wrong ./z-wedged");
    let report = cancel(&project, run.on("gb10"));
    assert!(report.contains("SIGTERM while it ran z-wedged"), "{report}");
    assert!(
        project.read("j.xml").contains("wrong"),
        "{}",
        project.read("j.xml")
    );
}

#[test]
fn a_filter_turns_min_passed_off_aloud_and_full_keeps_it_on() {
    let manifest =
        "[run]\nmin-passed = { plain = 9 }".to_owned() + &entry("bad::*", "all = 'fail'");
    let project = project(&manifest).with_libtest();
    let run = |flags: &str| {
        let line = format!("run --report reports/ {flags} -- ./plain good::");
        project.command(&line).on("gb10")
    };
    run("").exits(0).says("min-passed is off");
    audit(&project).exits(1).says("3 tests of `plain` passed");
    run("--full").exits(1).says("3 tests of `plain` passed");
    // What a full run leaves out is still there.
    audit(&project).exits(1).lacks("orphan");
}

#[test]
#[ignore = "needs pytest"]
fn a_selection_in_addopts_leaves_the_run_full_and_skips_alone_are_red() {
    let project = project("[run]\nmin-passed = { pytest = 2 }");
    project.write("pytest.ini", "[pytest]\naddopts = -k 'not slow'");
    let source = "import pytest\ndef test_a(): pass\ndef test_slow(): pass\n\
                  def test_gpu(): pytest.skip('no CUDA')";
    project.write("test_a.py", source);
    let run = |more: &str| project.command(&format!("run -- pytest {more}")).on("gb10");
    run("").exits(1).says("1 test of `pytest` passed");
    run("-k gpu").exits(1).says("no test was executed");
}

#[test]
#[ignore = "needs Go"]
fn a_go_package_whose_test_main_runs_nothing_is_named() {
    let project = project("");
    project.write("go.mod", "module example.com/m\ngo 1.20\n");
    let test = "package p\nimport \"testing\"\nfunc TestA(t *testing.T) {}\n";
    project.write("host/a_test.go", test);
    project.write(
        "device/a_test.go",
        format!("{test}func TestMain(m *testing.M) {{}}"),
    );
    let run = project.command("run -- go test ./...").on("gb10");
    run.exits(0).says("m/device TestMain ... ignored");
}

#[test]
fn junit_has_no_pass_for_a_test_that_never_began_or_failed_at_first() {
    let never_began = r#"<testsuites name="AllTests"><testsuite name="Pool">
        <testcase name="A" status="run" result="skipped" timestamp="1970-01-01T00:00:00.000"
         classname="Pool"><skipped/></testcase>
        <testcase name="B" status="run" result="completed" classname="Pool"/>
        </testsuite></testsuites>"#;
    let retried =
        r#"<testsuite><testcase name="a"><rerun message="not close"/></testcase></testsuite>"#;
    for (xml, said) in [(never_began, "never began"), (retried, "not close")] {
        let project = Project::new("");
        project.write("a.xml", xml);
        project
            .command("check --device gb10 a.xml")
            .exits(1)
            .says(said);
    }
}
