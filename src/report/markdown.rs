//! Markdown in which users' text stays text.

use crate::text::one_line;

/// One line that renders as exactly this text, also inside a table.
pub(crate) fn text(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(text).chars() {
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '@' | '!' => {
                escaped.extend(['\\', c])
            }
            // A renderer would make a link of `ftp://host`.
            '/' if escaped.ends_with(':') => escaped.extend(['\\', c]),
            c => escaped.push(c),
        }
    }
    escaped
}

pub(crate) fn is_web_address(text: &str) -> bool {
    let scheme = text
        .split_once("://")
        .map(|(scheme, _)| scheme.to_ascii_lowercase());
    matches!(scheme.as_deref(), Some("http" | "https"))
        && text
            .chars()
            .all(|c| c.is_ascii_graphic() && !"<>|\\`\"".contains(c))
}

/// A link if it is an http or https address, and else text.
pub(crate) fn issue(issue: &str) -> String {
    if is_web_address(issue) {
        format!("<{issue}>")
    } else {
        text(issue)
    }
}

/// The cells are Markdown already.
pub(crate) fn table(head: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let top = format!(
        "| {} |\n|{}\n",
        head.join(" | "),
        " --- |".repeat(head.len())
    );
    rows.into_iter()
        .fold(top, |table, row| table + "| " + &row.join(" | ") + " |\n")
}
