//! `exec`: any command, under the lease, the guard and the simulator.

use std::os::unix::process::ExitStatusExt;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

/// Runs a shell line under `exec`, on a simulated GB10.
fn exec(project: &Project, line: &str) -> Call {
    project
        .command("exec --simulate gb10 -- sh -c")
        .args([line])
}

fn with_program() -> Project {
    Project::new("").with_linked("cc \"$FIXTURES/asks.c\" -Lfake -lcuda -o asks")
}

/// Starts a command that holds the card until the file `go` exists.
fn holding_the_card(project: &Project, before: &str) -> std::process::Child {
    let line = format!("{before} echo $$ > pid; until [ -e go ]; do sleep 0.02; done");
    let holder = exec(project, &line).spawn();
    wait_until("the command runs", || project.read("pid").ends_with('\n'));
    holder
}

#[test]
fn the_command_sees_the_simulated_device_and_keeps_its_output_to_itself() {
    let ran = with_program()
        .command("exec --simulate gb10 -- ./asks 1")
        .exits(0);
    assert_eq!(ran.all, "NVIDIA GB10: 0\n");
}

#[test]
fn the_guard_refuses_an_oversize_request_and_says_so_on_standard_error() {
    let ran = with_program()
        .command("exec --simulate gb10 -- ./asks 100")
        .exits(0);
    assert_eq!(ran.out, "NVIDIA GB10: 2\n");
    ran.says("the guard refused cuMemAlloc_v2");
}

#[test]
fn the_manifests_memory_limit_holds() {
    let project = with_program();
    project.manifest("[run]\nmemory-limit = '2GiB'");
    exec(&project, "./asks 3").exits(0).says("NVIDIA GB10: 2");
}

#[test]
fn a_program_that_cannot_be_guarded_is_not_started_on_unified_memory() {
    let project = Project::new("")
        .with_compiled("echo 'int main(void) { return 0; }' | cc -xc - -static -o alone");
    let ran = project.command("exec --simulate gb10 -- ./alone").exits(3);
    ran.says("linked statically");
}

#[test]
fn the_exit_code_is_the_commands() {
    exec(&Project::new(""), "exit 42").exits(42);
}

#[test]
fn a_command_that_is_not_there_gives_a_shells_exit_code() {
    let project = Project::new("");
    let ran = project
        .command("exec --simulate gb10 -- ./absent")
        .exits(127);
    ran.says("`./absent` cannot be started");
}

#[test]
fn death_by_a_signal_is_passed_up_as_that() {
    let project = Project::new("");
    let status = exec(&project, "kill -TERM $$").spawn().wait().unwrap();
    assert_eq!(status.signal(), Some(libc::SIGTERM));
}

#[test]
fn with_no_device_the_command_is_not_started() {
    let project = Project::new("");
    project
        .command("exec -- touch started")
        .exits(3)
        .says("no device");
    assert!(!project.path("started").exists());
}

#[test]
fn the_lease_is_held_until_the_command_ends() {
    let project = Project::new("");
    let mut holder = holding_the_card(&project, "");
    let other = || project.mock("pass").env("GPU_EXPECT_LOCK_TIMEOUT", "50ms");
    other().exits(3).says("another run has held");
    project.write("go", "");
    assert!(holder.wait().unwrap().success());
    other().exits(0);
}

#[test]
fn waiting_for_a_lease_is_said_on_standard_error() {
    let project = Project::new("");
    let mut holder = holding_the_card(&project, "");
    let ran = exec(&project, "echo started")
        .env("GPU_EXPECT_LOCK_TIMEOUT", "50ms")
        .exits(3);
    assert_eq!(ran.says("waiting for GPU-").out, "");
    project.write("go", "");
    holder.wait().unwrap();
}

#[test]
fn all_cards_are_leased_unless_gpus_says_how_many() {
    let project = Project::new("");
    for (option, cards) in [("", "0,1,2"), ("--gpus 2", "0,1")] {
        let line =
            format!("exec --simulate h100,h100,h100 {option} -- printenv CUDA_VISIBLE_DEVICES");
        let visible = project.command(&line).exits(0).out;
        assert_eq!(visible.trim(), cards, "{option}");
    }
    let ran = project
        .command("exec --simulate h100 --gpus 2 -- true")
        .exits(3);
    ran.says("this machine offers 1");
}

#[test]
fn a_run_under_exec_inherits_its_lease_and_simulator() {
    let project = Project::new(&entry("big", "unified = 'skip'"));
    exec(&project, &built("mock").to_string_lossy())
        .env("MOCK_TESTS", "big device-GB10")
        .env("GPU_EXPECT_LOCK_TIMEOUT", "50ms")
        .exits(0);
    assert_eq!(project.each("outcome"), "big=withheld device-GB10=pass");
}

#[test]
fn runs_under_one_exec_still_wait_for_each_other() {
    let project = Project::new("");
    let mock = built("mock").display();
    let line = format!(
        "MOCK_TESTS=hang {mock} & until [ -s starts.log ]; do sleep 0.02; done
         MOCK_TESTS=pass GPU_EXPECT_LOCK_TIMEOUT=50ms GPU_EXPECT_REPORT=second.jsonl {mock}
         code=$?; kill $!; exit $code"
    );
    exec(&project, &line).exits(3).says("another run has held");
}

#[test]
fn what_outlives_exec_no_longer_has_its_lease() {
    let project = Project::new("");
    exec(&project, "export -p > variables").exits(0);
    let mut holder = holding_the_card(&project, "");
    let line = format!(". ./variables; exec {}", built("mock").display());
    let late = project.program("sh").args(["-c", &line]).on("gb10");
    let late = late
        .env("MOCK_TESTS", "pass")
        .env("GPU_EXPECT_LOCK_TIMEOUT", "50ms");
    late.exits(3).says("another run has held");
    project.write("go", "");
    holder.wait().unwrap();
}

#[test]
fn a_signal_to_exec_alone_reaches_the_command() {
    let project = Project::new("");
    let mut holder = holding_the_card(&project, "trap 'exit 7' TERM;");
    kill_process(Pid::from_child(&holder), Signal::TERM).unwrap();
    assert_eq!(holder.wait().unwrap().code(), Some(7));
}

#[test]
fn the_command_does_not_outlive_a_killed_exec() {
    let project = Project::new("");
    let mut holder = holding_the_card(&project, "");
    holder.kill().unwrap();
    holder.wait().unwrap();
    wait_until("the command is gone", || {
        !is_alive(project.read("pid").trim())
    });
}

#[test]
fn the_command_has_the_terminal() {
    let project = Project::new("");
    let line = "test -t 0 -a -t 1 -a -t 2 && read -r word < /dev/tty && echo \"got $word\"";
    let mut terminal = exec(&project, line).on_terminal();
    assert!(
        terminal
            .press("hello\n")
            .shows("got hello")
            .ends()
            .success()
    );
}

#[test]
fn ctrl_c_ends_exec_as_it_ends_the_command() {
    let project = Project::new("");
    let mut terminal = project
        .command("exec --simulate gb10 -- sed s/ping/pong/")
        .on_terminal();
    terminal.press("ping\n").shows("pong").press_ctrl_c();
    assert_eq!(terminal.ends().signal(), Some(libc::SIGINT));
}

#[test]
fn a_command_that_handles_ctrl_c_gets_it_once_and_goes_on() {
    let project = Project::new("");
    let line = "n=0; trap 'n=$((n + 1)); echo caught' INT; echo ready
                until [ -e go ]; do sleep 0.02; done; exit $((10 + n))";
    let mut terminal = exec(&project, line).on_terminal();
    terminal.shows("ready").press_ctrl_c().shows("caught");
    project.write("go", "");
    assert_eq!(terminal.ends().code(), Some(11));
}
