//! `lint`, `explain` and `diff`.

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

#[test]
fn diff_says_what_a_change_means() {
    let due = |entry: String, until: &str| {
        entry.replace(
            "permanent = true",
            &format!("issue = '#1'\nuntil = '{until}'"),
        )
    };
    let known = entry("a", "unified = 'fail'\nmessage = 'out of memory'");
    let other = entry("a", "unified = 'fail'\nmessage = 'no pool'");
    let elsewhere = entry("a", "discrete = 'fail'\nwhen = { name = '*A100*' }");
    for (before, after, kind, words) in [
        (
            String::new(),
            entry("a", "unified = 'fail'"),
            "stops-gating",
            "a unified memory (gb10, thor, orin) pass fail (permanent: Known.)",
        ),
        (
            known.clone(),
            String::new(),
            "starts-gating",
            "Starts gating",
        ),
        (
            known.clone(),
            known.replace("out of memory", "memory"),
            "message-loosened",
            "fail with \"memory\"",
        ),
        (
            known.clone(),
            entry("a", "unified = 'fail'"),
            "message-loosened",
            "Message loosened",
        ),
        (
            known.clone(),
            known.replace("memory'", "memory!'"),
            "tightened",
            "0 let more through",
        ),
        (
            known.clone(),
            known.replace("'fail'", "['fail', 'crash']"),
            "outcome-changed",
            "fail or crash",
        ),
        (
            known.clone(),
            known.replace("unified", "all"),
            "stops-gating",
            "discrete memory",
        ),
        (
            due(known.clone(), "0.9"),
            due(known.clone(), "0.10"),
            "deadline-pushed-back",
            "0.9 0.10",
        ),
        (
            due(known.clone(), "0.9"),
            known.clone(),
            "deadline-pushed-back",
            "0.9 permanent",
        ),
        (
            "[run]\nmin-passed = { a = 9 }".into(),
            "[run]\nmin-passed = { a = 8 }".into(),
            "gate-weakened",
            "min-passed of a 9 8",
        ),
        (
            String::new(),
            "[run]\nno-device = 'skip'".into(),
            "gate-weakened",
            "fail skip",
        ),
        (
            String::new(),
            "[run]\nmemory-limit = 'off'".into(),
            "gate-weakened",
            "75% off",
        ),
        (
            String::new(),
            elsewhere.clone(),
            "stops-gating",
            "other discrete devices where { name = '*A100*' }",
        ),
        (
            due(elsewhere.clone(), "0.9"),
            elsewhere.clone(),
            "deadline-pushed-back",
            "0.9 permanent",
        ),
        (
            entry("a", "all = 'fail'\nwhen = { memory = '> 101GB' }"),
            entry("a", "all = 'fail'\nwhen = { memory = '> 100GB' }"),
            "other",
            "none of the known devices",
        ),
        (
            due(known.clone(), "0.1") + &due(other.clone(), "0.2"),
            due(known.clone(), "0.1") + &due(other.clone(), "0.3"),
            "deadline-pushed-back",
            "0.2 0.3",
        ),
        (
            entry("a", "unified = 'skip'"),
            known.clone(),
            "starts-gating",
            "no longer withheld",
        ),
        (
            "[[needs]]\ntest = 'a'\nexclusive = true".into(),
            String::new(),
            "other",
            "exclusive of a true false",
        ),
        (
            String::new(),
            "[run]\nslots = 4".into(),
            "other",
            "1 on * 4 on *",
        ),
        (
            "broken".into(),
            known.clone(),
            "stops-gating",
            "has errors, so it is taken to be empty",
        ),
    ] {
        let project = Project::new(&before);
        project.commit();
        project.manifest(&after);
        project.command("diff --base HEAD").exits(0).says(words);
        let changes = project
            .command("diff --base HEAD --format json")
            .exits(0)
            .json()["changes"]
            .take();
        assert_eq!(
            changes
                .as_array()
                .unwrap()
                .iter()
                .map(|change| text(&change["kind"]))
                .collect::<Vec<_>>(),
            [kind],
            "{changes}"
        );
    }
}

#[test]
fn diff_ignores_layout_and_counts_real_tests() {
    let (a, b) = (
        entry(
            "a::*",
            "all = 'fail'\nwhen = { memory = '>= 1GiB', os = ['linux', 'wsl'] }",
        ),
        entry("b", "unified = 'skip'"),
    );
    let project = Project::new(&(a.clone() + &b));
    project.commit();
    project.manifest(&format!(
        "# moved\n{b}{}",
        a.replace(
            "memory = '>= 1GiB', os = ['linux', 'wsl']",
            "os = ['wsl', \"linux\"], memory = '>=1024MiB'"
        )
    ));
    project
        .command("diff --base HEAD")
        .exits(0)
        .says("No change");
    project
        .night(
            "r.jsonl",
            "h100",
            &[("c::1", None), ("c::2", None), ("c::3", None), ("d", None)],
        )
        .exits(0);
    project.manifest(&(a + &b + &entry("c::*", "all = 'fail'") + &entry("c::3", "all = 'pass'")));
    project
        .command("diff --base HEAD r.jsonl")
        .exits(0)
        .says("c::* (2 tests) every device");
    project
        .command("diff --base no-such")
        .exits(2)
        .says("fetch-depth");
    project.shell("cp expectations.toml new.toml");
    project
        .command("diff --base HEAD --manifest new.toml")
        .exits(0)
        .says("3 changes")
        .says("does not exist");
    project.commit();
    project.shell("ln -s expectations.toml link.toml");
    project
        .command("diff --base HEAD --manifest link.toml")
        .exits(0)
        .says("No change");
}

#[test]
fn diff_finds_a_real_test_that_changes_only_where_patterns_overlap() {
    let project = Project::new("");
    project.night("r.jsonl", "h100", &[("ab", None)]).exits(0);
    project.manifest(&entry("a*", "all = 'fail'\nmessage = 'x'"));
    project.commit();
    project.manifest(
        &(entry("a*", "all = 'fail'\nmessage = 'x'") + &entry("*b", "all = 'fail'\nmessage = 'y'")),
    );
    project
        .command("diff --base HEAD r.jsonl")
        .exits(0)
        .says("Message loosened")
        .says("ab in gpu (1 test)");
}
