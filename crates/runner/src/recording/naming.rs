//! Where a report goes. No run overwrites the report of a different run.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use model::report::RunRecord;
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

/// Opens the report's file, empty, and holds it against other runs until it is
/// closed. `named` is `--report`, and `title` says what the run is of.
pub(super) fn claim(
    named: Option<&Path>,
    project: &Path,
    title: &str,
    run: &RunRecord,
) -> (PathBuf, io::Result<File>) {
    let is_folder =
        |path: &Path| path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
    let exactly = |path: PathBuf| {
        let file = create(&path).inspect(|file| _ = lock(file));
        (path, file)
    };
    let folder = match named {
        Some(file) if !is_folder(file) && run.run_id.is_none() => return exactly(file.to_owned()),
        Some(folder) => folder.to_owned(),
        None => output_folder(project),
    };
    if let Some(id) = &run.run_id {
        let own = format!("{}-{}.jsonl", std::process::id(), slug(&run.time));
        return exactly(folder.join(format!("nextest-{}", slug(id))).join(own));
    }
    let (stem, mark) = (
        usual_stem(title, run),
        stable_hash(&identity(run, true)) as u32,
    );
    let mut suffixes = [String::new(), format!("{mark:08x}.")].into_iter();
    for number in 0.. {
        let suffix = suffixes
            .next()
            .unwrap_or_else(|| format!("{mark:08x}-{number}."));
        let path = folder.join(format!("{stem}{suffix}jsonl"));
        if let Some(file) = take_over(&path, run).transpose() {
            return (path, file);
        }
    }
    unreachable!("some name is free")
}

/// The parts of the name, each with a dot after it.
fn usual_stem(title: &str, run: &RunRecord) -> String {
    let mut parts = vec![title.to_owned(), run.machine.title()];
    parts.extend(run.simulated.then(|| "simulated".into()));
    parts.extend(run.labels.iter().cloned());
    parts.extend(
        run.shard
            .map(|shard| format!("{}-of-{}", shard.index, shard.of)),
    );
    parts.extend((!run.filters.is_empty()).then(|| "filtered".into()));
    parts.iter().map(|part| slug(part) + ".").collect()
}

fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words
        .join("-")
        .to_ascii_lowercase()
        .chars()
        .take(60)
        .collect()
}

/// What tells one run from another, as opposed to the same run on another day.
fn identity(run: &RunRecord, with_suites: bool) -> String {
    let devices = run.machine.devices.iter();
    let devices =
        devices.map(|device| (&device.name, device.memory_model.word(), &device.attributes));

    let facts = (
        with_suites.then_some((&run.suites_hash, &run.command)),
        (&run.filters, &run.labels, run.rerun),
        devices.collect::<Vec<_>>(),
    );
    serde_json::to_string(&facts).expect("facts are plain data")
}

/// The file, emptied, unless it holds a different run or one in progress.
fn take_over(path: &Path, run: &RunRecord) -> io::Result<Option<File>> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    if !lock(&file) {
        return Ok(None);
    }
    let mut first_line = Vec::new();
    BufReader::new(&file)
        .take(1 << 24)
        .read_until(b'\n', &mut first_line)?;
    if let Ok(earlier) = serde_json::from_slice::<RunRecord>(&first_line) {
        // The first release recorded neither.
        let with_suites = earlier.suites_hash.is_some() || !earlier.command.is_empty();
        if identity(&earlier, with_suites) != identity(run, with_suites) {
            return Ok(None);
        }
    }
    file.set_len(0)?;
    file.rewind()?;
    Ok(Some(file))
}

/// False if a run in progress has the file. A file system without locks never says so.
pub(super) fn lock(file: &File) -> bool {
    !matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}

pub(super) fn create(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create(path)
}
