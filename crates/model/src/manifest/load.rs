//! Finds and reads a manifest, and gives its settings.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::document::{Document, check_label};
use super::entry::Entry;
use super::index::{EntryIndex, PatternId};
use super::issue::IssueUrl;
use super::needs::Need;
use super::pattern::Pattern;
use super::pattern_set::PatternSet;
use super::settings::{NoDevice, Run, Slots};
use super::units::{MemoryLimit, TimeLimit};
use super::value::At;
use crate::checker::Checker;
use crate::error::{Error, Result};
use crate::finding::{Finding, Findings, Source};
use crate::input::{MAX_FILE_BYTES, read_file};

pub const FILE_NAME: &str = "expectations.toml";

/// A manifest that has no errors.
#[derive(Debug)]
pub struct Manifest {
    pub source: Arc<Source>,
    pub entries: Vec<Entry>,
    pub needs: Vec<Need>,
    pub labels: Vec<String>,
    pub devices: Vec<At<String>>,
    pub issue_url: Option<IssueUrl>,
    pub run: Option<Run>,
    pub(super) entry_index: EntryIndex,
    pub(super) need_index: PatternSet<PatternId>,
}

impl Manifest {
    /// The named file, or else the nearest one from the working directory up.
    pub fn locate(named: Option<&Path>) -> Result<PathBuf> {
        if let Some(path) = named {
            return Ok(path.to_owned());
        }
        let here = std::env::current_dir()
            .map_err(|why| Error::Input(format!("the working directory: {why}")))?;
        let mut relative = PathBuf::new();
        for folder in here.ancestors() {
            if folder.join(FILE_NAME).exists() {
                return Ok(relative.join(FILE_NAME));
            }
            relative.push("..");
        }
        Err(Error::Input(format!(
            "no {FILE_NAME} in {} or above it.\n\
             Write one with `gpu-expect init` (the line `version = 1` is enough), \
             or name one with --manifest or GPU_EXPECT_MANIFEST.",
            here.display()
        )))
    }

    /// Locates, reads and parses it.
    pub fn load(named: Option<&Path>) -> Result<Self> {
        let path = Self::locate(named)?;
        Self::parse(&path, &read_file(&path, MAX_FILE_BYTES)?)
    }

    pub fn parse(path: &Path, saved: &str) -> Result<Self> {
        let source = Arc::new(Source::new(path.to_owned(), saved));
        let document = Document::parse(&source)
            .map_err(|errors| Error::Manifest(Findings::new(&source, errors)))?;
        let labels = document.declared_labels();
        let mut entries = without_spans(document.expect);
        entries
            .iter_mut()
            .for_each(|entry| entry.take_stars_literally(&source.text));
        let needs = without_spans(document.needs);
        Ok(Self {
            entry_index: EntryIndex::new(&entries),
            need_index: PatternSet::new(need_patterns(&needs).map(|(at, id)| (&at.value, id))),
            devices: document.devices.map(|list| list.value).unwrap_or_default(),
            issue_url: document.issue_url.map(|url| url.value),
            run: document.run.map(|run| run.value),
            source,
            entries,
            needs,
            labels,
        })
    }

    /// The JSON Schema for editors.
    pub fn schema() -> serde_json::Value {
        Document::json_schema(FILE_NAME)
    }

    /// The folder from which paths in the manifest start.
    pub fn folder(&self) -> &Path {
        match self.source.path.parent() {
            Some(folder) if folder != Path::new("") => folder,
            _ => Path::new("."),
        }
    }

    /// An error that shows these findings at their lines.
    pub fn error(&self, findings: impl IntoIterator<Item = Finding>) -> Error {
        Error::Manifest(Findings::new(&self.source, findings.into_iter().collect()))
    }

    /// The line on which the entry begins.
    pub fn line(&self, entry: &Entry) -> usize {
        self.source.line(entry.extent.start)
    }

    /// The entry's location and its reason: `expectations.toml:12: No pools here.`
    pub fn cite(&self, entry: &Entry) -> String {
        let location = self.source.place(entry.extent.start);
        format!("{location}: {}", entry.reason.0)
    }

    /// Checks that a run's labels are all declared.
    pub fn check_labels(&self, labels: &[String]) -> Result<()> {
        let path = self.source.path.display();
        for label in labels {
            if let Err(why) = check_label(&self.labels, label) {
                return Err(Error::Input(format!(
                    "{why}\nA run's labels must be among `labels` in {path}."
                )));
            }
        }
        Ok(())
    }

    /// Whether any entry says `skip`, on any device.
    pub fn has_skip(&self) -> bool {
        self.entries.iter().any(Entry::has_skip)
    }

    /// The value of a key in `[run]`, if it is set.
    fn setting<T>(&self, key: fn(&Run) -> &Option<At<T>>) -> Option<&T> {
        key(self.run.as_ref()?).as_deref()
    }

    pub fn no_device(&self) -> NoDevice {
        let choice = self.setting(|run| &run.no_device);
        choice.cloned().unwrap_or_default()
    }

    pub fn timeout(&self) -> Duration {
        self.timeout_under(Checker::None)
    }

    /// A checker slows tests down, so a limit that nobody set is ten times as long.
    pub fn timeout_under(&self, checker: Checker) -> Duration {
        let default = TimeLimit::DEFAULT * if checker == Checker::None { 1 } else { 10 };
        self.setting(|run| &run.timeout)
            .map_or(default, |limit| limit.0)
    }

    pub fn gpus(&self) -> Option<u32> {
        Some(self.run.as_ref()?.gpus.as_ref()?.value.0)
    }

    pub fn fresh_process(&self) -> Option<bool> {
        Some(self.run.as_ref()?.fresh_process.as_ref()?.value)
    }

    pub fn wrappers(&self) -> Vec<&str> {
        let lists = self.run.iter().flat_map(|run| &run.wrappers);
        lists
            .flat_map(|list| list.values())
            .map(String::as_str)
            .collect()
    }

    pub fn memory_limit(&self) -> MemoryLimit {
        let limit = self.setting(|run| &run.memory_limit);
        limit.copied().unwrap_or(MemoryLimit::DEFAULT)
    }

    pub fn slots(&self) -> Option<&Slots> {
        self.setting(|run| &run.slots)
    }

    pub fn skip_output(&self) -> Vec<&str> {
        let signs = self.setting(|run| &run.skip_output).into_iter();
        let signs = signs.flat_map(|list| list.values());
        signs.map(String::as_str).collect()
    }

    /// Each pattern for suites in `min-passed`, with the passes that it asks for.
    pub fn min_passed(&self) -> impl Iterator<Item = (&At<Pattern>, usize)> {
        let table = self.setting(|run| &run.min_passed).into_iter();
        let pairs = table.flat_map(|table| &table.0);
        pairs.map(|(suites, least)| (suites, least.0 as usize))
    }
}

/// Every `test` pattern of these tables.
pub(super) fn need_patterns(needs: &[Need]) -> impl Iterator<Item = (&At<Pattern>, PatternId)> {
    needs.iter().enumerate().flat_map(|(table, need)| {
        let patterns = need.test.iter().enumerate();
        patterns.map(move |(pattern, test)| (test, PatternId { table, pattern }))
    })
}

fn without_spans<T>(list: Option<At<Vec<At<T>>>>) -> Vec<T> {
    let items = list.into_iter().flat_map(|list| list.value);
    items.map(|item| item.value).collect()
}
