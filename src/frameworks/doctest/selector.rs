//! Reads and narrows the selection of a doctest program that CTest starts.

use std::ffi::OsString;

use super::arguments::{Arguments, Role};
use super::filter::Filters;
use crate::process::Invocation;

/// The one case that these arguments name, and the other arguments.
pub(super) fn one_case(words: &[OsString]) -> Option<(String, Vec<OsString>)> {
    let arguments = Arguments::parse(words);
    let is_only_selection = arguments.words(Role::selects).len() == 1;
    let filter = arguments.value(Role::Name).filter(|_| is_only_selection)?;
    let mut others = arguments.words(|role| role != Role::Name);
    others.retain(|word| !word.is_empty());
    Some((name_in(filter)?, others))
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

/// Makes the invocation leave out `withheld`, beside what it left out before.
pub(super) fn narrow(invocation: &mut Invocation, _kept: &[&str], withheld: &[&str]) {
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
