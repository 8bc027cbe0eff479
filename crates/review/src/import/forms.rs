//! The ways to write an exclusion, each as a pattern of ours.
//!
//! A pattern must withhold exactly the tests that the old form left out. Where
//! none can, the answer is the reason why.

use model::manifest::{Parse, Pattern};
use model::outcome::Outcome;

/// Why something cannot be carried over.
pub(super) type Refusal = &'static str;

const QUESTION_MARK: Refusal = "`?` stands for one character, and patterns have only `*`";
const LITERAL_STAR: Refusal = "its `*` is a part of the name, and a pattern would match more";
const VARIABLE: Refusal = "it holds a shell variable or a placeholder, whose value is not known";

/// A pattern, with what its own line says of it.
pub(super) struct Excluded {
    pub pattern: Pattern,
    pub outcome: Option<Outcome>,
    pub reason: Option<String>,
}

/// A whole name from a list of names, in which `*` is a wildcard.
pub(super) fn name(text: &str) -> Result<Pattern, Refusal> {
    let (path, parameters) = split_parameters(text);
    if path.contains('?') {
        return Err(QUESTION_MARK);
    }
    if text.ends_with("@regexp") {
        return Err("it is a regular expression, and patterns have only `*`");
    }
    // `test[*]` can only mean every parameter, but `test[a*b]` is a name.
    if parameters.contains('*') && !matches!(parameters, "[*]" | "[*") {
        return Err(LITERAL_STAR);
    }
    pattern(text)
}

/// `NAME SKIP (reason)` or `NAME,Fail`. `None` if the line has neither form.
pub(super) fn with_outcome(line: &str) -> Option<Result<Excluded, Refusal>> {
    let waived = line
        .split_once(" SKIP")
        .filter(|(_, rest)| rest.is_empty() || rest.starts_with([' ', '(']));
    let (text, outcome, reason) = match waived {
        Some((text, reason)) => (text.trim(), Ok(Outcome::Skip), reason.trim()),
        None => {
            let (text, word) = line.split(" #").next()?.trim_end().rsplit_once(',')?;
            let outcome = match &*word.trim().to_ascii_lowercase() {
                "fail" => Ok(Outcome::Fail),
                "crash" => Ok(Outcome::Crash),
                "timeout" => Ok(Outcome::Timeout),
                "skip" => Ok(Outcome::Skip),
                "flake" | "missing" | "pass" | "unexpectedpass" | "warn" => {
                    Err("only Fail, Crash, Timeout and Skip have an entry to match")
                }
                _ => return None,
            };
            (text, outcome, "")
        }
    };
    if text.starts_with("full:") {
        return Some(Err(
            "it holds on one kind of machine; write an entry with `when`",
        ));
    }
    let reason = reason
        .strip_prefix('(')
        .and_then(|inner| inner.strip_suffix(')'))
        .unwrap_or(reason);
    Some(outcome.and_then(|outcome| {
        Ok(Excluded {
            pattern: name(text)?,
            outcome: Some(outcome),
            reason: (!reason.is_empty()).then(|| reason.to_owned()),
        })
    }))
}

/// Whether a line is one of JSON, YAML, TOML, XML or a program, and so no name.
pub(super) fn is_syntax(line: &str) -> bool {
    const OPENINGS: [&str; 9] = [
        "- ", "---", "<", "{", "[[", "import ", "from ", "def ", "export ",
    ];
    let code = line.split(" #").next().unwrap_or(line).trim_end();
    let is_assignment = code.split_once('=').is_some_and(|(name, _)| {
        name.trim_end_matches([' ', '+'])
            .chars()
            .all(|c| c.is_alphanumeric() || c == '_')
    });
    let is_call = code
        .split_once('(')
        .is_some_and(|(name, _)| ["set", "list"].contains(&name));
    !code.contains(" SKIP")
        && (is_assignment
            || is_call
            || code == "]"
            || OPENINGS.iter().any(|opening| code.starts_with(opening))
            || code.ends_with([',', ':', ';', '{', '(', '[', '\\']) && !is_filter_part(code))
}

/// A filter may go on in the next line.
fn is_filter_part(code: &str) -> bool {
    code.ends_with(':') && code.contains('.') && !code.contains([' ', '"'])
}

/// The value of pytest's `--deselect`, which is a prefix of node ids.
pub(super) fn prefix(text: &str) -> Result<Pattern, Refusal> {
    let (path, _) = split_parameters(text);
    if text.trim().is_empty() {
        return Err("it names no test");
    }
    if path.contains(['$', '%', '{', '(', ',']) {
        return Err(VARIABLE);
    }
    if text.contains('*') {
        return Err("pytest takes `*` literally here, and a pattern would match more");
    }
    pattern(&format!("{text}*"))
}

/// Each piece of a GoogleTest filter, `POSITIVE-NEGATIVE:NEGATIVE`, with what
/// becomes of it.
pub(super) fn filter(text: &str) -> Vec<(&str, Result<Pattern, Refusal>)> {
    let (positive, negative) = text.split_once('-').unwrap_or((text, ""));
    let mut pieces = Vec::new();
    let selects_all = positive.is_empty() || positive.split(':').any(|piece| piece == "*");
    if !selects_all {
        let why = "a positive filter says what to run; pass it to the program under `run`";
        pieces.push((positive, Err(why)));
    }
    for piece in negative.split(':').filter(|piece| !piece.is_empty()) {
        pieces.push((piece, negative_piece(piece)));
    }
    pieces
}

fn negative_piece(text: &str) -> Result<Pattern, Refusal> {
    if text.contains('?') {
        Err(QUESTION_MARK)
    } else if text.contains('$') {
        Err(VARIABLE)
    } else if text.contains('-') || text.contains(char::is_whitespace) {
        Err(
            "GoogleTest takes a space or a second `-` as a part of the name, \
             so it left nothing out",
        )
    } else {
        pattern(text)
    }
}

/// Splits `test[a-1]` before its parameters, in which any character may stand.
fn split_parameters(text: &str) -> (&str, &str) {
    text.split_at(text.find('[').unwrap_or(text.len()))
}

fn pattern(text: &str) -> Result<Pattern, Refusal> {
    Pattern::parse(text).map_err(|_| "it names no test")
}
