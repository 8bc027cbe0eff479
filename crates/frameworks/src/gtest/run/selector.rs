//! GoogleTest's arguments, as CTest needs to know them.

use std::ffi::OsString;

use runner::framework::Selector;
use runner::process::Invocation;

use super::flags::{self, SPECIAL};

pub(super) struct CommandLine;

impl Selector for CommandLine {
    fn one_case(&self, arguments: &[OsString]) -> Option<(String, Vec<OsString>)> {
        let filter_in = |argument: &OsString| flags::value_in(argument, "filter");
        let filter = arguments.iter().rev().find_map(filter_in)?;
        let others = arguments.iter().filter(|own| filter_in(own).is_none());
        (!filter.contains(SPECIAL)).then(|| (filter, others.cloned().collect()))
    }

    fn honourable(&self, invocation: &Invocation) -> Invocation {
        flags::without_refused(invocation)
    }

    /// The user's filter stays, and excludes more.
    fn narrow(&self, invocation: &mut Invocation, _kept: &[&str], withheld: &[&str]) {
        let given = flags::get(invocation, "filter").unwrap_or("*".into());
        let joint = if given.contains('-') { ':' } else { '-' };
        let withheld = flags::filter_for_all(withheld);
        flags::set(invocation, "filter", &format!("{given}{joint}{withheld}"));
    }

    fn skip_expression(&self) -> Option<&str> {
        Some(r"\[  SKIPPED \]")
    }
}
