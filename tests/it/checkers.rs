//! Each finding fails its own test, under the real valgrind and sanitizers, and under a
//! stand-in for compute-sanitizer.

use crate::support::*;

const VALGRIND: &str = "valgrind --leak-check=full";

fn project(manifest: &str, flags: &str) -> Project {
    let source = "\"$FIXTURES/checkers/planted.cc\"";
    let recipe = format!(
        "c++ -g {flags} {source} -lgtest -pthread -o t && cp \"$FIXTURES/checkers/compute-sanitizer\" ."
    );
    Project::new(manifest).with_compiled(&recipe)
}

fn run(project: &Project, checker: &str, planted: &str) -> Call {
    project.write("starts.log", "");
    let call = project.command(&format!("run -- {checker} ./t"));
    call.on("h100").env("PLANT", planted)
}

/// The numbers of the red cases.
fn reds(project: &Project) -> Vec<u32> {
    let results = project.records("result").into_iter();
    let reds = results.filter(|result| text(&result["verdict"]).starts_with("unexpected"));
    let number = |result: serde_json::Value| {
        text(&result["name"])["N/Many.Case/".len()..]
            .parse()
            .unwrap()
    };
    let mut numbers: Vec<u32> = reds.map(number).collect();
    numbers.sort_unstable();
    numbers
}

#[test]
#[ignore = "needs GoogleTest and valgrind"]
fn valgrind_charges_each_test_though_it_reports_a_place_once() {
    let project = project("", "");
    let ran = run(&project, VALGRIND, "read=7 read=150").exits(1);
    ran.says("Invalid read in read_past_end()");
    assert_eq!(reds(&project), [7, 150]);
    assert!(project.records("error").is_empty());
}

#[test]
#[ignore = "needs GoogleTest and valgrind"]
fn a_leak_that_shows_at_exit_is_found_by_halving() {
    for (flags, checker, words) in [
        ("", VALGRIND, "definitely lost in leak()"),
        ("-fsanitize=leak", "", "Direct leak in leak()"),
    ] {
        let project = project("", flags);
        run(&project, checker, "leak=120").exits(1).says(words);
        assert_eq!(reds(&project), [120]);
        assert!(project.processes() <= 17, "{}", project.processes());
    }
}

#[test]
#[ignore = "needs GoogleTest and valgrind"]
fn a_clean_suite_runs_once() {
    for (flags, checker) in [("", VALGRIND), ("-fsanitize=address", "")] {
        let project = project("", flags);
        run(&project, checker, "").exits(0);
        assert_eq!((project.started().len(), project.processes()), (200, 1));
    }
}

#[test]
#[ignore = "needs GoogleTest"]
fn asan_charges_the_test_that_it_ends_and_the_leak_before_it() {
    let project = project("", "-fsanitize=address");
    let ran = run(&project, "", "leak=3 read=90").exits(1);
    ran.says("heap-buffer-overflow in read_past_end()");
    assert_eq!(reds(&project), [3, 90]);
}

#[test]
#[ignore = "needs GoogleTest"]
fn tsan_is_red_only_where_it_fails_the_process() {
    let project = project("", "-fsanitize=thread");
    run(&project, "", "race=44")
        .exits(1)
        .says("data race in bump()");
    assert_eq!(reds(&project), [44]);
    let lenient = run(&project, "", "race=44").env("TSAN_OPTIONS", "exitcode=0");
    lenient.exits(0).says("data race in bump()");
}

#[test]
#[ignore = "needs GoogleTest"]
fn ubsan_is_a_note_unless_it_ends_the_process() {
    let project = project("", "-fsanitize=undefined");
    run(&project, "", "overflow=9")
        .exits(0)
        .says("Case/9`: ")
        .says("signed integer overflow");
    let strict = run(&project, "", "overflow=9").env("UBSAN_OPTIONS", "halt_on_error=1");
    strict.exits(1).says("signed integer overflow");
    assert_eq!(reds(&project), [9]);
}

#[test]
#[ignore = "needs GoogleTest"]
fn each_tool_of_compute_sanitizer_is_read_however_late_it_prints() {
    let project = project("", "");
    for (options, words) in [
        ("", "Invalid __global__ write in scale()"),
        (
            "--tool initcheck --error-exitcode 9",
            "Uninitialized __global__ memory read in scale()",
        ),
        ("--tool=synccheck --prefix @@", "Barrier error detected"),
        (
            "--tool racecheck --log-file races.log",
            "Race reported between Write access in scale()",
        ),
    ] {
        let checker = format!("./compute-sanitizer {options}");
        run(&project, &checker, "kernel=31 print=100")
            .exits(1)
            .says(words);
        assert_eq!(reds(&project), [31], "{options}");
        assert!(project.records("error").is_empty(), "{options}");
    }
    assert!(
        project
            .read("races.log")
            .contains("========= Error: Race reported")
    );
}

#[test]
#[ignore = "needs GoogleTest"]
fn neither_a_printed_prefix_nor_the_lack_of_cuda_is_a_finding() {
    let project = project("", "");
    run(&project, "./compute-sanitizer", "print=5")
        .env("NO_CUDA", "1")
        .exits(0);

    // Several processes have begun before the first is failed for it.
    project.manifest("[run]\nslots = 4");
    run(&project, "./compute-sanitizer", "")
        .env("NO_CUDA", "1")
        .exits(0);
}

#[test]
#[ignore = "needs GoogleTest"]
fn a_finding_that_fits_no_test_is_an_error_of_the_run() {
    for (flags, checker, planted, words) in [
        (
            "",
            "./compute-sanitizer",
            "arm=1 fire=199",
            "write in together()",
        ),
        ("-fsanitize=leak", "", "main=0", "even where no test runs"),
    ] {
        let project = project("", flags);
        run(&project, checker, planted).exits(1).says(words);
        assert_eq!(
            (reds(&project).len(), project.records("error").len()),
            (0, 1)
        );
    }
}

#[test]
#[ignore = "needs GoogleTest"]
fn an_expected_failure_or_crash_hides_no_finding() {
    let manifest = entry("*/5", "all = 'fail'") + &entry("*/6", "all = 'crash'");
    let project = project(&manifest, "");
    run(
        &project,
        "./compute-sanitizer --error-exitcode 1",
        "kernel=2 fail=5 abort=6",
    )
    .exits(1);
    assert_eq!(reds(&project), [2]);
}

#[test]
#[ignore = "needs GoogleTest"]
fn a_drafted_entry_accepts_one_finding_under_one_checker() {
    let project = project("", "");
    let checker = "./compute-sanitizer --tool racecheck";
    run(&project, checker, "kernel=8")
        .exits(1)
        .says("when = { checker = \"racecheck\" }");
    project
        .command("update report.jsonl --allow-simulated --reason Known. --permanent")
        .exits(0);

    run(&project, checker, "kernel=8").exits(0);
    run(&project, checker, "kernel=8 second=8")
        .exits(1)
        .says("in shift()");
    run(&project, "", "").exits(0);
}

#[test]
#[ignore = "needs GoogleTest"]
fn a_plain_run_does_not_clear_a_checkers_red() {
    let project = project("", "");
    project.commit();
    run(&project, "./compute-sanitizer", "kernel=8")
        .env("GPU_EXPECT_REPORT", "reports/")
        .exits(1);
    project.write("later", "");
    project.commit();
    run(&project, "", "")
        .env("GPU_EXPECT_REPORT", "reports/")
        .exits(0);
    project
        .command("audit --milestone 1 --allow-simulated reports")
        .exits(1)
        .says("Case/8");
}

#[test]
#[ignore = "needs CTest, GoogleTest and valgrind"]
fn a_ctest_test_may_have_a_checker_of_its_own() {
    let known = entry(
        "*",
        "all = 'fail'\nwhen = { checker = 'valgrind' }\nmessage = 'in read_past_end()'",
    );
    let project = project(&known, "");
    let program = project.path("t");
    let tests = format!("add_test(checked valgrind {program:?})\nadd_test(plain true)");
    project.write("CTestTestfile.cmake", tests);
    let ctest = |planted| {
        project
            .command("run -- ctest")
            .on("h100")
            .env("PLANT", planted)
    };
    ctest("read=4").exits(0).says("1 expected");
    project
        .command("audit --milestone 1 --allow-simulated report.jsonl")
        .exits(0);
    ctest("read=4 other=5")
        .exits(1)
        .says("read_past_end_elsewhere()");
}

#[test]
fn needs_may_be_for_one_checker_or_one_suite() {
    let needs = "[[needs]]\ntest = '*'\ngpus = 2\nwhen = { checker = 'memcheck' }\nsuite = 'a'";
    let project =
        Project::new(needs).with_compiled("cp \"$FIXTURES/checkers/compute-sanitizer\" .");
    for name in ["a", "b"] {
        project.script(name, "true");
    }
    let outcome = |line: &str| {
        project
            .command(&format!("run --kind exe {line}"))
            .on("h100")
            .ran();
        project.each("outcome")
    };
    assert_eq!(outcome("--launcher ./compute-sanitizer -- ./a"), "a=skip");
    assert_eq!(outcome("--launcher ./compute-sanitizer -- ./b"), "b=pass");
    assert_eq!(outcome("-- ./a"), "a=pass");
}

#[test]
#[ignore = "needs valgrind"]
fn the_harness_runs_under_a_checker() {
    let project = Project::new("");
    project
        .mock("one two")
        .env("GPU_EXPECT_LAUNCHER", "valgrind")
        .exits(0);
    assert_eq!(project.records("run")[0]["checker"], "valgrind");
}

/// A program `t` of this source, with an entry that expects `test` to call `leak()`.
fn leaky(source: &str, test: &str, libraries: &str) -> Project {
    let project = Project::new(&entry(test, "all = 'fail'\nmessage = 'lost in leak()'"));
    let head = "#include <stdlib.h>\nvoid leak() { (void)!malloc(99); }\n";
    project.write("t.cc", format!("{head}{source}"));
    project.shell(&format!("c++ -g -w -fno-builtin t.cc {libraries} -o t"));
    project
}

#[test]
#[ignore = "needs GoogleTest and valgrind"]
fn what_goes_wrong_only_in_company_outlasts_the_search_for_a_finding() {
    let source = "#include <gtest/gtest.h>
        bool is_after;
        TEST(A, First) { is_after = true; }
        TEST(A, Other) {}
        TEST(A, Fails) { EXPECT_FALSE(is_after); }
        TEST(A, Leaks) { if (is_after) leak(); }
        TEST(A, Known) { leak(); }";
    let project = leaky(source, "A.Known", "-lgtest -lgtest_main");
    run(&project, VALGRIND, "")
        .exits(1)
        .says("no test makes alone");
    assert_eq!(project.result("A.Fails")["verdict"], "unexpected-failure");
}

#[test]
#[ignore = "needs valgrind"]
fn an_entry_for_a_finding_does_not_accept_an_executables_own_failure() {
    let project = leaky(
        "int main() { leak(); return *getenv(\"PLANT\") ? 3 : 0; }",
        "t",
        "",
    );
    let run = |planted| {
        let line = format!("run --kind exe -- {VALGRIND} --error-exitcode=9 ./t");
        project.command(&line).on("h100").env("PLANT", planted)
    };
    run("").exits(0);
    run("wrong").exits(1).says("exit status 3");
}

#[test]
#[ignore = "needs GoogleTest"]
fn an_entry_for_a_crash_does_not_accept_a_finding_before_it() {
    let project = project(&entry("*/6", "all = 'crash'\nmessage = 'SIGABRT'"), "");
    run(&project, "./compute-sanitizer", "abort=6").exits(0);
    run(&project, "./compute-sanitizer", "kernel=6 abort=6").exits(1);
}
