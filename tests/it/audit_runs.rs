//! `audit`: which runs count, and which replace others.

use crate::support::*;

const GREEN: &[(&str, Option<&str>)] = &[("a", None), ("b", None)];
const RED: &[(&str, Option<&str>)] = &[("a", Some("x")), ("b", None)];

fn audit(project: &Project, args: &str) -> Call {
    project.command(&format!("audit --milestone 1 {args}"))
}

/// A project in which `1.jsonl` is green and the newer `2.jsonl` is red.
fn turned_red() -> Project {
    let project = Project::new("");
    project.night("1.jsonl", "gb10", GREEN).exits(0);
    project.night("2.jsonl", "gb10", RED).exits(1);
    project
}

#[test]
fn a_red_newest_run_blocks() {
    audit(&turned_red(), "2.jsonl 1.jsonl")
        .exits(1)
        .says("gpu has 1 red test: a (fail)");
}

#[test]
fn a_filtered_run_of_other_tests_clears_no_red() {
    let project = turned_red();
    project
        .night("filtered.jsonl", "gb10", &[("b", None)])
        .with("--partial")
        .exits(0);
    audit(&project, "1.jsonl 2.jsonl filtered.jsonl").exits(1);
}

#[test]
fn a_newer_green_run_clears_a_red() {
    let project = turned_red();
    project.night("3.jsonl", "gb10", GREEN).exits(0);
    audit(&project, "3.jsonl 2.jsonl").exits(0);
}

#[test]
fn an_incomplete_newest_run_blocks() {
    let project = Project::new("");
    project.night("1.jsonl", "gb10", GREEN).exits(0);
    project.night("2.jsonl", "gb10", GREEN).exits(0);
    for cut in ["head -n -1", "head -c -5", "head -n 3", "grep -v '\"b\"'"] {
        project.shell(&format!("{cut} 2.jsonl > cut.jsonl"));
        audit(&project, "1.jsonl cut.jsonl")
            .exits(1)
            .says("is incomplete");
    }
}

#[test]
fn a_run_that_found_no_device_blocks() {
    let project = Project::new("");
    project.night("1.jsonl", "gb10", GREEN).exits(0);
    project.mock("pass").on("").exits(3);
    audit(&project, "1.jsonl report.jsonl")
        .exits(1)
        .says("no device");
}

#[test]
fn a_failed_test_that_a_newer_run_of_its_commit_lacks_still_blocks() {
    let project = Project::new("");
    project.commit();
    project
        .night("1.jsonl", "gb10", &[("a", Some("x"))])
        .exits(1);
    project.night("2.jsonl", "gb10", &[("b", None)]).exits(0);
    audit(&project, "1.jsonl 2.jsonl")
        .exits(1)
        .says("1 red test: a")
        .says("1 red test: a");
}

/// Checks three shards into `shards/`. The first has only `a`, which ends so.
fn checked_shards(failure: Option<&str>, flags: &str) -> Project {
    let project = Project::new("[run]\nmin-passed = { gpu = 1 }");
    let shard = |index: u8, tests| {
        project
            .night(&format!("shards/{index}.jsonl"), "gb10", tests)
            .with(&format!("{flags} --shard {index}/3"))
    };
    let first = [("a", failure)];
    shard(1, &first).exits(i32::from(failure.is_some()));
    shard(2, &[("b", None)]).exits(0);
    shard(3, &[]).exits(0);
    project
}

#[test]
fn later_shards_of_check_hide_no_failure() {
    for flags in ["", "--partial"] {
        let project = checked_shards(Some("x"), flags);
        audit(&project, "shards").exits(1).says("1 red test: a");
        audit(&project, "shards/2.jsonl shards/3.jsonl")
            .exits(1)
            .says("lacks the shard 1/3");
    }
}

#[test]
fn shards_of_check_join_into_a_full_run() {
    audit(&checked_shards(None, ""), "--strict shards")
        .exits(0)
        .says("full 2 0 0 0");
}

#[test]
fn filtered_shards_make_no_full_run() {
    audit(&checked_shards(None, "--partial"), "shards")
        .exits(0)
        .says("partial 2 0 0 0");
}

#[test]
fn a_filtered_run_with_no_test_is_red() {
    Project::new("")
        .night("none.jsonl", "gb10", &[])
        .with("--partial")
        .exits(1)
        .says("hold no test");
}

#[test]
fn a_later_skip_replaces_no_result() {
    let project = Project::new("");
    let spark = project.probed("gb10");
    project.night("reports/1.jsonl", &spark, RED).exits(1);
    project.write(
        "gpu.xml",
        "<testsuite><testcase name='a'><skipped/></testcase><testcase name='b'/></testsuite>",
    );
    let check = format!("check --device {spark} --partial --report reports/2.jsonl gpu.xml");
    project.command(&check).exits(0);
    audit(&project, "reports").exits(1).says("1 red test: a");

    project.night("reports/3.jsonl", &spark, GREEN).exits(0);
    audit(&project, "reports").exits(0);
}

#[test]
fn only_a_real_run_replaces_a_real_one_that_could_not_begin() {
    let project = Project::new("");
    let spark = project.probed("gb10");
    project.night("reports/1.jsonl", &spark, GREEN).exits(0);
    let check = format!("check --device {spark} --report reports/2.jsonl absent.log");
    project.command(&check).exits(2);
    audit(&project, "reports").exits(1).says("absent.log");

    let simulated = project.read(&spark).replace("\"probe\"", "\"simulator\"");
    project.write("simulated.json", simulated);
    project
        .night("reports/3.jsonl", "simulated.json", &[("a", None)])
        .exits(0);
    audit(&project, "reports").exits(1).says("absent.log");

    project.night("reports/4.jsonl", &spark, GREEN).exits(0);
    audit(&project, "reports").exits(0);
}

#[test]
fn each_cuda_version_that_tests_the_newest_commit_is_a_device() {
    let project = Project::new("");
    let mut facts: serde_json::Value =
        serde_json::from_str(&project.read(&project.probed("h100"))).unwrap();
    facts["cuda"] = "11.8".into();
    project.write("old.json", facts.to_string());
    project.commit();
    project
        .night("reports/1.jsonl", "old.json", &[("a", Some("x"))])
        .exits(1);
    project
        .night("reports/2.jsonl", "h100.json", &[("a", None)])
        .exits(0);
    project
        .command("audit --milestone 1 reports")
        .exits(1)
        .says("with CUDA 11.8: gpu has 1 red test");
    project.commit();
    project
        .night("reports/3.jsonl", "h100.json", &[("a", None)])
        .exits(0);
    // The job under CUDA 13 had run by then, so it does not speak for the other.
    audit(&project, "reports").exits(1).says("1 red test");
    project
        .night("reports/4.jsonl", "old.json", &[("a", None)])
        .exits(0);
    audit(&project, "reports").exits(0);
}

/// Real runs on a GB10 and an H100. On `idle`, the only test skipped itself.
fn idle_on(idle: &str) -> Project {
    let project = Project::new("");
    for device in ["gb10", "h100"] {
        let mark = if device == idle { "<skipped/>" } else { "" };
        let xml = format!("<testsuite><testcase name='a'>{mark}</testcase></testsuite>");
        project.write("gpu.xml", xml);
        let file = project.probed(device);
        project
            .command(&format!("check --device {file} gpu.xml"))
            .with(&format!("--report reports/{device}.jsonl"))
            .exits(i32::from(device == idle));
    }
    project
}

#[test]
fn a_device_that_executed_nothing_blocks_beside_one_that_did() {
    for (idle, name) in [("gb10", "GB10"), ("h100", "H100")] {
        let ran = audit(&idle_on(idle), "reports").exits(1);
        let lines = ran.out.lines();
        let told: Vec<_> = lines.filter(|line| line.contains("was executed")).collect();
        assert!(told.len() == 1 && told[0].contains(name), "{}", ran.out);
    }
}

#[test]
fn only_an_executed_test_meets_require() {
    let project = idle_on("gb10");
    let is_unmet = |model: &str| {
        let ran = audit(&project, &format!("--require {model} reports")).exits(1);
        ran.out.contains("--require demands")
    };
    let models = ["discrete", "any", "unified", "coherent"];
    assert_eq!(models.map(is_unmet), [false, false, true, true]);
}
