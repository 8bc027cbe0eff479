//! `run --debugger`, and a harness target that a debugger traces.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::support::*;

/// A project with `./debugger`, which leaves a mark and starts its arguments.
fn with_debugger(manifest: &str) -> Project {
    let project = Project::new(manifest);
    project.script("debugger", "touch debugged; exec \"$@\"");
    project
}

/// `run --debugger` on the mock harness, with these of its arguments.
fn debug_mock(project: &Project, debugger: &str, tests: &str, arguments: &str) -> Call {
    project
        .command("run --simulate gb10 --debugger")
        .args([debugger, "--"])
        .args([built("mock")])
        .with(arguments)
        .env("MOCK_TESTS", tests)
}

#[test]
fn the_one_test_runs_under_the_debugger_with_plain_output() {
    let project = with_debugger("");
    let ran = debug_mock(&project, "./debugger", "other say-hello", "say").exits(0);
    assert_eq!(ran.out, "said hello\ntest say-hello ... ok\n");
    assert!(project.path("debugged").exists());
    assert_eq!(project.started(), ["say-hello"]);
}

#[test]
fn the_exit_code_is_the_debuggers() {
    let project = with_debugger("");
    let ran = debug_mock(&project, "./debugger", "error-luck", "").exits(101);
    ran.says("test error-luck ... FAILED").says("bad luck");
}

#[test]
fn a_debugged_test_has_no_time_limit() {
    let project = with_debugger("[run]\ntimeout = '10ms'");
    debug_mock(&project, "./debugger", "sleep-200", "").exits(0);
}

#[test]
fn a_debugged_test_is_guarded() {
    let project = with_debugger("");
    let ran = debug_mock(&project, "./debugger", "refused-100", "").exits(0);
    ran.says("the guard refused cuMemAlloc_v2");
}

#[test]
fn a_debugged_test_holds_its_lease() {
    let project = with_debugger("");
    let mut debugged = debug_mock(&project, "./debugger", "hang", "").spawn();
    wait_until("the test runs", || project.started() == ["hang"]);
    let other = project
        .mock("pass")
        .env("GPU_EXPECT_LOCK_TIMEOUT", "50ms")
        .ran();
    debugged.kill().unwrap();
    debugged.wait().unwrap();
    other.says("another run has held");
}

#[test]
fn debugging_leaves_the_last_report_as_it_is() {
    let project = with_debugger("");
    project.mock("flaky-1").exits(101);
    let red = project.read("report.jsonl");
    debug_mock(&project, "./debugger", "flaky-1", "").exits(0);
    assert_eq!(project.read("report.jsonl"), red);
}

#[test]
fn a_withheld_test_is_not_debugged() {
    let project = with_debugger(&entry("big", "unified = 'skip'"));
    let ran = debug_mock(&project, "./debugger", "big small", "big").exits(2);
    ran.says("`big` is withheld").says("expectations.toml:");
    assert!(project.started().is_empty() && !project.path("debugged").exists());
}

#[test]
fn the_selection_must_be_one_test() {
    let project = with_debugger("");
    let several = debug_mock(&project, "./debugger", "first second", "").exits(2);
    several.says("2 tests are selected").says("first, second");
    let none = debug_mock(&project, "./debugger", "first second", "third").exits(2);
    none.says("no test is selected");
    assert!(project.started().is_empty());
}

#[test]
fn a_libtest_test_is_debugged_without_json() {
    let project = with_debugger("").with_libtest();
    let line = "run --simulate gb10 --debugger ./debugger -- ./plain bad::a_panic";
    let ran = project.command(line).exits(101);
    ran.says("test bad::a_panic ... ")
        .says("running 1 test")
        .lacks("\"type\"");
}

#[test]
fn an_executable_is_debugged_behind_its_launcher() {
    let project = with_debugger("");
    project.script("t", "echo \"$LAUNCHED\"; exit 9");
    let line =
        "run --simulate h100 --launcher 'env LAUNCHED=yes' --debugger ./debugger --kind exe -- ./t";
    assert_eq!(project.command(line).exits(9).out, "yes\n");
    assert!(project.path("debugged").exists());
}

#[test]
#[ignore = "needs GoogleTest"]
fn a_googletest_case_is_debugged_alone() {
    let project = with_debugger("").with_gtest();
    let line = "run --simulate gb10 --debugger ./debugger -- ./nine --gtest_filter=Nine.First";
    project
        .command(line)
        .exits(0)
        .says("Running 1 test from")
        .lacks("\x1e");
}

/// A CTest project whose test `t` has a fixture. `setup` is that fixture's last command.
fn with_fixture(setup: &str) -> Project {
    let project = with_debugger("");
    let mut tests = String::new();
    for (name, role, last) in [
        ("cleanup", "CLEANUP", ""),
        ("t", "REQUIRED", "test -e debugged"),
        ("setup", "SETUP", setup),
    ] {
        project.script(name, &format!("echo {name} >> order; {last}"));
        let program = project.path(name);
        tests += &format!("add_test({name} {program:?})\n");
        tests += &format!("set_tests_properties({name} PROPERTIES FIXTURES_{role} data)\n");
    }
    project.write("CTestTestfile.cmake", tests);
    project
}

const DEBUG_CTEST: &str = "run --simulate h100 --debugger ./debugger -- ctest -R '^t$'";

#[test]
#[ignore = "needs CTest"]
fn a_ctest_test_is_debugged_between_its_fixtures() {
    let project = with_fixture("test ! -e debugged");
    project.command(DEBUG_CTEST).exits(0);
    assert_eq!(project.read("order"), "setup\nt\ncleanup\n");
}

#[test]
#[ignore = "needs CTest"]
fn a_test_whose_fixture_fails_is_not_debugged() {
    let project = with_fixture("false");
    project
        .command(DEBUG_CTEST)
        .exits(3)
        .says("the fixture `setup` failed");
    assert_eq!(project.read("order"), "setup\ncleanup\n");
}

static TRACED: LazyLock<PathBuf> = LazyLock::new(|| crate::attribute::compile("traced"));

/// gdb, with no settings of the user's, and a breakpoint in each test of `traced.rs`.
const GDB: &str = "gdb -nx -q -iex 'set debuginfod enabled off' -iex 'set pagination off' \
                   -ex 'break traced::stop_here' -ex run";

/// `gdb COMMANDS --args traced ARGUMENTS`, on a simulated GB10.
fn under_gdb(project: &Project, commands: &str, arguments: &str) -> Ran {
    let gdb = project.program("env").with(GDB).on("gb10");
    let gdb = gdb
        .with(&format!("-batch {commands} --args"))
        .args([&*TRACED]);
    gdb.with(arguments).exits(0)
}

#[test]
#[ignore = "needs gdb"]
fn gdb_on_a_harness_target_stops_in_its_one_test() {
    under_gdb(
        &Project::new(""),
        "-ex backtrace -ex continue",
        "--exact sees_a_gb10",
    )
    .says("Breakpoint 1, ")
    .says(" in traced::sees_a_gb10")
    .says("test sees_a_gb10 ... ok")
    .says("exited normally");
}

#[test]
#[ignore = "needs gdb"]
fn a_test_that_gdb_traces_is_guarded() {
    under_gdb(&Project::new(""), "-ex continue", "is_refused")
        .says("Breakpoint 1, ")
        .says("test is_refused_100_gib ... ok");
}

#[test]
#[ignore = "needs gdb"]
fn a_test_that_gdb_has_stopped_holds_its_lease() {
    let project = Project::new("");
    project.script(
        "other",
        &format!("{COMMAND} exec --lock-timeout 50ms -- true"),
    );
    let ran = under_gdb(&project, "-ex 'shell ./other' -ex continue", "sees_a_gb10");
    ran.says("another run has held");
}

#[test]
#[ignore = "needs gdb"]
fn gdb_on_a_harness_target_starts_no_withheld_test() {
    let project = Project::new(&entry("sees_a_gb10", "unified = 'skip'"));
    under_gdb(&project, "", "--exact sees_a_gb10 --nocapture")
        .says("sees_a_gb10 ... expected-divergence (not run")
        .lacks("Breakpoint 1, ")
        .lacks("has started");
}

#[test]
#[ignore = "needs gdb"]
fn gdb_on_several_tests_runs_them_as_usual_and_says_why_it_does_not_stop() {
    let ran = under_gdb(&Project::new(""), "", "--skip hangs");
    ran.says("running 2 tests")
        .lacks("Breakpoint 1, ")
        .says("select one test");
}

#[test]
#[ignore = "needs gdb"]
fn gdb_as_the_debugger_stops_at_a_breakpoint_and_at_ctrl_c() {
    let project = Project::new("");
    let run = project.command("run --simulate gb10 --debugger");
    let run = run
        .args([format!("{GDB} --args")])
        .with("--")
        .args([&*TRACED]);
    let mut terminal = run.with("hangs").on_terminal();
    terminal.shows("Breakpoint 1, ").shows("(gdb) ");
    terminal.press("continue\n").shows("hangs has started");
    terminal
        .press_ctrl_c()
        .shows("received signal SIGINT")
        .shows("(gdb) ");
    terminal.press("set confirm off\nquit 5\n");
    assert_eq!(terminal.ends().code(), Some(5));
}
