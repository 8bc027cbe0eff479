//! `run`, and `check` of the same program's own output, give the same verdicts.

use crate::support::*;

/// `bare` is a shell line that writes `results` as the tool does by itself.
#[track_caller]
fn agree(project: &Project, command: &str, bare: &str) {
    let run = project.command(&format!("run -- {command}")).on("gb10");
    let status = run.env("CC", "cc").ran().code;
    let verdicts = verdicts_in(project);
    for kind in ["=pass", "=expected-divergence", "=unexpected-failure"] {
        assert!(verdicts.contains(kind), "no {kind} in {verdicts}");
    }
    project.shell(&format!("{bare}; true"));
    let check = project.command("check --device gb10 results").ran();
    assert_eq!((verdicts_in(project), check.code), (verdicts, status));
}

/// JUnit puts a class before each name.
fn verdicts_in(project: &Project) -> String {
    let each = project.each("verdict");
    let names = each.split(' ').filter_map(|one| one.rsplit("::").next());
    Vec::from_iter(names).join(" ")
}

fn known() -> Project {
    Project::new(&entry("*known*", "all = 'fail'\nmessage = 'no pools'"))
}

fn compiled(source: &str, libraries: &str) -> Project {
    let project = known();
    project.write("t.cc", source);
    project.shell(&format!("c++ t.cc {libraries} -o t"));
    project
}

#[test]
fn libtest() {
    let project = known();
    let source = r#"#[test] fn good() {}
        #[test] fn known() { panic!("no pools") }
        #[test] fn known_otherwise() { panic!("sums differ") }
        #[test] #[ignore] fn left() {}"#;
    project.write("t.rs", source);
    project.shell("rustc --test t.rs");
    agree(&project, "./t", "./t > results");
}

#[test]
fn doc_tests() {
    let keys = "suite = 'doc_tests'\nall = 'fail'\nmessage = 'no pools'";
    let project = Project::new(&entry("src/lib.rs - trim #2", keys));
    project.write(
        "Cargo.toml",
        "[package]\nname = 'heap'\nedition = '2021'\n[workspace]",
    );
    let example = |code: &str| format!("/// ```\n/// {code}\n/// ```\n");
    let source = [
        &example("assert!(true)"),
        &example("panic!(\"no pools\")"),
        "pub fn trim() {}\n",
        &example("panic!(\"sums differ\")"),
        "pub fn grow() {}\n",
    ];
    project.write("src/lib.rs", source.concat());
    agree(
        &project,
        "cargo test --doc",
        "cargo test --doc > results 2>&1",
    );

    // The filter leaves only the one at line 4, which is still the second.
    project.manifest(&entry("src/lib.rs - trim #2", "all = 'skip'"));
    project
        .command("run -- cargo test --doc 4")
        .on("gb10")
        .ran();
    assert_eq!(project.each("outcome"), "src/lib.rs - trim #2=withheld");
}

#[test]
#[ignore = "needs GoogleTest"]
fn googletest_with_a_failed_suite_set_up() {
    let source = r#"#include <gtest/gtest.h>
        struct known : testing::Test { static void SetUpTestSuite() { FAIL() << "no pools"; } };
        TEST_F(known, Trim) {}
        TEST(Copy, Good) {}
        TEST(Copy, Bad) { FAIL(); }
        TEST(Copy, Left) { GTEST_SKIP(); }"#;
    let project = compiled(source, "-lgtest -lgtest_main");
    agree(&project, "./t", "./t > results");
}

#[test]
#[ignore = "needs GoogleTest"]
fn googletest_with_a_failed_global_teardown_beside_a_known_failure() {
    let source = r#"#include <gtest/gtest.h>
        struct Pool : testing::Environment { void TearDown() override { FAIL() << "it leaked"; } };
        auto pool = testing::AddGlobalTestEnvironment(new Pool);
        TEST(Trim, known) { FAIL() << "no pools"; }"#;
    let project = compiled(source, "-lgtest -lgtest_main");
    project.shell("! ./t > results");
    for command in ["run --simulate gb10 -- ./t", "check --device gb10 results"] {
        project
            .command(command)
            .exits(1)
            .says("a global test environment failed")
            .says("it leaked");
        assert_eq!(project.each("verdict"), "Trim.known=expected-divergence");
    }
}

const CASES: &str = r#"
    TEST_CASE("good") { CHECK(true); }
    TEST_CASE("known") { CHECK(std::string("no pools").empty()); }
    TEST_CASE("bad") { CHECK(false); }"#;

#[test]
#[ignore = "needs doctest"]
fn doctest() {
    let head = "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>";
    let project = compiled(&format!("{head}{CASES}"), "");
    agree(&project, "./t", "./t -r=junit > results");
}

#[test]
#[ignore = "needs Catch2"]
fn catch2() {
    let head = "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>";
    let allowed = r#"TEST_CASE("allowed", "[!mayfail]") { CHECK(false); }"#;
    let project = compiled(&format!("{head}{CASES}{allowed}"), "");
    agree(&project, "./t", "./t -r junit > results");
}

#[test]
#[ignore = "needs CMake"]
fn ctest() {
    let project = known();
    let tests = r#"add_test(good true)
        add_test(known sh -c "echo no pools; false")
        add_test(bad false)"#;
    project.write("CTestTestfile.cmake", tests);
    agree(&project, "ctest", "ctest --output-on-failure > results");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn ctest_with_a_main_that_drops_its_status() {
    let source = r#"#include <gtest/gtest.h>
        TEST(Copy, Good) {}
        TEST(Copy, Bad) { FAIL(); }
        TEST(Trim, known) { FAIL() << "no pools"; }
        int main(int count, char **words) {
            testing::InitGoogleTest(&count, words);
            return RUN_ALL_TESTS() && false;
        }"#;
    let project = compiled(source, "-lgtest");
    project.write("CTestTestfile.cmake", "add_test(all ./t)");
    agree(&project, "ctest", "ctest -VV > results");
}

#[test]
#[ignore = "needs pytest"]
fn pytest_with_entries_for_a_function_and_for_an_import() {
    let import = entry("test_b.py", "all = 'fail'\nmessage = 'no pools'");
    let project = Project::new(&(entry("test_a.py::test_each", "all = 'fail'") + &import));
    let source = "import pytest\ndef test_good(): pass\n\
                  @pytest.mark.parametrize('size', [1, 2])\ndef test_each(size): assert 0";
    project.write("test_a.py", source);
    project.write("pytest.ini", "[pytest]\n");
    project.write("test_b.py", "raise OSError('no pools')");
    project.shell("! pytest --continue-on-collection-errors --junitxml results");
    for command in [
        "run --simulate gb10 -- pytest",
        "check --device gb10 results",
    ] {
        project
            .command(command)
            .exits(0)
            .says("3 expected-divergence");
    }

    // With no such option, pytest runs no test at all.
    project.shell("! pytest --junitxml results");
    project
        .command("check --device gb10 results")
        .exits(1)
        .says("so no test ran");
}

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    let project = known();
    let source = "import pytest\ndef test_good(): pass\ndef test_bad(): assert 0\n\
                  def test_known(): raise OSError('no pools')\ndef test_left(): pytest.skip()";
    project.write("test_a.py", source);
    agree(&project, "pytest", "pytest --junitxml results");
}

#[test]
#[ignore = "needs Go"]
fn go() {
    let project = known();
    project.write("go.mod", "module example.com/m\ngo 1.20\n");
    let source = r#"package m
        import "testing"
        func TestGood(t *testing.T) {}
        func TestBad(t *testing.T) { t.Fail() }
        func TestTable(t *testing.T) {
            t.Run("known", func(t *testing.T) { t.Fatal("no pools") })
            t.Run("left", func(t *testing.T) { t.Skip() })
        }"#;
    project.write("m_test.go", source);
    agree(&project, "go test", "go test -json > results");
}
