//! Finding, reading and checking a manifest.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::entry::Entry;
use super::pattern::{Pattern, PatternSet};
use super::settings::{MemoryLimit, Need, Needs, NoDevice, Run, TimeLimit};
use super::table::{At, FromToml, Number, Toml, table};
use crate::device::MemoryModel;
use crate::error::{Error, Result};
use crate::finding::Span;
use crate::finding::{Finding, Findings, Source};
use crate::names::Named;
use crate::text::{self, Word};

pub(crate) const FILE_NAME: &str = "expectations.toml";
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 32 << 20;

table! {
    /// What each test should do on each GPU memory model.
    struct Document {
        required {
            /// The format's version: write version = 1 at the top.
            "version" _version: Number<1, 1>,
        }
        optional {
            /// The words that `when.label` and --label may use.
            "labels" labels: Vec<At<String>>,
            /// The project's own machines, as profile names or device files. Review commands reason about these.
            "devices" devices: Vec<At<String>>,
            /// Settings for every run.
            "run" run: Run,
            /// Known divergences.
            "expect" expect: Vec<At<Entry>>,
            /// What tests need in order to run.
            "needs" needs: Vec<At<Need>>,
        }
    }
}

/// A table's index, and that of one of its patterns.
type Filed = (usize, usize);

#[derive(Debug)]
pub(crate) struct Manifest {
    pub source: Arc<Source>,
    pub entries: Vec<Entry>,
    pub needs: Vec<Need>,
    pub labels: Vec<String>,
    pub devices: Vec<At<String>>,
    pub run: Option<Run>,
    pub(super) entry_index: PatternSet<Filed>,
    pub(super) need_index: PatternSet<Filed>,
}

impl Manifest {
    /// The named file, or else the nearest one from the working directory upwards.
    pub(crate) fn locate(named: Option<&Path>) -> Result<PathBuf> {
        if let Some(path) = named {
            return Ok(path.to_owned());
        }
        let here = std::env::current_dir()
            .map_err(|why| Error::Input(format!("the working directory: {why}")))?;
        let depth = here.ancestors().position(|folder| folder.join(FILE_NAME).exists()).ok_or_else(|| {
            Error::Input(format!(
                "no {FILE_NAME} in {} or above it.\nWrite one with `gpu-expect init` (the line `version = 1` is enough), \
                 or name one with --manifest or GPU_EXPECT_MANIFEST.",
                here.display()
            ))
        })?;
        Ok(std::iter::repeat_n("..", depth)
            .chain([FILE_NAME])
            .collect())
    }

    pub(crate) fn load(named: Option<&Path>) -> Result<Self> {
        let path = Self::locate(named)?;
        Self::parse(&path, &Self::read(&path)?)
    }

    /// The file's text as it was saved.
    pub(crate) fn read(path: &Path) -> Result<String> {
        crate::input::read_file(path, MAX_BYTES)
    }

    pub(crate) fn parse(path: &Path, saved: &str) -> Result<Self> {
        let source = Arc::new(Source::new(path.to_owned(), saved));
        let mut errors = Vec::new();
        let Some(document) = read_document(&source.text, &mut errors) else {
            return Err(Error::Manifest(Findings::new(&source, errors)));
        };
        fn values<T>(list: Option<At<Vec<At<T>>>>) -> Vec<T> {
            list.into_iter()
                .flat_map(|list| list.value)
                .map(|item| item.value)
                .collect()
        }
        let (entries, needs, labels) = (
            values(document.expect),
            values(document.needs),
            values(document.labels),
        );
        for entry in &entries {
            entry.check(&mut errors);
            if let Some(label) = entry.when.as_ref().and_then(|when| when.label.as_ref()) {
                let help = "every label is declared at the top, as in labels = [\"sanitizer\"]";
                errors.extend(
                    check_label(&labels, label)
                        .err()
                        .map(|why| Finding::error(&label.span, why).help(help)),
                );
            }
        }
        if !errors.is_empty() {
            return Err(Error::Manifest(Findings::new(&source, errors)));
        }
        let index = |lists: Vec<&[At<Pattern>]>| {
            let filed = lists.into_iter().enumerate().flat_map(|(table, list)| {
                list.iter()
                    .enumerate()
                    .map(move |(place, pattern)| (&pattern.value, (table, place)))
            });
            PatternSet::new(filed).map_err(|why| Error::in_file(path, why))
        };
        Ok(Self {
            entry_index: index(entries.iter().map(|entry| &entry.test.0[..]).collect())?,
            need_index: index(needs.iter().map(|need| &need.test.0[..]).collect())?,
            devices: document.devices.map(|list| list.value).unwrap_or_default(),
            run: document.run.map(|run| run.value),
            source,
            entries,
            needs,
            labels,
        })
    }

    pub(crate) fn schema() -> serde_json::Value {
        let mut schema = Document::schema();
        schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        schema["title"] = FILE_NAME.into();
        let keys = MemoryModel::ALL
            .iter()
            .map(|model| model.word())
            .chain(["all"]);
        schema["properties"]["expect"]["items"]["anyOf"] = keys
            .map(|key| serde_json::json!({"required": [key]}))
            .collect();
        schema
    }

    /// Paths in the manifest start here.
    pub(crate) fn folder(&self) -> &Path {
        self.source
            .path
            .parent()
            .filter(|folder| *folder != Path::new(""))
            .unwrap_or(Path::new("."))
    }

    pub(crate) fn error(&self, findings: impl IntoIterator<Item = Finding>) -> Error {
        Error::Manifest(Findings::new(&self.source, findings.into_iter().collect()))
    }

    pub(crate) fn line(&self, entry: &Entry) -> usize {
        self.source.line(entry.extent.start)
    }

    pub(crate) fn check_labels(&self, labels: &[String]) -> Result<()> {
        labels
            .iter()
            .try_for_each(|label| check_label(&self.labels, label))
            .map_err(|why| {
                Error::Input(format!(
                    "{why}\nA run's labels must be among `labels` in {}.",
                    self.source.path.display()
                ))
            })
    }

    pub(crate) fn needs_of(&self, name: &(impl Named + ?Sized)) -> Result<Needs, Finding> {
        let found = name
            .spellings()
            .flat_map(|name| self.need_index.matching(name))
            .map(|(need, place)| (&self.needs[*need].test.0[*place], &self.needs[*need]));
        Needs::gather(&found.collect::<Vec<_>>(), name.name())
    }

    /// The patterns in `[[needs]]` that match none of these names.
    pub(crate) fn unmatched_needs<'n>(
        &self,
        names: impl Iterator<Item = &'n str>,
    ) -> Vec<&At<Pattern>> {
        let matched: std::collections::HashSet<_> = names
            .flat_map(|name| self.need_index.matching(name))
            .collect();
        let all = self
            .needs
            .iter()
            .enumerate()
            .flat_map(|(need, table)| (0..table.test.0.len()).map(move |place| (need, place)));
        all.filter(|filed| !matched.contains(filed))
            .map(|(need, place)| &self.needs[need].test.0[place])
            .collect()
    }

    /// The entry's place and its reason.
    pub(crate) fn cite(&self, entry: &Entry) -> String {
        format!(
            "{}: {}",
            self.source.place(entry.extent.start),
            entry.reason.0
        )
    }

    pub(crate) fn has_skip(&self) -> bool {
        self.entries.iter().any(Entry::has_skip)
    }

    pub(crate) fn no_device(&self) -> NoDevice {
        self.run
            .as_ref()
            .and_then(|run| run.no_device.as_deref().cloned())
            .unwrap_or_default()
    }

    pub(crate) fn timeout(&self) -> std::time::Duration {
        self.run
            .as_ref()
            .and_then(|run| run.timeout.as_deref())
            .map_or(TimeLimit::DEFAULT, |limit| limit.0)
    }

    pub(crate) fn memory_limit(&self) -> MemoryLimit {
        self.run
            .as_ref()
            .and_then(|run| run.memory_limit.as_deref().copied())
            .unwrap_or(MemoryLimit::DEFAULT)
    }

    pub(crate) fn skip_output(&self) -> Vec<&str> {
        self.run
            .iter()
            .flat_map(|run| &run.skip_output)
            .flat_map(|list| list.values())
            .map(String::as_str)
            .collect()
    }

    pub(crate) fn min_passed(&self) -> impl Iterator<Item = (&At<Pattern>, usize)> {
        let pairs = self
            .run
            .iter()
            .flat_map(|run| &run.min_passed)
            .flat_map(|table| &table.0);
        pairs.map(|(suites, least)| (suites, least.0 as usize))
    }

    /// The `min-passed` gates that these full runs of suites, each with its passes, fall short of.
    pub(crate) fn shortfalls(&self, passes: &[(impl Named, usize)]) -> Vec<String> {
        let shortfall = |(suites, least): (&At<Pattern>, usize)| {
            let counts = passes
                .iter()
                .filter(|(suite, _)| suites.matches_suite(suite))
                .map(|(_, passed)| *passed);
            let passed = counts
                .reduce(|a, b| a + b)
                .filter(|passed| *passed < least)?;
            let (tests, place) = (
                text::count(passed, "test"),
                self.source.place(suites.span.start),
            );
            Some(format!(
                "{tests} of `{}` passed, and min-passed asks for {least} ({place})",
                suites.value
            ))
        };
        self.min_passed().filter_map(shortfall).collect()
    }
}

fn read_document(text: &str, errors: &mut Vec<Finding>) -> Option<Document> {
    let (root, broken) = DeTable::parse_recoverable(text);
    // The version comes first: a later format may hold anything.
    let version = root
        .get_ref()
        .get("version")
        .and_then(|value| Some((value.get_ref().as_integer()?, value.span())));
    if let Some((number, span)) = version.filter(|(number, _)| {
        number
            .as_str()
            .parse()
            .is_ok_and(|n: u64| n > VERSION.into())
    }) {
        let message = format!(
            "this manifest is version {number}, and this gpu-expect reads version {VERSION}; upgrade gpu-expect"
        );
        errors.push(Finding::error(&span, message));
        return None;
    }
    // What follows a syntax error on its line is mostly its echo.
    let mut line_end = None;
    let mut broken: Vec<_> = broken
        .iter()
        .map(|why| (why.span().unwrap_or(0..0), why.message()))
        .collect();
    broken.sort_by_key(|(span, _)| span.start);
    for (span, message) in broken {
        if line_end.is_none_or(|end| span.start > end) {
            line_end = Some(
                text[span.start..]
                    .find('\n')
                    .map_or(text.len(), |at| span.start + at),
            );
            errors.push(Finding::error(&span, message));
        }
    }
    let root: Toml = Spanned::new(0..0, DeValue::Table(root.into_inner()));
    if errors.is_empty() {
        Document::read(&root, errors)
    } else {
        None
    }
}

fn check_label(declared: &[String], label: &str) -> Result<(), String> {
    match declared
        .iter()
        .any(|known| known.eq_ignore_ascii_case(label))
    {
        true => Ok(()),
        false => Err(text::unknown(
            "label",
            label,
            declared.iter().map(String::as_str),
        )),
    }
}
