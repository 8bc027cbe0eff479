//! GoogleTest's arguments, as CTest needs to know them.

use std::ffi::OsString;

use runner::framework::{Feed, Selector};
use runner::process::Invocation;

use super::flags::{self, SPECIAL};

pub(super) struct GtestSelector;

impl Selector for GtestSelector {
    fn one_case(&self, arguments: &[OsString]) -> Option<(String, Vec<OsString>)> {
        let arguments = flags::SYNTAX.parse(arguments);
        let filter = arguments
            .value("filter")
            .filter(|filter| !filter.contains(SPECIAL))?;
        Some((
            filter.into(),
            arguments.words(|argument| argument.name != "filter"),
        ))
    }

    /// The user's filter stays, and excludes more.
    fn narrow(&self, invocation: &mut Invocation, kept: &[&str], withheld: &[&str]) {
        // Any filter replaces one that `main` sets, so it names the cases if it can.
        let named = Some(flags::filter_for(kept))
            .filter(|named| named.len() < Feed::ONE_ARGUMENT_BYTES / 2);
        let given = flags::get(invocation, "filter")
            .or(named)
            .unwrap_or("*".into());
        let joint = if given.contains('-') { ':' } else { '-' };
        let withheld = flags::filter_for(withheld);
        flags::set(invocation, "filter", &format!("{given}{joint}{withheld}"));
    }

    fn skip_expression(&self) -> Option<&str> {
        Some(r"\[  SKIPPED \]")
    }
}
