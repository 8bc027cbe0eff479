//! The guard asks the driver for faults, in tests that know nothing of it.

use crate::support::*;

const SECOND_FAILS: &str = "pass fail pass pass";

fn project() -> Project {
    Project::new("").with_actions()
}

/// Runs `culprit` as the second of four tests that all use the context.
#[track_caller]
fn assert_only_it_is_charged(culprit: &str) {
    let project = project();
    project
        .act_in_libtest(&format!("check {culprit} check check"))
        .exits(1)
        .says("CUDA_ERROR_ILLEGAL_ADDRESS");
    assert_eq!(project.column("outcome"), SECOND_FAILS);
}

#[test]
fn a_fault_that_nothing_waited_for_is_charged_to_its_test() {
    assert_only_it_is_charged("fault");
}

#[test]
fn a_fault_whose_status_was_ignored_is_charged() {
    assert_only_it_is_charged("fault+swallow");
}

#[test]
fn a_reset_hides_no_fault() {
    assert_only_it_is_charged("fault+reset+reopen");
    assert_only_it_is_charged("fault+swallow+reset+reopen");
}

#[test]
fn releasing_the_primary_context_hides_no_fault() {
    assert_only_it_is_charged("fault+release");
}

#[test]
fn a_context_that_is_not_current_is_asked_too() {
    assert_only_it_is_charged("create+fault+leave+check");
}

#[test]
fn destroying_a_context_hides_no_fault() {
    assert_only_it_is_charged("create+fault+destroy");
}

#[test]
fn a_fault_that_comes_after_the_wait_is_still_its_tests() {
    assert_only_it_is_charged("late-fault");
}

#[test]
fn the_simulator_launches_a_faulting_kernel_too() {
    let project = project();
    let run = project.act_in_libtest("check fault check check");
    run.on("gb10").exits(1);
    assert_eq!(project.column("outcome"), SECOND_FAILS);
}

#[test]
fn a_fault_is_found_when_the_program_ends() {
    let project = project();
    for steps in [
        "fault",
        "fault+exit",
        "fault+_exit",
        "fault+quick-exit",
        "open+again+fault",
    ] {
        project
            .act(steps)
            .exits(1)
            .says("CUDA_ERROR_ILLEGAL_ADDRESS");
        assert_eq!(project.column("outcome"), "fail", "{steps}");
    }
}

#[test]
fn a_childs_own_fault_does_not_count() {
    let project = project();
    let actions = "check child+fault+swallow fork+reopen+fault+swallow check";
    project.act_in_libtest(actions).exits(0);
    assert_eq!(project.processes(), 1);
}

#[test]
fn a_child_does_tell_of_a_faulty_card() {
    project()
        .act_in_libtest("check child+card-fault check check")
        .exits(3)
        .says("CUDA_ERROR_ECC_UNCORRECTABLE");
}

#[test]
fn no_context_is_made_for_a_program_that_has_none() {
    let actions = "untouched untouched untouched untouched";
    project().act_in_libtest(actions).exits(0);
}

#[test]
fn a_context_that_is_gone_is_left_alone() {
    let actions = "check+reset pass reopen+create+destroy+release+reopen+release pass";
    project().act_in_libtest(actions).exits(0);
}

#[test]
fn a_capture_that_spans_tests_is_not_disturbed() {
    let actions = "begin-capture pass end-capture check";
    project().act_in_libtest(actions).exits(0);
}

#[test]
fn the_driver_is_asked_again_once_a_capture_has_ended() {
    assert_only_it_is_charged("begin-capture+end-capture+fault");
}

#[test]
fn an_endless_kernel_is_a_timeout_of_its_own_test() {
    let project = project();
    project
        .act_in_libtest("open endless open open")
        .env("GPU_EXPECT_TIMEOUT", "5s")
        .exits(1)
        .says("it left a kernel running");
    assert_eq!(project.column("outcome"), "pass timeout pass pass");
    assert_eq!(project.processes(), 1);
}

#[test]
fn an_endless_kernel_hides_no_fault_in_another_context() {
    let project = project();
    project.manifest("[[needs]]\ntest = 't0000'\nallow-running-kernel = true");
    let actions = "create+endless+leave fault check check";
    project.act_in_libtest(actions).exits(1);
    assert_eq!(project.column("outcome"), SECOND_FAILS);
}

#[test]
fn a_slow_kernel_that_ends_well_makes_no_test_run_twice() {
    let project = project();
    project.act_in_libtest("slow check check check").exits(0);
    assert_eq!(project.started().len(), 4);
}

#[test]
fn a_wrapper_script_hides_no_fault() {
    let project = project();
    for body in ["exec ./libtest \"$@\"", "./libtest \"$@\"; exit $?"] {
        project.script("wrapper", body);
        let run = project.command("run --kind libtest -- ./wrapper");
        run.env("ACTIONS", "check fault child+fault+swallow check")
            .exits(1);
        assert_eq!(project.column("outcome"), SECOND_FAILS, "{body}");
    }
}

#[test]
fn a_bash_script_that_env_starts_hides_no_fault() {
    let project = project();
    project.write("text", "#!/usr/bin/env bash\nexec ./libtest \"$@\"\n");
    project.shell("cp text wrapper && chmod +x wrapper");
    let run = project.command("run --kind libtest -- ./wrapper");
    run.env("ACTIONS", "check fault check check").exits(1);
    assert_eq!(project.column("outcome"), SECOND_FAILS);
}

#[test]
fn a_library_behind_the_guard_still_sees_an_immediate_exit() {
    // As ThreadSanitizer does, it changes the status for what it has found.
    let project = Project::new("").with_compiled(
        "echo 'long syscall(long, ...); void _exit(int s) { for (;;) syscall(SYS_exit, 66); }' \
         | cc -shared -fPIC -include sys/syscall.h -x c - -o libwatcher.so && \
         echo 'void _exit(int); int main(void) { _exit(0); }' \
         | cc -x c - -L. -lwatcher '-Wl,-rpath,$ORIGIN' -o program",
    );
    let run = project.command("run --kind exe -- ./program");
    run.on("h100").exits(1).says("66");
}

#[test]
fn a_launcher_that_relays_the_output_hides_no_fault() {
    let project = project();
    project.script("relay", "\"$@\" 2>&1 | cat");
    let run = project.act_in_libtest("check fault check check");
    run.env("GPU_EXPECT_LAUNCHER", "./relay").exits(1);
    assert_eq!(project.column("outcome"), SECOND_FAILS);
}

#[test]
#[ignore = "needs GoogleTest"]
fn googletest_is_followed_however_its_output_is_buffered() {
    let project = Project::new("").with_gtest_actions();
    let run = || {
        let run = project.command("run -- ./gtest");
        run.env("ACTIONS", "check noise+fault check check")
    };
    let runs = [
        run(),
        run().env("BUFFERING", "line"),
        run().env("BUFFERING", "none"),
    ];
    for run in runs {
        run.exits(1);
        assert_eq!(project.column("outcome"), SECOND_FAILS);
    }
}
