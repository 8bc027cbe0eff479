//! The review commands, on the files of `fixtures/released`.

use super::Transcript;
use crate::support::*;

const REPORTS: &str = "harness.jsonl run.jsonl check.jsonl";

fn snapshot(name: &str, line: &str) {
    let project = Project::released();
    Transcript::new(&project).command(line).matches(name);
}

#[test]
fn init() {
    let project = Project::without_manifest();
    Transcript::new(&project)
        .command("init")
        .file("expectations.toml")
        .command("init")
        .matches("init");
}

#[test]
fn lint() {
    snapshot("lint", &format!("lint --deny-warnings {REPORTS}"));
}

#[test]
fn lint_with_errors() {
    let manifest = entry("twice", "all = 'fail'")
        + &entry("twice", "all = 'crash'")
        + &entry("never", "all = 'fail'\nwhen = { memory = '> 9GB, < 1GB' }");
    Transcript::new(&Project::new(&manifest))
        .command("lint")
        .matches("lint_errors");
}

#[test]
fn explain() {
    Transcript::new(&Project::released())
        .command("explain bad::b_segv")
        .command("explain oversize::alloc")
        .command("explain allocs-3")
        .matches("explain");
}

#[test]
fn diff() {
    let project = Project::released();
    project.commit();
    let changed = project
        .read("expectations.toml")
        .replace("mock = 2", "mock = 1")
        .replace("until = \"0.2.0\"", "until = \"0.3.0\"")
        .replace("message = [\"boom\", \"bang\"]\n", "")
        .replace("\"Nine.First\"", "\"Small/*\"");
    project.write("expectations.toml", changed);
    Transcript::new(&project)
        .command(&format!("diff --base HEAD {REPORTS}"))
        .command("diff --base HEAD --format markdown")
        .command("diff --base HEAD --format json")
        .matches("diff");
}

#[test]
fn update() {
    let tracking = "--reason 'Sums differ.' --issue '#16' --until 0.9";
    Transcript::new(&Project::released())
        .command(&format!("update {REPORTS}"))
        .command(&format!("update {tracking} --dry-run check.jsonl"))
        .command(&format!("update {tracking} --allow-simulated {REPORTS}"))
        .file("expectations.toml")
        .matches("update");
}

#[test]
fn audit_as_text() {
    snapshot("audit_text", &format!("audit --milestone 0.2 {REPORTS}"));
}

#[test]
fn audit_as_markdown() {
    let line = format!("audit --milestone 0.2 --format markdown {REPORTS}");
    snapshot("audit_markdown", &line);
}

#[test]
fn audit_as_json() {
    let line = format!("audit --milestone 0.2 --require discrete --format json {REPORTS}");
    snapshot("audit_json", &line);
}

#[test]
fn schema() {
    snapshot("schema", "schema");
}
