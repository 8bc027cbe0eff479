//! Reads and narrows the selection of a Catch2 program that CTest starts.

use std::ffi::OsString;

use runner::framework::Selector;
use runner::process::Invocation;

use super::arguments::{Argument, Arguments, Role};
use super::spec::{Case, Specs};

/// Version 3 exits with this if every case skipped itself.
pub(super) const ALL_SKIPPED: i32 = 4;

pub(super) struct CommandLine;

impl Selector for CommandLine {
    fn one_case(&self, words: &[OsString]) -> Option<(String, Vec<OsString>)> {
        let arguments = Arguments::parse(words);
        let mut specs = arguments
            .0
            .iter()
            .filter(|argument| argument.role == Role::Spec);
        let spec = specs.next().filter(|spec| spec.name.is_empty())?;
        if specs.next().is_some() || arguments.has(Role::Shard) {
            return None;
        }
        Some((
            name_in(&spec.value)?,
            arguments.words(|role| role != Role::Spec),
        ))
    }

    fn honourable(&self, invocation: &Invocation) -> Invocation {
        let Arguments(all) = Arguments::parse(&invocation.args);
        let can_honour = |own: &Argument| Arguments(vec![own.clone()]).honoured().is_ok();
        let mut honourable = invocation.clone();
        if !all.iter().all(can_honour) {
            let kept = Arguments(all.into_iter().filter(can_honour).collect());
            honourable.args = kept.words(|_| true);
        }
        honourable
    }

    fn narrow(&self, invocation: &mut Invocation, kept: &[&str], withheld: &[&str]) {
        let case = |name: &&str| Case {
            name: (*name).to_owned(),
            tags: Vec::new(),
        };
        let all: Vec<Case> = kept.iter().chain(withheld).map(case).collect();
        // What cannot be told apart shows when the result is listed.
        let specs = Specs::new(&all, &all[..kept.len()]).unwrap_or_default();
        let arguments = Arguments::parse(&invocation.args);
        invocation.args = arguments.words(|role| !matches!(role, Role::Spec | Role::Shard));
        match kept {
            [] => invocation.args.push("~*".into()),
            _ => invocation
                .args
                .extend(specs.selecting(kept).into_iter().map(Into::into)),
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
