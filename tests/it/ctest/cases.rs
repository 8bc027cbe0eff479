//! CTest tests that are opened into their cases.

use super::{outcomes, project, run};
use crate::support::*;

const MPIEXEC: &str = "mpiexec --allow-run-as-root --oversubscribe -n 2";

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn discovered_cases_share_a_process_only_if_the_manifest_lets_them() {
    for (manifest, processes) in [("", 5), ("[run]\nfresh-process = false\n", 1)] {
        let project = project(manifest, "discover(Pool.*:Bytes/*)");
        run(&project, "").exits(0).says("5 passed");
        assert_eq!(project.processes(), processes);
    }
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_programs_listing_serves_all_of_its_tests_environments() {
    let tests = r#"
        foreach(case Allocates Huge Frees)
          add_test(NAME ${case} COMMAND cases --gtest_filter=Pool.${case})
          set_tests_properties(${case} PROPERTIES ENVIRONMENT PROFILE=${case})
        endforeach()"#;
    let project = project("", tests);
    let listings = project.path("listings");
    run(&project, "").env("LISTINGS", listings).exits(0);
    // The second listing shows the filter that its `main` sets.
    assert_eq!(project.read("listings"), "listed\nlisted\n");
    assert_eq!(project.processes(), 3);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_case_has_its_own_name_and_is_matched_by_ctests() {
    let manifest = entry("gpu.Ends.Fails", "all = 'fail'");
    let project = project(&manifest, "discover(Ends.Fails TEST_PREFIX gpu.)");
    run(&project, "").exits(0);
    assert_eq!(outcomes(&project), ["cases Ends.Fails=fail"]);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_case_that_fails_only_in_company_passes() {
    let project = project("", "discover(Company.*)");
    run(&project, "").exits(0);
    assert_eq!(project.result("Company.NeedsQuiet")["outcome"], "pass");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn company_that_ctest_itself_would_give_a_case_counts() {
    let project = project(
        "",
        "add_test(NAME all COMMAND cases --gtest_filter=Company.*)",
    );
    run(&project, "-j2").exits(1);
    assert_eq!(project.result("Company.NeedsQuiet")["outcome"], "fail");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_crash_inside_one_ctest_test_costs_one_case() {
    let tests = "add_test(NAME all COMMAND cases --gtest_filter=Ends.Crashes:Ranks.Pass)";
    let project = project("", tests);
    run(&project, "").exits(1);
    let expected = ["cases Ends.Crashes=crash", "cases Ranks.Pass=pass"];
    assert_eq!(outcomes(&project), expected);
}

const TWO_COLOURS: &str = r#"
    foreach(colour blue red)
      add_test(NAME ${colour} COMMAND env COLOUR=${colour} $<TARGET_FILE:cases>
        --gtest_filter=Colour.*)
    endforeach()"#;

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_case_that_runs_in_two_ways_has_two_suites() {
    let manifest = entry("Colour.IsBlue", "all = 'fail'\nsuite = 'cases/red'");
    let project = project(&manifest, TWO_COLOURS);
    run(&project, "").exits(0);
    let expected = [
        "cases/blue Colour.IsBlue=pass",
        "cases/red Colour.IsBlue=fail",
    ];
    assert_eq!(outcomes(&project), expected);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_suites_name_does_not_depend_on_the_selection() {
    let project = project("", TWO_COLOURS);
    run(&project, "-R blue").exits(0);
    assert_eq!(outcomes(&project), ["cases/blue Colour.IsBlue=pass"]);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn an_entry_on_the_ctest_name_keeps_the_test_whole() {
    let tests = "add_test(NAME all COMMAND cases --gtest_filter=Pool.*:Ends.Fails)";
    let project = project(&entry("all", "all = 'fail'"), tests);
    run(&project, "").exits(0);
    assert_eq!(outcomes(&project), ["Demo all=fail"]);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn needs_on_the_ctest_name_cover_every_case() {
    let manifest = "[[needs]]\ntest = 'all'\nfresh-process = true\n";
    let project = project(
        manifest,
        "add_test(NAME all COMMAND cases --gtest_filter=Pool.*)",
    );
    run(&project, "").exits(0);
    assert_eq!(project.processes(), 3);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_filter_that_selects_no_case_is_no_pass() {
    let project = project(
        "",
        "add_test(NAME old COMMAND cases --gtest_filter=Renamed.Away)",
    );
    run(&project, "").ran().says("its arguments select no case");
    assert_eq!(outcomes(&project), ["Demo old=skip"]);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_program_that_dies_before_its_cases_leaves_the_others_running() {
    let tests = "discover(Pool.F*:Pool.H* PROPERTIES ENVIRONMENT DIES_AT_START=1)
                 discover(Ranks.Pass)";
    let project = project("", tests);
    run(&project, "").exits(1);
    let expected = "Pool.Frees=crash Pool.Huge=crash Ranks.Pass=pass";
    assert_eq!(project.each("outcome"), expected);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_program_that_cannot_list_before_its_fixture_runs_whole() {
    let tests = r#"
        script(download "touch data" FIXTURES_SETUP data)
        add_test(NAME all COMMAND cases --gtest_filter=Pool.*)
        set_tests_properties(all PROPERTIES FIXTURES_REQUIRED data ENVIRONMENT NEEDS_FILE=data)"#;
    let project = project("", tests);
    run(&project, "").exits(0);
    assert_eq!(project.each("outcome"), "all=pass download=pass");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn the_command_to_rerun_a_case_selects_its_ctest_test() {
    let project = project("", "discover(Pool.*:Ends.Fails TEST_SUFFIX +x)");
    let ran = run(&project, "").exits(1);
    let (_, rest) = ran.all.split_once("rerun: gpu-expect ").unwrap();
    let again = project.command(rest.lines().next().unwrap());
    again.on("gb10").exits(1);
    assert_eq!(project.each("outcome"), "Ends.Fails=fail");
}

#[test]
#[ignore = "needs CMake, GoogleTest and Open MPI"]
fn cases_behind_mpiexec_share_one_job_and_fail_on_any_rank() {
    let tests = format!(
        "foreach(case Pool.Allocates Pool.Frees Ranks.Pass)
           add_test(NAME ${{case}} COMMAND {MPIEXEC} $<TARGET_FILE:cases> --gtest_filter=${{case}})
         endforeach()
         add_test(NAME ranks COMMAND {MPIEXEC} $<TARGET_FILE:cases> --gtest_filter=Ranks.S*)"
    );
    let project = project("[run]\nfresh-process = false\n", &tests);
    run(&project, "").exits(1);
    let expected = "Pool.Allocates=pass Pool.Frees=pass Ranks.Pass=pass Ranks.SecondFails=fail";
    assert_eq!(project.each("outcome"), expected);
    assert_eq!(project.processes(), 4);
}

#[test]
#[ignore = "needs CMake, GoogleTest and Open MPI"]
fn a_second_discovery_behind_mpiexec_has_suites_of_its_own() {
    let tests = format!(
        "discover(Pool.*)
         add_executable(ranks IMPORTED)
         set_target_properties(ranks PROPERTIES IMPORTED_LOCATION ${{CMAKE_SOURCE_DIR}}/cases)
         set_property(TARGET ranks PROPERTY CROSSCOMPILING_EMULATOR {MPIEXEC})
         gtest_discover_tests(ranks DISCOVERY_MODE PRE_TEST TEST_FILTER Pool.F*:Pool.H*
           TEST_PREFIX mpi.)"
    );
    let project = project("", &tests);
    run(&project, "").exits(0);
    assert!(outcomes(&project).contains(&"cases/mpi.Pool.Huge Pool.Huge=pass".into()));
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_program_behind_the_script_of_rapids_is_opened() {
    let tests = r#"add_test(NAME POOL_TEST COMMAND ${CMAKE_COMMAND}
        -Dcommand_to_run=$<TARGET_FILE:cases> "-Dcommand_args=--gtest_filter=Pool.F*;-v"
        -P=${CMAKE_BINARY_DIR}/rapids-cmake/./run_gpu_test.cmake)"#;
    let project = project("", tests);
    run(&project, "").exits(0);
    assert_eq!(outcomes(&project), ["cases Pool.Frees=pass"]);
}
