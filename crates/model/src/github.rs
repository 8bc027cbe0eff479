//! Under GitHub Actions: annotations on the manifest's lines, and the job summary.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use crate::finding::{Finding, Findings, Level};
use crate::markdown;
use crate::text::{clip, one_line, without_colour};

/// GitHub shows no more than this many of each level for a step.
pub const MOST_ANNOTATIONS: usize = 10;
/// GitHub drops a summary above 1 MiB.
const MOST_SUMMARY_BYTES: usize = 900_000;

/// Whether this is a step of GitHub Actions.
pub fn is_active() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Makes text safe to print. The runner obeys `##[command]` anywhere in a line,
/// and `::command::` at its start.
pub fn defused(text: &str) -> String {
    let mut safe = String::new();
    for line in text.replace("##[", "## [").split_inclusive('\n') {
        if line.trim_start().starts_with("::") {
            safe += "| ";
        }
        safe += line;
    }
    safe
}

/// Annotates a line of a file. The command goes to standard error, so that
/// standard output can be redirected to a file.
pub fn annotate(level: Level, file: &Path, line: Option<usize>, title: &str, message: &str) {
    if !is_active() {
        return;
    }
    let file = escape_property(&in_workspace(file));
    let line = line.unwrap_or(1);
    let title = escape_property(&clip(title, 200));
    let message = escape_data(&clip(message, 2000));
    // With standard error closed there is nobody to tell.
    let _ = writeln!(
        std::io::stderr(),
        "::{level} file={file},line={line},title={title}::{message}"
    );
}

/// The path from the repository's root, as GitHub wants it.
fn in_workspace(file: &Path) -> String {
    let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let root = std::env::var_os("GITHUB_WORKSPACE");
    let root = root.and_then(|root| Path::new(&root).canonicalize().ok());
    let relative = root.and_then(|root| file.strip_prefix(root).ok());
    let path = relative.unwrap_or(&file).to_string_lossy();
    path.replace('\\', "/")
}

/// Escapes the text after a workflow command's `::`.
fn escape_data(text: &str) -> String {
    let text = without_colour(text);
    let lines = text.lines().map(|line| one_line(line).replace('%', "%25"));
    Vec::from_iter(lines).join("%0A").replace("##[", "## [")
}

/// Escapes the value of a workflow command's `key=value`.
fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

/// Annotates the manifest's lines, and lists the findings in the job summary.
pub fn annotate_findings(findings: &Findings) {
    let source = &findings.source;
    let levels = findings.list.chunk_by(|a, b| a.level == b.level);
    for finding in levels.flat_map(|level| level.iter().take(MOST_ANNOTATIONS)) {
        let line = Some(source.line(finding.span.start));
        let message = match &finding.help {
            Some(help) => format!("{}\n{help}", finding.message),
            None => finding.message.clone(),
        };
        annotate(finding.level, &source.path, line, "gpu-expect", &message);
    }
    summarise(|| findings_summary(findings));
}

fn findings_summary(findings: &Findings) -> String {
    let row = |finding: &Finding| {
        vec![
            finding.level.to_string(),
            findings.source.line(finding.span.start).to_string(),
            markdown::text(&finding.message),
        ]
    };
    let table = if findings.list.is_empty() {
        "No findings.\n".into()
    } else {
        markdown::table(&["level", "line", "finding"], findings.list.iter().map(row))
    };
    let file = markdown::text(&findings.source.path.to_string_lossy());
    format!("### gpu-expect: {file}\n\n{table}")
}

/// Adds to the job summary. `markdown` is called only if there is one.
pub fn summarise(markdown: impl FnOnce() -> String) {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|_| is_active()) else {
        return;
    };
    let mut text = markdown();
    if text.len() > MOST_SUMMARY_BYTES {
        let kept = &text[..text.floor_char_boundary(MOST_SUMMARY_BYTES)];
        let last_line_end = kept.rfind('\n').unwrap_or(0);
        text.truncate(last_line_end);
        text += "\n\nThe rest is left out: see the log.\n";
    }
    text.push('\n');

    let file = File::options().create(true).append(true).open(&path);
    if let Err(why) = file.and_then(|mut file| file.write_all(text.as_bytes())) {
        let _ = writeln!(
            std::io::stderr(),
            "warning: the job summary cannot be written: {why}"
        );
    }
}
