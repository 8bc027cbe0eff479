//! CTest's console output and its `Test.xml`.

use super::check;
use crate::support::*;

/// The log of a run of the one test `job`, which printed these lines under `-VV`.
fn log(lines: &[&str], status: &str) -> String {
    let shown: String = lines.iter().map(|line| format!("1: {line}\n")).collect();
    format!(
        "Test project /b\n    Start 1: job\n{shown}\
         1/1 Test #1: job ....{status}  0.02 sec\n\n0% tests passed, 1 tests failed out of 1\n"
    )
}

/// The log of `command`, a GoogleTest program whose one test passes.
fn gtest_log(command: &str, status: &str) -> String {
    let lines = [
        &format!("Test command: {command}"),
        "[==========] Running 1 test from 1 test suite.",
        "[ RUN      ] Heap.Grows",
        "[       OK ] Heap.Grows (0 ms)",
        "[==========] 1 test from 1 test suite ran. (0 ms total)",
        "[  PASSED  ] 1 test.",
    ];
    log(&lines, status)
}

#[test]
fn each_status_on_the_console_has_its_outcome() {
    let project = Project::new("");
    for (status, outcome) in [
        (
            "***Failed  Required regular expression not found. Regex=[a ...\nb\n]",
            "fail",
        ),
        (
            "***Failed  Error regular expression found in output. Regex=[timeout . x]",
            "fail",
        ),
        ("Subprocess terminated***Exception: ", "crash"),
        ("***Exception: SegFault", "crash"),
        ("***Timeout ", "timeout"),
        ("***Not Run ", "missing"),
    ] {
        check(&project, log(&[], status)).exits(1).lacks("cut off");
        assert_eq!(
            project.each("outcome"),
            format!("job={outcome}"),
            "{status}"
        );
    }
}

#[test]
fn a_program_behind_a_launcher_is_the_suite() {
    let project = Project::new("");
    for command in [
        r#"/usr/bin/mpiexec "-n" "2" "/b/heap_test""#,
        r#"/usr/bin/mpirun.openmpi "--hostfile" "/etc/hosts" "/b/heap_test" "/data/in""#,
        r#"/usr/bin/cmake "-E" "env" "A=/x" "/opt/compute-sanitizer" "/b/heap_test""#,
        r#"/b/heap_test "/data/in""#,
    ] {
        check(&project, gtest_log(command, "   Passed")).exits(0);
        assert_eq!(project.each("suite"), "Heap.Grows=heap_test", "{command}");
    }
}

#[test]
fn a_test_that_is_one_case_is_also_matched_by_ctests_name() {
    let project = Project::new(&entry("job", "all = 'fail'"));
    check(&project, gtest_log("/b/heap_test", "   Passed")).exits(1);
    assert_eq!(project.each("verdict"), "Heap.Grows=unexpected-pass");
}

/// A `Test.xml` with the one test `job`.
fn test_xml(status: &str, results: &str) -> String {
    let test =
        format!("<Test Status='{status}'><Name>job</Name><Results>{results}</Results></Test>");
    format!("<Site><Testing><TestList><Test>./job</Test></TestList>{test}</Testing></Site>")
}

#[test]
#[ignore = "needs CMake"]
fn test_xml_and_the_console_agree() {
    let project = Project::new("");
    let tests = r#"
        cmake_minimum_required(VERSION 3.21)
        project(oracle NONE)
        include(CTest)
        add_test(NAME passes COMMAND true)
        add_test(NAME fails COMMAND sh -c "seq 500; echo sums differ; exit 1")
        add_test(NAME killed COMMAND sh -c "kill -TERM $$")
        add_test(NAME slow COMMAND sleep 60)
        add_test(NAME absent COMMAND /no/such/program)
        add_test(NAME off COMMAND true)
        add_test(NAME silent COMMAND true)
        set_tests_properties(slow PROPERTIES TIMEOUT 0.1)
        set_tests_properties(off PROPERTIES DISABLED 1)
        set_tests_properties(silent PROPERTIES PASS_REGULAR_EXPRESSION "no timeout")
    "#;
    project.write("CMakeLists.txt", tests);
    project.shell("cmake -B build . && ! ctest --test-dir build -T Test > ctest.log");
    project.shell("cp build/Testing/*/Test.xml .");
    for file in ["ctest.log", "Test.xml"] {
        project
            .command(&format!("check --device gb10 {file}"))
            .exits(1);
        let outcomes = "absent=missing fails=fail killed=crash off=skip passes=pass \
                    silent=fail slow=timeout";
        assert_eq!(project.each("outcome"), outcomes, "{file}");
        assert!(project.records("error").is_empty(), "{file}");
    }
    assert!(text(&project.result("fails")["message"]).ends_with("sums differ"));
}

#[test]
fn test_xml_tells_a_crash_and_a_skip_from_a_failure() {
    let project = Project::new("");
    for (status, key, value, outcome) in [
        ("failed", "Exit Code", "Failed", "fail"),
        ("failed", "Exit Code", "Subprocess aborted", "crash"),
        ("failed", "Exit Code", "Timeout", "timeout"),
        ("notrun", "Completion Status", "SKIP_RETURN_CODE=4", "skip"),
        (
            "notrun",
            "Completion Status",
            "Fixture dependency failed",
            "missing",
        ),
    ] {
        let named =
            format!("<NamedMeasurement name='{key}'><Value>{value}</Value></NamedMeasurement>");
        check(&project, test_xml(status, &named)).exits(1);
        assert_eq!(project.each("outcome"), format!("job={outcome}"));
    }
}

fn compressed(base64: &str) -> String {
    let value = format!("<Value encoding='base64' compression='gzip'>{base64}</Value>");
    test_xml("failed", &format!("<Measurement>{value}</Measurement>"))
}

#[test]
fn compressed_output_is_read() {
    let project = Project::new(&entry("job", "all = 'fail'\nmessage = 'sums differ'"));
    check(&project, compressed("eJwrLs0tVkjJTEtLLeICAB6pBGM=")).exits(0);
}

#[test]
fn damaged_compressed_output_is_red() {
    let project = Project::new(&entry("job", "all = 'fail'"));
    check(&project, compressed("AAAA"))
        .exits(1)
        .says("output of `job` is damaged");
}

#[test]
fn a_test_xml_that_is_cut_off_is_red() {
    let whole = test_xml("passed", "");
    check(&Project::new(""), whole.replace("</Testing></Site>", ""))
        .exits(1)
        .says("cut off");
}

#[test]
fn ctests_other_files_are_refused() {
    check(&Project::new(""), "<Site><Build/></Site>")
        .exits(2)
        .says("give Test.xml");
}
