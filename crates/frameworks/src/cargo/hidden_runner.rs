//! Finds a runner in a file that `--config` or `include` names. cargo-config2 reads
//! neither, so such a runner would be dropped without a word.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// The first such file. `given` are the values of `--config`.
pub(super) fn find<'a>(given: impl Iterator<Item = &'a str>) -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let usual = cargo_config2::Walk::new(&here).flat_map(|file| included_by(&file));
    let mut waiting: Vec<PathBuf> = given.map(PathBuf::from).chain(usual).collect();
    let mut seen = HashSet::new();
    while let Some(file) = waiting.pop() {
        if file.canonicalize().is_ok_and(|real| seen.insert(real)) {
            if settings(&file).iter().any(|line| sets_a_runner(line)) {
                return Some(file);
            }
            waiting.extend(included_by(&file));
        }
    }
    None
}

/// As `runner = "x"` and `target.T.runner = ["x"]` do.
pub(super) fn sets_a_runner(setting: &str) -> bool {
    let mut keys = setting.rsplit('=').skip(1);
    keys.any(|key| {
        key.trim_end()
            .trim_end_matches(['"', '\''])
            .ends_with("runner")
    })
}

fn settings(file: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let lines = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    lines.map(String::from).collect()
}

/// Cargo includes only files that end in `.toml`.
fn included_by(file: &Path) -> Vec<PathBuf> {
    let (folder, text) = (file.parent().unwrap_or(file), settings(file).join("\n"));
    let names = text
        .split(['"', '\''])
        .filter(|piece| piece.ends_with(".toml"));
    names.map(|name| folder.join(name)).collect()
}
