//! Each framework's programs inside CTest, with the framework's own test
//! discovery.

use super::Framework;
use crate::support::*;

in_each!([gtest: Gtest, catch2: Catch2, catch3: Catch3, doctest: Doctest] {
    each_fault_of_a_discovered_case_costs_one_verdict,
    a_withheld_case_never_starts_in_a_test_that_is_kept_whole,
});

in_each!([names_catch2: Catch2, names_catch3: Catch3, names_doctest: Doctest] {
    discovered_names_with_special_characters_share_a_process,
    a_script_that_may_select_a_withheld_hidden_case_stops_the_run,
});

/// Builds a project whose target `suite` is a copy of the compiled suite.
fn build(framework: Framework, manifest: &str, tests: &str) -> Project {
    let project = framework.project(manifest);
    let lists = format!(
        "cmake_minimum_required(VERSION 3.22)
         project(Demo C)
         enable_testing()
         add_executable(suite empty.c)
         add_custom_command(TARGET suite POST_BUILD COMMAND cp ../suite suite)
         {tests}"
    );
    project.write("CMakeLists.txt", lists);
    project.write("empty.c", "int main(void) {}");
    project.shell("cmake -S . -B build && cmake --build build");
    project
}

fn discovery(framework: Framework) -> &'static str {
    match framework {
        Framework::Gtest => "include(GoogleTest)\ngtest_discover_tests(suite)",
        Framework::Catch2 => {
            "include(/usr/lib/cmake/Catch2/Catch.cmake)\ncatch_discover_tests(suite)"
        }
        Framework::Catch3 => {
            "include($ENV{CATCH2_3_PREFIX}/lib/cmake/Catch2/Catch.cmake)
             catch_discover_tests(suite)"
        }
        Framework::Doctest => {
            "include(/usr/lib/cmake/doctest/doctest.cmake)\ndoctest_discover_tests(suite)"
        }
    }
}

fn run(project: &Project, arguments: &str) -> Call {
    let line = format!("run -- ctest --test-dir build {arguments}");
    project.command(&line).on("gb10")
}

fn each_fault_of_a_discovered_case_costs_one_verdict(framework: Framework) {
    let manifest = "[[needs]]\ntest = 'Faults.Hangs'\ntimeout = '300ms'\n".to_owned()
        + &entry("Faults.Exits", "unified = 'skip'");
    let project = build(framework, &manifest, discovery(framework));
    // What the suite prints before its listing spoils the first name for Catch2's discovery.
    run(&project, "-R ^Faults -E Before").exits(1);
    assert_eq!(
        project.each("outcome"),
        "Faults.Crashes=crash Faults.Exits=withheld Faults.Hangs=timeout \
         Faults.Oversize=fail Faults.StickyUnseen=fail Faults.StickyWaited=fail Faults.Then=pass"
    );
    assert_eq!(project.result("Faults.Then")["suite"], "suite");
    assert!(!project.started().contains(&"Exits".into()));
}

fn a_withheld_case_never_starts_in_a_test_that_is_kept_whole(framework: Framework) {
    let filter = framework.filter(&["Faults.Before", "Faults.Crash*", "Faults.Then"]);
    let tests = format!(
        "add_test(NAME all COMMAND suite {filter})
         set_tests_properties(all PROPERTIES PASS_REGULAR_EXPRESSION \"passed|PASSED\")"
    );
    let project = build(
        framework,
        &entry("Faults.Crashes", "unified = 'skip'"),
        &tests,
    );
    run(&project, "").exits(0);
    assert_eq!(project.each("outcome"), "Faults.Crashes=withheld all=pass");
    let mut started = project.started();
    started.sort();
    assert_eq!(started, ["Before", "Then"]);
}

fn discovered_names_with_special_characters_share_a_process(framework: Framework) {
    let project = build(
        framework,
        "[run]\nfresh-process = false\n",
        discovery(framework),
    );
    run(&project, r"-R '^name (a,b|a b|\[a\])$'").exits(0);
    let mut started = project.started();
    started.sort();
    assert_eq!(started, ["brackets", "comma", "space"]);
    assert_eq!(project.processes(), 1);
}

fn a_script_that_may_select_a_withheld_hidden_case_stops_the_run(framework: Framework) {
    let selection = match framework {
        Framework::Doctest => "--no-skip -tc=hidden",
        _ => "hidden",
    };
    let test = format!("add_test(NAME t COMMAND sh -c \"$<TARGET_FILE:suite> {selection}\")");
    let project = build(framework, &entry("hidden", "all = 'skip'"), &test);
    run(&project, "")
        .exits(2)
        .says("a withheld case could start");
    assert_eq!(project.started(), [""; 0]);
}
