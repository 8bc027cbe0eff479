//! Finds the reports under the paths that the user gave, and reads them.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::lines::{self, Output};
use super::nextest;
use super::stored::Report;
use crate::error::{Error, Result};
use crate::text::some_of;

const EXTENSION: &str = "jsonl";

/// Reads files, and every `.jsonl` file under folders. The newest by the clock
/// comes first.
pub fn load(paths: &[PathBuf]) -> Result<Vec<Report>> {
    read_all(paths, Output::Drop)
}

/// As [`load`], but it also keeps what the tests printed.
pub fn load_with_output(paths: &[PathBuf]) -> Result<Vec<Report>> {
    read_all(paths, Output::Keep)
}

/// As [`load`], for a cache of reports that may be absent or empty, and into
/// which other runs may have just begun to write.
pub fn load_any(path: &Path) -> Result<Vec<Report>> {
    let mut files = vec![path.to_owned()];
    if path.is_dir() {
        files = list_files(path)?;
        files.retain(|file| is_report(file));
    }
    files.retain(|file| file.metadata().is_ok_and(|facts| facts.len() > 0));
    load(&files)
}

fn is_report(file: &Path) -> bool {
    let extension = file.extension();
    extension.is_some_and(|found| found.eq_ignore_ascii_case(EXTENSION))
}

fn read_all(paths: &[PathBuf], output: Output) -> Result<Vec<Report>> {
    let mut files = Vec::new();
    for path in paths {
        files.extend(reports_at(path)?);
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));

    let mut reports = nextest::join_parts(read_in_parallel(&files, output)?);
    // Of two with the same time, the one named later is newer.
    reports.sort_by_cached_key(|report| humantime::parse_rfc3339_weak(&report.run.time).ok());
    reports.reverse();
    Ok(reports)
}

/// The file itself, or the reports in the folder.
fn reports_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let files = list_files(path)?;
    let (reports, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| is_report(file));
    if reports.is_empty() {
        return Err(Error::in_file(path, no_report_among(&others)));
    }
    Ok(reports)
}

fn no_report_among(files: &[PathBuf]) -> String {
    let rule = format!("this folder holds no report: only its `*.{EXTENSION}` files are read");
    if files.is_empty() {
        return rule;
    }
    let names = files.iter().filter_map(|file| file.file_name());
    let names = some_of(names.map(|name| name.to_string_lossy()), 3);
    format!(
        "{rule}, and it has {names}.\n\
         Rename a report, or name it on the command line; \
         `gpu-expect check` makes one from other results."
    )
}

/// Every file under `top`, at any depth, in order of name.
fn list_files(top: &Path) -> Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![top.to_owned()]);
    // Links may lead in a circle.
    let mut seen = HashSet::new();
    while let Some(folder) = folders.pop() {
        let failed = |why: io::Error| Error::in_file(&folder, why);
        if !seen.insert(folder.canonicalize().map_err(failed)?) {
            continue;
        }
        for entry in folder.read_dir().map_err(failed)? {
            let path = entry.map_err(failed)?.path();
            if path.is_dir() {
                folders.push(path);
            } else {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

/// The files in these folders that look like reports, and that [`load`] passes over.
pub fn unread(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    const START: &[u8] = br#"{"type":"run""#;
    let looks_like_one = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let mut start = [0; START.len()];
        if file.is_file() {
            _ = File::open(file).and_then(|mut file| file.read_exact(&mut start));
        }
        name.contains(".jsonl.") || start == START
    };
    let mut found = Vec::new();
    for folder in paths.iter().filter(|path| path.is_dir()) {
        found.extend(list_files(folder)?);
    }
    found.retain(|file| !is_report(file) && !paths.contains(file) && looks_like_one(file));
    Ok(found)
}

/// Gives each core a share of the files. The reports keep the files' order.
fn read_in_parallel(files: &[PathBuf], output: Output) -> Result<Vec<Report>> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let share = files.len().div_ceil(cores).max(1);
    std::thread::scope(|scope| {
        let threads: Vec<_> = files
            .chunks(share)
            .map(|files| scope.spawn(|| read_in_turn(files, output)))
            .collect();
        let mut reports = Vec::new();
        for thread in threads {
            reports.extend(thread.join().expect("reading does not panic")?);
        }
        Ok(reports)
    })
}

fn read_in_turn(files: &[PathBuf], output: Output) -> Result<Vec<Report>> {
    let mut reports = Vec::new();
    for file in files {
        reports.extend(lines::read(file, output).map_err(|why| Error::in_file(file, why))?);
    }
    Ok(reports)
}
