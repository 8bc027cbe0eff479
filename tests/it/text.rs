//! Users' text stays text, wherever it is shown.

use crate::support::*;

const NASTY: &str =
    "<script>alert(1)</script>|`x`]]>\u{1}\x1b[2J\"%0A\n::error::pwned ##[error]x /*DATA*/";

/// A project whose names, reasons and failures all hold it, with `r.jsonl` red
/// and an entry that is due.
fn nasty_project() -> Project {
    let project = Project::new("");
    project.commit();
    let (known, linked) = (
        format!("known {NASTY}").replace('*', ""),
        [("linked", Some("x"))],
    );
    project
        .night("r.jsonl", "gb10", &[(&known, Some(NASTY))])
        .exits(1);
    project
        .command("update r.jsonl --until 1.0 --issue javascript:alert(1) --reason")
        .args([NASTY])
        .exits(0);
    project.night("r.jsonl", "gb10", &linked).exits(1);
    project
        .command("update r.jsonl --permanent --issue https://example.com/7 --reason Fine.")
        .exits(0);
    project
        .night("r.jsonl", "gb10", &[(&known, Some(NASTY)), linked[0]])
        .exits(0);
    project
        .night(
            "r.jsonl",
            "gb10",
            &[(&known, Some(NASTY)), linked[0], (NASTY, Some(NASTY))],
        )
        .with("--junit junit.xml")
        .exits(1);
    project
}

fn audit(format: &str) -> Ran {
    nasty_project()
        .command(&format!("audit --milestone 1 r.jsonl --format {format}"))
        .exits(1)
}

#[test]
fn in_toml_and_json() {
    assert_eq!(audit("json").json()["entries"][0]["reason"], NASTY);
}

#[test]
fn in_junit() {
    let project = nasty_project();
    let junit = project.read("junit.xml");
    for raw in ["<script", "]]>", "\u{1}", "\x1b"] {
        assert!(!junit.contains(raw), "{raw:?} is in {junit}");
    }
    project
        .command("check --device h100 junit.xml")
        .exits(1)
        .says("checking 3 tests")
        .lacks("damaged");
}

#[test]
fn in_markdown() {
    audit("markdown")
        .says("&lt;script&gt;alert(1)&lt;/script&gt;\\|\\`x\\`\\]\\]&gt;")
        .says("<https://example.com/7>")
        .lacks("<javascript")
        .lacks("<script")
        .lacks("\x1b");
}

#[test]
fn in_html() {
    let html = audit("html").out;
    assert_eq!(html.matches("<script").count(), 2);
    assert_eq!(html.matches("</script").count(), 2);
}

#[test]
fn on_the_console_and_in_annotations() {
    let project = nasty_project();
    for (command, exit, annotations) in [
        ("check --device gb10 gpu.log", 1, 1),
        ("audit --milestone 1 r.jsonl", 1, 2),
        ("lint --milestone 1", 0, 1),
        ("diff --base HEAD", 0, 0),
        ("explain linked", 0, 0),
    ] {
        project.write("summary.md", "");
        let call = project
            .command(command)
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_WORKSPACE", project.path(""));
        let ran = call.env("GITHUB_STEP_SUMMARY", "summary.md").exits(exit);
        ran.lacks("\x1b").lacks("\u{1}").lacks("##[");
        let commands: Vec<_> = ran
            .all
            .lines()
            .filter(|line| line.trim_start().starts_with("::"))
            .collect();
        assert_eq!(commands.len(), annotations, "{command}: {commands:?}");
        for line in commands {
            let properties = line[2..].split("::").next().unwrap();
            assert!(
                properties.contains(" file=expectations.toml,line=")
                    && properties.matches(',').count() == 2,
                "{line}"
            );
        }
        let summary = project.read("summary.md");
        assert!(
            summary.contains("###") != command.starts_with("explain")
                && !summary.contains("<script"),
            "{command}: {summary}"
        );
    }
}
