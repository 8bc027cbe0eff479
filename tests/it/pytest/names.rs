//! Spellings, suites and withheld tests.

use serde_json::json;

use super::{logging, project, run, with_module};
use crate::support::{Project, entry};

fn skip(pattern: &str) -> String {
    entry(pattern, "unified = 'skip'")
}

#[test]
#[ignore = "needs pytest"]
fn a_withheld_test_has_no_fixture_set_up() {
    let source = "
@pytest.fixture(scope='module')
def big(): gpu.log('big')
class TestB:
    @pytest.mark.parametrize('n', ['x.y'])
    def test_c(self, big, n): pass
def test_d(): gpu.log('d')";
    for pattern in ["test_a.py::TestB::test_c[x.y]", "test_a.TestB::test_c[x.y]"] {
        let project = with_module(&skip(pattern), source);
        run(&project, "-- pytest").exits(0);
        assert_eq!(project.started(), ["d"]);
        let result = project.result("test_a.py::TestB::test_c[x.y]");
        assert_eq!(result["outcome"], "withheld");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_root_below_the_manifest_is_a_suite_whose_ids_also_match_from_there() {
    let project = project(&skip("lib/test_a.py::test_big"));
    project.write("lib/pytest.ini", "[pytest]\npythonpath = ..\n");
    project.write("lib/test_a.py", logging(&["big", "small"]));
    run(&project, "-- pytest lib").exits(0);
    assert_eq!(project.started(), ["small"]);
    assert_eq!(project.result("test_a.py::test_big")["suite"], "pytest:lib");
}

#[test]
#[ignore = "needs pytest"]
fn another_plugins_loop_starts_no_withheld_test() {
    let project = project(&skip("*::test_big"));
    project.write("test_a.py", logging(&["big", "small"]));
    let conftest = "
import pytest
class Loop:
    @pytest.hookimpl(tryfirst=True, hookwrapper=WRAPS)
    def pytest_runtestloop(self, session):
        for item in session.items:
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        yield
def pytest_configure(config): config.pluginmanager.register(Loop())";
    project.write("conftest.py", conftest.replace("WRAPS", "True"));
    run(&project, "-- pytest").exits(2).says("not asked for");
    assert!(project.started().is_empty());

    let plain = conftest.replace("WRAPS", "False");
    project.write("conftest.py", plain.replace("yield", "return True"));
    run(&project, "-- pytest").exits(0);
    assert_eq!(project.started(), ["small"]);
}

fn two_folders(manifest: &str) -> Project {
    let project = project(manifest);
    project.write("one/test_a.py", logging(&["a"]));
    project.write("two/test_b.py", logging(&["big"]));
    project
}

#[test]
#[ignore = "needs pytest"]
fn a_skip_that_the_selection_leaves_out_is_accounted_for() {
    for (pattern, selection) in [
        ("two/test_b.py::test_big", "one"),
        ("two/test_b.py::test_big", "--ignore two"),
        ("*::test_big", "one/test_a.py::test_a"),
        ("*::test_big", "-k 'not big'"),
    ] {
        let project = two_folders(&skip(pattern));
        run(&project, &format!("-- pytest {selection}")).exits(0);
        assert_eq!(project.started(), ["a"]);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_skip_of_a_renamed_test_stops_the_run() {
    let project = two_folders(&skip("two/test_b.py::test_large"));
    for line in ["-- pytest", "-- pytest one"] {
        run(&project, line).exits(2).says("matches no test");
    }
    assert!(project.started().is_empty());
}

#[test]
#[ignore = "needs pytest"]
fn a_run_is_filtered_only_if_it_leaves_tests_out() {
    let project = two_folders("");
    let filters = |selection: &str| {
        run(&project, &format!("-- pytest {selection}")).exits(0);
        project.records("run")[0]["filters"].clone()
    };
    let whole = filters("");
    assert_eq!(filters("one two -k test"), whole);
    assert_eq!(filters("one"), json!(["one"]));
    assert_eq!(filters("-k big"), json!(["-k big"]));
}

#[test]
#[ignore = "needs pytest"]
fn any_text_can_be_in_an_id_or_a_failure() {
    let source = r#"
@pytest.mark.parametrize('n', ['a b::c*', 'é\t\n"', 'x' * 9000])
def test_1(n): pass
def test_2(): raise ValueError('\udc80\x1e' + 'y' * 100_000)"#;
    let project = with_module("", source);
    run(&project, "-- pytest").exits(1).says("3 passed");
    assert_eq!(project.result("test_a.py::test_2")["outcome"], "fail");
}

#[test]
#[ignore = "needs pytest"]
fn a_run_of_one_file_is_no_full_run() {
    let project = project("[run]\nmin-passed = { pytest = 2 }");
    project.write("test_a.py", logging(&["a"]));
    project.write("test_b.py", logging(&["b"]));
    run(&project, "-- pytest test_b.py").exits(0);
    let audit = project.command("audit --milestone 1.0 --format json report.jsonl");
    assert_eq!(audit.ran().json()["runs"][0]["full"], false);
}

#[test]
#[ignore = "needs pytest"]
fn an_ignore_or_a_folder_that_is_no_argument_filters_the_run() {
    let project = two_folders("");
    let filters = || project.records("run")[0]["filters"].clone();
    let call = run(&project, "-- pytest");
    call.env("PYTEST_ADDOPTS", "--ignore=two").exits(0);
    assert_eq!(filters(), json!(["--ignore=two"]));
    run(&project, "-- pytest -o testpaths=one").exits(0);
    assert_eq!(filters(), json!(["-o testpaths=one"]));
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_moved_out_of_a_module_with_no_tests_stops_the_run() {
    let project = project(&skip("test_old.py::test_big"));
    project.write("test_new.py", logging(&["big"]));
    for old in [
        "import pytest; pytest.importorskip('absent')",
        "import absent",
    ] {
        project.write("test_old.py", old);
        run(&project, "-- pytest").exits(2).says("matches no test");
    }
    assert!(project.started().is_empty());
}

#[test]
#[ignore = "needs pytest"]
fn a_link_starts_no_withheld_test() {
    for (named, given, code) in [("two", "link", 0), ("link", "two", 0)] {
        let project = two_folders(&skip(&format!("{named}/test_b.py::test_big")));
        project.shell("ln -s two link");
        run(&project, &format!("-- pytest one {given}")).exits(code);
        assert!(!project.started().contains(&"big".to_owned()));
    }
}

#[test]
#[ignore = "needs pytest"]
fn tests_of_two_files_that_share_an_id_stop_the_run() {
    let project = project(&entry("b/test_x.py::test_big", "all = 'skip'"));
    for folder in ["a", "b"] {
        project.write(&format!("{folder}/__init__.py"), "");
        project.write(&format!("{folder}/test_x.py"), logging(&["big"]));
    }
    project.write("root/keep", "");
    let ran = run(&project, "-- pytest --rootdir root -o pythonpath=.. a b");
    ran.env("PYTHONPATH", ".")
        .exits(2)
        .says("cannot tell them apart");
    assert!(project.started().is_empty());
}
