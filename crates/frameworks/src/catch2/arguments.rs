//! Sorts a Catch2 command line into what selects tests, what we replace, and
//! what every process gets.

use std::ffi::OsString;

use model::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It chooses tests: a test spec, or a file of them.
    Spec,
    /// It chooses among the tests that the specs chose.
    Shard,
    /// It leaves out tests or sections, and every process needs it.
    Narrows,
    Order,
    Reporter,
    /// It ends the run after some number of failed assertions.
    Abort,
    List,
    /// It changes only the look of the console reporter, which we replace.
    Look,
    /// It cannot be honoured, and this says what to do.
    Refused(&'static str),
    Kept,
}

const TO_JUNIT: &str = "each process would overwrite the file; use --junit before `--`";
const NO_TESTS: Role = Role::Refused("it runs no tests; give it to the program directly");
const VALUE: bool = true;
const FLAG: bool = false;

/// The options of both versions: short name, long name, whether a value
/// follows, and role.
const OPTIONS: &[(&str, &str, bool, Role)] = &[
    ("-f", "--input-file", VALUE, Role::Spec),
    ("", "--shard-count", VALUE, Role::Shard),
    ("", "--shard-index", VALUE, Role::Shard),
    ("-c", "--section", VALUE, Role::Narrows),
    ("-g", "--generator-index", VALUE, Role::Narrows),
    ("-p", "--path-filter", VALUE, Role::Narrows),
    ("-e", "--nothrow", FLAG, Role::Narrows),
    ("", "--order", VALUE, Role::Order),
    ("-r", "--reporter", VALUE, Role::Reporter),
    ("-a", "--abort", FLAG, Role::Abort),
    ("-x", "--abortx", VALUE, Role::Abort),
    ("-l", "--list-tests", FLAG, Role::List),
    ("", "--list-test-names-only", FLAG, Role::List),
    ("-d", "--durations", VALUE, Role::Look),
    ("-D", "--min-duration", VALUE, Role::Look),
    ("-v", "--verbosity", VALUE, Role::Look),
    ("", "--use-colour", VALUE, Role::Look),
    ("", "--colour-mode", VALUE, Role::Look),
    ("-o", "--out", VALUE, Role::Refused(TO_JUNIT)),
    (
        "",
        "--wait-for-keypress",
        VALUE,
        Role::Refused("tests have no terminal"),
    ),
    ("-h", "--help", FLAG, NO_TESTS),
    ("-?", "--help", FLAG, NO_TESTS),
    ("-t", "--list-tags", FLAG, NO_TESTS),
    ("", "--list-reporters", FLAG, NO_TESTS),
    ("", "--list-listeners", FLAG, NO_TESTS),
    ("", "--libidentify", FLAG, NO_TESTS),
    ("-s", "--success", FLAG, Role::Kept),
    ("-b", "--break", FLAG, Role::Kept),
    ("-i", "--invisibles", FLAG, Role::Kept),
    ("-#", "--filenames-as-tags", FLAG, Role::Kept),
    ("-w", "--warn", VALUE, Role::Kept),
    ("", "--skip-benchmarks", FLAG, Role::Kept),
    ("", "--benchmark-no-analysis", FLAG, Role::Kept),
    ("", "--allow-running-no-tests", FLAG, Role::Kept),
];

/// One option with its value, or one test spec.
#[derive(Clone, Debug)]
pub(super) struct Argument {
    pub role: Role,
    /// The option as it was typed. It is empty for a test spec.
    pub name: String,
    pub value: String,
    words: Vec<OsString>,
}

pub(super) struct Arguments(pub Vec<Argument>);

impl Arguments {
    pub(super) fn parse(words: &[OsString]) -> Self {
        // Catch2 passes over empty words, and test discovery writes some.
        let words = words.iter().filter(|word| !word.is_empty());
        let mut words = words.flat_map(unbundled).peekable();
        let mut arguments = Vec::new();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            let mut argument = Argument {
                role: Role::Spec,
                name: String::new(),
                value: text.clone(),
                words: vec![word],
            };
            if text.starts_with('-') {
                let (name, attached) = match text.split_once([' ', ':', '=']) {
                    Some((name, value)) => (name, Some(value.to_owned())),
                    None => (text.as_str(), None),
                };
                let known = option(name);
                let next = words.next_if(|next| {
                    attached.is_none() && known.map_or(may_be_value(next), |(has, _)| has)
                });
                let following = next.as_ref().map(|next| next.to_string_lossy().into());
                argument.role = known.map_or(Role::Kept, |(_, role)| role);
                argument.name = name.to_owned();
                argument.value = attached.or(following).unwrap_or_default();
                argument.words.extend(next);
            }
            arguments.push(argument);
        }
        Self(arguments)
    }

    /// Refuses, by name, what cannot be honoured.
    pub(super) fn honoured(self) -> Result<Self> {
        for Argument {
            role, name, value, ..
        } in &self.0
        {
            let why = match role {
                Role::Refused(why) => why,
                Role::Reporter if !["console", "compact", "xml"].contains(&value.as_str()) => {
                    "gpu-expect reports the results; use --junit before `--` for a file"
                }
                Role::Abort if !["", "1"].contains(&value.as_str()) => {
                    "assertions are not counted across processes; use --abort"
                }
                _ => continue,
            };
            let typed = format!("{name} {value}");
            let typed = typed.trim_end();
            return Err(Error::Input(format!(
                "Catch2's `{typed}` cannot be honoured: {why}"
            )));
        }
        Ok(self)
    }

    pub(super) fn has(&self, role: Role) -> bool {
        self.0.iter().any(|argument| argument.role == role)
    }

    /// The words of the arguments whose role is wanted, in the order given.
    pub(super) fn words(&self, is_wanted: impl Fn(Role) -> bool) -> Vec<OsString> {
        let wanted = self.0.iter().filter(|argument| is_wanted(argument.role));
        wanted.flat_map(|argument| argument.words.clone()).collect()
    }

    /// What every process that runs tests gets.
    pub(super) fn for_each_process(&self) -> Vec<OsString> {
        self.words(|role| matches!(role, Role::Kept | Role::Narrows))
    }

    /// The order of the tests. Newer versions shuffle them by default, and a
    /// batch could then never be repeated.
    pub(super) fn order(&self) -> &str {
        let given = self.0.iter().rfind(|argument| argument.role == Role::Order);
        given.map_or("decl", |argument| &argument.value)
    }
}

/// Whether the option takes a value, and its role.
fn option(name: &str) -> Option<(bool, Role)> {
    let is_it = |(short, long, ..): &&(&str, &str, bool, Role)| name == *short || name == *long;
    let (.., takes_value, role) = OPTIONS.iter().find(is_it)?;
    Some((*takes_value, *role))
}

/// A `main` can add options. We take the word after one for its value, unless
/// it looks like another option or a tag.
fn may_be_value(word: &OsString) -> bool {
    !word.to_string_lossy().starts_with(['-', '[', '~'])
}

/// Splits `-sa` into `-s` and `-a`.
fn unbundled(word: &OsString) -> Vec<OsString> {
    let letters = word.to_str().and_then(|word| word.strip_prefix('-'));
    let flags: Vec<String> = letters
        .unwrap_or_default()
        .chars()
        .map(|c| format!("-{c}"))
        .collect();
    match flags.len() > 1 && flags.iter().all(|flag| option(flag).is_some()) {
        true => flags.into_iter().map(Into::into).collect(),
        false => vec![word.clone()],
    }
}
