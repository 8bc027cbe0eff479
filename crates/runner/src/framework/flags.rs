//! Reads a tool's command line by a table of its flags.
//!
//! Each tool has a [`Syntax`]: how it spells a flag, and a row for each flag that
//! matters to us. A row's [`Role`] says what becomes of the flag.

use std::ffi::OsString;

use model::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It chooses tests. Our own filter takes its place.
    Selects,
    /// It leaves out tests or parts of them, and every process needs it.
    Narrows,
    /// It ends the run at the first failure.
    FailsFast,
    /// It asks for a listing.
    Lists,
    /// We act on it in the tool's place, or set it ourselves.
    Replaced,
    /// Every process gets it.
    Kept,
    /// It cannot be honoured, and this says what to do.
    Refused(&'static str),
}

/// Whether a flag has a value. One that is attached, as in `--flag=value`, always counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    /// Only an attached one. Without that the word is no such flag, and may be the program's own.
    Attached,
    /// The next word.
    Value,
    /// The next word, unless that begins with one of these.
    ValueUnless(&'static str),
}

/// One row of a table.
#[derive(Clone, Copy, Debug)]
pub struct Flag {
    /// Its spellings, with spaces between. The last is the one to ask for.
    names: &'static str,
    takes: Takes,
    role: Role,
    /// The only values that can be honoured, and what to do about any other.
    only: Option<(&'static [&'static str], &'static str)>,
}

pub const fn flag(names: &'static str, takes: Takes, role: Role) -> Flag {
    Flag {
        names,
        takes,
        role,
        only: None,
    }
}

impl Flag {
    pub const fn only(self, values: &'static [&'static str], why: &'static str) -> Self {
        Self {
            only: Some((values, why)),
            ..self
        }
    }
}

/// A flag's name as the table has it, and any value that is attached to it.
pub type Split<'w> = (&'w str, Option<&'w str>);

pub struct Syntax {
    /// What messages call the tool.
    pub tool: &'static str,
    /// `None` for a word that is no flag.
    pub split: fn(&str) -> Option<Split<'_>>,
    pub flags: &'static [Flag],
    /// The row for a flag that the table lacks.
    pub unknown: Flag,
    /// The role of a word that is no flag, and no flag's value.
    pub positional: Role,
}

/// Splits `--flag=value`, as most tools do.
pub fn at_equals(word: &str) -> Option<Split<'_>> {
    word.starts_with('-').then(|| match word.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None => (word, None),
    })
}

impl Syntax {
    pub fn find(&self, name: &str) -> Option<&'static Flag> {
        self.flags
            .iter()
            .find(|flag| flag.names.split(' ').any(|known| known == name))
    }

    /// Every spelling of the flags whose role is wanted.
    pub fn names(&self, is_wanted: impl Fn(Role) -> bool) -> impl Iterator<Item = &'static str> {
        let wanted = self.flags.iter().filter(move |flag| is_wanted(flag.role));
        wanted.flat_map(|flag| flag.names.split(' '))
    }

    pub fn parse(&'static self, words: impl IntoIterator<Item = impl Into<OsString>>) -> Arguments {
        let mut words = words.into_iter().map(Into::into).peekable();
        let mut all = Vec::new();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            let Some((name, attached)) = (self.split)(&text) else {
                all.push(Argument {
                    name: "",
                    role: self.positional,
                    value: Some(text),
                    words: vec![word],
                });
                continue;
            };
            let is_whole = |flag: &&Flag| {
                flag.takes != Takes::Attached || attached.is_some_and(|value| !value.is_empty())
            };
            let flag = self.find(name).filter(is_whole).unwrap_or(&self.unknown);
            let next = words.next_if(|next: &OsString| match flag.takes {
                _ if attached.is_some() => false,
                Takes::Nothing | Takes::Attached => false,
                Takes::Value => true,
                Takes::ValueUnless(starts) => !next
                    .to_string_lossy()
                    .starts_with(|first| starts.contains(first)),
            });
            let following = next.as_ref().map(|next| next.to_string_lossy().into());
            let value = attached.map(String::from).or(following);
            let role = match (flag.only, &value) {
                (Some((values, why)), Some(value)) if !values.contains(&value.as_str()) => {
                    Role::Refused(why)
                }
                (_, None) if flag.takes == Takes::Value => Role::Refused("it needs a value"),
                _ => flag.role,
            };
            let name = flag.names.rsplit(' ').next().unwrap_or_default();
            all.push(Argument {
                name,
                role,
                value,
                words: [word].into_iter().chain(next).collect(),
            });
        }
        Arguments { syntax: self, all }
    }

    /// The error for something of this tool's that `run` cannot do.
    pub fn refusal(&self, what: &str, why: &str) -> Error {
        Error::Input(format!(
            "{}'s `{what}` cannot be honoured: {why}",
            self.tool
        ))
    }
}

/// A flag with its value, or a word by itself.
#[derive(Clone, Debug)]
pub struct Argument {
    /// The last name in its row. It is empty for a word by itself.
    pub name: &'static str,
    pub role: Role,
    pub value: Option<String>,
    /// As it was typed.
    pub words: Vec<OsString>,
}

impl Argument {
    pub fn is_refused(&self) -> bool {
        matches!(self.role, Role::Refused(_))
    }
}

#[derive(Clone)]
pub struct Arguments {
    syntax: &'static Syntax,
    pub all: Vec<Argument>,
}

impl Arguments {
    /// Refuses, by name, the first that cannot be honoured.
    pub fn honoured(self) -> Result<Self> {
        for argument in &self.all {
            if let Role::Refused(why) = argument.role {
                let typed = as_text(argument.words.clone()).join(" ");
                return Err(self.syntax.refusal(&typed, why));
            }
        }
        Ok(self)
    }

    /// The last that has this name, which is the one that counts.
    pub fn get(&self, name: &str) -> Option<&Argument> {
        debug_assert!(self.syntax.find(name).is_some(), "the table lacks {name}");
        self.all.iter().rfind(|argument| argument.name == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.get(name)?.value.as_deref()
    }

    /// The value of each that has this name.
    pub fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let named = self
            .all
            .iter()
            .filter(move |argument| argument.name == name);
        named.filter_map(|argument| argument.value.as_deref())
    }

    pub fn has_role(&self, role: Role) -> bool {
        self.all.iter().any(|argument| argument.role == role)
    }

    /// The words of those that are wanted, in the order given.
    pub fn words(&self, is_wanted: impl Fn(&Argument) -> bool) -> Vec<OsString> {
        let wanted = self.all.iter().filter(|argument| is_wanted(argument));
        wanted.flat_map(|argument| argument.words.clone()).collect()
    }

    pub fn with_roles(&self, roles: &[Role]) -> Vec<OsString> {
        self.words(|argument| roles.contains(&argument.role))
    }

    /// What every process that runs tests gets.
    pub fn for_each_process(&self) -> Vec<OsString> {
        self.with_roles(&[Role::Kept, Role::Narrows])
    }
}

pub fn as_text(words: Vec<OsString>) -> Vec<String> {
    words
        .iter()
        .map(|word| word.to_string_lossy().into())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    static SYNTAX: Syntax = Syntax {
        tool: "tool",
        split: at_equals,
        flags: &[
            flag("-f --filter", Takes::Value, Role::Selects),
            flag("-j", Takes::ValueUnless("-"), Role::Replaced),
            flag("--reporter", Takes::Value, Role::Replaced).only(&["plain"], "use --junit"),
        ],
        unknown: flag("?", Takes::Nothing, Role::Kept),
        positional: Role::Narrows,
    };

    fn parse(line: &str) -> Arguments {
        SYNTAX.parse(line.split(' '))
    }

    #[test]
    fn a_value_is_attached_or_follows_and_the_last_counts() {
        assert_eq!(parse("--filter=a -f -j").value("--filter"), Some("-j"));
        assert_eq!(parse("-j 4").value("-j"), Some("4"));
        assert_eq!(parse("-j -f a").value("-j"), None);
    }

    #[test]
    fn each_process_gets_what_we_do_not_replace() {
        assert_eq!(
            parse("--seed=1 -f a name -j 2").for_each_process(),
            ["--seed=1", "name"]
        );
    }

    #[test]
    fn a_refusal_quotes_what_was_typed() {
        assert!(parse("--reporter plain").honoured().is_ok());
        let refusal = parse("--reporter xml").honoured().err().unwrap();
        assert_eq!(
            refusal.to_string(),
            "tool's `--reporter xml` cannot be honoured: use --junit"
        );
    }
}
