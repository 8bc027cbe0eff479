//! Which results are of one test.

use super::made_up::*;
use crate::support::*;

#[test]
fn a_pass_in_one_package_clears_no_red_in_another() {
    let runs = [night(1).suite("p:gpu", "a!"), night(2).suite("q:gpu", "a")];
    blocks(&runs).says("p/gpu has 1 red test: a");
}

#[test]
fn min_passed_can_name_one_package() {
    let project = Project::new("[run]\nmin-passed = { 'p/gpu' = 2 }");
    let runs = [night(1).suite("p:gpu", "a").suite("q:gpu", "a b")];
    audit_in(&project, &runs, "", 1).says("1 test of `p/gpu` passed");
}

#[test]
fn a_red_with_no_package_stands_until_its_name_is_reported() {
    let released = || night(1).tests("a! b");
    blocks(&[released(), night(2).suite("p:gpu", "b")]).says("gpu has 1 red test: a");
    clears(&[
        released(),
        night(2).suite("p:gpu", "b"),
        night(3).suite("q:gpu", "a"),
    ]);
}

#[test]
fn a_suite_that_vanishes_clears_nothing() {
    let cargo = |number| night(number).with("command", ["cargo", "test"]);
    let runs = [cargo(1).suite("p:old", "a!"), cargo(2).suite("p:gpu", "b")];
    blocks(&runs).says("leave out reports/000.jsonl");
}

#[test]
fn a_name_that_two_packages_have_must_pass_in_both() {
    let both = |run: Run| run.suite("p:gpu", "a").suite("q:gpu", "a");
    let released = || night(2).tests("a! a");
    blocks(&[both(night(1)), released(), night(3).suite("p:gpu", "a")]);
    clears(&[released(), both(night(3))]);
}

#[test]
fn a_pass_with_no_package_clears_a_red_only_if_one_package_has_the_name() {
    clears(&[night(1).suite("p:gpu", "a!"), night(2).tests("a")]);
    blocks(&[
        night(1).suite("p:gpu", "a!").suite("q:gpu", "a"),
        night(2).tests("a"),
    ]);
}

#[test]
fn passes_of_a_released_report_do_not_make_up_for_min_passed() {
    let project = Project::new("[run]\nmin-passed = { gpu = 3 }");
    let runs = [night(1).tests("a b c"), night(2).suite("p:gpu", "a b")];
    audit_in(&project, &runs, "", 1).says("2 tests of `p/gpu` passed");
}

#[test]
fn min_passed_counts_a_newer_run_with_no_package_by_its_own_tests() {
    let project = Project::new("[run]\nmin-passed = { gpu = 3 }");
    let ran = || night(1).suite("p:gpu", "a b c");
    audit_in(&project, &[ran(), night(2).tests("a b d")], "--strict", 0);
    audit_in(&project, &[ran(), night(2).tests("a b")], "", 1).says("2 tests of `gpu` passed");
}

#[test]
fn a_test_is_one_through_run_and_check() {
    let ran = |run: Run, mark| run.suite("pytest=gpu", &format!("t.py::a=t::a{mark}"));
    let checked = |run: Run, mark| run.tests(&format!("t::a=t.py::a{mark}"));
    clears(&[ran(night(1), "!"), checked(night(2), "")]).says("full 1 0 0 0");
    clears(&[checked(night(1), "!"), ran(night(2), "")]).says("full 1 0 0 0");
    blocks(&[ran(night(1), ""), checked(night(2), "!")]).says("has 1 red test");
}

#[test]
fn an_alias_of_several_tests_makes_none_of_them_one() {
    blocks(&[
        night(1).tests("a=all! b=all"),
        night(2).filtered("b").tests("b=all"),
    ]);
    blocks(&[night(1).tests("a=b! b"), night(2).filtered("b").tests("b")]);
}

#[test]
fn a_program_that_ctest_runs_in_two_ways_is_two_suites() {
    let other_way = night(1).suite("pool/mpi=pool", "a!");
    blocks(&[other_way, night(2).suite("pool", "a")]);
}

#[test]
fn the_page_has_one_row_for_a_test_that_devices_spell_differently() {
    let ran = night(1).suite("pytest=gpu", "t.py::a=t::a");
    let checked = night(1).with("devices/0/name", "Other").tests("t::a");
    let page = audit_in(&Project::new(""), &[ran, checked], "--format html", 0);
    page.says(r#""name":"t.py::a""#).lacks(r#""name":"t::a""#);
}

#[test]
fn a_name_that_a_released_report_has_twice_must_pass_in_two_packages() {
    let (released, first) = (night(1).tests("a a!"), night(2).suite("p:gpu", "a"));
    blocks(&[released.clone(), first.clone()]).says("gpu has 1 red test: a");
    clears(&[released, first, night(3).suite("q:gpu", "a")]);
}
