//! Sorts a doctest command line into what selects tests, what we replace, and
//! what every process gets.
//!
//! An option is one word: any number of dashes, perhaps `dt-`, a long or short
//! name, and perhaps `=VALUE`. doctest passes over all other words.

use std::ffi::OsString;

use model::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It chooses cases by name.
    Name,
    /// It leaves out cases by name.
    NameExclude,
    /// It chooses cases by their numbers.
    Range,
    /// It chooses cases by suite or file. Every process needs it, to tell
    /// cases of one name apart.
    Place,
    Subcase,
    CaseSensitive,
    Order,
    Reporter,
    /// It ends the run after some number of failed assertions.
    Abort,
    List,
    /// It changes only what the reporter shows, which is ours to choose.
    Look,
    /// It cannot be honoured, and this says what to do.
    Refused(&'static str),
    Kept,
}

const TO_JUNIT: &str = "each process would overwrite the file; use --junit before `--`";
const NO_TESTS: Role = Role::Refused("it runs no tests; give it to the program directly");

/// Short name, long name and role.
const OPTIONS: &[(&str, &str, Role)] = &[
    ("tc", "test-case", Role::Name),
    ("tce", "test-case-exclude", Role::NameExclude),
    ("f", "first", Role::Range),
    ("l", "last", Role::Range),
    ("ts", "test-suite", Role::Place),
    ("tse", "test-suite-exclude", Role::Place),
    ("sf", "source-file", Role::Place),
    ("sfe", "source-file-exclude", Role::Place),
    ("sc", "subcase", Role::Subcase),
    ("sce", "subcase-exclude", Role::Subcase),
    ("cs", "case-sensitive", Role::CaseSensitive),
    ("ob", "order-by", Role::Order),
    ("r", "reporters", Role::Reporter),
    ("aa", "abort-after", Role::Abort),
    ("ltc", "list-test-cases", Role::List),
    ("d", "duration", Role::Look),
    ("q", "quiet", Role::Look),
    ("nss", "no-skipped-summary", Role::Look),
    ("nv", "no-version", Role::Look),
    ("o", "out", Role::Refused(TO_JUNIT)),
    ("nr", "no-run", NO_TESTS),
    ("h", "help", NO_TESTS),
    ("?", "help", NO_TESTS),
    ("v", "version", NO_TESTS),
    ("c", "count", NO_TESTS),
    ("lts", "list-test-suites", NO_TESTS),
    ("lr", "list-reporters", NO_TESTS),
];

#[derive(Clone, Debug)]
pub(super) struct Argument {
    pub role: Role,
    pub value: String,
    word: OsString,
}

pub(super) struct Arguments(pub Vec<Argument>);

impl Arguments {
    pub(super) fn parse(words: &[OsString]) -> Self {
        Self(words.iter().map(Argument::parse).collect())
    }

    /// Refuses, by name, what cannot be honoured.
    pub(super) fn honoured(self) -> Result<Self> {
        for Argument { role, value, word } in &self.0 {
            let why = match role {
                Role::Refused(why) => why,
                Role::Reporter if !["console", "xml"].contains(&value.as_str()) => {
                    "gpu-expect reports the results; use --junit before `--` for a file"
                }
                Role::Abort if !["0", "1"].contains(&value.as_str()) => {
                    "assertions are not counted across processes; use --abort-after=1"
                }
                _ => continue,
            };
            let word = word.display();
            return Err(Error::Input(format!(
                "doctest's `{word}` cannot be honoured: {why}"
            )));
        }
        Ok(self)
    }

    /// The value of the last argument with this role.
    pub(super) fn value(&self, role: Role) -> Option<&str> {
        let found = self.0.iter().rfind(|argument| argument.role == role)?;
        Some(&found.value)
    }

    pub(super) fn has(&self, role: Role) -> bool {
        self.value(role).is_some()
    }

    /// The arguments whose role is wanted, in the order given.
    pub(super) fn words(&self, is_wanted: impl Fn(Role) -> bool) -> Vec<OsString> {
        let wanted = self.0.iter().filter(|argument| is_wanted(argument.role));
        wanted.map(|argument| argument.word.clone()).collect()
    }

    pub(super) fn is_case_sensitive(&self) -> bool {
        let is_on = |value: &str| ["", "1", "true", "on", "yes"].contains(&&*value.to_lowercase());
        self.value(Role::CaseSensitive).is_some_and(is_on)
    }

    /// What every process that runs tests gets.
    pub(super) fn for_each_process(&self) -> Vec<OsString> {
        self.words(|role| matches!(role, Role::Kept | Role::Place | Role::Subcase))
    }
}

impl Role {
    /// Whether it leaves out some cases.
    pub(super) fn selects(self) -> bool {
        matches!(
            self,
            Self::Name | Self::NameExclude | Self::Range | Self::Place
        )
    }
}

impl Argument {
    fn parse(word: &OsString) -> Self {
        let text = word.to_string_lossy();
        let (name, value) = text.split_once('=').unwrap_or((&text, ""));
        let bare = name.trim_start_matches('-');
        let is_option = bare.len() < name.len();
        let bare = bare.strip_prefix("dt-").unwrap_or(bare);
        let known = OPTIONS
            .iter()
            .find(|(short, long, _)| bare == *short || bare == *long);
        let role = match known.filter(|_| is_option) {
            Some((.., role)) if !value.is_empty() || is_flag(bare, *role) => *role,
            // Without its value it is not doctest's, and may be the program's.
            _ => Role::Kept,
        };
        Self {
            role,
            value: value.to_owned(),
            word: word.clone(),
        }
    }
}

fn is_flag(name: &str, role: Role) -> bool {
    match role {
        Role::Refused(_) => !["o", "out"].contains(&name),
        _ => matches!(role, Role::CaseSensitive | Role::List | Role::Look),
    }
}
