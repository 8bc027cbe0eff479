//! The command lines of public projects' CI, each on a small project with one red test.

use super::{run, with_ctest, with_gtest, with_pytest};
use crate::support::*;

#[test]
#[ignore = "needs CTest and GoogleTest"]
fn those_of_ctest() {
    let project = with_gtest(with_ctest(""), "TEST(A, Good) {}\nTEST(A, Bad) { FAIL(); }");
    let program = project.path("t");
    project.write("CTestTestfile.cmake", format!(
        "add_test(t {program:?})\nset_tests_properties(t PROPERTIES LABELS main RESOURCE_GROUPS 3,gpus:1)"));
    project.write(
        "CMakePresets.json",
        r#"{"version": 3,
        "configurePresets": [{"name": "c", "binaryDir": "${sourceDir}"}],
        "testPresets": [{"name": "gpu", "configurePreset": "c"}]}"#,
    );

    for (line, written) in [
        ("ctest --output-on-failure", ""),
        ("ctest --verbose", ""),
        ("ctest -j4 --output-on-failure", ""),
        ("ctest --test-dir . --timeout 900", ""),
        ("ctest -L main --verbose --timeout 900", ""),
        ("ctest -E slow --output-on-failure", ""),
        (
            "env GTEST_OUTPUT=xml:out/ ctest --no-tests=error --output-on-failure -j20",
            "out/t.xml",
        ),
        (
            "ctest --output-on-failure --timeout 6000 --output-junit all.xml",
            "all.xml",
        ),
        (
            "ctest --no-compress-output -T Test --verbose",
            "Testing/TAG",
        ),
        ("ctest --output-log log.txt --preset=gpu", "log.txt"),
        ("ctest --repeat until-pass:3", ""),
    ] {
        run(&project, line).exits(1);
        assert_eq!(project.each("outcome"), "A.Bad=fail A.Good=pass", "{line}");
        assert!(project.path(written).exists(), "{line}");
    }
    assert_eq!(project.attempts("A.Bad"), 3);

    project.shell("cp \"$FIXTURES/checkers/compute-sanitizer\" .");
    run(&project, "./compute-sanitizer --tool memcheck ./t").exits(1);
    assert_eq!(project.each("outcome"), "A.Bad=fail A.Good=pass");
}

/// The options of some projects' plugins. `--forked` runs each test in a child, as pytest-forked does.
const OTHER_PLUGINS: &str = "
import os, pickle, pytest
from _pytest.runner import runtestprotocol

def pytest_addoption(parser):
    parser.addoption('--shard-id')
    parser.addoption('--make-reports')
    parser.addoption('--forked', action='store_true')

def pytest_runtest_protocol(item):
    if not item.config.option.forked:
        return None
    reader, writer = os.pipe()
    if os.fork() == 0:
        os.write(writer, pickle.dumps([report._to_json() for report in runtestprotocol(item, log=False)]))
        os._exit(0)
    os.close(writer)
    for report in pickle.load(open(reader, 'rb')):
        item.ihook.pytest_runtest_logreport(report=pytest.TestReport._from_json(report))
    os.wait()
    return True
";

#[test]
#[ignore = "needs pytest, with xdist, cov and timeout"]
fn those_of_pytest() {
    let project = with_pytest("def test_good(): pass\ndef test_red(): assert False");
    project.shell("cp \"$FIXTURES/checkers/compute-sanitizer\" .");
    project.write("conftest.py", OTHER_PLUGINS);
    project.script("tests.sh", "exec pytest \"$@\"");

    for line in [
        "-- timeout 600 python3 -m pytest -m 'not slow' --maxfail 50",
        "-- ./compute-sanitizer --target-processes all pytest",
        "-- pytest --timeout 60",
        "-- python3 -m pytest --pyargs test_a",
        "-- pytest -s -n 2 --forked",
        "-- pytest --deselect test_b.py --shard-id=0",
        "-- pytest --make-reports=gpu",
        "-- pytest --junitxml=out.xml -n 2 --dist=loadscope --cov",
        "-- pytest -n auto --dist loadscope",
        "--kind pytest -- ./tests.sh --junitxml=script.xml",
    ] {
        project.command(&format!("run {line}")).on("h100").exits(1);
        assert_eq!(
            project.each("outcome").replace("test_a.py::", ""),
            "test_good=pass test_red=fail",
            "{line}"
        );
    }
    for file in ["out.xml", "script.xml"] {
        assert!(project.read(file).contains("test_red"));
    }
}

#[test]
fn that_of_cargo_runs_the_doc_tests() {
    let project = Project::new("");
    project.write(
        "Cargo.toml",
        "[package]\nname = 'a'\nedition = '2021'\n[features]\ncuda = []\n[workspace]",
    );
    project.write(
        "src/lib.rs",
        "//! ```\n//! panic!(\"in the docs\")\n//! ```\n#[test] fn good() {}",
    );
    run(&project, "cargo test --features cuda")
        .exits(1)
        .says("in the docs");
}

#[test]
#[ignore = "needs CTest and make"]
fn the_rest_are_refused_with_a_command_that_works() {
    let project = with_ctest("add_test(t touch began)");
    project.script("torchrun", "touch began");
    project.script("tool", "touch began");
    project.script("uv", "shift; exec python3 \"$@\"");
    for (line, advice) in [
        ("ctest -S script.cmake", "ctest -T Test"),
        ("make test -j8", "ctest --test-dir"),
        ("cmake --build . --target test", "ctest --test-dir"),
        ("./uv run -m warp.tests", "pytest"),
        ("./torchrun script.py", "-m pytest"),
        ("cargo xtask test", "cargo test"),
        ("./tool ./t", "--launcher"),
    ] {
        run(&project, line).exits(2).says(advice);
    }
    assert!(!project.path("began").exists());
}
