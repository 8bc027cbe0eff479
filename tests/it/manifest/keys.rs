//! Single keys of the manifest, and the characters that people paste into it.

use serde_json::Value;

use crate::support::*;

/// The changes that `diff` finds from one manifest to another.
fn changes(before: &str, after: &str) -> Value {
    let project = Project::new(before);
    project.commit();
    project.manifest(after);
    let diff = project.command("diff --base HEAD --format json");
    diff.exits(0).json()["changes"].take()
}

fn needs(keys: &str) -> String {
    format!("[[needs]]\ntest = 't'\n{keys}\n")
}

#[test]
fn a_higher_max_leak_weakens_the_gate() {
    let change = &changes(&needs("max-leak = '0B'"), &needs("max-leak = '1MiB'"))[0];
    assert_eq!(change["subject"], "[[needs]] max-leak of t");
    assert_eq!(change["kind"], "gate-weakened");
    assert_eq!([&change["before"], &change["after"]], ["0 B", "1.0 MiB"]);
}

#[test]
fn a_first_max_leak_tightens_the_gate() {
    let change = &changes("", &needs("max-leak = '1GiB'"))[0];
    assert_eq!(change["kind"], "tightened");
}

#[test]
fn allowing_a_sticky_error_weakens_the_gate() {
    let change = &changes("", &needs("allow-sticky-error = true"))[0];
    assert_eq!(change["subject"], "[[needs]] allow-sticky-error of t");
    assert_eq!(change["kind"], "gate-weakened");
}

#[test]
fn a_condition_on_page_size_holds_only_on_such_a_host() {
    let project = Project::new(&entry("t", "all = 'fail'\nwhen = { page-size = '> 4KiB' }"));
    let on = |device: &str| project.command(&format!("explain t --device {device}"));
    on("gh200").exits(0).lacks("does not hold").says("fail");
    on("h100")
        .exits(0)
        .says("page-size = '> 4KiB' does not hold");
}

#[test]
fn a_page_size_that_no_host_has_is_an_error() {
    let project = Project::new(&entry("t", "all = 'skip'\nwhen = { page-size = '64KB' }"));
    project.command("lint").exits(2).says("write KiB");
}

#[test]
fn a_device_file_with_no_page_size_cannot_answer_for_it() {
    let project = Project::released();
    project.manifest(&entry("t", "all = 'skip'\nwhen = { page-size = '64KiB' }"));
    let explain = project.command("explain t --device spark.json");
    explain.exits(2).says("do not say `page-size`");
}

#[test]
fn an_issue_url_needs_a_place_for_the_issue() {
    let project = Project::new("issue-url = 'https://bugs.example.com/'");
    project
        .command("lint")
        .exits(2)
        .says("with {} for the issue");
}

#[test]
fn line_ends_of_cr_alone_are_named() {
    let project = Project::new("");
    project.write("expectations.toml", "version = 1\r[run]\rslots = 2\r");
    project.command("lint").exits(2).says("end with CR alone");
}

#[test]
fn a_no_break_space_that_breaks_the_syntax_is_named() {
    let project = Project::new("[run]\nslots\u{a0}= 2");
    project.command("lint").exits(2).says("no-break space");
}

#[test]
fn a_no_break_space_in_a_condition_reads_as_a_space() {
    let when = "when = { name = 'NVIDIA\u{a0}GB10', memory = '>=\u{a0}100\u{a0}GB' }";
    let project = Project::new(&entry("t", &format!("all = 'skip'\n{when}")));
    project.mock("t other").exits(0);
    assert_eq!(project.started(), ["other"]);
}

#[test]
fn a_no_break_space_in_a_message_gets_a_warning_unless_it_is_escaped() {
    let project = Project::new(&entry("t", "all = 'fail'\nmessage = 'no\u{a0}pool'"));
    project.command("lint").exits(0).says("no-break space");
    project.manifest(&entry("t", "all = 'fail'\nmessage = \"no\\u00a0pool\""));
    project.command("lint --deny-warnings").exits(0);
}

#[test]
fn github_gets_ten_annotations_of_each_level() {
    let impossible = "all = 'fail'\nwhen = { gpus = '> 2, < 1' }";
    let entries = (0..12).map(|number| entry(&format!("t{number}"), impossible));
    let untracked = entries.collect::<String>().replace("permanent = true", "");
    let project = Project::new(&untracked);
    let ran = project
        .command("lint")
        .env("GITHUB_ACTIONS", "true")
        .exits(2);
    let counts = ["::error ", "::warning "].map(|level| ran.all.matches(level).count());
    assert_eq!(counts, [10, 10]);
}

#[test]
fn a_device_in_place_of_its_memory_model_gets_that_model_as_advice() {
    let project = Project::new(&entry("t", "gb10 = 'fail'"));
    let ran = project.command("lint").exits(2);
    ran.says("write `unified`").lacks("`all`?");
}
