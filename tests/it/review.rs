//! `lint` and `explain`.

use crate::support::*;

#[test]
fn lint_finds_errors() {
    for (entries, message) in [
        (
            entry("a", "unified = 'fail'") + &entry("a", "unified = 'fail'"),
            "`a` is given twice",
        ),
        (
            entry("a*", "all = 'fail'\nwhen = { name = 'A100' }")
                + &entry("a*", "all = 'crash'\nwhen = { name = 'A100' }"),
            "disagree about `a*`",
        ),
        (
            entry("a*", "all = 'fail'\nwhen = { memory = '> 100GB' }")
                + &entry("a*", "all = 'crash'\nwhen = { compute = '= 9' }"),
            "disagree about `a*`",
        ),
        (
            entry("a*", "all = 'fail'")
                + &entry("*b", "all = 'crash'")
                + &entry("ab", "unified = 'pass'"),
            "disagree about `ab` on",
        ),
        (
            entry("a", "all = 'fail'\nwhen = { cuda = '> 13, < 12' }"),
            "can never hold",
        ),
        (
            entry(
                "a",
                "coherent = 'fail'\nwhen = { host-page-tables = false }",
            ),
            "can never hold",
        ),
        (
            "[[needs]]\ntest = 'a'\ngpus = 1\n[[needs]]\ntest = 'a'\ngpus = 2".into(),
            "disagree on `gpus`",
        ),
        ("devices = ['gb11']".into(), "did you mean `gb10`"),
        (
            "[run]\nno-device = 'simulate:gb11'".into(),
            "did you mean `gb10`",
        ),
        (
            entry("a", "all = 'fail'\nwhen = { arch = 'arm64' }"),
            "did you mean `aarch64`",
        ),
    ] {
        Project::new(&entries)
            .command("lint")
            .exits(2)
            .says(message);
    }
}

#[test]
fn lint_warns() {
    for (entries, message) in [
        (
            entry("a", "all = 'fail'").replace("permanent = true", "issue = '#1'"),
            "untracked",
        ),
        (
            entry("a", "all = 'fail'")
                .replace("permanent = true", "issue = '#1'\nuntil = 2001-01-01"),
            "overdue",
        ),
        (
            entry("a::b", "unified = 'fail'") + &entry("a::*", "all = 'skip'"),
            "a `skip` hides this",
        ),
        (entry("*", "unified = 'fail'"), "covers every test"),
        (
            "devices = ['h100']".to_owned() + &entry("a", "unified = 'fail'"),
            "applies to none of `devices`",
        ),
    ] {
        let project = Project::new(&entries);
        project
            .command("lint")
            .exits(0)
            .says(message)
            .says("0 errors, 1 warning");
        project.command("lint --deny-warnings").exits(1);
    }
}

#[test]
fn lint_knows_that_a_listed_device_may_run_under_a_checker() {
    let checked = entry("a", "all = 'fail'\nwhen = { checker = 'memcheck' }");
    let project = Project::new(&format!("devices = ['gb10']{checked}"));
    project.command("lint --deny-warnings").exits(0);
}

#[test]
fn lint_passes_entries_that_only_may_overlap() {
    let sound = entry("a*", "all = 'fail'")
        + &entry("*b", "all = 'crash'")
        + &entry("c", "all = 'fail'")
        + &entry("c*", "unified = 'skip'");
    Project::new(&sound)
        .command("lint --deny-warnings")
        .exits(0);
}

#[test]
fn lint_checks_patterns_against_reports() {
    let project = Project::new("");
    project
        .night("r.jsonl", "gb10", &[("ab", None), ("pool::trim", None)])
        .exits(0);
    project.manifest(&entry("pool::trimm", "all = 'fail'"));
    project
        .command("lint r.jsonl")
        .exits(0)
        .says("matches no test in the reports")
        .says("the nearest name is `pool::trim`");
}

#[test]
fn lint_finds_a_conflict_over_a_reported_test() {
    let project = Project::new("");
    project.night("r.jsonl", "gb10", &[("ab", None)]).exits(0);
    project.manifest(&(entry("a*", "all = 'fail'") + &entry("*b", "all = 'crash'")));
    project
        .command("lint r.jsonl")
        .exits(2)
        .says("disagree about `ab`");
}

#[test]
fn explain_says_why_each_other_entry_lost() {
    let project = Project::new(
        &(entry("m::*", "all = 'fail'")
            + &entry(
                "m::x",
                "unified = 'crash'\nwhen = { concurrent-managed-access = false }",
            )),
    );
    let ran = project.command("explain m::x").exits(0);
    ran.says("orin unified crash line 9 line 3: it loses to line 9, as its pattern is narrower");
    ran.says("gb10 unified fail line 3 line 9: concurrent-managed-access = false does not hold");
    ran.says("h100 discrete fail line 3 line 9: it is for unified memory");
    project
        .command("explain n::x --device h100")
        .exits(0)
        .says("h100 discrete pass no entry")
        .says("nearest pattern is m::x")
        .lacks("gb10");
}
