//! Where a report goes, and writing it as the run goes.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::record::{Record, RunRecord};
use crate::error::{Error, Result};
use crate::manifest::Manifest;
use crate::options::Judging;

pub(super) struct ReportFile {
    pub path: PathBuf,
    out: BufWriter<File>,
    line: Vec<u8>,
}

/// `gpu-expect` in Cargo's target folder, or in `target` beside the manifest.
pub(crate) fn output_folder(project: &Path) -> PathBuf {
    let project = project
        .canonicalize()
        .unwrap_or_else(|_| project.to_owned());
    let target = std::env::var_os("CARGO_TARGET_DIR")
        .map(PathBuf::from)
        .unwrap_or_else(|| {
            project
                .ancestors()
                .find(|folder| folder.join("Cargo.lock").exists())
                .unwrap_or(&project)
                .join("target")
        });
    std::path::absolute(&target)
        .unwrap_or(target)
        .join("gpu-expect")
}

/// Removes the files that an earlier run left under these names, so that none passes for this run's.
///
/// It refuses to remove the manifest, or one of `inputs`.
pub(crate) fn forget_earlier(
    options: &Judging,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    let outputs = || options.report.iter().chain(&options.junit);
    let files: Vec<_> = outputs()
        .filter(|path| path.is_file())
        .filter_map(|path| path.canonicalize().ok())
        .collect();
    let inputs = inputs.into_iter().map(|input| input.as_ref().to_owned());
    let mut inputs = inputs.chain(Manifest::locate(options.file.manifest.as_deref()));
    if let Some(input) = inputs.find(|input| {
        input
            .canonicalize()
            .is_ok_and(|input| files.contains(&input))
    }) {
        return Err(Error::in_file(
            &input,
            "it is an input, so --report and --junit must not overwrite it",
        ));
    }
    if let Some(both) = options
        .junit
        .as_ref()
        .filter(|junit| options.report.as_ref() == Some(junit))
    {
        return Err(Error::in_file(
            both,
            "--report and --junit need a file each",
        ));
    }
    for path in outputs().filter(|path| path.symlink_metadata().is_ok_and(|facts| facts.is_file()))
    {
        // If it cannot be removed it cannot be written either, which is reported then.
        let _ = fs::remove_file(path);
    }
    Ok(())
}

/// The report's path. Runs that differ in suite, device, labels or selection do not overwrite each other.
pub(super) fn path_of(
    named: Option<&Path>,
    project: &Path,
    title: &str,
    run: &RunRecord,
) -> PathBuf {
    let is_folder =
        |path: &Path| path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
    let folder = match named {
        Some(file) if !is_folder(file) && run.run_id.is_none() => return file.to_owned(),
        Some(folder) => folder.to_owned(),
        None => output_folder(project),
    };
    if let Some(id) = &run.run_id {
        let own = format!("{}-{}.jsonl", std::process::id(), slug(&run.time));
        return folder.join(format!("nextest-{}", slug(id))).join(own);
    }
    let mut parts = vec![title.to_owned(), run.machine.title()];
    parts.extend(run.simulated.then(|| "simulated".into()));
    parts.extend(run.labels.iter().cloned());
    parts.extend(
        run.shard
            .map(|shard| format!("{}-of-{}", shard.index, shard.of)),
    );
    parts.extend((!run.filters.is_empty()).then(|| "filtered".into()));
    folder.join(
        parts
            .iter()
            .map(|part| slug(part) + ".")
            .collect::<String>()
            + "jsonl",
    )
}

fn slug(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    words
        .collect::<Vec<_>>()
        .join("-")
        .to_ascii_lowercase()
        .chars()
        .take(60)
        .collect()
}

pub(super) fn create(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create(path)
}

pub(super) fn unwritable(path: &Path, why: &io::Error) -> Error {
    Error::Environment(format!(
        "the report {} cannot be written: {why}",
        path.display()
    ))
}

impl ReportFile {
    pub(super) fn create(path: PathBuf) -> Result<Self> {
        let file = create(&path).map_err(|why| unwritable(&path, &why))?;
        Ok(Self {
            path,
            out: BufWriter::with_capacity(1 << 16, file),
            line: Vec::new(),
        })
    }

    pub(super) fn write(&mut self, record: &Record) -> Result<()> {
        // Whole lines go to the buffer, so a killed run leaves none half written.
        self.line.clear();
        serde_json::to_writer(&mut self.line, record).expect("records are plain data");
        self.line.push(b'\n');
        self.out
            .write_all(&self.line)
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
