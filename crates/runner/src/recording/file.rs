//! Writes a report as the run goes.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use model::error::{Error, Result};
use model::manifest::Manifest;
use model::report::{Record, RunRecord};

use super::naming;
use crate::options::Judging;

pub struct ReportFile {
    pub(super) path: PathBuf,
    out: BufWriter<File>,
    /// Its name is still to be chosen, in the folder that it lies in.
    is_unnamed: bool,
    /// Another report was in this file.
    pub(super) has_replaced: bool,
}

/// Refuses outputs that would overwrite the manifest, one of `inputs`, or the
/// report of a run in progress. It then removes an earlier run's JUnit file, so
/// that it does not pass for this run's.
pub fn check_outputs(
    options: &Judging,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    let outputs = || options.report.iter().chain(&options.junit);
    let existing = outputs().filter(|path| path.is_file());
    let existing: Vec<PathBuf> = existing
        .filter_map(|path| path.canonicalize().ok())
        .collect();
    let inputs = inputs.into_iter().map(|input| input.as_ref().to_owned());
    for input in inputs.chain(Manifest::locate(options.file.manifest.as_deref())) {
        if input
            .canonicalize()
            .is_ok_and(|input| existing.contains(&input))
        {
            let why = "it is an input, so --report and --junit must not overwrite it";
            return Err(Error::in_file(&input, why));
        }
    }
    if let Some(both) = options
        .junit
        .as_ref()
        .filter(|_| options.report == options.junit)
    {
        return Err(Error::in_file(
            both,
            "--report and --junit need a file each",
        ));
    }
    for path in outputs().filter(|path| path.symlink_metadata().is_ok_and(|facts| facts.is_file()))
    {
        if File::open(path).is_ok_and(|file| !naming::lock(&file)) {
            let why = "another run is writing its report there; name another file, or a folder";
            return Err(Error::in_file(path, why));
        }
        if options.junit.as_ref() == Some(path) {
            // If it cannot be removed it cannot be written either, which is reported then.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

pub(super) fn unwritable(path: &Path, why: &io::Error) -> Error {
    Error::Environment(format!(
        "the report {} cannot be written: {why}",
        path.display()
    ))
}

impl ReportFile {
    /// Opens the file that `--report` names, or else one with a passing name, and
    /// writes what is known of the run.
    pub fn open(options: &Judging, project: &Path, run: &RunRecord) -> Result<Self> {
        let is_folder = |path: &Path| {
            path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
        };
        let given = options.report.clone();
        let is_named = given.as_deref().is_some_and(|path| !is_folder(path));
        let mut path =
            given.unwrap_or_else(|| naming::ignored_by_git(naming::output_folder(project)));
        match &run.run_id {
            Some(id) => path.extend([
                format!("nextest-{}", naming::slug(id)),
                naming::unique_name(run),
            ]),
            None if is_named => {}
            None => path.push(format!("starting.{}", naming::unique_name(run))),
        }
        let has_replaced = path.metadata().is_ok_and(|facts| facts.len() > 0);
        let file = naming::create(&path).map_err(|why| unwritable(&path, &why))?;
        naming::lock(&file);
        let mut file = Self {
            path,
            out: BufWriter::with_capacity(1 << 16, file),
            is_unnamed: !is_named && run.run_id.is_none(),
            has_replaced,
        };
        file.draft(run)?;
        Ok(file)
    }

    /// Replaces all that was written. A pipe cannot take anything back, so it gets no draft.
    pub(crate) fn draft(&mut self, run: &RunRecord) -> Result<()> {
        if self.empty() {
            self.write(&Record::Run(run))?;
        }
        self.flush()
    }

    fn empty(&mut self) -> bool {
        let file = self.out.get_mut();
        file.set_len(0).and_then(|()| file.rewind()).is_ok()
    }

    /// Begins the report under its own name. `title` says what the run is of.
    pub fn named(mut self, title: &str, run: &RunRecord) -> Result<Self> {
        let passing = self.is_unnamed.then(|| self.path.clone());
        if let Some(folder) = passing.as_deref().and_then(Path::parent) {
            let claimed = naming::claim(folder, title, run);
            let (path, file) = claimed.map_err(|why| unwritable(folder, &why))?;
            self.has_replaced = file.metadata().is_ok_and(|facts| facts.len() > 0);
            (self.path, *self.out.get_mut()) = (path, file);
        }
        self.empty();
        self.write(&Record::Run(run))?;
        self.flush()?;
        // If it stays, this run clears it.
        let _ = passing.map(fs::remove_file);
        Ok(self)
    }

    /// Takes back the report of what turned out to be no run. One that has
    /// replaced another stays, and blocks in its stead.
    pub(crate) fn withdraw(self) {
        if !self.has_replaced && self.path.is_file() {
            let _ = fs::remove_file(&self.path);
        }
    }

    /// Whole lines go to the buffer, so a killed run leaves none half written.
    pub(super) fn write(&mut self, record: &Record) -> Result<()> {
        self.out
            .write_all(&record.to_line())
            .map_err(|why| unwritable(&self.path, &why))
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.out.flush().map_err(|why| unwritable(&self.path, &why))
    }

    /// Makes the file outlast a reboot.
    pub(super) fn sync(&mut self) -> Result<()> {
        self.flush()?;
        match self.out.get_ref().sync_all() {
            // A pipe or a device has nothing to sync.
            Err(why) if why.kind() != io::ErrorKind::InvalidInput => {
                Err(unwritable(&self.path, &why))
            }
            _ => Ok(()),
        }
    }
}
