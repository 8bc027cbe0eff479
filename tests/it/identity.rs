//! Things that differ never share a key or a file: suites, programs and reports.

use crate::support::*;
use crate::withholding::workspace;

fn run(project: &Project, args: &str) -> Call {
    project.command(&format!("run {args}")).on("gb10")
}

/// The names of the files in `reports/`, in order.
fn reports(project: &Project) -> Vec<String> {
    let files = project.path("reports").read_dir().unwrap();
    let mut names: Vec<_> = files
        .map(|file| file.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort_by_key(|name| (name.len(), name.clone()));
    names
}

#[test]
fn an_entry_for_one_package_does_not_excuse_its_namesake() {
    let project = workspace(&entry("same", "suite = 'risky/gpu'\nall = 'fail'"));
    let cargo = || run(&project, "-- cargo test --offline --workspace same");
    cargo()
        .env("BROKEN", "risky")
        .exits(0)
        .says("test risky/gpu same ... expected-divergence");
    cargo()
        .env("BROKEN", "safe")
        .exits(1)
        .says("test safe/gpu same ... FAILED");
    let packages: Vec<_> = project
        .records("result")
        .iter()
        .map(|result| text(&result["package"]))
        .collect();
    assert_eq!(packages, ["risky", "safe"]);
}

#[test]
fn each_package_keeps_its_own_report() {
    let project = workspace("");
    for package in ["risky", "safe", "risky", "safe"] {
        run(
            &project,
            &format!("--report reports/ -- cargo test --offline -p {package}"),
        )
        .exits(0);
    }
    let names = reports(&project);
    assert_eq!(
        (names.len(), names[0].as_str()),
        (2, "gpu.nvidia-gb10.simulated.jsonl")
    );
}

#[test]
fn a_runner_that_is_one_string_starts_the_tests() {
    let project = workspace("");
    let host = project.shell("rustc -vV | sed -n 's/host: //p'").out;
    let config = format!("[target.{}]\nrunner = 'env BROKEN=safe'", host.trim());
    project.write(".cargo/config.toml", config);
    run(&project, "-- cargo test --offline -p safe").exits(1);
    assert_eq!(project.each("outcome"), "same=fail");
}

#[test]
fn a_compiler_that_a_test_starts_is_not_told_to_act_as_stable() {
    let project = Project::new("");
    project.write(
        "t.rs",
        r#"#[test] fn t() { assert_ne!(std::env::var("RUSTC_BOOTSTRAP").unwrap(), "-1") }"#,
    );
    project.shell("rustc --test t.rs");
    run(&project, "-- ./t").exits(0);
}

#[test]
fn a_run_with_another_filter_overwrites_no_report() {
    let project = Project::new("").with_libtest();
    run(&project, "--report reports/ -- ./plain a_panic").exits(1);
    run(&project, "--report reports/ -- ./plain good::").exits(0);
    run(&project, "--report reports/ -- ./plain good::").exits(0);
    let names = reports(&project);
    assert_eq!(names.len(), 2);
    assert_eq!(
        project.records_in(&format!("reports/{}", names[0]), "end")[0]["exit"],
        1
    );
}

/// Starts a run whose one test goes on until the file `go` exists.
fn run_in_progress(project: &Project, report: &str) -> std::process::Child {
    project.script(
        "waits",
        "[ -e began ] && exit; touch began; until [ -e go ]; do sleep 0.02; done; exit 1",
    );
    let first = run(
        project,
        &format!("--lock-dir own --report {report} --kind exe -- waits"),
    )
    .spawn();
    wait_until("the test began", || project.path("began").exists());
    first
}

#[test]
fn a_run_in_progress_keeps_its_report() {
    let project = Project::new("");
    let mut first = run_in_progress(&project, "reports/");
    run(&project, "--report reports/ --kind exe -- waits").exits(0);
    project.write("go", "");
    first.wait().unwrap();
    let exit_of =
        |name: &String| project.records_in(&format!("reports/{name}"), "end")[0]["exit"].clone();
    assert_eq!(
        reports(&project).iter().map(exit_of).collect::<Vec<_>>(),
        [1, 0]
    );
}

#[test]
fn the_named_report_of_a_run_in_progress_is_refused() {
    let project = Project::new("");
    let mut first = run_in_progress(&project, "one.jsonl");
    let second = run(&project, "--report one.jsonl --kind exe -- waits").ran();
    project.write("go", "");
    first.wait().unwrap();
    assert_eq!(second.says("another run is writing").code, Some(2));
    assert_eq!(project.records_in("one.jsonl", "end")[0]["exit"], 1);
}

/// Two libtest programs, of which the second fails.
fn two_programs(first: &str, second: &str) -> Project {
    let project = Project::new("").with_compiled(
        "echo '#[test] fn t() {}' | rustc --test - -o passes && \
         echo '#[test] fn t() { panic!() }' | rustc --test - -o fails",
    );
    project.shell(&format!(
        "mkdir a b && mv passes {first} && mv fails {second}"
    ));
    project
}

#[test]
fn every_program_after_the_dashes_is_run() {
    let project = two_programs("a/one", "a/two");
    run(&project, "-- a/one a/two")
        .exits(1)
        .says("test two t ... FAILED");
    assert_eq!(project.each("outcome"), "t=fail t=pass");
}

#[test]
fn programs_of_one_name_in_two_folders_are_two_suites() {
    let project = two_programs("a/gpu", "b/gpu");
    project.manifest(&entry("t", "suite = 'b/gpu'\nall = 'fail'"));
    run(&project, "-- a/gpu b/gpu")
        .exits(0)
        .says("test a/gpu t ... ok");
}

#[test]
fn a_stray_file_among_programs_does_not_turn_them_into_arguments() {
    let project = two_programs("a/one", "a/two");
    project.write("a/Makefile", "");
    run(&project, "-- a/one a/two a/Makefile")
        .exits(2)
        .says("a/two is a test program, and would never run");
}

#[test]
fn a_test_that_skips_while_cards_are_hidden_from_it_is_reported() {
    let project = Project::new("");
    project
        .mock("pass skip ignored")
        .on("h100,h100")
        .exits(0)
        .says("1 test skipped while some of this machine's 2 cards were hidden (skip)");
    project.manifest("[[needs]]\ntest = 'skip'\ngpus = 2");
    project
        .mock("pass skip")
        .on("h100,h100")
        .exits(0)
        .lacks("hidden");
}

#[test]
fn a_tests_time_is_its_own() {
    let project = Project::new("");
    let tests = "#[test] fn a() { std::thread::sleep(std::time::Duration::from_millis(30)) }";
    project.write("t.rs", tests);
    // All of its output reaches us at once.
    project.shell("rustc --test t.rs");
    project.script("late", "\"$@\" > held; status=$?; cat held; exit $status");
    run(&project, "--launcher ./late -- ./t").exits(0);
    assert!(project.result("a")["duration_us"].as_u64().unwrap() >= 30_000);
}

#[test]
fn another_command_overwrites_no_report() {
    let project = two_programs("a/gpu", "b/gpu");
    run(&project, "--report reports/ -- b/gpu").exits(1);
    run(&project, "--report reports/ -- a/gpu").exits(0);
    assert_eq!(reports(&project).len(), 2);
}
