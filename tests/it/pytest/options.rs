//! pytest's options hold, or are refused by name.

use super::{logging, project, run, with_module};
use crate::support::entry;

#[test]
#[ignore = "needs pytest"]
fn the_selection_in_arguments_and_addopts_holds() {
    let project = project("");
    let slow = "@pytest.mark.slow\ndef test_slow(): gpu.log('slow')";
    project.write("test_a.py", logging(&["a", "b", "c"]) + slow);
    let settings = "[pytest]\npythonpath = .\nmarkers = slow\naddopts = -m 'not slow'";
    project.write("pytest.ini", settings);
    let line = "-- pytest -k 'not test_b' --deselect test_a.py::test_c";
    run(&project, line).exits(0);
    assert_eq!(project.started(), ["a"]);
}

#[test]
#[ignore = "needs pytest"]
fn x_stops_at_the_first_failure_that_is_not_expected() {
    let source = "
def test_1(): assert 0
def test_2(): gpu.log('2'); assert 0
def test_3(): gpu.log('3')";
    let project = with_module(&entry("*::test_1", "all = 'fail'"), source);
    run(&project, "-- pytest")
        .env("PYTEST_ADDOPTS", "-x")
        .exits(1);
    assert_eq!(project.started(), ["2"]);
}

#[test]
#[ignore = "needs pytest"]
fn n_runs_tests_side_by_side_in_workers_of_ours() {
    let source = "
import time
@pytest.mark.parametrize('own,other', ['ab', 'ba'])
def test_meet(own, other, tmp_path):
    gpu.log(own)
    open(own, 'w').close()
    while not os.path.exists(other): time.sleep(0.01)
    assert tmp_path.exists() and os.environ['PYTEST_XDIST_WORKER'] in ('gw0', 'gw1')";
    let project = with_module("", source);
    run(&project, "-- pytest -n 2 --basetemp scratch").exits(0);
    assert_eq!(project.processes(), 2);
}

#[test]
#[ignore = "needs pytest"]
fn s_shows_what_tests_print() {
    let project = with_module("", "def test_1(): print('in plain sight')");
    run(&project, "-- pytest").exits(0).lacks("in plain sight");
    run(&project, "-- pytest -s")
        .exits(0)
        .says("in plain sight");
}

#[test]
#[ignore = "needs pytest"]
fn what_cannot_be_honoured_is_refused_by_name() {
    let project = project("");
    project.write("test_a.py", logging(&["a"]));
    for (arguments, flag) in [
        ("--pdb", "--pdb"),
        ("--lf", "--last-failed"),
        ("--cov . --cov-fail-under 90", "--cov-fail-under"),
        ("--no-such-flag", "--no-such-flag"),
    ] {
        let ran = run(&project, &format!("-- pytest {arguments}")).exits(2);
        ran.says(flag);
    }
    assert!(project.started().is_empty());
}

#[test]
#[ignore = "needs pytest"]
fn coverage_adds_up_over_workers() {
    let source = "
import lib
def test_1(): lib.first(); gpu.launch_faulting_kernel()
def test_2(): lib.second()";
    let project = with_module(&entry("*::test_1", "all = 'fail'"), source);
    project.write("lib.py", "def first():\n  pass\ndef second():\n  pass\n");
    run(&project, "-- pytest --cov lib").exits(0);
    project.shell("coverage report --fail-under 100");
}

#[test]
#[ignore = "needs pytest"]
fn under_n_the_folder_that_workers_share_is_new_for_each_run() {
    let source = "
def test_1(tmp_path_factory):
    (tmp_path_factory.getbasetemp().parent / 'made once').mkdir()";
    let project = with_module("", source);
    for flags in ["", "", "--basetemp scratch", "--basetemp scratch"] {
        run(&project, &format!("-- pytest -n 2 {flags}")).exits(0);
    }
    assert!(project.path("scratch/made once").exists());
}

#[test]
#[ignore = "needs pytest"]
fn a_conftest_is_told_the_number_of_workers() {
    let project = with_module("", "def test_1(): pass");
    project.write(
        "conftest.py",
        "import os\nassert os.environ['PYTEST_XDIST_WORKER_COUNT'] == '1'",
    );
    for workers in ["auto", "8"] {
        run(
            &project,
            &format!("-- pytest -n {workers} --maxprocesses 1"),
        )
        .exits(0);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_withheld_test_does_not_start_in_an_xdist_group_or_without_marks() {
    let source = "
@pytest.mark.xdist_group('gpu')
def test_huge(): gpu.log('huge')
def test_small(): gpu.log('small')";
    for flags in ["-n 1 --dist loadgroup", "-p no:skipping"] {
        let project = with_module(&entry("test_a.py::test_huge", "all = 'skip'"), source);
        project
            .command(&format!("exec -- pytest {flags}"))
            .on("gb10")
            .exits(0);
        assert_eq!(project.started(), ["small"], "{flags}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn nothing_that_excuses_a_test_excuses_the_teardown_of_a_wide_fixture() {
    let fixture = "
@pytest.fixture(scope='module', autouse=True)
def pool():
    yield
    raise RuntimeError('it leaked')
def test_0(): pass";
    let known = entry("*::test_1", "all = 'fail'");
    for (test, manifest, flags) in [
        ("@pytest.mark.xfail\ndef test_1(): assert 0", "", ""),
        ("def test_1(): assert 0", &*known, "--reruns 1"),
        ("def test_1(): pytest.exit('enough')", &*known, ""),
    ] {
        let project = with_module(manifest, &format!("{fixture}\n{test}"));
        run(&project, &format!("-- pytest {flags}"))
            .exits(1)
            .says("it leaked");
    }
}
