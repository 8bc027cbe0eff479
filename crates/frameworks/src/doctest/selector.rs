//! Reads and narrows the selection of a doctest program that CTest starts.

use std::ffi::OsString;

use runner::framework::Selector;
use runner::process::Invocation;

use super::arguments::{Argument, Arguments, Role};
use super::filter::Filters;

pub(super) struct CommandLine;

impl Selector for CommandLine {
    fn one_case(&self, words: &[OsString]) -> Option<(String, Vec<OsString>)> {
        let arguments = Arguments::parse(words);
        let is_only_selection = arguments.words(Role::selects).len() == 1;
        let filter = arguments.value(Role::Name).filter(|_| is_only_selection)?;
        let mut others = arguments.words(|role| role != Role::Name);
        others.retain(|word| !word.is_empty());
        Some((name_in(filter)?, others))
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

    fn narrow(&self, invocation: &mut Invocation, _kept: &[&str], withheld: &[&str]) {
        let arguments = Arguments::parse(&invocation.args);
        // These patterns suit every release. If one matches a further case, that
        // shows when the result is listed.
        let ours = Filters::new(false, false).list_of(withheld);
        let list = match arguments.value(Role::NameExclude) {
            Some(given) => format!("{ours},{given}"),
            None => ours,
        };
        invocation.args = arguments.words(|role| role != Role::NameExclude);
        invocation
            .args
            .push(format!("--dt-test-case-exclude={list}").into());
    }
}

/// The name that a filter is, if it is no pattern or list.
fn name_in(filter: &str) -> Option<String> {
    let (mut name, mut letters) = (String::new(), filter.chars().peekable());
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => name.push(
                letters
                    .next_if(|next| [',', '\\'].contains(next))
                    .unwrap_or('\\'),
            ),
            ',' | '*' | '?' => return None,
            _ => name.push(letter),
        }
    }
    Some(name)
}
