//! `init`: writes a starting manifest.

use std::io::Write;
use std::path::{Path, PathBuf};

use frameworks::projects;
use model::error::{Error, Exit, Result};
use model::manifest::{FILE_NAME, Manifest};
use review::STARTING_MANIFEST;

use crate::cli::output::say;

/// The names in the starting manifest's examples: a suite, a test and a pattern.
const EXAMPLES: [&str; 3] = [
    "my_gpu_crate",
    "alloc::oversize_100gb",
    "managed::prefetch_*",
];

#[derive(clap::Args)]
pub(crate) struct Init {
    /// The file to write [default: expectations.toml]
    #[arg(long, env = "GPU_EXPECT_MANIFEST", value_name = "FILE")]
    manifest: Option<PathBuf>,
}

impl Init {
    pub(crate) fn execute(self) -> Result<Exit> {
        let path = match self.manifest {
            Some(path) => path,
            None => refuse_to_hide_skips().map(|()| FILE_NAME.into())?,
        };
        let commands = projects::commands_in(Path::new("."));
        let text = starting_manifest(&commands[0]);
        let written =
            std::fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|why| Error::in_file(&path, why))?;
        say(&format!("wrote {}\n", path.display()))?;
        for command in commands {
            say(&format!("Next: gpu-expect run -- {command}\n"))?;
        }
        Ok(Exit::Green)
    }
}

/// Runs from here would read the new manifest in the place of one above, and start what that withholds.
fn refuse_to_hide_skips() -> Result<()> {
    let Ok(above) = Manifest::locate(None) else {
        return Ok(());
    };
    let is_harmless = Manifest::load(Some(&above)).is_ok_and(|manifest| !manifest.has_skip());
    if is_harmless || Path::new(FILE_NAME).exists() {
        return Ok(());
    }
    let why = format!(
        "it applies to this folder already, and a manifest here would hide its skips. \
         For a separate suite, give --manifest {FILE_NAME}"
    );
    Err(Error::in_file(&above, why))
}

/// With the examples named as this command's tests are.
fn starting_manifest(command: &str) -> String {
    let names = match command.split(' ').next() {
        Some("ctest") => ["unit_tests", "Alloc.Oversize", "Managed.Prefetch*"],
        Some("go") => ["\"example.com/gpu\"", "TestOversize", "TestPrefetch*"],
        Some("pytest") => [
            "pytest",
            "tests/test_alloc.py::test_oversize",
            "tests/test_managed.py::test_prefetch_*",
        ],
        _ => EXAMPLES,
    };
    let respell = |text: String, (from, to): (&str, &str)| text.replace(from, to);
    let pairs = EXAMPLES.into_iter().zip(names);
    pairs.fold(STARTING_MANIFEST.to_owned(), respell)
}
