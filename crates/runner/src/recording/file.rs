//! Writes a report as the run goes.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use model::error::{Error, Result};
use model::manifest::Manifest;
use model::report::Record;

use super::naming;
use crate::options::Judging;

pub(super) struct ReportFile {
    pub path: PathBuf,
    out: BufWriter<File>,
}

/// Removes the files that an earlier run left under these names, so that none
/// passes for this run's.
///
/// It refuses to remove the manifest, one of `inputs`, or the report of a run
/// in progress.
pub fn forget_earlier(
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
        // If it cannot be removed it cannot be written either, which is reported then.
        let _ = fs::remove_file(path);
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
    pub(super) fn new(path: PathBuf, opened: io::Result<File>) -> Result<Self> {
        let file = opened.map_err(|why| unwritable(&path, &why))?;
        Ok(Self {
            path,
            out: BufWriter::with_capacity(1 << 16, file),
        })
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
