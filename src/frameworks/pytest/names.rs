//! Node ids, their other spellings, and the suite that they belong to.

use std::path::{Component, Path, PathBuf};

use super::spelling::dotted;
use crate::names::{SuiteId, TestName};

/// The suite whose root folder is the manifest's. Others add `:PATH`.
pub(super) const SUITE: &str = "pytest";

/// Spells names from the manifest's folder.
#[derive(Clone)]
pub(super) struct Names {
    pub manifest_folder: PathBuf,
    /// pytest's `rootdir`.
    pub root: PathBuf,
}

impl Names {
    pub(super) fn new(manifest_folder: &Path, root: &Path) -> Self {
        Self {
            manifest_folder: real(manifest_folder),
            root: root.to_owned(),
        }
    }

    pub(super) fn suite(&self) -> SuiteId {
        match relative(&real(&self.root), &self.manifest_folder).as_str() {
            "" => SuiteId::new(SUITE),
            path => SuiteId::new(format!("{SUITE}:{path}")),
        }
    }

    /// The way from the manifest's folder to a file that pytest has collected.
    pub(super) fn path_of(&self, file: &Path) -> String {
        // Links below the root keep their names, as they do in a node id.
        let file = match file.strip_prefix(&self.root) {
            Ok(inside) => real(&self.root).join(inside),
            Err(_) => real(file),
        };
        relative(&file, &self.manifest_folder)
    }
}

/// A node id with its other spellings. `path` is from [`Names::path_of`].
pub(super) fn test_name(node_id: &str, path: &str) -> TestName {
    let mut name = TestName::new(node_id);
    name.add_alias(dotted(node_id));
    name.add_alias(with_path(node_id, path));
    name
}

/// The node id, with another path to its file.
pub(super) fn with_path(node_id: &str, path: &str) -> String {
    match node_id.split_once("::") {
        Some((_, inside)) => format!("{path}::{inside}"),
        None => path.to_owned(),
    }
}

pub(super) fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The way to `path` from `folder`. Both are absolute.
pub(super) fn relative(path: &Path, folder: &Path) -> String {
    let pairs = path.components().zip(folder.components());
    let shared = pairs.take_while(|(own, other)| own == other).count();
    let up = folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    way.to_string_lossy().into_owned()
}
