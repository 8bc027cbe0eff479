//! A command, as data: it can be varied, shown to a person, and started.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use model::debug;
use model::text::clip;
use native::guard;

/// A batch's command may name thousands of tests.
const MOST_LOGGED_CHARS: usize = 4000;

/// How a tool such as `cargo` or `ctest` ended, and what it printed.
pub struct ToolOutput {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Debug, Default)]
pub struct Invocation {
    /// Words that go before the program.
    pub launcher: Vec<OsString>,
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub folder: Option<PathBuf>,
    /// Changes to our own environment. `None` removes a variable.
    pub env: BTreeMap<OsString, Option<OsString>>,
    /// A variable that tells the guard where the child's output and its tally are.
    pub output_variable: Option<&'static str>,
    /// The watchdog ends its processes if they hold more of the host's memory.
    pub memory_budget: Option<u64>,
    /// What it leaves running, such as a server, lives for as long as its `Child` is kept.
    pub keeps_descendants: bool,
}

impl Invocation {
    pub fn of(program: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            ..Self::default()
        }
    }

    pub fn with_args<T: Into<OsString>>(mut self, args: impl IntoIterator<Item = T>) -> Self {
        self.add_args(args);
        self
    }

    pub fn add_args<T: Into<OsString>>(&mut self, args: impl IntoIterator<Item = T>) {
        self.args.extend(args.into_iter().map(Into::into));
    }

    pub fn without_launcher(&self) -> Self {
        Self {
            launcher: Vec::new(),
            ..self.clone()
        }
    }

    /// A variable, as the child will see it.
    pub fn var(&self, name: &str) -> Option<OsString> {
        self.env
            .get(OsStr::new(name))
            .cloned()
            .unwrap_or_else(|| std::env::var_os(name))
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.into(), Some(value.into()));
    }

    pub fn unset(&mut self, name: &str) {
        self.env.insert(name.into(), None);
    }

    /// Joins `before`, the list that the variable holds, and `after` with colons.
    pub fn surround(&mut self, name: &str, before: impl AsRef<OsStr>, after: impl AsRef<OsStr>) {
        let current = self.var(name).unwrap_or_default();
        let parts: Vec<&OsStr> = [before.as_ref(), &current, after.as_ref()]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect();
        self.set(name, parts.join(OsStr::new(":")));
    }

    /// Adds an item to a list such as `LD_PRELOAD`. The guard adds it again for any
    /// descendant that is given an environment of its own.
    pub fn bequeath(&mut self, list: &str, item: impl AsRef<OsStr>) {
        let name = format!("{list}=");
        let separator = char::from(guard::separator_of(name.as_bytes()));
        let (item, before) = (
            item.as_ref().to_string_lossy(),
            self.var(list).unwrap_or_default(),
        );
        let mut value = before.clone();
        if !before
            .to_string_lossy()
            .split(separator)
            .any(|one| one == item)
        {
            if !value.is_empty() {
                value.push(separator.to_string());
            }
            value.push(&*item);
        }
        self.set(list, value);
        let legacy = self
            .env
            .entry(guard::LISTS.into())
            .or_default()
            .get_or_insert_default();
        legacy.push(format!("{name}{item}{}", guard::SEPARATOR));
    }

    /// The file that the child would start by this name.
    pub fn resolve(&self, name: &Path) -> Option<PathBuf> {
        let here = self.folder.as_deref().unwrap_or(Path::new(""));
        if name.components().count() > 1 {
            return Some(here.join(name)).filter(|path| path.is_file());
        }
        std::env::split_paths(&self.var("PATH")?)
            .map(|folder| here.join(folder).join(name))
            .find(|path| path.is_file())
    }

    pub fn words(&self) -> impl Iterator<Item = &OsStr> {
        let launcher = self.launcher.iter().map(OsString::as_os_str);
        launcher
            .chain([self.program.as_os_str()])
            .chain(self.args.iter().map(OsString::as_os_str))
    }

    /// Runs a tool of the user's to its end, as it is, and gives what it printed.
    pub fn output(&self) -> io::Result<ToolOutput> {
        let output = self.command().output()?;
        Ok(ToolOutput {
            status: output.status,
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        })
    }

    /// Our changes to the environment. A tool such as Cargo passes on all of its
    /// own, and that may hold secrets.
    fn changes(&self) -> String {
        let mut changes = String::new();
        for (name, value) in &self.env {
            if *value != std::env::var_os(name) {
                let shown = value
                    .as_ref()
                    .map_or("(unset)".into(), |value| value.to_string_lossy());
                changes += &format!(" {}={}", name.display(), shell_words::quote(&shown));
            }
        }
        changes
    }

    pub(super) fn log(&self) {
        let folder = self.folder.as_deref().unwrap_or(Path::new("."));
        debug!("command: {}", clip(&self.to_string(), MOST_LOGGED_CHARS));
        debug!("  in {}, with:{}", folder.display(), self.changes());
    }

    pub fn command(&self) -> Command {
        self.log();
        let mut words = self.words();
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words);
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }
}

/// As it would be typed in a shell.
impl std::fmt::Display for Invocation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&shell_words::join(self.words().map(OsStr::to_string_lossy)))
    }
}
