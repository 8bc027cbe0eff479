//! `pytest ...`: the user's own pytest, with our plugin in place of its loop.
//!
//! | file | job |
//! | --- | --- |
//! | `command` | finds pytest in the user's words |
//! | `plugin` | puts `gpu_expect_pytest/` on disk, and has pytest load it |
//! | `protocol` | what the plugin and we say to each other |
//! | `collect` | has pytest collect, and keeps that process for the first tests |
//! | `names` | node ids, their other spellings, and the suite |
//! | `spelling` | turns a node id into the dotted form and back, also for `check` |
//! | `left_out` | the tests outside the user's selection |
//! | `adapter` | starts further processes, and decodes their frames |
//! | `run` | joins these into a listing |
//!
//! pytest's results reach `check` as JUnit.

#[cfg(target_os = "linux")]
mod adapter;
#[cfg(target_os = "linux")]
mod collect;
#[cfg(target_os = "linux")]
mod command;
#[cfg(target_os = "linux")]
mod left_out;
#[cfg(target_os = "linux")]
mod names;
#[cfg(target_os = "linux")]
mod plugin;
#[cfg(target_os = "linux")]
mod protocol;
#[cfg(target_os = "linux")]
mod run;
pub(crate) mod spelling;

use std::path::Path;

use super::framework::Framework;
#[cfg(target_os = "linux")]
use super::framework::{Entry, Kind};

pub(super) static FRAMEWORK: Framework = Framework {
    name: "pytest",
    #[cfg(target_os = "linux")]
    kind: Some(Kind {
        about: "A `pytest` or `python -m pytest` command",
        entry: Entry::Tool(&run::Pytest),
    }),
    format: None,
};

/// Files that show a pytest project, each with text that it must hold.
const SIGNS: [(&str, &str); 10] = [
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
pub(super) fn is_project(folder: &Path) -> bool {
    let has_sign = |(file, text): &(&str, &str)| {
        let bytes = std::fs::read(folder.join(file));
        bytes.is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    };
    let has_module = |place: &&str| {
        let entries = std::fs::read_dir(folder.join(place)).into_iter().flatten();
        entries.flatten().any(|entry| {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            name.starts_with("test_") && name.ends_with(".py")
        })
    };
    SIGNS.iter().any(has_sign) || [".", "tests", "test"].iter().any(has_module)
}
