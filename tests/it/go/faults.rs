//! Crashes, hangs and faults, each of which costs one verdict.

use super::{go_test, module};
use crate::support::*;

const HANGS: &str = "[[needs]]\ntest = ['TestBadHang', '*/hangs']\ntimeout = '300ms'";

#[test]
#[ignore = "needs Go"]
fn no_test_takes_down_its_package() {
    let project = module(HANGS);
    go_test(&project, "./plain -run Bad").exits(1);
    let outcomes = "TestBadExit=crash TestBadGoroutine=crash TestBadHang=timeout \
                    TestBadKill=crash TestBadLast=pass TestBadPanic=crash TestBadWaiting=pass";
    assert_eq!(project.each("outcome"), outcomes);
    assert!(text(&project.result("TestBadPanic")["message"]).starts_with("panic: boom"));
    assert_eq!(
        (project.started().len(), project.records("error").len()),
        (7, 0)
    );
}

#[test]
#[ignore = "needs Go"]
fn after_a_subtest_dies_the_others_still_run_once() {
    let known = entry("*/panics", "all = 'crash'") + &entry("*/hangs", "all = 'timeout'");
    let project = module(&format!("{HANGS}{known}"));
    go_test(&project, "./plain -run Inside").exits(0);
    let outcomes = "TestInside/first=pass TestInside/group/after=pass \
                    TestInside/group/before=pass TestInside/group/hangs=timeout \
                    TestInside/group=fail TestInside/last=pass TestInside/panics=crash \
                    TestInside=fail";
    assert_eq!(project.each("outcome"), outcomes);
    assert_eq!((project.started().len(), project.processes()), (6, 3));
}

#[test]
#[ignore = "needs Go"]
fn a_parents_own_panic_is_not_its_subtests() {
    let project = module("");
    go_test(&project, "./plain -run PanicsAfter").exits(1);
    assert_eq!(
        project.each("outcome"),
        "TestPanicsAfterSubtest/fails=fail TestPanicsAfterSubtest=crash"
    );
}

#[test]
#[ignore = "needs Go"]
fn gos_timeout_is_each_tests_limit() {
    let project = module("");
    go_test(&project, "./plain -timeout 1s -run 'BadHang|BadLast'").exits(1);
    assert_eq!(
        project.each("outcome"),
        "TestBadHang=timeout TestBadLast=pass"
    );
}

#[test]
#[ignore = "needs Go"]
fn a_parallel_test_does_not_time_out_while_it_waits() {
    let project = module("[[needs]]\ntest = 'TestWaitFirst'\ntimeout = '1s'");
    go_test(&project, "./plain -run TestWait[FS]")
        .exits(0)
        .says("2 passed");
}

#[test]
#[ignore = "needs Go"]
fn a_failure_after_the_last_test_is_red() {
    go_test(&module(""), "./other")
        .env("FAIL_AT", "end")
        .exits(1)
        .says("after its last test");
}

#[test]
#[ignore = "needs Go"]
fn a_package_that_cannot_start_costs_no_other_its_run() {
    let project = module("");
    go_test(&project, "./other ./plain -run 'Other|GoodPass'")
        .env("FAIL_AT", "start")
        .exits(1)
        .says("no database");
    assert_eq!(project.each("outcome"), "TestGoodPass=pass TestMain=fail");
}

#[test]
#[ignore = "needs Go"]
fn the_guard_charges_the_subtest_that_allocates() {
    let project = module("[[needs]]\ntest = 'TestSizes/*'\nmax-allocs = 2");
    go_test(&project, "./cuda -run Sizes")
        .exits(1)
        .says("the guard refused cuMemAlloc_v2 of 200.0 GiB")
        .says("it made 3, and may make 2");
    let outcomes =
        "TestSizes/once=pass TestSizes/oversize=fail TestSizes/thrice=fail TestSizes=fail";
    assert_eq!(project.each("outcome"), outcomes);
    assert_eq!(project.result("TestSizes/once")["allocations"], 1);
}

#[test]
#[ignore = "needs Go"]
fn a_sticky_error_spoils_no_other_test() {
    let project = module(&entry(
        "TestSticky/faults",
        "all = 'fail'\nmessage = 'ILLEGAL_ADDRESS'",
    ));
    go_test(&project, "./cuda -run Sticky").exits(0);
    let outcomes =
        "TestSticky/faults=fail TestSticky/next=pass TestSticky=fail TestStickyAfter=pass";
    assert_eq!(project.each("outcome"), outcomes);
}
