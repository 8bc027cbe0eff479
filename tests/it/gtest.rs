//! `gpu-expect run` on GoogleTest programs.

use crate::support::*;
use crate::tools::MPIRUN;

const MORE: &str = "c++ -DMORE \"$FIXTURES/nine.cc\" -lgtest -lgtest_main -o more";
const OWN_MAIN: &str = "c++ -DOWN_MAIN \"$FIXTURES/nine.cc\" -lgtest -o own";

fn run(project: &Project, args: &str) -> Call {
    project.command(&format!("run {args}")).on("gb10")
}

#[test]
#[ignore = "needs GoogleTest"]
fn after_a_crash_it_goes_on_with_the_next_test() {
    let project = Project::new("").with_gtest();
    run(&project, "--kind gtest -- ./nine")
        .env("GTEST_BRIEF", "1")
        .exits(1)
        .says("ignored, not today")
        .says("./nine '--gtest_filter=Nine.Asserts'");
    let outcomes = "Nine.Asserts=fail Nine.First=pass Nine.Fourth=pass \
                    Nine.FourthAgain=pass Nine.Segfaults=crash Nine.Skips=skip \
                    Small/Sized.Fits/0=pass Small/Sized.Fits/1=pass Small/Sized.Fits/2=pass";
    assert_eq!(project.each("outcome"), outcomes);
    assert_eq!(project.records("error").len(), 0);
}

#[test]
#[ignore = "needs GoogleTest"]
fn the_users_filter_holds_beside_a_skip() {
    let project = Project::new(&entry("Nine.Fourth", "unified = 'skip'")).with_compiled(MORE);
    run(
        &project,
        "-- ./more --gtest_filter=*Fourth*:More.*:Bad*:Ranks.Pass",
    )
    .exits(1);
    let outcomes = "BadSetUp.Only=crash More.DISABLED_Off=skip Nine.Fourth=withheld \
                    Nine.FourthAgain=pass Ranks.Pass=pass";
    assert_eq!(project.each("outcome"), outcomes);
}

#[test]
#[ignore = "needs GoogleTest and Open MPI"]
fn a_failure_on_one_rank_fails_the_test() {
    let project = Project::new("").with_compiled(MORE);
    let filter = "--gtest_filter=Ranks.*:Nine.First:Nine.Segfaults";
    run(&project, &format!("{MPIRUN} -- ./more {filter}")).exits(1);
    assert_eq!(
        project.each("outcome"),
        "Nine.First=pass Nine.Segfaults=crash Ranks.OnlyOneFails=fail Ranks.Pass=pass"
    );
}

#[test]
#[ignore = "needs a C++ compiler"]
fn the_header_compiles_as_cpp() {
    let project = Project::new("");
    let source = "#include \"gpu_expect.h\"\nint main() { gpu_expect::Forbid region; }";
    project.write("header.cc", source);
    project.shell("c++ -Wall -Werror -I\"$ROOT/include\" header.cc -o header && ./header");
}

#[test]
#[ignore = "needs GoogleTest"]
fn a_main_that_replaces_the_filter_is_refused_beside_a_skip() {
    let project = Project::new(&entry("Nine.Fourth", "unified = 'skip'")).with_compiled(OWN_MAIN);
    run(&project, "-- ./own")
        .env("OWN_FILTER", "1")
        .exits(2)
        .says("its `main` must keep a filter");
}
