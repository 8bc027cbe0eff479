//! CMake's regular expressions, matched against output as it comes.
//!
//! They know `^ $ . [] * + ? | ()`. A backslash makes the next character
//! plain, so `\d` is a `d`. A dot matches a newline, and `^` and `$` stand for
//! the ends of the whole output. As that may be of any size, it is fed to an
//! automaton and not kept.

use std::fmt::Write;

use model::text::escaped;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::{start, syntax};

/// Looks for any of several expressions in one process's output.
pub(super) enum Search {
    Looking(Box<Automaton>),
    Found,
    /// No further output can make it match.
    Failed,
}

pub(super) struct Automaton {
    dfa: DFA,
    cache: Cache,
    state: LazyStateID,
}

impl Search {
    /// One that is not valid never matches, as under CTest.
    pub(super) fn new(expressions: &[String]) -> Self {
        let valid: Vec<String> = expressions
            .iter()
            .filter_map(|expression| translate(expression))
            .collect();
        let automaton = (!valid.is_empty()).then(|| Automaton::new(&valid));
        automaton.flatten().map_or(Self::Failed, Self::Looking)
    }

    pub(super) fn feed(&mut self, text: &str) {
        let Self::Looking(automaton) = self else {
            return;
        };
        let Automaton { dfa, cache, state } = &mut **automaton;
        for byte in text.bytes() {
            *state = dfa.next_state(cache, *state, byte).expect(NEVER_GIVES_UP);
            if state.is_match() {
                *self = Self::Found;
                return;
            } else if state.is_dead() {
                *self = Self::Failed;
                return;
            }
        }
    }

    /// Whether it would match if the output ended here.
    pub(super) fn matches(&mut self) -> bool {
        match self {
            Self::Looking(automaton) => {
                let Automaton { dfa, cache, state } = &mut **automaton;
                // The step may clear the cache, and so forget the state that it left.
                let end = dfa.next_eoi_state(&mut cache.clone(), *state);
                end.expect(NEVER_GIVES_UP).is_match()
            }
            Self::Found => true,
            Self::Failed => false,
        }
    }
}

const NEVER_GIVES_UP: &str = "the cache may be cleared any number of times";

impl Automaton {
    fn new(patterns: &[String]) -> Option<Box<Self>> {
        let dfa = DFA::builder()
            .configure(DFA::config().skip_cache_capacity_check(true))
            .syntax(syntax_config())
            .thompson(thompson::Config::new().utf8(false))
            .build_many(patterns)
            .ok()?;
        let mut cache = dfa.create_cache();
        let state = dfa.start_state(&mut cache, &start::Config::new()).ok()?;
        Some(Box::new(Self { dfa, cache, state }))
    }
}

fn syntax_config() -> syntax::Config {
    let on_bytes = syntax::Config::new().unicode(false).utf8(false);
    on_bytes.dot_matches_new_line(true)
}

pub(super) fn is_valid(expression: &str) -> bool {
    translate(expression).is_some()
}

/// An expression that matches just this text.
pub(super) fn exactly(text: &str) -> String {
    format!("^{}$", escaped(text, r"^$.[]*+?|()\"))
}

/// The same expression in the syntax of `regex_automata`.
fn translate(expression: &str) -> Option<String> {
    let (mut pattern, mut rest) = (String::new(), expression.as_bytes());
    while let Some(byte) = rest.split_off_first() {
        match byte {
            // To CMake `.*?` and `(?i)` are mistakes.
            b'*' | b'+' | b'?' if pattern.ends_with(['*', '+', '?', '(']) => return None,
            b'^' | b'$' | b'.' | b'*' | b'+' | b'?' | b'|' | b'(' | b')' => {
                pattern.push(char::from(*byte));
            }
            b'[' => translate_class(&mut rest, &mut pattern)?,
            b'\\' => push_plain(*rest.split_off_first()?, &mut pattern),
            _ => push_plain(*byte, &mut pattern),
        }
    }
    syntax::parse_with(&pattern, &syntax_config()).ok()?;
    Some(pattern)
}

/// `rest` follows a `[`. Inside, a backslash is plain, and so is a `]` or a `-`
/// that comes first.
fn translate_class(rest: &mut &[u8], pattern: &mut String) -> Option<()> {
    pattern.push('[');
    if let Some(after) = rest.strip_prefix(b"^") {
        pattern.push('^');
        *rest = after;
    }
    let length = 1 + rest.get(1..)?.iter().position(|byte| *byte == b']')?;
    for (at, byte) in rest[..length].iter().enumerate() {
        if *byte == b'-' && at > 0 && at + 1 < length {
            pattern.push('-');
        } else {
            push_plain(*byte, pattern);
        }
    }
    pattern.push(']');
    *rest = &rest[length + 1..];
    Some(())
}

fn push_plain(byte: u8, pattern: &mut String) {
    _ = write!(pattern, "\\x{byte:02x}");
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finds(expression: &str, pieces: &[&str]) -> bool {
        let mut search = Search::new(&[expression.into()]);
        pieces.iter().for_each(|piece| search.feed(piece));
        search.matches()
    }

    #[test]
    fn expressions_mean_what_they_do_to_cmake() {
        assert!(finds("^a.b$", &["a\n", "b"]));
        assert!(!finds("^b", &["a\n", "b"]));
        assert!(finds(r"\d", &["d"]) && !finds(r"\d", &["1"]));
        assert!(!is_valid(".*?"));
        assert_eq!(exactly(r"a.b\c"), r"^a\.b\\c$");
    }
}
