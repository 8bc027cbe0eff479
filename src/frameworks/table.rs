//! Finds the framework for a command, a program or a result file.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

#[cfg(target_os = "linux")]
use super::framework::Entry;
use super::framework::Framework;
use super::reading::Format;
#[cfg(target_os = "linux")]
use super::running::{Expansion, Recogniser, UserCommand, expand_programs};
#[cfg(target_os = "linux")]
use crate::error::Result;

#[derive(Clone, Copy)]
pub(crate) struct Table(pub &'static [&'static Framework]);

impl Table {
    /// Parses `--format`.
    pub(crate) fn format_parser(self) -> impl TypedValueParser<Value = &'static Framework> {
        self.parser(|framework| {
            let format = framework.format.as_ref()?;
            let value = PossibleValue::new(framework.name).help(format.about);
            Some(value.aliases(format.aliases))
        })
    }

    /// The formats that a file may be in: that of `named`, or else all.
    pub(crate) fn formats(self, named: Option<&'static Framework>) -> Vec<&'static Format> {
        let is_named = |row: &&Framework| named.is_none_or(|named| named.name == row.name);
        let rows = self.0.iter().copied().filter(is_named);
        rows.filter_map(|row| row.format.as_ref()).collect()
    }

    fn parser(
        self,
        value_of: fn(&Framework) -> Option<PossibleValue>,
    ) -> impl TypedValueParser<Value = &'static Framework> {
        let values = self.0.iter().filter_map(|row| value_of(row));
        PossibleValuesParser::new(values).map(move |word| {
            let is_it =
                |row: &&Framework| value_of(row).is_some_and(|own| own.matches(&word, true));
            let found = self.0.iter().copied().find(is_it);
            found.expect("clap accepts only the table's words")
        })
    }
}

#[cfg(target_os = "linux")]
impl Table {
    /// Parses `--kind`.
    pub(crate) fn kind_parser(self) -> impl TypedValueParser<Value = &'static Framework> {
        self.parser(|framework| {
            let kind = framework.kind.as_ref()?;
            Some(PossibleValue::new(framework.name).help(kind.about))
        })
    }

    /// Turns the user's command into programs. `named` is `--kind`.
    pub(crate) fn expand(
        self,
        command: &UserCommand,
        named: Option<&Framework>,
    ) -> Result<Expansion> {
        let recogniser = self.recogniser();
        let is_its_command = |entry: &Entry| match entry {
            Entry::Tool(tool) => tool.recognises(command.words),
            Entry::Programs(_) => false,
        };
        let named = named.and_then(|framework| Some(framework.kind.as_ref()?.entry));
        match named.or_else(|| self.entries().find(is_its_command)) {
            Some(Entry::Tool(tool)) => tool.expand(command, recogniser),
            Some(Entry::Programs(kind)) => expand_programs(command, Some(kind), &recogniser),
            None => expand_programs(command, None, &recogniser),
        }
    }

    fn recogniser(self) -> Recogniser {
        Recogniser::new(self.entries().filter_map(|entry| match entry {
            Entry::Programs(kind) => Some(kind),
            Entry::Tool(_) => None,
        }))
    }

    fn entries(self) -> impl Iterator<Item = Entry> {
        self.0
            .iter()
            .filter_map(|row| Some(row.kind.as_ref()?.entry))
    }
}
