//! Node ids, their other spellings, and the suite that they belong to.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use model::manifest::Pattern;
use model::names::{SuiteId, TestName, function_of};
use model::pytest_spelling::{dotted, holders};
use runner::framework::Lister;

/// The suite whose root folder is the manifest's. Others add `:PATH`.
pub(super) const SUITE: &str = "pytest";

/// Spells names from the manifest's folder.
#[derive(Clone)]
pub(super) struct Names {
    pub manifest_folder: PathBuf,
    /// pytest's `rootdir`.
    pub root: PathBuf,
    originals: Vec<Original>,
}

impl Names {
    pub(super) fn new(lister: &Lister, root: &Path) -> Self {
        let mut skips: BTreeMap<&str, Vec<Pattern>> = BTreeMap::new();
        for pattern in lister
            .resolvers
            .skips()
            .flat_map(|(_, entry)| entry.test.values())
        {
            let file = pattern.as_str().split("::").next().unwrap_or_default();
            if file.ends_with(".py") {
                skips.entry(file).or_default().push(pattern.clone());
            }
        }
        let original = |(path, skips): (&str, _)| Original {
            path: path.into(),
            skips,
        };
        Self {
            manifest_folder: real(lister.manifest.folder()),
            root: root.to_owned(),
            originals: skips.into_iter().map(original).collect(),
        }
    }

    fn is_copy(&self, file: &Path, original: &Original) -> bool {
        let path = self.manifest_folder.join(&original.path);
        let has_its_text = || {
            std::fs::read(&path)
                .is_ok_and(|text| std::fs::read(file).is_ok_and(|copy| copy == text))
        };
        file.ends_with(&original.path) || (file.file_name() == path.file_name() && has_its_text())
    }

    pub(super) fn suite(&self) -> SuiteId {
        match relative(&real(&self.root), &self.manifest_folder).as_str() {
            "" => SuiteId::new(SUITE),
            path => SuiteId::new(format!("{SUITE}:{path}")),
        }
    }

    /// The other paths of a file that pytest has collected.
    pub(super) fn paths_of(&self, file: &Path) -> Paths {
        let (root, resolved) = (real(&self.root), real(file));
        // Links below the root keep their names, as they do in a node id.
        let as_named = match file.strip_prefix(&self.root) {
            Ok(inside) => root.join(inside),
            Err(_) => resolved.clone(),
        };
        let behind_links = (as_named != resolved)
            .then(|| [&root, &self.manifest_folder].map(|folder| relative(&resolved, folder)));
        Paths {
            from_manifest: relative(&as_named, &self.manifest_folder),
            behind_links: behind_links.into_iter().flatten().collect(),
            originals: self
                .originals
                .iter()
                .filter(|one| self.is_copy(file, one))
                .cloned()
                .collect(),
        }
    }
}

pub(super) struct Paths {
    from_manifest: String,
    /// If a link leads to the file: its real path from the root folder, and
    /// from the manifest's.
    behind_links: Vec<String>,
    originals: Vec<Original>,
}

/// A file that some skips name. They also cover a copy of it under another folder,
/// as a build or an installation makes.
#[derive(Clone)]
struct Original {
    path: String,
    skips: Vec<Pattern>,
}

impl Paths {
    /// The node id of a test in this file, with its other spellings.
    pub(super) fn test_name(&self, node_id: &str) -> TestName {
        let mut name = TestName::new(node_id);
        name.held_by = holders(node_id);
        name.add_alias(dotted(node_id));
        name.add_alias(with_path(node_id, &self.from_manifest));
        for path in &self.behind_links {
            let resolved = with_path(node_id, path);
            name.add_alias(dotted(&resolved));
            name.add_alias(resolved);
        }
        // A function's id stands for all of its parameters.
        if let Some(function) = function_of(node_id) {
            name.add_alias(function);
            name.add_alias(with_path(function, &self.from_manifest));
        }
        for original in &self.originals {
            let spellings = std::iter::once(node_id).chain(function_of(node_id));
            let spellings = spellings.map(|id| with_path(id, &original.path));
            spellings
                .filter(|id| original.skips.iter().any(|skip| skip.matches(id)))
                .for_each(|id| name.add_alias(id));
        }
        name
    }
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
    let shared = pairs.take_while(|(a, b)| a == b).count();
    let up = folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    way.to_string_lossy().into_owned()
}
