//! From many failures, or an old list, to a short and exact manifest.

use crate::support::*;

/// Ten files of 50 tests. Seven fail, for six causes, with numbers that differ in each run.
const SUITE: &str = r#"
import os, random, pytest
def says(cause, error):
    n, address = random.randrange(1000, 10**9), hex(random.getrandbits(47))
    return [
        f"Expected equality of these values:\n  cudaSuccess\n    Which is: 0\n  status\n    Which is: {error or 101}",
        f"REQUIRE( status == cudaSuccess )\nwith expansion:\n  {error or 1} == 0",
        f"CUDA error at pool.cu:{n % 900}: {'cudaErrorIllegalAddress' if error else 'cudaErrorMemoryAllocation'} for {n} bytes",
        f"called `Result::unwrap()` on an `Err` value: DriverError(CUDA_ERROR_{'UNKNOWN' if error else 'NOT_SUPPORTED'}) at {address}",
        f"free memory fell by {n} bytes, from {n * 3}",
        f"took {random.random() * 90:.1f} ms, which is more than its budget",
    ][cause]
@pytest.mark.parametrize("n", range(50))
def test_case(n):
    file = int(__name__[-1])
    is_changed = os.environ.get("CHANGE") == f"{file}/{n}"
    if file < 7 or is_changed:
        pytest.fail(says(file % 6, 102 if is_changed else None), pytrace=False)
"#;

fn pytest(project: &Project) -> Call {
    let call = project
        .command("run -- pytest -p no:cacheprovider")
        .on("gb10");
    call.env("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
}

/// Adds the entries that a run has printed.
fn paste(project: &Project, ran: &Ran) {
    let entries = ran.out.split("    [[expect]]\n").skip(1);
    let keys = entries.map(|rest| rest.split("rerun:").next().unwrap());
    let entries =
        keys.map(|keys| format!("[[expect]]\n{keys}reason = 'Known.'\npermanent = true\n"));
    project.manifest(&entries.collect::<String>());
}

#[test]
#[ignore = "needs pytest"]
fn hundreds_of_failures_become_a_short_manifest_that_holds() {
    let project = Project::new("");
    project.write("pytest.ini", "[pytest]\n");
    for file in 0..10 {
        project.write(&format!("test_{file}.py"), SUITE);
    }
    project.commit();
    let ran = pytest(&project).exits(1);
    let others = ran
        .out
        .lines()
        .filter(|line| !line.starts_with("test test_"));
    assert!(others.count() <= 120, "{}", ran.out);

    let line = ran
        .out
        .lines()
        .find_map(|line| line.strip_prefix("  gpu-expect "))
        .unwrap();
    project.command(line).exits(2).says("reason cannot be");
    let with_reason = line.replacen("TODO", "'No prefetch.'", 1);
    project
        .command(&with_reason)
        .exits(2)
        .says("issue cannot be");
    project
        .command(&with_reason.replace("TODO", "'#1'"))
        .exits(0);
    let manifest = project.read("expectations.toml");
    assert!(manifest.lines().count() <= 80, "{manifest}");
    let diff = project
        .command("diff --base HEAD")
        .ran()
        .says("7 changes")
        .out
        .clone();
    assert!(diff.lines().count() <= 24, "{diff}");

    for _ in 0..10 {
        pytest(&project).exits(0);
    }
    for change in ["0/3", "1/0", "2/49", "3/7", "8/1"] {
        pytest(&project)
            .env("CHANGE", change)
            .exits(1)
            .says("1 failed");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_printed_entry_names_a_star_and_no_other_parameter() {
    let project = Project::new("");
    let source = "import pytest\n@pytest.mark.parametrize('op', ['+', '*', '**'])\ndef test_op(op): assert op != '**'";
    project.write("test_a.py", source);
    paste(&project, pytest(&project).exits(1).says("exact = true"));
    pytest(&project).exits(0);
}

#[test]
#[ignore = "needs CTest and GoogleTest"]
fn a_printed_entry_spares_a_namesake_in_another_program() {
    let recipe = "echo '#include <gtest/gtest.h>
        TEST(A, B) { ASSERT_FALSE(getenv(\"BAD\")); }' | c++ -x c++ - -lgtest -lgtest_main -o good && cp good bad";
    let project = Project::new("").with_compiled(recipe);
    let [good, bad] = ["good", "bad"].map(|name| project.path(name));
    let tests = format!(
        "add_test(g {good:?})\nadd_test(b {bad:?})\nset_tests_properties(b PROPERTIES ENVIRONMENT BAD=1)"
    );
    project.write("CTestTestfile.cmake", tests);
    let ctest = || project.command("run -- ctest").on("gb10");
    paste(&project, ctest().exits(1).says("suite = \"bad\""));
    ctest().exits(0);
}

#[test]
fn a_crash_is_pinned_to_its_last_words() {
    let source = "#[test] fn t() { eprintln!(\"fatal: {}\", std::env::var(\"WHY\").unwrap()); std::process::abort() }";
    let project = Project::new("");
    project.write("t.rs", source);
    project.shell("rustc --test t.rs");
    let run = |why| project.command("run -- ./t").on("gb10").env("WHY", why);
    run("no advice here").exits(1);
    project
        .command("update report.jsonl --allow-simulated --reason Known. --permanent")
        .exits(0);
    run("no advice here").exits(0);
    run("heap corrupted").exits(1);
}

fn update(project: &Project, reports: &str) -> Call {
    project.command(&format!("update {reports} --reason Known. --permanent"))
}

#[test]
fn a_wildcard_is_drafted_only_where_all_of_its_tests_fail_alike() {
    let project = Project::new("");
    let names = ["a::x", "a::y", "a::z", "b::x", "b::y", "b::z"];
    let mut tests = Vec::from(names.map(|name| (name, Some("no pool here"))));
    tests.push(("b::fine", None));
    project.night("r.jsonl", "gb10", &tests).exits(1);
    update(&project, "r.jsonl")
        .exits(0)
        .says("added a::*")
        .says("added b::z")
        .lacks("b::*");
}

#[test]
fn a_name_that_is_gone_is_removed_unless_it_is_a_skip_or_another_jobs() {
    let fails = |name| entry(name, "unified = 'fail'");
    let project = Project::new(
        &(fails("a::gone") + &fails("Other.Job") + &entry("a::huge", "unified = 'skip'")),
    );
    project
        .night("r.jsonl", "gb10", &[("a::here", None)])
        .exits(0);
    update(&project, "r.jsonl")
        .exits(0)
        .says("removed a::gone")
        .says("1 edit");
}

#[test]
fn a_test_that_has_changed_back_and_forth_is_left_to_the_user() {
    let project = Project::new("");
    for (night, failure) in [Some("no pool here"), None, Some("no pool here")]
        .into_iter()
        .enumerate()
    {
        project.write("night", night.to_string());
        project.commit();
        project
            .night(&format!("reports/{night}.jsonl"), "gb10", &[("t", failure)])
            .ran();
    }
    update(&project, "reports")
        .exits(1)
        .says("back and forth")
        .says("0 edits");
}

fn import(project: &Project, list: &str, options: &str) -> Call {
    project.write("list", list);
    project.command(&format!(
        "import --on all --reason Known. --permanent {options} list"
    ))
}

#[test]
fn import_keeps_a_lines_own_reason_and_outcome() {
    let project = Project::new("");
    let list = "a.py::t[x-tp:2] SKIP (bug 7)\nB.c,Crash\nD.e\nfull:GH200/a.py::u SKIP (Arm)\n";
    import(&project, list, "--as fail")
        .exits(1)
        .says("added 3 patterns")
        .says("1 left to you");
    let manifest = project.read("expectations.toml");
    for wanted in [
        "test = \"a.py::t[x-tp:2]\"\nall = \"skip\"\nreason = \"Known. (bug 7)\"",
        "test = \"B.c\"\nall = \"crash\"",
        "test = \"D.e\"\nall = \"fail\"",
    ] {
        assert!(manifest.contains(wanted), "{manifest}");
    }
}

#[test]
fn import_writes_nothing_from_what_it_does_not_understand() {
    let project = Project::new("");
    let before = project.read("expectations.toml");
    for list in [
        "{\n  \"off\": [\n    \"Copy\"\n  ]\n}\n",
        "- tests:\n  - a::b\n",
        "import json\nprint(1)\n",
        "OFF=(\n\"a.py::b\"\n)\nprintf -- ' --deselect %s' \"${OFF[@]}\"\n",
    ] {
        let ran = import(&project, list, "").ran();
        assert_ne!(ran.says("import reads names one to a line").code, Some(0));
        assert_eq!(project.read("expectations.toml"), before);
    }
}

#[test]
fn when_knows_the_driver_the_hosts_memory_and_mig() {
    let project = Project::new("");
    let facts = project.command("probe --json --simulate h100").exits(0).out;
    project.write("mig.json", facts.replace("HBM3", "HBM3 MIG 1g.10gb"));
    project
        .command("probe --simulate mig.json")
        .exits(0)
        .says("driver: 580.65.06")
        .says("mig yes");
    for (when, holds) in [
        ("driver = '= 580', mig = true", true),
        ("driver = '>= 580.65.7'", false),
        ("host-memory = '> 1GiB'", true),
        ("host-memory = '< 1GiB'", false),
        ("mig = false", false),
    ] {
        project.manifest(&entry("t", &format!("all = 'skip'\nwhen = {{ {when} }}")));
        project.mock("t other").on("mig.json").exits(0);
        assert_eq!(
            project.result("t")["outcome"] == "withheld",
            holds,
            "{when}"
        );
    }

    // A version that cannot be compared must not pass for one that does not match.
    project.write("odd.json", facts.replace("580.65.06", "580-beta"));
    project.manifest(&entry("t", "all = 'skip'\nwhen = { driver = '= 580' }"));
    project
        .mock("t other")
        .on("odd.json")
        .exits(2)
        .says("driver");
}

#[test]
fn a_drafted_error_code_does_not_accept_a_longer_one() {
    let project = Project::new("");
    project.script("t", "echo alloc failed: error $CODE; exit 1");
    let run = |code| {
        project
            .command("run --kind exe -- ./t")
            .on("gb10")
            .env("CODE", code)
    };
    paste(&project, &run("1").exits(1));
    run("1").exits(0);
    run("1.").exits(0);
    run("101").exits(1);
}
