//! The three ways to write an exclusion, each as a pattern of ours.
//!
//! A pattern must withhold exactly the tests that the old form left out. Where
//! none can, the answer is the reason why.

use model::manifest::{Parse, Pattern};

/// Why something cannot be carried over.
pub(super) type Refusal = &'static str;

const QUESTION_MARK: Refusal = "`?` stands for one character, and patterns have only `*`";
const LITERAL_STAR: Refusal = "its `*` is a part of the name, and a pattern would match more";
const VARIABLE: Refusal = "it holds a shell variable, whose value is not known";

/// A whole name from a list of names, in which `*` is a wildcard.
pub(super) fn name(text: &str) -> Result<Pattern, Refusal> {
    let (path, parameters) = split_parameters(text);
    if path.contains('?') {
        return Err(QUESTION_MARK);
    }
    // `test[*]` can only mean every parameter, but `test[a*b]` is a name.
    if parameters.contains('*') && !matches!(parameters, "[*]" | "[*") {
        return Err(LITERAL_STAR);
    }
    pattern(text)
}

/// The value of pytest's `--deselect`, which is a prefix of node ids.
pub(super) fn prefix(text: &str) -> Result<Pattern, Refusal> {
    let (path, _) = split_parameters(text);
    if text.trim().is_empty() {
        return Err("it names no test");
    }
    if path.contains('$') {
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
