//! Under GitHub Actions: annotations on the manifest's lines, and the job summary.

use std::io::Write;
use std::path::Path;

use super::markdown;
use crate::finding::{Findings, Level};
use crate::text::{clip, one_line, without_colour};

/// GitHub shows no more than this many for a job.
pub(crate) const MOST_ANNOTATIONS: usize = 50;
/// GitHub drops a summary above 1 MiB.
const MOST_SUMMARY_BYTES: usize = 900_000;

pub(crate) fn is_active() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// The runner obeys `##[command]` anywhere in a line, and `::command::` at its start.
pub(crate) fn defused(text: &str) -> String {
    let line = |line: &str| {
        if line.trim_start().starts_with("::") {
            format!("| {line}")
        } else {
            line.to_owned()
        }
    };
    text.replace("##[", "## [")
        .split_inclusive('\n')
        .map(line)
        .collect()
}

/// On standard error, so that a command's output can be redirected to a file.
pub(crate) fn annotate(level: Level, file: &Path, line: Option<usize>, title: &str, message: &str) {
    if !is_active() {
        return;
    }
    let data = |text: &str| {
        let lines = without_colour(text)
            .lines()
            .map(|line| one_line(line).replace('%', "%25"))
            .collect::<Vec<_>>();
        lines.join("%0A").replace("##[", "## [")
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let root =
        std::env::var_os("GITHUB_WORKSPACE").and_then(|root| Path::new(&root).canonicalize().ok());
    let file = root
        .and_then(|root| file.strip_prefix(root).ok())
        .unwrap_or(&file)
        .to_string_lossy()
        .replace('\\', "/");
    let (file, line, title) = (
        property(&file),
        line.unwrap_or(1),
        property(&clip(title, 200)),
    );
    // With standard error closed there is nobody to tell.
    let _ = writeln!(
        std::io::stderr(),
        "::{level} file={file},line={line},title={title}::{}",
        data(&clip(message, 2000))
    );
}

pub(crate) fn annotate_findings(findings: &Findings) {
    let source = &findings.source;
    let line = |finding: &crate::finding::Finding| source.line(finding.span.start);
    for finding in findings.list.iter().take(MOST_ANNOTATIONS) {
        let message = [Some(&finding.message), finding.help.as_ref()]
            .into_iter()
            .flatten()
            .cloned()
            .collect::<Vec<_>>();
        annotate(
            finding.level,
            &source.path,
            Some(line(finding)),
            "gpu-expect",
            &message.join("\n"),
        );
    }
    summarise(|| {
        let rows = findings.list.iter().map(|finding| {
            vec![
                finding.level.to_string(),
                line(finding).to_string(),
                markdown::text(&finding.message),
            ]
        });
        let table = if findings.list.is_empty() {
            "No findings.\n".into()
        } else {
            markdown::table(&["level", "line", "finding"], rows)
        };
        format!(
            "### gpu-expect: {}\n\n{table}",
            markdown::text(&source.path.to_string_lossy())
        )
    });
}

pub(crate) fn summarise(markdown: impl FnOnce() -> String) {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|_| is_active()) else {
        return;
    };
    let mut text = markdown();
    if text.len() > MOST_SUMMARY_BYTES {
        text.truncate(
            text[..text.floor_char_boundary(MOST_SUMMARY_BYTES)]
                .rfind('\n')
                .unwrap_or(0),
        );
        text += "\n\nThe rest is left out: see the log.\n";
    }
    let file = std::fs::File::options()
        .create(true)
        .append(true)
        .open(&path);
    if let Err(why) = file.and_then(|mut file| file.write_all((text + "\n").as_bytes())) {
        let _ = writeln!(
            std::io::stderr(),
            "warning: the job summary cannot be written: {why}"
        );
    }
}
