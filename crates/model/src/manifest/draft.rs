//! Writes a new entry: the one that a red verdict offers, and those that
//! commands add to the manifest.

use std::collections::BTreeSet;

use super::outcomes::Outcomes;
use crate::device::MemoryModel;
use crate::text::{Word, toml_string};

/// An entry without its tests and its reason, so that tests which fail alike
/// can share it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Draft {
    /// `None` for a run with no device.
    pub model: Option<MemoryModel>,
    pub outcomes: Outcomes,
    /// The tests' names have stars of their own.
    pub exact: bool,
    pub suite: Option<String>,
    /// The inside of an inline table.
    pub when: Option<String>,
    pub messages: BTreeSet<String>,
}

impl Draft {
    /// The entry's text for these tests, to which a reason must be added.
    pub fn to_toml(&self, tests: &[impl AsRef<str>]) -> String {
        let mut text = String::from("[[expect]]\n");
        let mut set = |key: &str, value: String| text += &format!("{key} = {value}\n");
        set("test", one_or_list(tests));
        if self.exact {
            set("exact", "true".into());
        }
        if let Some(suite) = &self.suite {
            set("suite", toml_string(suite));
        }
        set(
            self.model.map_or("all", Word::word),
            self.outcomes.to_toml(),
        );
        let no_device = self.model.is_none().then_some("gpus = \"= 0\"");
        if let Some(when) = self.when.as_deref().or(no_device) {
            set("when", format!("{{ {when} }}"));
        }
        if !self.messages.is_empty() {
            set("message", one_or_list(&self.messages));
        }
        text
    }
}

/// One string, or a list with a string on each line.
pub fn one_or_list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let strings = items.into_iter().map(|item| toml_string(item.as_ref()));
    match &Vec::from_iter(strings)[..] {
        [one] => one.clone(),
        many => format!("[\n    {},\n]", many.join(",\n    ")),
    }
}
