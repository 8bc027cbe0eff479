//! The little that a run needs of earlier reports: verdicts, for `--rerun`, and
//! durations, for `--timings`. Review has a fuller reader, which the harness
//! does not build.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::RunRecord;
use crate::error::{Error, Result};
use crate::names::SuiteId;
use crate::verdict::Verdict;

/// Folders are searched no deeper than this.
const MOST_LEVELS: usize = 8;

pub struct EarlierRun {
    pub run: RunRecord,
    /// By suite, then by test.
    pub results: HashMap<SuiteId, HashMap<String, EarlierResult>>,
    /// Every test that it selected has a result.
    pub is_complete: bool,
}

#[derive(Clone, Copy)]
pub struct EarlierResult {
    pub is_red: bool,
    pub is_subtest: bool,
    /// 0 for a test that was not started.
    pub micros: u64,
}

/// The fields that are read, of any record.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    r#type: String,
    suite: String,
    package: Option<String>,
    name: String,
    verdict: Option<Verdict>,
    unlisted: bool,
    duration_us: u64,
    selected: usize,
    exit: u8,
}

impl EarlierRun {
    /// Each red result, with its suite and name.
    pub fn reds(&self) -> impl Iterator<Item = (&SuiteId, &str, EarlierResult)> {
        self.results.iter().flat_map(|(suite, tests)| {
            let reds = tests.iter().filter(|(_, result)| result.is_red);
            reds.map(move |(name, result)| (suite, name.as_str(), *result))
        })
    }

    /// The result of a test. A report that has no package matches any.
    pub fn result(&self, suite: &SuiteId, name: &str) -> Option<EarlierResult> {
        let tests = self.results.get(suite);
        let tests = tests.or_else(|| self.results.get(&SuiteId::new(&suite.name)))?;
        tests.get(name).copied()
    }
}

/// Reads a report, or every one under a folder, in order of their paths.
pub fn read_earlier(path: &Path) -> Result<Vec<EarlierRun>> {
    let mut files = Vec::new();
    find(path, 0, &mut files).map_err(|why| Error::in_file(path, why))?;
    files.sort();
    let read = |file: &PathBuf| read_file(file).map_err(|why| Error::in_file(file, why));
    let runs = files.iter().map(read).collect::<Result<Vec<_>>>()?;
    Ok(runs.into_iter().flatten().collect())
}

fn find(path: &Path, level: usize, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    if !path.is_dir() {
        let is_report = level == 0 || path.extension().is_some_and(|ending| ending == "jsonl");
        files.extend(is_report.then(|| path.to_owned()));
    } else if level < MOST_LEVELS {
        for entry in path.read_dir()? {
            find(&entry?.path(), level + 1, files)?;
        }
    }
    Ok(())
}

fn read_file(path: &Path) -> Result<Vec<EarlierRun>, Box<dyn std::error::Error>> {
    const NO_REPORT: &str = "this is no gpu-expect report";
    let (mut runs, mut unreported) = (Vec::<EarlierRun>::new(), 0);
    for text in BufReader::new(File::open(path)?).split(b'\n') {
        let text = String::from_utf8_lossy(&text?).into_owned();
        let text = text.trim_start_matches('\u{feff}').trim();
        let line = match serde_json::from_str::<Line>(text) {
            Ok(line) => line,
            Err(_) if runs.is_empty() && !text.is_empty() => return Err(NO_REPORT.into()),
            // A run that was killed may leave half a line. Its test never reported.
            Err(_) => continue,
        };
        if line.r#type == "run" {
            unreported = 0;
            runs.push(EarlierRun {
                run: serde_json::from_str(text)?,
                results: HashMap::new(),
                is_complete: false,
            });
        }
        let run = runs.last_mut().ok_or(NO_REPORT)?;
        match (line.r#type.as_str(), line.verdict) {
            ("suite", _) => unreported += line.selected,
            ("result", Some(verdict)) => {
                unreported = unreported.saturating_sub(usize::from(!line.unlisted));
                let suite = SuiteId::in_package(&line.suite, line.package.as_deref());
                let result = EarlierResult {
                    is_red: verdict.is_red(),
                    is_subtest: line.unlisted,
                    micros: line.duration_us,
                };
                run.results
                    .entry(suite)
                    .or_default()
                    .insert(line.name, result);
            }
            ("end", _) => run.is_complete = unreported == 0 && line.exit <= 1,
            _ => {}
        }
    }
    Ok(runs)
}
