//! Reads and narrows the selection of a doctest program that CTest starts.

use std::ffi::OsString;

use runner::framework::Selector;
use runner::process::Invocation;

use super::arguments::{SYNTAX, chooses_cases};
use super::filter::Filters;

pub(super) struct DoctestSelector;

impl Selector for DoctestSelector {
    fn one_case(&self, words: &[OsString]) -> Option<(String, Vec<OsString>)> {
        let arguments = SYNTAX.parse(words);
        let is_only_selection = arguments.words(chooses_cases).len() == 1;
        let filter = arguments.value("test-case").filter(|_| is_only_selection)?;
        let mut others = arguments.words(|argument| argument.name != "test-case");
        others.retain(|word| !word.is_empty());
        Some((name_in(filter)?, others))
    }

    fn narrow(&self, invocation: &mut Invocation, _kept: &[&str], withheld: &[&str]) {
        let arguments = SYNTAX.parse(&invocation.args);
        // These patterns suit every release. If one matches a further case, the
        // caller finds out when it lists with this filter.
        let ours = Filters::new(false, false).list_of(withheld);
        let list = match arguments.value("test-case-exclude") {
            Some(given) => format!("{ours},{given}"),
            None => ours,
        };
        invocation.args = arguments.words(|argument| argument.name != "test-case-exclude");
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
