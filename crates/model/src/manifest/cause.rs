//! Chooses the piece of a failure's text that a drafted `message` holds.
//!
//! It must be the same the next time that the test fails in this way, and
//! differ if the CUDA error does.

use std::ops::Range;

use crate::outcome::{Attempt, Outcome};

const MOST_BYTES: usize = 160;

/// Whether the message begins where the output does, perhaps after an exit status.
pub fn is_output(attempt: &Attempt) -> bool {
    let [message, output] =
        [&attempt.message, &attempt.output].map(|text| text.trim().lines().next());
    let first_lines = message.zip(output);
    attempt.outcome.is_failure()
        && first_lines.is_some_and(|(message, output)| message.ends_with(output))
}

/// `is_output` says that the text is all that a program printed.
pub fn of_attempt(attempt: &Attempt, is_output: bool) -> Option<String> {
    let text = &attempt.message;
    let first = text.lines().next().unwrap_or_default();
    // A crash's text has how it died, and then its last lines, unless a finding's title leads.
    let has_died = attempt.outcome == Outcome::Crash && !first.ends_with("()");
    let text = if has_died {
        from_the_complaint(text).unwrap_or(first)
    } else if is_output {
        from_the_complaint(text).or(text.trim().lines().last())?
    } else {
        text
    };
    of_text(text)
}

fn of_text(failure: &str) -> Option<String> {
    let failure = format!("{}\n", failure.trim());
    let words = words_of(&failure);
    if let Some(piece) = around_cuda_error(&failure, &words) {
        return Some(piece.to_owned());
    }
    if let Some(call) = call_in_bare_assert(&failure) {
        return Some(call.to_owned());
    }
    let opening = opening(&failure).len();
    let within = words.iter().take_while(|word| word.end <= opening).count();
    let runs = words[..within].split(|word| varies_in(&failure, word));
    let texts = runs.filter_map(|run| Some(&failure[run.first()?.start..run.last()?.end]));
    let longest = texts.rev().max_by_key(|text| text.len())?;
    longest
        .contains(char::is_alphabetic)
        .then(|| longest.to_owned())
}

fn words_of(text: &str) -> Vec<Range<usize>> {
    let start = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    text.split_whitespace()
        .map(|word| start(word)..start(word) + word.len())
        .collect()
}

/// Output from its first line that tells of a failure. It may begin with a banner.
fn from_the_complaint(output: &str) -> Option<&str> {
    const SIGNS: &str = "error fail assert panic exception abort fatal expected mismatch";
    let mut rest = output;
    for line in output.split_inclusive('\n') {
        if SIGNS
            .split(' ')
            .any(|sign| line.to_lowercase().contains(sign))
        {
            return Some(rest);
        }
        rest = &rest[line.len()..];
    }
    None
}

/// The steady words of the line that gives the CUDA error, if one does.
fn around_cuda_error<'t>(text: &'t str, words: &[Range<usize>]) -> Option<&'t str> {
    let word = |at: usize| words.get(at).map_or("", |word| &text[word.clone()]);
    let before = |at: usize, back: usize| at.checked_sub(back).map_or("", word);
    let is_on_a_line_alone = |at: usize| {
        text[..words[at].start]
            .trim_end_matches(' ')
            .ends_with('\n')
            && text[words[at].end..].starts_with('\n')
    };

    let compares_a_status = (0..words.len()).any(|at| is_status(word(at)));
    let is_compared = |at: usize| {
        // GoogleTest gives the value of a constant too.
        let is_value =
            before(at, 1) == "is:" && !(is_status(before(at, 3)) && is_on_a_line_alone(at - 3));
        let is_operand = [before(at, 1), word(at + 1)]
            .iter()
            .any(|next| ["==", "!="].contains(next));
        compares_a_status && is_small_number(word(at)) && (is_value || is_operand)
    };
    let is_named_code = |at: usize| {
        let labelled = word(at)
            .split_once('=')
            .unwrap_or((before(at, 1), word(at)));
        let label = labelled
            .0
            .trim_matches(|c: char| !c.is_alphabetic())
            .to_lowercase();
        is_small_number(labelled.1)
            && [
                "error", "err", "code", "status", "rc", "returned", "curesult",
            ]
            .contains(&&*label)
    };
    let is_described = |at: usize| {
        DESCRIPTIONS
            .iter()
            .any(|known| text[words[at].start..].starts_with(known))
    };

    let all = || 0..words.len();
    let at = all()
        .find(|at| is_compared(*at))
        .or_else(|| all().find(|at| is_error_name(word(*at))))
        .or_else(|| all().find(|at| is_described(*at)))
        .or_else(|| all().find(|at| is_named_code(*at)))?;

    // "Which is:" means nothing without the line before it.
    let line_start = |of: usize| text[..of].rfind('\n').map_or(0, |at| at + 1);
    let mut first_byte = line_start(words[at].start);
    if before(at, 1) == "is:" {
        first_byte = line_start(first_byte.saturating_sub(1));
    }
    let last_byte = words[at].end + text[words[at].end..].find('\n')?;
    let belongs = |other: &usize| {
        let Range { start, end } = words[*other];
        let is_near = start.abs_diff(words[at].start) < MOST_BYTES / 2;
        let is_steady =
            !varies_in(text, &words[*other]) || is_compared(*other) || is_named_code(*other);
        start >= first_byte && end <= last_byte && is_near && is_steady
    };
    let first = (0..at).rev().take_while(belongs).last().unwrap_or(at);
    let last = (at + 1..words.len())
        .take_while(belongs)
        .last()
        .unwrap_or(at);
    // With the space after it, error 1 does not accept error 101.
    let could_go_on = text[..words[last].end]
        .ends_with(|letter: char| letter.is_ascii_digit() || last == at && letter.is_alphabetic());
    Some(
        &text[words[first].start
            ..text.ceil_char_boundary(words[last].end + usize::from(could_go_on))],
    )
}

/// How the runtime words its commonest errors, where a library prints no name.
const DESCRIPTIONS: [&str; 12] = [
    "out of memory",
    "invalid argument",
    "invalid device",
    "invalid configuration",
    "invalid resource handle",
    "illegal memory access",
    "illegal instruction",
    "misaligned address",
    "unspecified launch failure",
    "device-side assert",
    "operation not supported",
    "no kernel image",
];

fn is_error_name(word: &str) -> bool {
    let goes_on = |stem: &str| {
        let mut rests = word
            .match_indices(stem)
            .map(|(at, _)| &word[at + stem.len()..]);
        rests.any(|rest| rest.starts_with(char::is_uppercase) && !rest.starts_with("SUCCESS"))
    };
    ["cudaError", "CUDA_ERROR_", "_STATUS_"]
        .into_iter()
        .any(goes_on)
}

fn is_status(word: &str) -> bool {
    is_error_name(word) || word.contains("cudaSuccess") || word.contains("CUDA_SUCCESS")
}

fn is_small_number(word: &str) -> bool {
    let digits = word.trim_matches(['(', ')', ',', ':', ';', '.']);
    matches!(digits.parse::<u16>(), Ok(0..=999))
}

/// The failure up to the end of its first line that says something.
fn opening(failure: &str) -> &str {
    let mut line_ends = failure.match_indices('\n').map(|(at, _)| at);
    let end = line_ends.find(|end| !only_introduces(failure[..*end].trim_end()));
    &failure[..failure.floor_char_boundary(end.unwrap_or(failure.len()).min(MOST_BYTES))]
}

/// Whether the text only leads to the next line. Every `assert_eq!` and every
/// `FAIL()` of GoogleTest begins alike.
fn only_introduces(text: &str) -> bool {
    text.ends_with(':') || text.ends_with(" right` failed") || text == "Failed"
}

/// pytest gives values and no source, as in `assert 0 == 2`. Only its explanation tells one
/// such assertion from another, by `= alloc(` in ` +  where 0 = alloc(..)`.
fn call_in_bare_assert(failure: &str) -> Option<&str> {
    let (first, explanation) = failure.strip_prefix("assert ")?.split_once('\n')?;
    let says_nothing = |word: &str| {
        ["not", "is", "True", "False", "None"].contains(&word)
            || varies(word)
            || !word.contains(char::is_alphabetic)
    };
    if !first.split(' ').all(says_nothing) {
        return None;
    }
    let mut lines = explanation.lines().filter(|line| line.starts_with(" + "));
    lines.find_map(|line| {
        let call = &line[line.find(" = ")? + 1..];
        let call = call.split_inclusive('(').next()?;
        (call[2..].starts_with(char::is_alphabetic) && !varies(call)).then_some(call)
    })
}

/// Whether a word of the text may differ next time. The numbers in an asserted expression do not.
fn varies_in(text: &str, word: &Range<usize>) -> bool {
    varies(&text[word.clone()]) && !is_quoted_source(text, word.start)
}

/// Whether the framework has copied the text at this offset from the test's source.
fn is_quoted_source(text: &str, offset: usize) -> bool {
    let (before, after) = text.split_at(offset);
    let (lines_before, line) = before.rsplit_once('\n').unwrap_or(("", before));
    let next_line = after.lines().nth(1).unwrap_or_default();

    let is_rust = line.starts_with("assertion failed: ");
    let is_googletest = line.starts_with("Value of: ")
        || (line.starts_with("Expected: (") && !line.contains(", actual:"))
        || lines_before.ends_with("equality of these values:")
        || next_line.trim_start().starts_with("Which is: ");
    // As in `REQUIRE_FALSE( n == 4 )`.
    let is_catch2_or_doctest = line.split_once("( ").is_some_and(|(name, _)| {
        (name.starts_with("REQUIRE") || name.starts_with("CHECK")) && !name.contains(' ')
    });
    is_rust || is_googletest || is_catch2_or_doctest
}

/// Whether a word holds a number or a temporary path. The digits of `float32` are no number.
fn varies(word: &str) -> bool {
    let mut parts = word.split(|c: char| !c.is_alphanumeric() && c != '_');
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_numbered_path = word.matches('/').count() > 1 && digits > 0;
    parts.any(|part| part.starts_with(|c: char| c.is_ascii_digit()))
        || digits > 4
        || is_numbered_path
        || word.contains("/tmp/")
}

#[cfg(test)]
mod tests {
    use super::of_text;

    #[test]
    fn what_was_measured_is_left_out() {
        for (failure, wanted) in [
            (
                "100GB allocation succeeded\nmore",
                Some("allocation succeeded"),
            ),
            (
                "bad pointer 0x7f00 was returned by the pool",
                Some("was returned by the pool"),
            ),
            ("a_test.go:10: no float32 here", Some("no float32 here")),
            (
                "Expected equality of these values:\n  a\n  b",
                Some("Expected equality of these values:\n  a"),
            ),
            ("Failed\nno pool\nmore", Some("Failed\nno pool")),
            ("assert 98 == 12", Some("assert")),
            ("took 3.5ms, which is too long", Some("which is too long")),
            ("no file '/scratch/pytest-2/a'", Some("no file")),
            ("0xdead", None),
            (" \n", None),
        ] {
            assert_eq!(of_text(failure).as_deref(), wanted);
        }
    }

    #[test]
    fn an_asserted_expression_is_kept_with_its_numbers() {
        let whole = "assertion failed: unsafe { stream.alloc::<u8>(30 << 30) }.is_err()";
        for (failure, wanted) in [
            (whole, whole),
            (
                "Value of: fits(30 << 30)\n  Actual: true",
                "Value of: fits(30 << 30)",
            ),
            (
                "Expected: (used()) < (4096), actual: 5 vs 4096",
                "Expected: (used()) < (4096), actual:",
            ),
            (
                "CHECK( size(2) == 4 )\nwith expansion:\n  7 == 4",
                "CHECK( size(2) == 4 )",
            ),
            (
                "Expected equality of these values:\n  cudaMalloc(&p,30ull<<30)\n    Which is: 0\n  cudaErrorMemoryAllocation\n    Which is: 2",
                "cudaMalloc(&p,30ull<<30)\n    Which is: 0\n",
            ),
            (
                "assert 0 == 2\n +  where 0 = alloc(<CDLL at 0x7f00>, (30 << 30))",
                "= alloc(",
            ),
            (
                "assert False\n +  where False = <function f at 0x7f00>(1)\n +    where <function f at 0x7f00> = np.allclose",
                "= np.allclose",
            ),
        ] {
            assert_eq!(of_text(failure).as_deref(), Some(wanted));
        }
    }

    #[test]
    fn the_cuda_error_is_kept() {
        let equality = "Expected equality of these values:\n  cudaSuccess\n    Which is: 0\n";
        for (failure, wanted) in [
            (
                &*format!("{equality}  e\n    Which is: 1"),
                "e\n    Which is: 1\n",
            ),
            (
                "REQUIRE( e == cudaSuccess )\nwith expansion:\n  101 == 0",
                "101 == 0\n",
            ),
            (
                "at a.cu:12: cudaErrorInvalidDevice",
                "cudaErrorInvalidDevice\n",
            ),
            (
                "first\n4096 bytes: Err(CUDA_ERROR_OUT_OF_MEMORY)",
                "bytes: Err(CUDA_ERROR_OUT_OF_MEMORY)",
            ),
            (
                "CUDA out of memory. Tried 2.0 GiB",
                "CUDA out of memory. Tried",
            ),
            ("after 12 ms: error 2", "ms: error 2\n"),
        ] {
            assert_eq!(of_text(failure).as_deref(), Some(wanted));
        }
    }
}
