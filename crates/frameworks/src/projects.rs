//! Tells from a folder's files which command runs its tests.

use std::path::{Path, PathBuf};

/// The commands that may follow `run --` in this folder. There is at least one.
pub fn commands_in(folder: &Path) -> Vec<String> {
    let has = |file: &str| folder.join(file).is_file();
    let mut commands = Vec::new();
    if has("CMakeLists.txt") {
        let build = cmake_build_in(folder).unwrap_or("build".into());
        commands.push(shell_words::join(["ctest", "--test-dir", &build]));
    }
    if is_pytest_project(folder) {
        commands.push("pytest".into());
    }
    if has("go.mod") {
        commands.push("go test ./...".into());
    }
    if has("Cargo.toml") || commands.is_empty() {
        commands.insert(0, "cargo test".into());
    }
    commands
}

/// The first of the folders nearest to `source` in which CMake has written tests.
fn cmake_build_in(source: &Path) -> Option<String> {
    // Presets and IDEs build in such places as `out/build/release`.
    const DEEPEST: usize = 3;
    let is_build = |folder: &&PathBuf| {
        let files = ["CMakeCache.txt", "CTestTestfile.cmake"];
        files.iter().all(|file| folder.join(file).is_file())
    };
    let mut level = vec![source.to_owned()];
    for _ in 0..=DEEPEST {
        if let Some(build) = level.iter().filter(is_build).min() {
            let inside = build.strip_prefix(source).ok()?.to_str()?;
            return Some(if inside.is_empty() { "." } else { inside }.into());
        }
        let entries = level.iter().flat_map(|folder| folder.read_dir()).flatten();
        let paths = entries.flatten().map(|entry| entry.path());
        level = paths.filter(|path| path.is_dir()).collect();
    }
    None
}

/// Files that show a pytest project, each with text that it must hold.
const PYTEST_SIGNS: [(&str, &str); 10] = [
    ("pytest.ini", ""),
    (".pytest.ini", ""),
    ("pytest.toml", ""),
    (".pytest.toml", ""),
    ("conftest.py", ""),
    ("tests/conftest.py", ""),
    ("test/conftest.py", ""),
    ("pyproject.toml", "pytest"),
    ("setup.cfg", "pytest"),
    ("tox.ini", "pytest"),
];

/// Whether the project in this folder tests with pytest.
fn is_pytest_project(folder: &Path) -> bool {
    let has_sign = |(file, text): &(&str, &str)| {
        let bytes = std::fs::read(folder.join(file));
        bytes.is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    };
    let has_module = |subfolder: &&str| {
        let entries = std::fs::read_dir(folder.join(subfolder))
            .into_iter()
            .flatten();
        entries.flatten().any(|entry| {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            name.starts_with("test_") && name.ends_with(".py")
        })
    };
    PYTEST_SIGNS.iter().any(has_sign) || [".", "tests", "test"].iter().any(has_module)
}
