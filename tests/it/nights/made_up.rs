//! Writes reports of runs that never happened.

use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::support::*;

/// One run on a real device with unified memory.
#[derive(Clone)]
pub struct Run {
    head: Value,
    records: Vec<Value>,
    exit: Option<u8>,
}

/// A run on this day after the first of March 2020, at no known commit.
pub fn day(day: u64) -> Run {
    let time = UNIX_EPOCH + Duration::from_secs(1_583_020_800 + day * 86_400);
    Run {
        head: json!({
            "type": "run", "version": 1, "origin": "probe",
            "time": humantime::format_rfc3339(time).to_string(),
            "host": {"name": "rig", "os": "linux"},
            "devices": [{"name": "Spark", "memory_model": "unified", "memory_bytes": 8u64 << 30}],
        }),
        records: Vec::new(),
        exit: Some(0),
    }
}

/// A run on this day, at a commit of that day which git does not know.
pub fn night(number: u64) -> Run {
    day(number).at(&commit(number))
}

pub fn commit(number: u64) -> String {
    format!("{number:04}").repeat(10)
}

/// Makes so many commits in a row, and gives their ids, the oldest first.
pub fn commits(project: &Project, count: usize) -> Vec<String> {
    let commit = |_| {
        project.commit();
        project.shell("git rev-parse HEAD").out.trim().to_owned()
    };
    (0..count).map(commit).collect()
}

impl Run {
    /// Sets a field of the `run` record. `path` may lead into it, as `host/os` does.
    pub fn with(mut self, path: &str, value: impl Into<Value>) -> Self {
        let place = path
            .split('/')
            .fold(&mut self.head, |at, key| match key.parse::<usize>() {
                Ok(index) => &mut at[index],
                Err(_) => &mut at[key],
            });
        *place = value.into();
        self
    }

    pub fn at(self, commit: &str) -> Self {
        self.with("commit", commit)
    }

    pub fn filtered(self, filter: &str) -> Self {
        self.with("filters", [filter])
    }

    pub fn shard(self, index: u8, of: u8) -> Self {
        self.with("shard", format!("{index}/{of}"))
    }

    /// Adds the suite `gpu`.
    pub fn tests(self, tests: &str) -> Self {
        self.suite("gpu", tests)
    }

    /// Adds a suite, written `[PACKAGE:]NAME[=ALIAS]`. Each test is written
    /// `NAME[=ALIAS]`, then `!` if it fails or `?` if it is skipped.
    pub fn suite(self, suite: &str, tests: &str) -> Self {
        let result = |word: &str| {
            let outcome = match word.chars().last() {
                Some('!') => "fail",
                Some('?') => "skip",
                _ => "pass",
            };
            let mut spellings = word.trim_end_matches(['!', '?']).split('=');
            let name = spellings.next();
            json!({"name": name, "aliases": Vec::from_iter(spellings), "outcome": outcome})
        };
        self.results(suite, tests.split_whitespace().map(result).collect())
    }

    /// Adds a suite with results that have at least a `name` and an `outcome`.
    pub fn results(mut self, suite: &str, results: Vec<Value>) -> Self {
        let (package, suite) = suite
            .split_once(':')
            .map_or((None, suite), |(a, b)| (Some(a), b));
        let mut spellings = suite.split('=');
        let suite = spellings.next();
        let is_whole = self.head["filters"].is_null() && self.head["shard"].is_null();
        let size = (is_whole && self.exit < Some(2)).then_some(results.len());
        self.records.push(json!({
            "type": "suite", "suite": suite, "package": package,
            "aliases": Vec::from_iter(spellings), "size": size, "selected": results.len(),
        }));
        for mut result in results {
            result["type"] = "result".into();
            result["suite"] = suite.into();
            result["package"] = package.into();
            // Review judges afresh, so the stored verdict does not matter.
            result["verdict"] = "pass".into();
            self.records.push(result);
        }
        self
    }

    pub fn error(mut self, message: &str) -> Self {
        self.records
            .push(json!({"type": "error", "message": message}));
        self
    }

    pub fn cut_off(mut self) -> Self {
        self.exit = None;
        self
    }

    /// Makes it a run that could not begin, and was meant to run these suites.
    pub fn unstarted(mut self, suites: &[&str]) -> Self {
        self.exit = Some(3);
        let run = suites.iter().fold(self, |run, suite| run.suite(suite, ""));
        run.error("it crashed while it was listed")
    }

    fn text(&self) -> String {
        let end = self.exit.map(|exit| json!({"type": "end", "exit": exit}));
        let records = [&self.head].into_iter().chain(&self.records).chain(&end);
        records.map(|record| format!("{record}\n")).collect()
    }
}

/// Replaces the folder `reports` by one that has these runs.
pub fn save(project: &Project, runs: &[Run]) {
    let _ = std::fs::remove_dir_all(project.path("reports"));
    for (number, run) in runs.iter().enumerate() {
        project.write(&format!("reports/{number:03}.jsonl"), run.text());
    }
}

/// Audits these runs. The files' order must not matter, so both are tried.
#[track_caller]
pub fn audit_in(project: &Project, runs: &[Run], flags: &str, exit: i32) -> Ran {
    let audit = || project.command(&format!("audit --milestone 1 {flags} reports"));
    save(project, &Vec::from_iter(runs.iter().rev().cloned()));
    audit().exits(exit);
    save(project, runs);
    audit().exits(exit)
}

#[track_caller]
pub fn blocks(runs: &[Run]) -> Ran {
    audit_in(&Project::new(""), runs, "", 1)
}

#[track_caller]
pub fn clears(runs: &[Run]) -> Ran {
    audit_in(&Project::new(""), runs, "--strict", 0)
}
