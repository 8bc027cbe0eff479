//! Reads and narrows the selection of a Catch2 program that CTest starts.

use std::ffi::OsString;

use runner::framework::Selector;
use runner::framework::flags::Role;
use runner::process::Invocation;

use super::arguments;
use super::spec::{Case, Specs};
use crate::xml_reporter::CaseFilter;

/// Version 3 exits with this if every case skipped itself.
pub(super) const ALL_SKIPPED: i32 = 4;

pub(super) struct Catch2Selector;

impl Selector for Catch2Selector {
    fn one_case(&self, words: &[OsString]) -> Option<(String, Vec<OsString>)> {
        let arguments = arguments::parse(words);
        let mut selecting = arguments
            .all
            .iter()
            .filter(|argument| argument.role == Role::Selects);
        let spec = selecting
            .next()
            .filter(|spec| spec.name.is_empty() && selecting.next().is_none())?;
        let others = arguments.words(|argument| argument.role != Role::Selects);
        Some((name_in(spec.value.as_ref()?)?, others))
    }

    fn narrow(&self, invocation: &mut Invocation, kept: &[&str], withheld: &[&str]) {
        let names = kept.iter().chain(withheld).copied();
        let all: Vec<Case> = names.map(Case::untagged).collect();
        // If two cases are inseparable, the caller finds out when it lists with this spec.
        let specs = Specs::new(&all, &all[..kept.len()]).unwrap_or_default();
        let arguments = arguments::parse(&invocation.args);
        invocation.args = arguments.words(|argument| argument.role != Role::Selects);
        match kept {
            [] => invocation.args.push("~*".into()),
            _ => invocation.add_args(specs.selecting(kept)),
        }
    }

    fn skip_status(&self) -> Option<i32> {
        Some(ALL_SKIPPED)
    }
}

/// The name that a spec is, if it is no pattern, tag or list.
fn name_in(spec: &str) -> Option<String> {
    let spec = spec.trim();
    if spec.starts_with(['~', '"', '*']) || spec.ends_with('*') || spec.starts_with("exclude:") {
        return None;
    }
    let (mut name, mut letters) = (String::new(), spec.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => name.push(letters.next()?),
            ',' | '[' => return None,
            _ => name.push(letter),
        }
    }
    Some(name)
}
