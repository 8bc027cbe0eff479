//! Puts the embedded plugin on disk, and has pytest load it.
//!
//! It is named with `-p`, not in a variable: if a launcher drops our variables,
//! pytest must fail, and not run every test.

use std::path::PathBuf;
use std::rc::Rc;

use model::error::{Error, Result};
use native::install;
use runner::environment::Environment;
use runner::process::Invocation;
use tempfile::TempDir;

use super::protocol::{self, Settings};

const PACKAGE: &str = "gpu_expect_pytest";
pub(super) const ARGUMENTS: [&str; 2] = ["-p", PACKAGE];

macro_rules! modules {
    ($($name:literal),+) => {
        &[$((concat!("gpu_expect_pytest/", $name), include_str!(concat!("gpu_expect_pytest/", $name)))),+]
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
    "summary.py",
    "worker.py"
];

/// The installed plugin, and what every process of this run is told.
#[derive(Clone)]
pub(super) struct Plugin {
    folder: PathBuf,
    pub settings: Settings,
    pub hash_seed: Option<u32>,
    _scratch: Rc<TempDir>,
}

impl Plugin {
    pub(super) fn install(environment: &Environment, invocation: &Invocation) -> Result<Self> {
        let scratch = TempDir::new()
            .map_err(|why| Error::Environment(format!("no temporary folder can be made: {why}")))?;
        // The order of a set decides the ids of parameters that come from one.
        let is_random = invocation
            .var("PYTHONHASHSEED")
            .is_none_or(|seed| seed.is_empty() || seed == "random");
        Ok(Self {
            hash_seed: is_random.then(|| model::text::stable_hash(&environment.token) as u32),
            folder: install::texts(
                "pytest-plugin",
                MODULES,
                &environment.folders_for_libraries(),
            )
            .map_err(Error::Environment)?,
            settings: Settings {
                token: environment.token.clone(),
                is_launched: !invocation.launcher.is_empty(),
                // MPI ranks live and die together.
                may_fork: environment.ranks == Some(1),
                has_our_seed: is_random,
                scratch: scratch.path().to_owned(),
                ..Settings::default()
            },
            _scratch: Rc::new(scratch),
        })
    }

    /// Lets the invocation find the plugin, with the settings as `change` leaves them.
    pub(super) fn apply(&self, invocation: &mut Invocation, change: impl FnOnce(&mut Settings)) {
        let mut settings = self.settings.clone();
        let python_path = invocation.var("PYTHONPATH");
        settings.python_path = python_path.map(|path| path.to_string_lossy().into_owned());
        change(&mut settings);
        let settings = serde_json::to_string(&settings).expect("its paths came as text");
        invocation.set(protocol::VARIABLE, settings);
        if let Some(seed) = self.hash_seed {
            invocation.set("PYTHONHASHSEED", seed.to_string());
        }
        invocation.surround("PYTHONPATH", &self.folder, "");
    }
}
