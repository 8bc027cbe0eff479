//! A withheld test is stopped where it would start, and other tools can leave it out.

use crate::support::*;

const GTEST: &str = r#"#include <gtest/gtest.h>
    #include <fstream>
    void mark(const char *name) { std::ofstream(getenv("MOCK_LOG"), std::ios::app) << name << " 0 0" << std::endl; }
    TEST(Alloc, Big) { mark("Alloc.Big"); }
    TEST(Alloc, Bigger) { mark("Alloc.Bigger"); }"#;

fn skip(test: &str, keys: &str) -> String {
    entry(test, &format!("unified = 'skip'\n{keys}"))
}

fn with_gtest(manifest: &str) -> Project {
    let recipe = format!("echo '{GTEST}' | c++ -x c++ - -lgtest -lgtest_main -o unit");
    Project::new(manifest).with_compiled(&recipe)
}

fn exclusions(project: &Project, flags: &str) -> String {
    let call = project.command(&format!("exclusions --device gb10 --for {flags}"));
    call.exits(0).out.trim_end().to_owned()
}

#[test]
#[ignore = "needs GoogleTest"]
fn a_script_cannot_start_a_withheld_case_under_any_name() {
    let project = with_gtest(&skip("Alloc.Big", "suite = 'unit'"));
    project.shell("cp unit renamed");
    for line in [
        "./unit",
        "./renamed --gtest_brief=1 >/dev/null",
        "env -i MOCK_LOG=$MOCK_LOG ./unit",
    ] {
        project.script("ci", &format!("{line}; true"));
        let run = project.command("run --kind exe -- ./ci").on("gb10");
        run.exits(1).says("`Alloc.Big`, which is withheld: Known.");
        assert!(project.started().is_empty(), "{line}");
    }
    // Its own entry shows that it is another test.
    project.manifest(
        &(skip("Alloc.Big", "suite = 'unit'")
            + &entry("Alloc.Big", "all = 'pass'\nsuite = 'renamed'")),
    );
    project.script("ci", "./renamed");
    project
        .command("run --kind exe -- ./ci")
        .on("gb10")
        .exits(0);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn nothing_is_started_to_learn_what_it_is() {
    for keys in ["", "suite = 'unit'"] {
        let project = Project::new(&skip("whole", keys));
        project.write(
            "t.cc",
            "#include <gtest/gtest.h>\nTEST(A, B) {}\nint main() { fopen(\"began\", \"w\"); }",
        );
        project.shell("c++ t.cc -lgtest -o unit");
        project.write(
            "CTestTestfile.cmake",
            "add_test(whole ./unit)\nadd_test(other true)",
        );
        project.script("ci", "ctest");
        for (line, exit) in [
            ("--dry-run -- ctest", 0),
            ("-- ctest", 0),
            ("--kind ctest -- ./ci", 2),
            ("-- cargo xtask test", 2),
        ] {
            project
                .command(&format!("run {line}"))
                .on("gb10")
                .exits(exit);
            assert!(!project.path("began").exists(), "{line}");
        }
    }
}

#[test]
#[ignore = "needs doctest"]
fn a_doctest_program_that_runs_while_it_is_listed_is_ended() {
    let project = Project::new(&skip("big", ""));
    let source = "#define DOCTEST_CONFIG_IMPLEMENT\n#include <doctest/doctest.h>\n\
        TEST_CASE(\"big\") { fopen(\"began\", \"w\"); }\nint main() { return doctest::Context().run(); }";
    project.write("t.cc", source);
    project.shell("c++ t.cc -o t");
    project.command("run --dry-run -- ./t").on("gb10").exits(2);
    assert!(!project.path("began").exists());
}

#[test]
fn a_skip_for_all_of_another_suite_stops_the_run_unless_it_is_optional() {
    for test in ["huge", "*"] {
        let project = Project::new(&skip(test, "suite = 'huge'"));
        project.script("renamed", "touch began");
        project.script("huge", "true");
        let run = || project.command("run --kind exe -- ./renamed").on("gb10");
        run().exits(2);
        assert!(!project.path("began").exists());
        project.manifest(&skip(test, "suite = 'huge'\noptional = true"));
        run().exits(0);
    }
}

const PYTEST: &str = "import os, pytest
def mark(name): print(name, 0, 0, file=open(os.environ['MOCK_LOG'], 'a'))
@pytest.mark.parametrize('n', ['1', 'a b'])
def test_big(n): mark('big' + n[0])
def test_small(): mark('small')
";

fn with_pytest(manifest: &str) -> Project {
    let project = Project::new(manifest);
    project.write("pytest.ini", "[pytest]");
    project.write("tests/test_a.py", PYTEST);
    project
}

#[test]
#[ignore = "needs pytest"]
fn a_pytest_that_a_script_starts_leaves_out_each_parameter_and_each_copy() {
    let project = with_pytest(&skip("tests/test_a.py::test_big", "suite = 'pytest'"));
    project.shell("mkdir build && cp tests/test_a.py build");
    project.script("ci", "set -e; PYTHONPATH=. pytest tests; pytest -n 2 build");
    project
        .command("run --kind exe -- ./ci")
        .on("gb10")
        .exits(0);
    project.command("run -- pytest build").on("gb10").exits(0);
    assert_eq!(project.started(), ["small"; 3]);
}

#[test]
#[ignore = "needs GoogleTest, CMake and pytest"]
fn the_real_tools_leave_out_exactly_what_is_withheld() {
    let project = with_gtest("");
    for (manifest, started) in [(String::new(), 2), (skip("Alloc.Big", ""), 3)] {
        project.manifest(&manifest);
        let filter = format!("--gtest_filter={}", exclusions(&project, "gtest"));
        project.program("./unit").args([filter]).exits(0);
        assert_eq!(project.started().len(), started);
    }

    let tests = ["a.b", "axb", "c++ (x|y) [1]", "c++", "big/1", "$^\\"];
    let declared = tests.map(|name| format!("add_test([=[{name}]=] true)\n"));
    project.write("CTestTestfile.cmake", declared.concat());
    let skips = ["a.b", "c++ (x|y) [1]", "big*", "$^\\"].map(|name| skip(name, ""));
    for (manifest, total) in [
        (String::new(), "Total Tests: 6"),
        (skips.concat(), "Total Tests: 2"),
    ] {
        project.manifest(&manifest);
        let ctest = project
            .program("ctest")
            .args(["-N", "-E", &exclusions(&project, "ctest")]);
        ctest.exits(0).says(total);
    }

    for (skipped, started) in [
        ("", "big1 biga small"),
        ("test_big[a b]", "big1 small"),
        ("test_big", "small"),
    ] {
        let manifest = skip(&format!("tests/test_a.py::{skipped}"), "");
        let project = with_pytest(if skipped.is_empty() { "" } else { &manifest });
        project
            .program("pytest")
            .env("PYTEST_ADDOPTS", exclusions(&project, "pytest"))
            .exits(0);
        assert_eq!(project.started().join(" "), started);
    }
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_leaves_out_exactly_what_is_withheld() {
    let project = Project::new("");
    project.write(
        "Cargo.toml",
        "[package]\nname = 'my-crate'\nedition = '2021'\n[workspace]",
    );
    project.write(
        "src/lib.rs",
        "mod m { #[test] fn big() {} #[test] fn bigger() {} }",
    );
    project.write("tests/it.rs", "mod m { #[test] fn big() {} }");
    for (manifest, said) in [
        (String::new(), "3 passed"),
        (skip("m::big", "suite = 'my-crate/it'"), "2 passed"),
        (skip("m::big", ""), "1 passed"),
    ] {
        project.manifest(&manifest);
        let nextest = project.program("cargo").args([
            "nextest",
            "run",
            "-E",
            &exclusions(&project, "nextest"),
        ]);
        nextest.exits(0).says(said);
    }
}

#[test]
fn what_a_tool_cannot_say_is_an_error_and_prints_nothing() {
    for (tool, test, keys) in [
        ("gtest", "A.b?", ""),
        ("gtest", "A.b", "suite = 'unit'"),
        ("pytest", "tests/test_a.py::test_", ""),
        ("pytest", "*::test_big", ""),
        ("pytest", "tests.test_a::*", ""),
        ("pytest", "tests.test_a*", ""),
    ] {
        let project = with_pytest(&skip(test, keys));
        let call = project.command(&format!("exclusions --simulate gb10 --for {tool}"));
        assert_eq!(call.exits(2).says("cannot be left out exactly").out, "");
    }
}

#[test]
fn a_mended_test_makes_its_skip_fixed_once_it_has_been_tried() {
    let project = Project::new(&skip("huge", "")).with_fake_driver();
    project.script("small", "true");
    project.script("huge", "touch began; [ -e mended ]");
    let run = |flags: &str| {
        let line = format!("run --report reports/ {flags} --kind exe -- ./small ./huge");
        project.command(&line).env("FAKE", "unified")
    };
    let audit = || project.command("audit --milestone 1 reports");
    run("").exits(0);
    run("--try-withheld small")
        .exits(1)
        .says("no test was selected");
    run("--try-withheld huge --memory-limit off").exits(2);
    assert!(!project.path("began").exists());
    run("--try-withheld huge").exits(1);
    audit().exits(0).says("last tried").lacks("fixed");
    project.write("mended", "");
    run("--try-withheld 'h*'").exits(0).says("1 passed");
    audit().exits(1).says("remove 1 fixed entry");
}

#[test]
fn a_trial_in_one_suite_says_nothing_of_a_namesake_in_another() {
    let project = Project::new(&skip("huge", "")).with_fake_driver();
    project.write("t.rs", "#[test] fn small() {} #[test] fn huge() {}");
    project.shell("rustc --test t.rs -o one && cp one two");
    let run = |suite: &str, flags: &str| {
        let line = format!("run --report reports/ {flags} -- ./{suite}");
        project.command(&line).env("FAKE", "unified").exits(0)
    };
    let audit = || project.command("audit --milestone 1 reports");
    run("one", "");
    run("two", "");
    run("one", "--try-withheld huge");
    audit().exits(0).lacks("fixed");
    run("two", "--try-withheld huge");
    audit().exits(1).says("remove 1 fixed entry");
}
