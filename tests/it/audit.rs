//! `audit`, and the whole life of a divergence.

use crate::support::*;

fn findings(project: &Project, args: &str, exit: i32) -> String {
    let audit = project
        .command(&format!("audit --milestone 0.68 --format json {args}"))
        .exits(exit)
        .json();
    audit["entries"][0]["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(text)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn the_whole_life_of_a_divergence() {
    let project = Project::new("");
    let (spark, card) = (project.probed("gb10"), project.probed("rtx4090"));
    let (broken, healthy) = (
        [("copy", None), ("trim", Some("pool is gone"))],
        [("copy", None), ("trim", None)],
    );
    project.commit();
    project
        .night("reports/card.jsonl", &card, &healthy)
        .exits(0);
    project.night("reports/1.jsonl", &spark, &broken).exits(1);
    project
        .command(
            "update reports --reason 'Pools leak.' --issue https://example.com/7 --until 0.68.0",
        )
        .exits(0);
    project
        .command("diff --base HEAD")
        .exits(0)
        .says("Stops gating")
        .says("trim unified memory")
        .lacks("discrete");
    project.night("reports/2.jsonl", &spark, &broken).exits(0);
    project
        .night("reports/card.jsonl", &card, &healthy)
        .exits(0);
    project
        .command("audit --milestone 0.67.0 --strict --require unified,discrete reports")
        .exits(0)
        .says("confirmed")
        .says("Yes, 0.67.0 may be cut");
    let ran = project.command("audit --milestone v0.68 reports").exits(1);
    assert_eq!(
        ran.out.lines().last(),
        Some("No, do not cut v0.68: fix or postpone 1 due entry.")
    );

    project.commit();
    project
        .night("reports/3.jsonl", &spark, &healthy)
        .exits(1)
        .says("unexpected pass");
    project
        .command("update reports/3.jsonl reports/card.jsonl")
        .exits(0)
        .says("removed trim");
    assert_eq!(project.read("expectations.toml"), "version = 1\n");
    project.command("audit --milestone 0.68.0 reports").exits(0);
}

#[test]
fn each_finding_of_an_entry() {
    let project = Project::new("");
    project
        .night(
            "real.jsonl",
            &project.probed("gb10"),
            &[("fails", Some("x")), ("passes", None)],
        )
        .exits(1);
    let known = entry("fails", "unified = 'fail'");
    let until = |until: &str| {
        known.replace(
            "permanent = true",
            &format!("issue = '#1'\nuntil = {until}"),
        )
    };
    for (manifest, args, exit, wanted) in [
        (known.clone(), "--strict", 0, "confirmed"),
        (until("'0.68.0-rc1'"), "", 1, "due confirmed"),
        (until("2001-01-01"), "", 1, "due confirmed"),
        (until("'0.100'"), "", 0, "confirmed"),
        (
            known.replace("permanent = true", ""),
            "",
            1,
            "untracked confirmed",
        ),
        (entry("passes", "unified = 'fail'") + &known, "", 1, "fixed"),
        (entry("gone", "unified = 'fail'") + &known, "", 1, "orphan"),
        (
            entry("gone", "unified = 'fail'\noptional = true") + &known,
            "",
            0,
            "unverified",
        ),
        (
            entry("passes", "discrete = 'fail'") + &known,
            "",
            0,
            "unverified",
        ),
        (
            entry("passes", "discrete = 'fail'") + &known,
            "--strict",
            1,
            "unverified",
        ),
        (
            entry("passes", "unified = ['pass', 'fail']") + &known,
            "--strict",
            0,
            "",
        ),
    ] {
        project.manifest(&manifest);
        assert_eq!(
            findings(&project, &format!("{args} real.jsonl"), exit),
            wanted,
            "{manifest}"
        );
    }
}

#[test]
fn a_milestone_must_be_comparable_with_each_deadline() {
    let until = |until: &str| {
        entry("a", "all = 'fail'").replace(
            "permanent = true",
            &format!("issue = '#1'\nuntil = {until}"),
        )
    };
    let project = Project::new("");
    project
        .command("audit --milestone next")
        .exits(2)
        .says("cannot be compared");
    project.manifest(&until("'2027.03'"));
    project
        .command("audit --milestone 0.68")
        .exits(2)
        .says("cannot be compared");
    project.command("audit --milestone 2026.12").exits(0);
}

#[test]
fn only_a_probed_device_is_evidence() {
    let project = Project::new(&entry("panic", "unified = 'fail'"));
    project.mock("panic").exits(0);
    project
        .night("profile.jsonl", "gb10", &[("panic", Some("x"))])
        .exits(0);
    assert_eq!(
        findings(&project, "report.jsonl profile.jsonl", 0),
        "unverified"
    );
    project
        .command("audit --milestone 1 --require unified report.jsonl profile.jsonl")
        .exits(1)
        .says("supply a real device's report for unified memory");
}

#[test]
fn reports_are_read_strictly_but_for_unknown_fields() {
    let project = Project::new("");
    project.night("r.jsonl", "gb10", &[("a", None)]).exits(0);
    let report = project.read("r.jsonl");
    for (changed, exit, message) in [
        (
            format!("\u{feff}{}", report.replace('\n', "\r\n\r\n")),
            0,
            "Yes",
        ),
        (
            report.replace("{\"type\"", "{\"future\": [1], \"type\"") + "{\"type\":\"future\"}\n",
            0,
            "Yes",
        ),
        (
            report.replace("\"outcome\":\"pass\"", "\"outcome\":\"vanished\""),
            2,
            "unknown variant `vanished`",
        ),
        (
            report.replace("\"verdict\":\"pass\"", "\"verdict\":\"fine\""),
            2,
            "line 3",
        ),
        (
            report.replace("\"version\":1", "\"version\":2"),
            2,
            "upgrade",
        ),
        ("<testsuite/>\n".into(), 2, "`gpu-expect check` makes one"),
        (String::new(), 2, "empty"),
    ] {
        project.write("changed.jsonl", changed);
        project
            .command("audit --milestone 1 changed.jsonl")
            .exits(exit)
            .says(message);
    }
}

#[test]
fn it_shows_how_often_a_flaky_test_failed_and_warns_of_mixed_commits() {
    let project = Project::new(&entry("a", "all = ['pass', 'fail']"));
    let (spark, card) = (project.probed("gb10"), project.probed("h100"));
    for (night, (device, failure)) in [
        (&spark, Some("x")),
        (&spark, None),
        (&spark, None),
        (&card, None),
    ]
    .into_iter()
    .enumerate()
    {
        project.commit();
        project
            .night(&format!("nights/{night}.jsonl"), device, &[("a", failure)])
            .exits(0);
    }
    project
        .command("audit --milestone 1 nights")
        .exits(0)
        .says("confirmed, failed 1 of 4 attempts")
        .says("come from different commits")
        .lacks("fixed");
    project
        .command("audit --milestone 1 nights/2.jsonl")
        .exits(0)
        .says("is checked out");
    project
        .command("audit --milestone 1 nights/3.jsonl")
        .exits(0)
        .lacks("warning");
}
