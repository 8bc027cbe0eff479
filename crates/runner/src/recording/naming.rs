//! Where a report goes in a folder. No run overwrites a report that an audit needs.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use model::checker::Checker;
use model::report::{EndRecord, Job, Record, RunRecord};
use model::text::{Word, stable_hash};

/// `gpu-expect` in Cargo's target folder, or in `target` beside the manifest.
pub fn output_folder(project: &Path) -> PathBuf {
    let project = project
        .canonicalize()
        .unwrap_or_else(|_| project.to_owned());
    let target = std::env::var_os("CARGO_TARGET_DIR")
        .map(PathBuf::from)
        .unwrap_or_else(|| {
            let workspace = project
                .ancestors()
                .find(|folder| folder.join("Cargo.lock").exists());
            workspace.unwrap_or(&project).join("target")
        });
    std::path::absolute(&target)
        .unwrap_or(target)
        .join("gpu-expect")
}

/// Makes our folder ignore itself, since a project without Cargo does not ignore `target`.
pub(super) fn ignored_by_git(folder: PathBuf) -> PathBuf {
    // If the folder cannot be written, the report says so.
    let _ = fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(".gitignore"), "*\n"));
    folder
}

/// A name that no other run has.
pub(super) fn unique_name(run: &RunRecord) -> String {
    format!("{}-{}.jsonl", std::process::id(), slug(&run.time))
}

/// Opens the file for this run in `folder`, locked, but not yet emptied.
/// `title` says what the run is of.
pub(super) fn claim(folder: &Path, title: &str, run: &RunRecord) -> io::Result<(PathBuf, File)> {
    let (stem, mark) = (usual_stem(title, run), stable_hash(&identity(run)) as u32);
    let numbered = (2..).map(|number| format!("{mark:08x}-{number}."));
    for suffix in [String::new(), format!("{mark:08x}.")]
        .into_iter()
        .chain(numbered)
    {
        let path = folder.join(format!("{stem}{suffix}jsonl"));
        if let Some(file) = take_over(&path, run)? {
            return Ok((path, file));
        }
    }
    unreachable!("some name is free")
}

/// The parts of the name, each with a dot after it.
fn usual_stem(title: &str, run: &RunRecord) -> String {
    let mut parts = vec![title.to_owned(), run.machine.title()];
    parts.extend(run.simulated.then(|| "simulated".into()));
    parts.extend(run.labels.iter().cloned());
    parts.extend((run.checker != Checker::None).then(|| run.checker.to_string()));
    parts.extend(
        run.shard
            .map(|shard| format!("{}-of-{}", shard.index, shard.of)),
    );
    parts.extend((!run.filters.is_empty()).then(|| "filtered".into()));
    parts.iter().map(|part| slug(part) + ".").collect()
}

pub(super) fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words
        .join("-")
        .to_ascii_lowercase()
        .chars()
        .take(60)
        .collect()
}

/// The same for the runs of one job, which take turns at one name.
fn identity(run: &RunRecord) -> String {
    let devices = run.machine.devices.iter();
    let devices = devices.map(|card| (&card.name, card.memory_model.word(), &card.attributes));
    let facts = (
        Job::of(run),
        run.rerun,
        run.trial.then_some(&run.filters),
        Vec::from_iter(devices),
    );
    serde_json::to_string(&facts).expect("facts are plain data")
}

/// The file, unless another job or a run in progress has it. This job's earlier
/// report is moved aside, if it shows anything that this run will not.
fn take_over(path: &Path, run: &RunRecord) -> io::Result<Option<File>> {
    let file = open(path)?;
    if !lock(&file) || !is_at(&file, path) {
        return Ok(None);
    }
    if file.metadata()?.len() == 0 {
        return Ok(Some(file));
    }
    let mut first_line = Vec::new();
    BufReader::new(&file)
        .take(1 << 24)
        .read_until(b'\n', &mut first_line)?;
    let earlier = serde_json::from_slice::<RunRecord>(&first_line).ok();
    let Some(earlier) = earlier.filter(|earlier| identity(earlier) == identity(run)) else {
        return Ok(None);
    };
    if earlier.commit == run.commit && (earlier.dirty || is_green(&file)) {
        return Ok(Some(file));
    }
    let dated = format!("{}.{}", slug(&earlier.time), std::process::id());
    fs::rename(path, path.with_extension(dated + ".jsonl"))?;
    take_over(path, run)
}

/// False if another run has moved it aside since it was opened.
fn is_at(file: &File, path: &Path) -> bool {
    let facts = |facts: io::Result<fs::Metadata>| {
        facts.ok().map(|facts| (facts.len(), facts.modified().ok()))
    };
    facts(file.metadata()) == facts(path.metadata())
}

fn is_green(mut report: &File) -> bool {
    let green = Record::End(&EndRecord::default()).to_line();
    let mut end = vec![0; green.len()];
    let moved = report.seek(SeekFrom::End(-(green.len() as i64)));
    moved.and_then(|_| report.read_exact(&mut end)).is_ok() && end == green
}

/// False if a run in progress has the file. A file system without locks never says so.
pub(super) fn lock(file: &File) -> bool {
    !matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}

fn open(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
}

pub(super) fn create(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create(path)
}
