//! `diff`.

use crate::support::*;

/// A project that has committed this manifest.
fn committed(manifest: &str) -> Project {
    let project = Project::new(manifest);
    project.commit();
    project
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
            "none 4 on *",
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
fn diff_ignores_layout() {
    let before = "all = 'fail'\nwhen = { memory = '>= 1GiB', os = ['linux', 'wsl'] }";
    let after = "all = 'fail'\nwhen = { os = ['wsl', \"linux\"], memory = '>=1024MiB' }";
    let other = entry("b", "unified = 'skip'");
    let project = committed(&(entry("a::*", before) + &other));
    project.manifest(&format!("# moved\n{other}{}", entry("a::*", after)));
    project
        .command("diff --base HEAD")
        .exits(0)
        .says("No change");
}

#[test]
fn diff_counts_the_real_tests_that_change() {
    let project = committed("");
    let tests = ["c::1", "c::2", "c::3", "d"].map(|name| (name, None));
    project.night("r.jsonl", "h100", &tests).exits(0);
    project.manifest(&(entry("c::*", "all = 'fail'") + &entry("c::3", "all = 'pass'")));
    project
        .command("diff --base HEAD r.jsonl")
        .exits(0)
        .says("c::* (2 tests) every device");
}

#[test]
fn diff_explains_a_base_that_git_does_not_have() {
    committed("")
        .command("diff --base no-such")
        .exits(2)
        .says("fetch-depth");
}

#[test]
fn diff_takes_a_manifest_that_the_base_lacks_for_empty() {
    let project = committed(
        &["a::*", "b", "c::*"]
            .map(|test| entry(test, "all = 'fail'"))
            .concat(),
    );
    project.shell("cp expectations.toml new.toml");
    project
        .command("diff --base HEAD --manifest new.toml")
        .exits(0)
        .says("3 changes")
        .says("does not exist");
}

#[test]
fn diff_follows_a_link_to_the_manifest() {
    let project = committed(&entry("a", "all = 'fail'"));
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

#[test]
fn diff_sees_a_star_become_a_wildcard() {
    let project = committed(&entry("a*", "all = 'fail'\nexact = true"));
    project.manifest(&entry("a*", "all = 'fail'"));
    project
        .command("diff --base HEAD")
        .exits(0)
        .says("a* every device")
        .lacks("No change");
}

#[test]
fn diff_sees_a_change_for_a_model_that_no_listed_device_has() {
    let with = |keys| format!("devices = ['rtx4090']{}", entry("a", keys));
    let project = committed(&with("discrete = 'fail'"));
    project.manifest(&with("discrete = 'fail'\nunified = 'skip'"));
    project
        .command("diff --base HEAD")
        .exits(0)
        .says("other unified devices");
}
