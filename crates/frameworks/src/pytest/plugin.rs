//! Puts the embedded plugin on disk, and has pytest load it.
//!
//! It is named with `-p`, not in a variable: if a launcher drops our variables,
//! pytest must fail, and not run every test.

use std::path::{Path, PathBuf};
use std::{fs, io};

use model::error::{Error, Result};
use model::text;
use runner::environment::Environment;
use runner::process::Invocation;

use super::protocol::{self, Settings};

const PACKAGE: &str = "gpu_expect_pytest";
pub(super) const ARGUMENTS: [&str; 2] = ["-p", PACKAGE];

macro_rules! modules {
    ($($name:literal),+) => {
        &[$(($name, include_str!(concat!("gpu_expect_pytest/", $name)))),+]
    };
}

/// Each file's name and text.
const MODULES: &[(&str, &str)] = modules![
    "__init__.py",
    "collection.py",
    "debugging.py",
    "failures.py",
    "forking.py",
    "options.py",
    "requests.py",
    "results.py",
    "runner.py",
    "worker.py"
];

/// The installed plugin, and what every process of this run is told.
#[derive(Clone)]
pub(super) struct Plugin {
    folder: PathBuf,
    pub settings: Settings,
}

impl Plugin {
    pub(super) fn install(environment: &Environment, invocation: &Invocation) -> Result<Self> {
        let python_path = invocation.var("PYTHONPATH");
        Ok(Self {
            folder: install_in_any(&environment.places_for_libraries())?,
            settings: Settings {
                token: environment.token.clone(),
                is_launched: !invocation.launcher.is_empty(),
                // MPI ranks live and die together.
                may_fork: environment.ranks == Some(1),
                python_path: python_path.map(|path| path.to_string_lossy().into_owned()),
                ..Settings::default()
            },
        })
    }

    /// Lets the invocation find the plugin, with the settings as `change` leaves them.
    pub(super) fn apply(&self, invocation: &mut Invocation, change: impl FnOnce(&mut Settings)) {
        let mut settings = self.settings.clone();
        change(&mut settings);
        let settings = serde_json::to_string(&settings).expect("its paths came as text");
        invocation.set(protocol::VARIABLE, settings);
        invocation.surround("PYTHONPATH", &self.folder, "");
    }
}

/// The folder is named by content, so runs and versions share a place.
fn install_in_any(places: &[PathBuf]) -> Result<PathBuf> {
    let texts: String = MODULES.iter().map(|(_, text)| *text).collect();
    let name = format!("pytest-{:016x}", text::stable_hash(&texts));
    let mut refusals = String::new();
    for place in places {
        let folder = place.join("lib").join(&name);
        match install_in(&folder) {
            Ok(()) => return Ok(folder),
            Err(why) => refusals += &format!("\n  {}: {why}", place.display()),
        }
    }
    Err(Error::Environment(format!(
        "no folder can hold the pytest plugin:{refusals}\nName a writable one with --lock-dir."
    )))
}

fn install_in(folder: &Path) -> io::Result<()> {
    if folder.to_string_lossy().contains(':') {
        return Err(io::Error::other("PYTHONPATH cannot take a path with `:`"));
    }
    let package = folder.join(PACKAGE);
    fs::create_dir_all(&package)?;
    for (name, text) in MODULES {
        let path = package.join(name);
        if !fs::read(&path).is_ok_and(|bytes| bytes == text.as_bytes()) {
            // Another run may be importing it, so it appears whole or not at all.
            let draft = package.join(format!(".{}", std::process::id()));
            fs::write(&draft, text)?;
            fs::rename(draft, path)?;
        }
    }
    Ok(())
}
