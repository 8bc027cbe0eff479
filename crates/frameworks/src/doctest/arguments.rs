//! The options of doctest.
//!
//! An option is one word: any number of dashes, perhaps `dt-`, a long or short
//! name, and perhaps `=VALUE`. doctest passes over all other words.

use runner::framework::flags::Role::{FailsFast, Kept, Lists, Narrows, Refused, Replaced, Selects};
use runner::framework::flags::Takes::{Attached, Nothing};
use runner::framework::flags::{self, Argument, Arguments, Split, Syntax, flag};

use crate::xml_reporter::{NO_TESTS, OUR_REPORTER, TO_JUNIT};

const ONE_FAILURE: &str = "assertions are not counted across processes; use --abort-after=1";

pub(super) static SYNTAX: Syntax = Syntax {
    tool: "doctest",
    split,
    flags: &[
        flag("tc test-case", Attached, Selects),
        flag("tce test-case-exclude", Attached, Selects),
        flag("f first l last", Attached, Selects),
        // Every process needs these two rows, to tell cases of one name apart.
        flag("ts test-suite tse test-suite-exclude", Attached, Narrows),
        flag("sf source-file sfe source-file-exclude", Attached, Narrows),
        flag("sce subcase-exclude sc subcase", Attached, Narrows),
        flag("aa abort-after", Attached, FailsFast).only(&["1"], ONE_FAILURE),
        flag("ltc list-test-cases", Nothing, Lists),
        flag("cs case-sensitive", Nothing, Replaced),
        flag("ob order-by", Attached, Replaced),
        flag("r reporters", Attached, Replaced).only(&["console", "xml"], OUR_REPORTER),
        // These change only what the reporter shows.
        flag(
            "d duration q quiet nss no-skipped-summary nv no-version",
            Nothing,
            Replaced,
        ),
        flag("o out", Attached, Refused(TO_JUNIT)),
        flag(
            "nr no-run h ? help v version c count",
            Nothing,
            Refused(NO_TESTS),
        ),
        flag(
            "lts list-test-suites lr list-reporters",
            Nothing,
            Refused(NO_TESTS),
        ),
    ],
    unknown: flag("unknown", Nothing, Kept),
    positional: Kept,
};

fn split(word: &str) -> Option<Split<'_>> {
    let (name, value) = flags::at_equals(word)?;
    let name = name.trim_start_matches('-');
    let name = name.strip_prefix("dt-").unwrap_or(name);
    // Zero is doctest's default: no limit.
    let is_no_limit = matches!((name, value), ("aa" | "abort-after", Some("0")));
    (!is_no_limit).then_some((name, value))
}

/// Whether it leaves out whole cases.
pub(super) fn chooses_cases(argument: &Argument) -> bool {
    matches!(argument.role, Selects | Narrows) && argument.name != "subcase"
}

pub(super) fn is_case_sensitive(arguments: &Arguments) -> bool {
    let is_on = |value: &String| ["1", "true", "on", "yes"].contains(&&*value.to_lowercase());
    arguments
        .get("case-sensitive")
        .is_some_and(|given| given.value.as_ref().is_none_or(is_on))
}
