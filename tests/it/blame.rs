//! `--blame`, and the causes that the guard shows by itself.

use serde_json::json;

use crate::support::*;

const TESTS: usize = 200;
const VICTIM: usize = 190;

/// A libtest suite of 200 tests over `fixtures/actions.c`.
const LIBTEST: &str = "{ echo '#[link(name = \"actions\")] extern \"C\" { fn act_numbered(n: i32) -> i32; }'; \
    for n in $(seq 0 199); do \
    printf '#[test] fn t%04d() { assert_eq!(unsafe { act_numbered(%d) }, 0) }\\n' $n $n; done; } > many.rs && \
    echo 'int act_numbered;' | cc -shared -x c - -Wl,-soname,libactions.so -o libactions.so && \
    rustc --test many.rs -L. -o many && rm libactions.so";

/// Each of `leakers` keeps 60 MiB, and the victim needs 60 MiB more.
fn actions(leakers: &[usize]) -> String {
    let action = |number| {
        if number == VICTIM || leakers.contains(&number) {
            "room"
        } else {
            "pass"
        }
    };
    Vec::from_iter((0..TESTS).map(action)).join(" ")
}

fn blame(project: &Project, program: &str, leakers: &[usize]) -> Ran {
    let limit = 60 * leakers.len() + 30;
    let call = project.command(&format!(
        "run --blame --memory-limit {limit}MiB -- ./{program}"
    ));
    call.env("ACTIONS", actions(leakers)).exits(1)
}

fn libtest() -> Project {
    Project::new("").with_actions().with_compiled(LIBTEST)
}

#[test]
fn it_names_the_one_test_that_breaks_a_victim() {
    let project = libtest();
    blame(&project, "many", &[77])
        .says("blame: run 1 of `t0190`, after 0 other tests")
        .says("note: it passes alone, and fails after t0077")
        .says("-- ./many --exact t0077 t0190\n");
    let victim = project.result("t0190");
    assert_eq!(
        (&victim["caused_by"], &victim["outcome"]),
        (&json!(["t0077"]), &json!("fail"))
    );
    assert!(project.processes() <= 20);
    assert_eq!(
        (project.records("result").len(), project.attempts("t0077")),
        (TESTS, 1)
    );
}

#[test]
fn it_finds_a_pair_where_it_takes_two() {
    let project = libtest();
    blame(&project, "many", &[3, 150]);
    assert_eq!(
        project.result("t0190")["caused_by"],
        json!(["t0003", "t0150"])
    );
}

#[test]
#[ignore = "needs GoogleTest"]
fn it_does_so_for_googletest() {
    for (leakers, causes) in [(&[77][..], "Act.t0077"), (&[3, 150], "Act.t0003:Act.t0150")] {
        let project = Project::new("").with_gtest_actions();
        blame(&project, "gtest", leakers).says(&format!("'--gtest_filter={causes}:Act.t0190'"));
        assert!(project.processes() <= 20 * leakers.len());
    }
}

#[test]
fn it_does_so_for_the_harness_and_a_cause_that_is_no_leak() {
    let project = Project::new("");
    let call = project
        .mock("a::pass*90 spoil b::pass*90 spoiled")
        .env("GPU_EXPECT_BLAME", "1");
    call.exits(101).says("--exact spoil spoiled\n");
    assert_eq!(project.result("spoiled")["caused_by"], json!(["spoil"]));
}

#[test]
fn a_test_that_fails_alone_blames_nobody() {
    let project = Project::new("");
    let call = project.mock("pass*5 panic").env("GPU_EXPECT_BLAME", "1");
    call.exits(101).says("it fails alone too");
    assert_eq!(
        (
            project.processes(),
            project.result("panic").get("caused_by")
        ),
        (2, None)
    );
}

#[test]
fn a_failure_that_does_not_repeat_stays_red() {
    let project = Project::new("");
    let call = project.mock("pass*5 flaky-1").env("GPU_EXPECT_BLAME", "1");
    call.exits(101).says("the failure does not repeat");
    assert_eq!(project.result("flaky-1")["verdict"], "unexpected-failure");
    project.command("audit --milestone 1 report.jsonl").exits(1);
}

#[test]
fn it_starts_no_withheld_test_and_leaves_known_failures_alone() {
    let project = Project::new(&(entry("segv", "all = 'skip'") + &entry("panic", "all = 'fail'")));
    project
        .mock("segv panic spoil spoiled")
        .env("GPU_EXPECT_BLAME", "1")
        .exits(101)
        .lacks("of `panic`");
    assert!(!project.started().contains(&"segv".into()));
}

#[test]
#[ignore = "needs pytest"]
fn it_does_so_for_pytest() {
    for leakers in [&[77][..], &[3, 150]] {
        let project = Project::new("");
        project.shell("cp \"$FIXTURES/pytest/gpu.py\" .");
        let module = format!(
            "import gpu, pytest\n\
             @pytest.mark.parametrize('n', range({TESTS}))\n\
             def test_t(n):\n    gpu.log(n)\n    \
             if n in {leakers:?} + [{VICTIM}]: assert gpu.allocate(60 << 20) == 0\n"
        );
        project.write("test_a.py", module);
        project.write("pytest.ini", "");
        let limit = 60 * leakers.len() + 30;
        let line = format!("run --blame --memory-limit {limit}MiB -- pytest");
        project
            .command(&line)
            .on("gb10")
            .exits(1)
            .says("it passes alone, and fails after");
        let name = |number: &usize| format!("test_a.py::test_t[{number}]");
        let causes = Vec::from_iter(leakers.iter().map(name));
        assert_eq!(project.result(&name(&VICTIM))["caused_by"], json!(causes));
        assert!(project.processes() <= 20 * leakers.len());
    }
}
