//! `gpu-expect run`, on suites that know nothing of it.

use crate::support::*;

fn with_plain(manifest: &str) -> Project {
    let project = Project::new(manifest);
    project.shell("rustc --edition 2021 --test \"$FIXTURES/plain.rs\" -o plain");
    project
}

fn run(project: &Project, args: &str) -> Call {
    let _ = std::fs::remove_file(project.path("starts.log"));
    project
        .command(&format!("run -- ./plain {args}"))
        .on("gb10")
}

#[test]
fn after_a_crash_it_names_the_culprit_and_goes_on() {
    let project = with_plain("[[needs]]\ntest = '*hang'\ntimeout = '300ms'");
    let ran = run(&project, "bad:: good::").exits(1);
    let outcomes = "bad::a_panic=fail bad::b_segv=crash bad::c_exit=crash bad::d_hang=timeout bad::e_lie=fail bad::f_pass=pass \
                    good::alloc=pass good::alloc_more=pass good::panics=pass good::slow=skip";
    assert_eq!(project.each("outcome"), outcomes);
    assert_eq!(
        project.result("bad::a_panic")["message"],
        "assertion `left == right` failed: sums differ\n  left: 2\n right: 3"
    );
    assert_eq!((project.processes(), project.started().len()), (4, 9));
    ran.says("| last words")
        .says("ignored, too slow")
        .says("rerun: gpu-expect run -- ./plain --exact bad::b_segv");
}

#[test]
fn a_sticky_error_spoils_no_other_test() {
    let project = with_plain("");
    run(&project, "sticky::")
        .exits(1)
        .says("`sticky::e_victim` met a sticky CUDA error, and passes alone");
    let outcomes = "sticky::a_pass=pass sticky::b_faults=fail sticky::c_victim=pass sticky::d_faults_unseen=pass sticky::e_victim=pass sticky::f_victim=pass";
    assert_eq!(project.each("outcome"), outcomes);
    assert_eq!(
        project.result("sticky::e_victim")["attempts"][0]["set_aside"],
        true
    );
    assert_eq!(
        project
            .started()
            .iter()
            .filter(|name| *name == "sticky::a_pass")
            .count(),
        1
    );
}

#[test]
fn nothing_that_is_withheld_ever_starts() {
    let skips = entry("good::alloc", "unified = 'skip'") + &entry("good::slow", "unified = 'skip'");
    let project =
        with_plain(&(skips + &entry("odd::flaky", "all = ['pass', 'fail']\nattempts = 3")));
    run(&project, "--exact good::alloc").exits(0);
    assert!(project.started().is_empty());
    run(&project, "--include-ignored alloc slow flaky").exits(0);
    assert_eq!(
        project.started(),
        ["good::alloc_more", "odd::flaky", "odd::flaky", "odd::flaky"]
    );
    assert_eq!(
        project.result("odd::flaky")["attempts"]
            .as_array()
            .unwrap()
            .len(),
        3
    );

    project.manifest(&entry("good::alloc_more", "unified = 'skip'"));
    run(&project, "alloc").exits(0);
    assert_eq!(project.started(), ["good::alloc"]);
    let ran = project
        .command("run --dry-run -- ./plain good::")
        .on("gb10,h100")
        .exits(0);
    ran.says("run good::alloc_more (1 GPU, of cards 1; expects pass)")
        .says("skip good::slow (too slow)");
    project
        .command("run --dry-run -- ./plain")
        .on("gb10")
        .exits(0)
        .says("withhold good::alloc_more (expectations.toml:3: Known.)");
    assert_eq!(project.started(), ["good::alloc"]);
}

#[test]
fn runs_that_only_look_green_are_not() {
    let project = with_plain(
        &("[run]\nskip-output = 'CUDA not available'".to_owned()
            + &entry("odd::killed", "all = ['pass', 'crash']\nattempts = 5")),
    );
    run(&project, "no_such_test")
        .exits(1)
        .says("no test was selected");
    run(&project, "no_such_test")
        .env("GPU_EXPECT_SHARD", "1/2")
        .exits(1)
        .says("no test was selected");
    run(&project, "good::slow")
        .exits(1)
        .says("no test was selected");
    run(&project, "teardown good::")
        .exits(1)
        .says("after its last test: SIGABRT");
    run(&project, "killed").exits(1).says("SIGKILL");
    assert_eq!(
        project.started().len(),
        1,
        "what something else killed is not retried"
    );
    run(&project, "no_cuda")
        .exits(0)
        .says("ignored, it printed \"CUDA not available\"");
    let project = project.with_fake_driver();
    run(&project, "no_cuda")
        .on("")
        .env("GPU_EXPECT_REQUIRE", "any")
        .exits(1)
        .says("did not use the device");
}

#[test]
fn executables_are_one_test_each() {
    let project = Project::new(
        &("[[needs]]\ntest = 'hangs'\ntimeout = '1s'".to_owned()
            + &entry("fails", "all = 'fail'\nmessage = 'no pool'")),
    );
    for (name, body) in [
        ("passes", "true"),
        ("fails", "echo no pool; exit 4"),
        ("skips", "echo no peer; exit 77"),
        ("crashes", "exit 139"),
    ] {
        project.script(name, body);
    }
    project.script(
        "hangs",
        "trap '' TERM; setsid sleep 600 & echo -n $! > orphan.pid; wait",
    );
    project
        .command("run --launcher env --kind exe -- passes fails skips crashes hangs")
        .on("h100")
        .exits(1)
        .says("crash, SIGSEGV")
        .says("ignored, no peer");
    assert_eq!(
        project.each("outcome"),
        "crashes=crash fails=fail hangs=timeout passes=pass skips=skip"
    );
    assert_eq!(project.result("fails")["verdict"], "expected-divergence");
    assert!(!is_alive(&project.read("orphan.pid")));
    project.shell("echo '#!/no/such/shell' > broken && chmod +x broken");
    project
        .command("run --kind exe -- broken passes")
        .on("h100")
        .exits(1)
        .says("could not be started");
    assert_eq!(project.each("outcome"), "broken=missing passes=pass");
    project
        .command("run -- ./passes")
        .on("h100")
        .exits(2)
        .says("--kind");
    project
        .command("run --kind exe -- ./absent")
        .on("h100")
        .exits(2)
        .says("no such program");
}

#[test]
fn our_own_harness_works_under_it() {
    let project = Project::new("");
    let call = project
        .command("run --")
        .args([built("mock")])
        .env("MOCK_TESTS", "sticky-700 skip pass ignored");
    call.on("gb10")
        .exits(1)
        .says("ignored, not today")
        .says("ignored, too slow");
    assert_eq!(
        project.each("outcome"),
        "ignored=skip pass=pass skip=skip sticky-700=fail"
    );
}

#[test]
fn cargo_keeps_its_arguments_runner_folder_and_environment() {
    let project = Project::new(&entry("same", "suite = 'my-crate'\nall = 'skip'"));
    project.write(
        "Cargo.toml",
        "[workspace]\nmembers = ['inner']\nresolver = '2'",
    );
    project.write("inner/Cargo.toml", "[package]\nname = 'my-crate'\nedition = '2021'\n[features]\ncuda = []\n[[test]]\nname = 'own'\nharness = false");
    project.write("inner/src/lib.rs", "#[test] fn same() { panic!() }");
    project.write("inner/tests/own.rs", "fn main() {}");
    let checks = r#"#[test] fn same() {}
        #[test] #[cfg(feature = "cuda")] fn placed() {
            assert!(std::env::current_dir().unwrap().ends_with("inner"));
            assert_eq!(["CARGO_PKG_NAME", "VIA"].map(|name| std::env::var(name).unwrap()), ["my-crate", "runner"]);
        }"#;
    project.write("inner/tests/second.rs", checks);
    project.write("inner/examples/started.rs", "fn main() {}");
    project.write(
        ".cargo/config.toml",
        "[target.'cfg(unix)']\nrunner = ['env', 'VIA=runner']",
    );
    let cargo = |args: &str| {
        project
            .command(&format!("run -- cargo test --offline {args}"))
            .on("gb10")
    };
    let ran = cargo("--features cuda").exits(0);
    ran.says("doc tests are left out")
        .says("own has a harness of its own")
        .says("test my_crate same ... expected-divergence");
    assert_eq!(
        project.each("outcome"),
        "own=pass placed=pass same=pass same=withheld"
    );
    assert!(
        project.path("target/debug/examples/started").exists(),
        "a test may start an example"
    );
    cargo("no_such_test").exits(1).says("no test was selected");

    let host = project.shell("rustc -vV | sed -n 's/host: //p'").out;
    project.write(
        ".cargo/config.toml",
        format!("[target.{}]\nrunner = ['env', 'VIA=other']", host.trim()),
    );
    cargo("--features cuda --test second plac")
        .exits(1)
        .lacks("doc tests")
        .says("rerun: gpu-expect run -- cargo test --offline --features cuda --test second -- --exact placed");
    let variable = format!(
        "CARGO_TARGET_{}_RUNNER",
        host.trim().replace('-', "_").to_uppercase()
    );
    cargo("--features cuda --test second -- --exact placed")
        .env(&variable, "env VIA=runner")
        .exits(0)
        .says("1 passed");

    project.write("inner/src/lib.rs", "does not compile");
    cargo("").exits(2).says("the build failed");
    project
        .command("audit --milestone 1 report.jsonl")
        .exits(1)
        .says("the build failed");
}

#[test]
fn a_known_failure_excuses_no_other_tests_process() {
    let project = with_plain(&entry("bad::a_panic", "all = 'fail'"));
    run(&project, "a_panic good::alloc").exits(0);
    // As a sanitizer does, whose exit status for a finding is the one that a failed test gives.
    project.script(
        "strict",
        "\"$@\" || exit; case $* in *--exact*) exit 101; esac",
    );
    run(&project, "a_panic good::alloc")
        .env("GPU_EXPECT_LAUNCHER", "./strict")
        .exits(1)
        .says("after its last test");
}

#[test]
fn a_report_overwrites_no_input() {
    let project = Project::new("");
    project.script("test", "true");
    let device = project.probed("h100");
    let before = ["expectations.toml", "test", &device].map(|file| project.read(file));
    for file in ["expectations.toml", "./test", &device] {
        for flag in ["--report", "--junit"] {
            project
                .command(&format!(
                    "run --device {device} {flag} {file} --kind exe -- test"
                ))
                .exits(2)
                .says("input");
            project
                .command(&format!("check --device {device} {flag} {file} test"))
                .exits(2)
                .says("input");
        }
    }
    project
        .mock("pass")
        .env("GPU_EXPECT_REPORT", "expectations.toml")
        .exits(2)
        .says("input");
    project
        .command("run --report a --junit a --kind exe -- test")
        .exits(2)
        .says("a file each");
    assert_eq!(
        ["expectations.toml", "test", &device].map(|file| project.read(file)),
        before
    );
}

#[test]
fn a_profile_does_not_meet_require() {
    let project = Project::new("");
    project.script("test", "true");
    project
        .command("run --device h100 --require any --kind exe -- test")
        .exits(3)
        .says("is a profile");
    project
        .night("r.jsonl", "h100", &[("a", None)])
        .with("--require discrete")
        .exits(3)
        .says("is a profile");
    project
        .night("r.jsonl", &project.probed("h100"), &[("a", None)])
        .with("--require discrete")
        .exits(0);
}

#[test]
fn a_skip_that_names_part_of_the_device_stops_the_run() {
    let project = Project::new(&entry("pass", "all = 'skip'\nwhen = { name = 'GB10' }"));
    project.mock("pass").exits(2).says("write \"*GB10*\"");
    project
        .command("lint")
        .exits(0)
        .says("only a part of the name `NVIDIA GB10`");
    project.manifest(&entry("pass", "all = 'skip'\nwhen = { name = '*gb10' }"));
    project.mock("pass skip").ran();
    assert_eq!(
        (
            project.result("pass")["outcome"].as_str(),
            project.started()
        ),
        (Some("withheld"), vec!["skip".into()])
    );
}
