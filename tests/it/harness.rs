//! The harness: verdicts, isolation, and libtest's flags.

use crate::support::*;

#[test]
fn a_known_divergence_hides_no_new_failure() {
    let project = Project::new(&entry(
        "a::panic-old",
        "unified = 'fail'\nmessage = 'boom old'",
    ));
    project
        .mock("a::panic-old b::pass")
        .exits(0)
        .says("test a::panic-old ... expected-divergence (fail: Known.)");
    let ran = project.mock("a::panic-old b::pass c::panic-new").exits(101);
    let red: Vec<_> = ran
        .out
        .lines()
        .filter(|line| line.contains("... FAILED"))
        .collect();
    assert_eq!(
        red,
        ["test c::panic-new ... FAILED (unexpected failure: fail, boom new)"]
    );
    ran.says("expected: pass (no entry applies)\nhappened: fail\n | boom new")
        .says("GPU_EXPECT_SIMULATE=gb10")
        .says("--exact c::panic-new");
    ran.says("[[expect]]\n test = \"c::panic-new\"\n unified = \"fail\"\n message = \"boom new\"");
    ran.says("test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; 1 expected-divergence; finished in");
    project.mock("a::panic-old").on("h100").exits(101);
}

#[test]
fn the_known_test_is_red_if_it_does_anything_else() {
    let project = Project::new(&entry("known::*", "unified = 'fail'\nmessage = 'boom old'"));
    project
        .mock("known::panic-old known::panic-other known::segv known::pass")
        .exits(101)
        .says("(expectations.toml:3: Known.)");
    let verdicts = "known::panic-old=expected-divergence known::panic-other=unexpected-failure known::pass=unexpected-pass known::segv=unexpected-failure";
    assert_eq!(project.each("verdict"), verdicts);
}

#[test]
fn no_test_takes_down_the_run() {
    let project = Project::new("[[needs]]\ntest = 'hang'\ntimeout = '300ms'");
    let tests = "pass-1 panic error thread segv abort exit hang sticky-700 pass-2 orphan flood lie stdin skip pass-3";
    let ran = project.mock(tests).exits(101);
    let outcomes = "abort=crash error=fail exit=crash flood=pass hang=timeout lie=fail orphan=pass panic=fail pass-1=pass pass-2=pass \
                    pass-3=pass segv=crash skip=skip stdin=pass sticky-700=fail thread=fail";
    assert_eq!(project.each("outcome"), outcomes);
    for (test, message) in [
        ("segv", "SIGSEGV"),
        ("exit", "exit status 0"),
        ("sticky-700", "CUDA_ERROR_ILLEGAL_ADDRESS"),
        ("thread", "in a thread"),
        ("skip", "not today"),
    ] {
        assert!(
            text(&project.result(test)["message"]).contains(message),
            "{}",
            project.result(test)
        );
    }
    assert_eq!(
        project.started(),
        tests.split(' ').collect::<Vec<_>>(),
        "each starts once"
    );
    assert_eq!(
        project.processes(),
        6,
        "a new worker only after segv, abort, exit, hang and the sticky error"
    );
    assert!(!is_alive(&project.read("orphan.pid")));
    assert!(ran.all.len() < 50_000 && project.read("report.jsonl").len() < 50_000);
    ran.lacks("\ntest lie ... ok");
}

#[test]
fn healthy_tests_share_a_worker_unless_one_needs_its_own() {
    let project = Project::new("[[needs]]\ntest = 'pass-7'\nfresh-process = true");
    project.mock("pass*60").exits(0);
    let own = &project
        .starts()
        .into_iter()
        .find(|start| start[0] == "pass-7")
        .unwrap()[1];
    assert_eq!(
        (
            project.processes(),
            project
                .starts()
                .iter()
                .filter(|start| start[1] == *own)
                .count()
        ),
        (2, 1)
    );
}

#[test]
fn a_crash_at_teardown_is_red() {
    let project = Project::new("");
    project
        .mock("teardown pass")
        .exits(101)
        .says("the process failed after its last test: SIGABRT");
    assert_eq!(project.each("verdict"), "pass=pass teardown=pass");
}

#[test]
fn an_interrupted_run_leaves_no_worker_and_keeps_its_results() {
    for signal in ["INT", "KILL"] {
        let project = Project::new("");
        let mut harness = project.mock("pass orphan hang never").spawn();
        wait_until("the hanging test starts", || {
            project.read("report.jsonl").contains("\"hang\"") && project.started().len() == 3
        });
        project.shell(&format!("kill -{signal} -{}", harness.id()));
        wait_until("the harness ends", || harness.try_wait().unwrap().is_some());
        assert!(!harness.wait().unwrap().success());
        wait_until("the worker and its child end", || {
            !is_alive(&project.starts()[0][1]) && !is_alive(&project.read("orphan.pid"))
        });
        assert_eq!(
            (
                project.each("verdict").as_str(),
                project.records("end").len()
            ),
            ("orphan=pass pass=pass", 0)
        );
        project
            .command("audit --milestone 1 report.jsonl")
            .exits(1)
            .says("hang (missing)")
            .says("is incomplete");
    }
}

#[test]
fn a_run_that_tests_nothing_is_not_green() {
    let project = Project::new("");
    project
        .mock("pass")
        .on("")
        .exits(3)
        .says("error: no device");
    assert_eq!(project.records("end")[0]["exit"], 3);
    project
        .mock("pass")
        .env("GPU_EXPECT_REQUIRE", "unified")
        .exits(3)
        .says("is simulated");
    project
        .mock("skip ignored")
        .exits(101)
        .says("no test was executed");
    project.mock("").exits(101);
    assert_eq!(project.started(), ["skip"]);

    let project = project.with_fake_driver();
    project
        .mock("pass")
        .on("")
        .env("GPU_EXPECT_REQUIRE", "unified")
        .exits(3)
        .says("Fake Card has discrete memory");
    project
        .mock("pass")
        .on("")
        .env("GPU_EXPECT_REQUIRE", "Discrete")
        .exits(0)
        .lacks("SIMULATED");
    project.manifest("[run]\nmin-passed = { mock = 3 }");
    project
        .mock("pass*2 skip")
        .exits(101)
        .says("2 tests of `mock` passed, and min-passed asks for 3");
    project.mock("pass*2 skip").with("pass").exits(0);
    project.mock("pass*3").exits(0);
}

#[test]
fn no_device_chooses_what_happens_without_a_gpu() {
    let project = Project::new("[run]\nno-device = 'skip'\nmin-passed = { mock = 1 }");
    project
        .mock("pass")
        .on("")
        .exits(0)
        .says("(NO DEVICE: nothing was tested)");
    project
        .mock("pass")
        .on("")
        .env("GPU_EXPECT_REQUIRE", "any")
        .exits(3);
    assert!(project.started().is_empty());
    project
        .mock("pass device-x")
        .on("")
        .env("GPU_EXPECT_NO_DEVICE", "run")
        .exits(0)
        .says("device: none");
    assert_eq!(project.each("outcome"), "device-x=skip pass=pass");
    project
        .mock("device-Orin")
        .on("")
        .env("GPU_EXPECT_NO_DEVICE", "simulate:orin")
        .exits(0)
        .says("(SIMULATED)");
}

#[test]
fn a_skip_never_fails_open() {
    let project = Project::new(
        &(entry("alloc::oversize", "unified = 'skip'") + &entry("gone", "all = 'fail'")),
    );
    let ran = project.mock("alloc::oversized pass").with("pass").exits(2);
    ran.says("expectations.toml:4:8")
        .says("the nearest name is `alloc::oversized`")
        .says("`suite`")
        .says("`optional = true`");
    assert!(project.started().is_empty());
    project
        .mock("alloc::oversize pass")
        .with("--include-ignored")
        .exits(0)
        .says("warning: expectations.toml:10: `gone` matches no test");
    project
        .mock("alloc::oversize pass")
        .with("--exact alloc::oversize")
        .exits(0)
        .lacks("warning");
    assert_eq!(project.started(), ["pass"]);
    project.mock("alloc::oversized").on("h100").exits(0);
}

#[test]
fn conflicting_entries_stop_the_run_before_it_starts() {
    let project = Project::new(&(entry("a*", "all = 'fail'") + &entry("*b", "all = 'crash'")));
    project
        .mock("pass ab")
        .exits(2)
        .says("the entries at lines 3 and 9 disagree about `ab`");
    assert!(project.started().is_empty());
}

#[test]
fn attempts_retry_only_where_asked() {
    let project = Project::new(&entry("flaky-*", "all = ['pass', 'fail']\nattempts = 3"));
    project.mock("flaky-2 flaky-3 x::flaky-1").exits(101);
    assert_eq!(
        project.each("verdict"),
        "flaky-2=expected-divergence flaky-3=unexpected-failure x::flaky-1=unexpected-failure"
    );
    assert_eq!(
        ["flaky-2", "flaky-3", "x::flaky-1"]
            .map(|name| project.result(name)["attempts"].as_array().unwrap().len()),
        [3, 3, 1]
    );
}

#[test]
fn libtest_flags_select_as_they_do_there() {
    for (args, started) in [
        ("", "a::one a::one2 b::two"),
        ("one two", "a::one a::one2 b::two"),
        ("--exact a::one b::two", "a::one b::two"),
        ("--exact one", ""),
        ("--skip one2 --skip b::", "a::one"),
        ("--ignored", "c::ignored"),
        ("--include-ignored c:: b::", "b::two c::ignored"),
        ("--test-threads=1 --color never two", "b::two"),
    ] {
        let project = Project::new("");
        project
            .mock("a::one a::one2 b::two c::ignored")
            .with(args)
            .exits(0);
        assert_eq!(project.started().join(" "), started, "{args}");
    }
}

#[test]
fn listing_needs_neither_device_nor_manifest() {
    let project = Project::new("nonsense");
    assert_eq!(
        project
            .mock("a b::ignored")
            .on("no-such")
            .with("--list --format terse")
            .exits(0)
            .all,
        "a: test\nb::ignored: test\n"
    );
    assert_eq!(
        project
            .mock("a b::ignored")
            .with("--list --ignored")
            .exits(0)
            .all,
        "b::ignored: test\n"
    );
}

#[test]
fn output_is_shown_for_red_tests_only() {
    let project = Project::new("");
    project
        .mock("say-quiet loud-red")
        .exits(101)
        .says("| said red")
        .lacks("said quiet");
    for flag in ["--nocapture", "--no-capture", "--show-output"] {
        project
            .mock("say-quiet")
            .with(flag)
            .exits(0)
            .says("said quiet\n");
    }
    project
        .mock("pass*3 skip")
        .with("-q")
        .exits(0)
        .says("\n...i\n");
    project
        .mock("pass")
        .with("--color always")
        .exits(0)
        .says("\x1b[32mok");
    project
        .mock("panic pass*500")
        .with("--fail-fast")
        .exits(101)
        .says("not started");
}

#[test]
fn bad_arguments_and_names_are_exit_2() {
    let project = Project::new("");
    project
        .mock("a")
        .with("--test-threads 0")
        .exits(2)
        .says("1 or more");
    project.mock("a").env("RUST_TEST_THREADS", "many").exits(2);
    project.mock("a").with("--nope").exits(2);
    project.mock("a a").exits(2).says("two tests are named `a`");
    project
        .mock("a")
        .env("GPU_EXPECT_TIMEOUT", "soon")
        .exits(2)
        .says("for GPU_EXPECT_TIMEOUT");
    project
        .mock("a")
        .on("gb11")
        .exits(2)
        .says("did you mean `gb10`?");
    project
        .mock("a")
        .env("GPU_EXPECT_LABEL", "nope")
        .exits(2)
        .says("unknown label");
}

#[test]
fn the_report_and_junit_hold_every_verdict() {
    let project = Project::new(&entry("panic-known", "all = 'fail'"));
    project
        .mock("pass panic-known panic-new ignored")
        .env("GPU_EXPECT_JUNIT", "out/junit.xml")
        .env("GPU_EXPECT_REPORT", "")
        .exits(101);
    let junit = project.read("out/junit.xml");
    assert!(
        junit.contains(r#"tests="4" failures="1" errors="0" skipped="2""#)
            && junit.contains("(SIMULATED)"),
        "{junit}"
    );
    assert_eq!(
        project
            .records_in(
                "target/gpu-expect/mock.nvidia-gb10.simulated.jsonl",
                "result"
            )
            .len(),
        4
    );
}
