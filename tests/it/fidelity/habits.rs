//! What suites count on their own tools for.

use super::{run, with_ctest, with_gtest, with_pytest};
use crate::support::*;

/// Runs the `rerun:` line that a red run has printed.
fn rerun(project: &Project, ran: &Ran) -> Call {
    let line = ran
        .out
        .lines()
        .find_map(|line| line.strip_prefix("rerun: gpu-expect "));
    project.command(line.unwrap()).on("h100")
}

#[test]
#[ignore = "needs CTest"]
fn a_fixtures_server_lives_until_the_run_ends() {
    let project = with_ctest(
        r#"
        add_test(up sh -c "sleep 600 > /dev/null 2>&1 & echo $! > pid")
        add_test(use sh -c "kill -0 $(cat pid)")
        set_tests_properties(up PROPERTIES FIXTURES_SETUP server)
        set_tests_properties(use PROPERTIES FIXTURES_REQUIRED server)"#,
    );
    run(&project, "ctest").exits(0);
    wait_until("the server ended", || !is_alive(project.read("pid").trim()));
}

#[test]
#[ignore = "needs CTest"]
fn a_hook_in_an_included_file_is_not_passed_over() {
    let project = with_ctest("add_test(t true)");
    project.write(
        "CTestCustom.cmake",
        "include(${CMAKE_CURRENT_LIST_DIR}/more.cmake)",
    );
    project.write("more.cmake", "set(CTEST_CUSTOM_POST_TEST false)");
    run(&project, "ctest")
        .exits(2)
        .says("CTEST_CUSTOM_POST_TEST");
}

/// The newest CTest, for what the system's may be too old for.
fn newest(program: &str) -> String {
    let prefix = std::env::var("NEWEST_CMAKE_PREFIX");
    format!(
        "{}/bin/{program}",
        prefix.expect("NEWEST_CMAKE_PREFIX names where CMake is installed")
    )
}

#[test]
#[ignore = "needs CTest"]
fn without_a_resource_file_groups_keep_no_test_from_running() {
    let project = with_ctest(
        "add_test(ranks false)\nset_tests_properties(ranks PROPERTIES RESOURCE_GROUPS 3,cudagpu:1)",
    );
    run(&project, "ctest").exits(1);
    assert_eq!(project.each("outcome"), "ranks=fail");
}

#[test]
#[ignore = "needs CMake 3.28"]
fn tests_that_ask_for_a_tenth_of_a_card_run_together() {
    let project = with_ctest("");
    project.write("cards.json", r#"{"version": {"major": 1, "minor": 0}, "local": [{"gpus": [{"id": "0", "slots": 100}]}]}"#);
    // Each passes only once all four have begun.
    project.script(
        "meet",
        "touch $1.here; until [ $(ls *.here | wc -l) = 4 ]; do sleep 0.05; done",
    );
    let generated = project.path("generated.json");
    let mut tests = format!(
        "add_test(spec cp cards.json {generated:?})
        set_tests_properties(spec PROPERTIES FIXTURES_SETUP cards GENERATED_RESOURCE_SPEC_FILE {generated:?})\n"
    );
    for name in ["a", "b", "c", "d"] {
        tests += &format!(
            "add_test({name} ./meet {name})
            set_tests_properties({name} PROPERTIES FIXTURES_REQUIRED cards RESOURCE_GROUPS 1,gpus:10 TIMEOUT 20)\n"
        );
    }
    project.write("CTestTestfile.cmake", tests);
    run(&project, &format!("{} -j8", newest("ctest")))
        .exits(0)
        .says("5 passed");
}

#[test]
#[ignore = "needs CMake 4.4"]
fn in_presets_of_version_12_file_dir_is_where_the_macro_is_written() {
    let project = Project::new("");
    project.write("presets/out/CTestTestfile.cmake", "add_test(found true)");
    project.write(
        "presets/base.json",
        r#"{"version": 12,
        "configurePresets": [{"name": "base", "hidden": true, "binaryDir": "${fileDir}/out"}]}"#,
    );
    project.write(
        "CMakePresets.json",
        r#"{"version": 12, "include": ["presets/base.json"],
        "configurePresets": [{"name": "gpu", "inherits": "base"}],
        "testPresets": [{"name": "gpu", "configurePreset": "gpu"}]}"#,
    );
    let ctest = newest("ctest");
    project
        .program(&ctest)
        .with("--preset gpu")
        .exits(0)
        .says("found");
    run(&project, &format!("{ctest} --preset gpu")).exits(0);
    assert_eq!(project.each("outcome"), "found=pass");
}

#[test]
#[ignore = "needs CTest and GoogleTest"]
fn a_discovered_case_has_no_company_and_a_rerun_has_one_case() {
    let source = "int ready;\nTEST(A, First) { ready = 1; }\nTEST(A, Second) { ASSERT_TRUE(ready); }\nTEST(B, Bad) { FAIL(); }";
    let project = with_gtest(with_ctest(""), source);
    let program = project.path("t");
    let discovered = |case| format!("add_test({case} {program:?} --gtest_filter={case})\n");
    project.write(
        "CTestTestfile.cmake",
        discovered("A.First") + &discovered("A.Second"),
    );
    run(&project, "ctest").exits(1);
    assert_eq!(project.each("outcome"), "A.First=pass A.Second=fail");

    project.write("CTestTestfile.cmake", format!("add_test(all {program:?})"));
    rerun(&project, &run(&project, "ctest").exits(1)).exits(1);
    assert_eq!(project.each("outcome"), "B.Bad=fail");
}

#[test]
#[ignore = "needs GoogleTest"]
fn the_filter_and_the_printer_that_main_sets_hold() {
    let source = "TEST(A, Good) {}\nTEST(A, Bad) { FAIL(); }\nTEST(Other, Arch) { abort(); }\nTEST(A, Huge) {}
        int main(int count, char **words) {
            testing::GTEST_FLAG(filter) = \"-Other.*\";
            testing::InitGoogleTest(&count, words);
            auto &listeners = testing::UnitTest::GetInstance()->listeners();
            delete listeners.Release(listeners.default_result_printer());
            return RUN_ALL_TESTS();
        }";
    let project = with_gtest(Project::new(&entry("A.Huge", "all = 'skip'")), source);
    run(&project, "./t").exits(1);
    assert_eq!(
        project.each("outcome"),
        "A.Bad=fail A.Good=pass A.Huge=withheld Other.Arch=skip"
    );
}

#[test]
#[ignore = "needs GoogleTest"]
fn a_failure_on_a_rank_that_prints_nothing_is_that_tests() {
    let source = r#"bool is_first() { return !getenv("SECOND"); }
        TEST(Halo, Pack) {}
        TEST(Halo, Swap) { EXPECT_TRUE(is_first()); }
        int main(int count, char **words) {
            testing::InitGoogleTest(&count, words);
            auto &listeners = testing::UnitTest::GetInstance()->listeners();
            if (!is_first()) delete listeners.Release(listeners.default_result_printer());
            return RUN_ALL_TESTS();
        }"#;
    let project = with_gtest(Project::new(""), source);
    project.script(
        "ranks",
        r#""$@" & SECOND=1 "$@"; status=$?; wait $! && exit $status"#,
    );
    project
        .command("run --launcher ./ranks -- ./t")
        .on("h100")
        .exits(1);
    assert_eq!(project.each("outcome"), "Halo.Pack=pass Halo.Swap=fail");
}

#[test]
#[ignore = "needs doctest"]
fn an_entry_for_one_doctest_case_does_not_accept_its_namesake() {
    let project = Project::new("");
    project.write("t.cc", "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\n#include <cstdlib>
        TEST_SUITE(\"cpu\") { TEST_CASE(\"add\") { if (getenv(\"BAD\")) FAIL(\"wrong sum\"); } }
        TEST_SUITE(\"cuda\") { TEST_CASE(\"add\") { FAIL(\"wrong sum\"); } }");
    project.shell("c++ t.cc -o t");
    run(&project, "./t").exits(1).says("in cuda: ");
    project
        .command("update report.jsonl --allow-simulated --reason Known. --permanent")
        .exits(0);
    run(&project, "./t").exits(0);
    run(&project, "./t")
        .env("BAD", "1")
        .exits(1)
        .says("in cpu: ");
}

#[test]
#[ignore = "needs pytest"]
fn cards_are_numbered_as_the_user_left_them() {
    let project = with_pytest(
        "def test_a(): assert os.environ['CUDA_VISIBLE_DEVICES'] == os.environ['WANTED']",
    );
    for choice in ["0", "1,0"] {
        let call = run(&project, "pytest")
            .on("h100,h100")
            .env("WANTED", choice);
        call.env("CUDA_VISIBLE_DEVICES", choice).exits(0);
    }
}

#[test]
#[ignore = "needs pytest"]
fn the_rerun_line_of_an_installed_packages_test_works() {
    let project = Project::new("");
    project.write("site/lib/__init__.py", "");
    project.write(
        "site/lib/test_a.py",
        "def test_huge(): pass\ndef test_good(): pass\ndef test_red(): assert False",
    );
    project.write("ci/pytest.ini", "[pytest]\naddopts = --pyargs lib\n");
    project.manifest(&entry("test_a.py::test_huge", "all = 'skip'"));
    let site = project.path("site");
    let ran = run(&project, "pytest -c ci/pytest.ini")
        .env("PYTHONPATH", &site)
        .exits(1);
    rerun(&project, &ran).env("PYTHONPATH", &site).exits(1);
    assert_eq!(project.each("outcome"), "test_a.py::test_red=fail");
}

#[test]
#[ignore = "needs pytest and xdist"]
fn workers_that_run_at_once_have_ids_of_their_own() {
    let project = with_pytest(
        "
import glob, time
@pytest.mark.parametrize('n', range(2))
def test_meet(n, worker_id):
    assert worker_id == os.environ['PYTEST_XDIST_WORKER']
    open(worker_id + '.here', 'x')
    while len(glob.glob('*.here')) < 2: time.sleep(0.05)",
    );
    project.manifest("[run]\ntimeout = '30s'");
    run(&project, "pytest -n 2").exits(0);
    assert!(project.path("gw0.here").exists() && project.path("gw1.here").exists());
}

#[test]
#[ignore = "needs pytest and xdist"]
fn loadscope_keeps_a_class_in_one_worker() {
    let class = |name| {
        format!(
            "
class Test{name}:
    @pytest.mark.parametrize('n', range(20))
    def test(self, n):
        with open('{name}', 'a') as log: print(os.environ['PYTEST_XDIST_WORKER'], file=log)"
        )
    };
    let project = with_pytest(&(class("A") + &class("B")));
    run(&project, "pytest -n 2 --dist loadscope").exits(0);
    for log in ["A", "B"].map(|name| project.read(name)) {
        assert!(log.lines().all(|worker| log.starts_with(worker)), "{log}");
    }
}

#[test]
#[ignore = "needs pytest and pytest-timeout"]
fn a_tests_own_time_limit_holds_and_its_end_is_a_timeout() {
    let project = with_pytest(
        "
import time
@pytest.mark.timeout(60)
def test_slow(): time.sleep(2)
@pytest.mark.timeout(0.2, method='thread')
def test_hangs(): time.sleep(600)",
    );
    project.manifest("[run]\ntimeout = '1s'");
    run(&project, "pytest").exits(1);
    assert_eq!(
        project.each("outcome"),
        "test_a.py::test_hangs=timeout test_a.py::test_slow=pass"
    );
}

#[test]
#[ignore = "needs pytest"]
fn the_header_a_stale_xfail_and_a_crashs_last_words_are_shown() {
    let project = with_pytest(
        "
import ctypes
ctypes.CDLL('libcuda.so.1').cuInit(0)
@pytest.mark.xfail
def test_stale(): pass
def test_crash(): os.write(2, b'last words\\n'); os.abort()
@pytest.mark.parametrize('shape', [(name,) for name in set('abcdefgh')])
def test_set(shape): open('seen', 'a').write(shape[0])",
    );
    project.write(
        "conftest.py",
        "def pytest_report_header(): return 'Using seed=1234'",
    );
    run(&project, "pytest")
        .exits(1)
        .says("seed=1234")
        .says("xfail")
        .says("last words");
    let mut seen = Vec::from_iter(project.read("seen").chars());
    seen.sort_unstable();
    assert_eq!(String::from_iter(seen), "abcdefgh");
}

#[test]
#[ignore = "needs pytest"]
fn any_number_of_fatal_imports_cost_a_result_each() {
    let project = with_pytest("def test_a(): pass");
    for module in 0..12 {
        project.write(&format!("test_fatal_{module}.py"), "import os; os.abort()");
    }
    run(&project, "pytest")
        .exits(1)
        .says("1 passed")
        .says("12 failed");
}

#[test]
#[ignore = "needs pytest"]
fn under_torchrun_every_rank_runs_every_test() {
    let project = with_pytest("def test_a(): assert os.environ['RANK'] == '0'");
    project.script("torchrun", r#"shift 2
        if [ "$1" = --no-python ] || [ "$1" = --no_python ]; then shift; else set -- python3 "$@"; fi
        RANK=0 "$@" & RANK=1 "$@"; status=$?; wait $! && exit $status"#);
    run(&project, "./torchrun --nproc_per_node 2 -m pytest").exits(1);
    assert_eq!(project.each("outcome"), "test_a.py::test_a=fail");
}

#[test]
#[ignore = "needs Go"]
fn a_go_test_has_a_deadline_and_a_parents_own_failure_shows() {
    let project = Project::new(&entry("TestParent/known", "all = 'fail'"));
    project.write("go.mod", "module a\ngo 1.21\n");
    project.write("a_test.go", r#"package a
import "testing"
func TestDeadline(t *testing.T) { if _, ok := t.Deadline(); !ok { t.Fatal("none") } }
func TestParent(t *testing.T) { t.Run("known", func(t *testing.T) { t.Fail() }); t.Error("its own") }
"#);
    run(&project, "go test -timeout 5m .")
        .exits(1)
        .says("its own")
        .says("TestDeadline ... ok");
}

#[test]
fn a_runner_in_a_file_of_cargos_config_option_starts_the_tests() {
    let project = Project::new("");
    project.write(
        "Cargo.toml",
        "[package]\nname = 'a'\nedition = '2021'\n[lib]\ndoctest = false\n[workspace]",
    );
    project.write(
        "src/lib.rs",
        "#[test] fn t() { assert!(std::env::var(\"VIA\").is_err()) }",
    );
    project.write(
        "ci.toml",
        "[target.'cfg(unix)']\nrunner = ['env', 'VIA=runner']",
    );
    let ran = run(&project, "cargo test --config ci.toml").ran();
    assert_ne!(ran.code, Some(0), "{}", ran.all);
}

#[test]
#[ignore = "needs CTest"]
fn a_script_that_is_named_like_a_launcher_still_runs() {
    let project = with_ctest("add_test(t ./env.sh /bin/true)");
    project.script("env.sh", "\"$@\"; echo it leaked; exit 1");
    run(&project, "ctest").exits(1).says("it leaked");
}

#[test]
#[ignore = "needs pytest 9.2"]
fn a_file_of_arguments_filters_and_a_limit_on_warnings_is_refused() {
    let project = with_pytest("def test_x(): pass\ndef test_y(): pass");
    project.manifest("[run]\nmin-passed = { pytest = 2 }");
    project.write("words", "-k\ntest_x\n");
    run(&project, "pytest @words")
        .exits(0)
        .says("min-passed is off");
    for limit in ["--max-warnings=1", "-o max_warnings=1"] {
        run(&project, &format!("pytest {limit}"))
            .exits(2)
            .says("-W error");
    }
}

#[test]
#[ignore = "needs CTest"]
fn a_fixture_alone_makes_no_run_green() {
    let project = with_ctest(
        r#"
        add_test(up true)
        add_test(t sh -c "exit 77")
        set_tests_properties(up PROPERTIES FIXTURES_SETUP server)
        set_tests_properties(t PROPERTIES FIXTURES_REQUIRED server SKIP_RETURN_CODE 77)"#,
    );
    run(&project, "ctest").exits(1).says("only fixtures ran");
    project
        .command("audit --milestone 1 --allow-simulated report.jsonl")
        .exits(1);
    let only = |name| {
        project
            .command(&format!("run --only {name} -- ctest"))
            .on("h100")
    };
    only("typo").exits(1).says("no test was selected");
    only("up").exits(0);
}

const SET_UP: &str = r#"#include <gtest/gtest.h>
    #include <signal.h>
    #include <sys/stat.h>
    struct Once : testing::Environment {
        void SetUp() override { if (getenv("SIGNAL") && !mkdir("once", 0777)) raise(atoi(getenv("SIGNAL"))); }
    };
    auto once = testing::AddGlobalTestEnvironment(new Once);
    TEST(A, Good) {}"#;

#[test]
#[ignore = "needs GoogleTest"]
fn a_death_before_the_first_test_counts_though_it_does_not_repeat() {
    let project = Project::new("");
    project.write("t.cc", SET_UP);
    project.shell("c++ t.cc -lgtest -lgtest_main -o t");
    run(&project, "./t")
        .env("SIGNAL", "11")
        .exits(1)
        .says("before its first test: SIGSEGV");
    project.shell("rmdir once");
    run(&project, "./t")
        .env("SIGNAL", "9")
        .exits(3)
        .says("was killed");

    project.manifest("[run]\nmin-passed = { t = 2 }");
    run(&project, "./t --gtest_output=xml:out.xml").exits(1);
    assert!(project.read("out.xml").contains("min-passed"));
}

#[test]
fn a_run_leaves_nothing_for_git_to_add() {
    let project = Project::new("");
    project.script("t", "true");
    project.commit();
    let ran = project.command("run --kind exe -- ./t").on("h100");
    ran.env("GPU_EXPECT_REPORT", "").exits(0);
    project.shell("ls target/gpu-expect/*.jsonl");
    assert_eq!(project.shell("git status --porcelain target").out, "");
}
