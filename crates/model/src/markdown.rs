//! Markdown in which users' text stays text.

use crate::text::one_line;

/// One line that renders as exactly this text, also inside a table.
pub fn text(text: &str) -> String {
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

/// Whether the text is an http or https address that is safe to link to as it is.
pub fn is_web_address(text: &str) -> bool {
    let Some((scheme, _)) = text.split_once("://") else {
        return false;
    };
    let is_plain = |c: char| c.is_ascii_graphic() && !"<>|\\`\"".contains(c);
    matches!(&*scheme.to_ascii_lowercase(), "http" | "https") && text.chars().all(is_plain)
}

/// A link if it is an http or https address, and else text.
pub fn issue(issue: &str) -> String {
    if is_web_address(issue) {
        format!("<{issue}>")
    } else {
        text(issue)
    }
}

/// A table of cells that are Markdown already.
pub fn table(head: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = format!("| {} |\n", head.join(" | "));
    table += &format!("|{}\n", " --- |".repeat(head.len()));
    for row in rows {
        table += &format!("| {} |\n", row.join(" | "));
    }
    table
}
