//! The options of Catch2, versions 2 and 3.

use std::ffi::OsString;

use runner::framework::flags::Role::{FailsFast, Kept, Lists, Narrows, Refused, Replaced, Selects};
use runner::framework::flags::Takes::{Nothing, Value, ValueUnless};
use runner::framework::flags::{Arguments, Split, Syntax, flag};

use crate::xml_reporter::{NO_TESTS, OUR_REPORTER, TO_JUNIT};

const ONE_FAILURE: &str = "assertions are not counted across processes; use --abort";

static SYNTAX: Syntax = Syntax {
    tool: "Catch2",
    split,
    flags: &[
        flag("-f --input-file", Value, Selects),
        flag("--shard-count --shard-index", Value, Selects),
        flag("-c --section -g --generator-index", Value, Narrows),
        flag("-p --path-filter", Value, Narrows),
        flag("-e --nothrow", Nothing, Narrows),
        flag("-a --abort", Nothing, FailsFast),
        flag("-x --abortx", Value, FailsFast).only(&["", "1"], ONE_FAILURE),
        flag("-l --list-tests --list-test-names-only", Nothing, Lists),
        flag("--order", Value, Replaced),
        flag("-r --reporter", Value, Replaced).only(&["console", "compact", "xml"], OUR_REPORTER),
        // These change only the look of the console reporter.
        flag("-d --durations -D --min-duration", Value, Replaced),
        flag("-v --verbosity --use-colour --colour-mode", Value, Replaced),
        flag("-o --out", Value, Refused(TO_JUNIT)),
        flag(
            "--wait-for-keypress",
            Value,
            Refused("tests have no terminal"),
        ),
        flag(
            "-h -? --help --libidentify -t --list-tags",
            Nothing,
            Refused(NO_TESTS),
        ),
        flag(
            "--list-reporters --list-listeners",
            Nothing,
            Refused(NO_TESTS),
        ),
        flag("-s --success -b --break -i --invisibles", Nothing, Kept),
        flag(
            "-# --filenames-as-tags --allow-running-no-tests",
            Nothing,
            Kept,
        ),
        flag("--skip-benchmarks --benchmark-no-analysis", Nothing, Kept),
        flag("-w --warn", Value, Kept),
    ],
    // A `main` can add options. We take the word after one for its value, unless
    // it looks like another option or a tag.
    unknown: flag("unknown", ValueUnless("-[~"), Kept),
    // A test spec.
    positional: Selects,
};

pub(super) fn parse(words: &[OsString]) -> Arguments {
    // Catch2 passes over empty words, and test discovery writes some.
    let words = words.iter().filter(|word| !word.is_empty());
    SYNTAX.parse(words.flat_map(unbundled))
}

fn split(word: &str) -> Option<Split<'_>> {
    word.starts_with('-')
        .then(|| match word.split_once([' ', ':', '=']) {
            Some((name, value)) => (name, Some(value)),
            None => (word, None),
        })
}

/// Splits `-sa` into `-s` and `-a`.
fn unbundled(word: &OsString) -> Vec<OsString> {
    let letters = word.to_str().and_then(|word| word.strip_prefix('-'));
    let flags: Vec<String> = letters
        .unwrap_or_default()
        .chars()
        .map(|c| format!("-{c}"))
        .collect();
    if flags.len() > 1 && flags.iter().all(|flag| SYNTAX.find(flag).is_some()) {
        return flags.into_iter().map(Into::into).collect();
    }
    vec![word.clone()]
}
