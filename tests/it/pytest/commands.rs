//! The ways to start pytest.

use super::{logging, project, run, with_module};

const STICKY: &str = "
def test_1(): gpu.launch_faulting_kernel()
def test_2(): assert gpu.allocate(8) == 0";

#[test]
#[ignore = "needs pytest"]
fn python_m_and_launchers_work_as_pytest_does() {
    let project = with_module("", STICKY);
    // It passes output on through a pipe of its own, and no input at all.
    project.script("relay", "\"$@\" </dev/null | cat");
    for line in [
        "-- python3 -m pytest",
        "-- env A=1 pytest",
        "--launcher ./relay -- pytest",
        "--kind pytest -- ./relay python3 -m pytest",
    ] {
        let ran = run(&project, line).exits(1);
        let wanted = "test_a.py::test_1=fail test_a.py::test_2=pass";
        assert_eq!(project.each("outcome"), wanted, "{line}\n{}", ran.all);
        assert!(project.records("error").is_empty(), "{line}\n{}", ran.all);
    }
}

#[test]
#[ignore = "needs pytest and Open MPI"]
fn each_rank_reports_on_each_test() {
    let source = "
def test_1(): assert os.environ['OMPI_COMM_WORLD_RANK'] == '0'
def test_2(): pass";
    let project = with_module("", source);
    let line = "-- mpirun --allow-run-as-root --oversubscribe -n 2 pytest";
    run(&project, line).exits(1);
    let wanted = "test_a.py::test_1=fail test_a.py::test_2=pass";
    assert_eq!(project.each("outcome"), wanted);
    assert_eq!(project.attempts("test_a.py::test_2"), 2);
}

#[test]
#[ignore = "needs pytest"]
fn no_test_runs_if_the_plugin_cannot_be_loaded() {
    let project = project("");
    project.write("test_a.py", logging(&["a"]));
    let ran = run(&project, "-- python3 -E -m pytest").ran();
    // Only later versions of pytest call it a usage error.
    assert!(matches!(ran.code, Some(2 | 3)), "{}", ran.all);
    ran.says("gpu_expect_pytest");
    assert!(project.started().is_empty());
}

#[test]
#[ignore = "needs pytest"]
fn a_test_sees_the_users_environment_and_can_start_its_own_pytest() {
    let source = "
import subprocess, sys
def test_1():
    assert os.environ['PYTHONPATH'] == 'mine'
    assert sys.argv[1:] == ['-k', 'test_1']
    assert subprocess.call(['pytest', '-k', 'test_2']) == 0
def test_2(): gpu.log('inner')";
    let project = with_module("", source);
    let call = run(&project, "-- pytest -k test_1");
    call.env("PYTHONPATH", "mine").exits(0);
    assert_eq!(project.started(), ["inner"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_debugger_gets_the_one_test_with_its_output_uncaptured() {
    let project = project("");
    let printing = "def test_b(): gpu.log('b'); print('in plain sight')";
    project.write("test_a.py", logging(&["a"]) + printing);
    let line = "--debugger env -- python3 -m pytest -k test_b";
    run(&project, line).exits(0).says("in plain sight");
    assert_eq!(project.started(), ["b"]);
}

#[test]
#[ignore = "needs pytest"]
fn the_printed_command_reruns_only_that_test() {
    let project = project("");
    let failing = "@pytest.mark.parametrize('n', ['a b'])\ndef test_b(n): gpu.log('b'); assert 0";
    project.write("tests/test_a.py", logging(&["a"]) + failing);
    let ran = run(&project, "-- pytest -q tests").exits(1);
    let (_, rerun) = ran.out.split_once("rerun: gpu-expect run ").unwrap();
    run(&project, rerun.lines().next().unwrap()).exits(1);
    assert_eq!(project.started(), ["a", "b", "b"]);
}
