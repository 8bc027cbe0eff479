//! `init`: writes a starting manifest.

use std::io::Write;
use std::path::{Path, PathBuf};

use frameworks::projects;
use model::error::{Error, Exit, Result};
use model::manifest::FILE_NAME;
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
    /// The file to write
    #[arg(long, env = "GPU_EXPECT_MANIFEST", value_name = "FILE", default_value = FILE_NAME)]
    manifest: PathBuf,
}

impl Init {
    pub(crate) fn execute(self) -> Result<Exit> {
        let commands = projects::commands_in(Path::new("."));
        let text = starting_manifest(&commands[0]);
        let written = std::fs::File::create_new(&self.manifest)
            .and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|why| Error::in_file(&self.manifest, why))?;
        say(&format!("wrote {}\n", self.manifest.display()))?;
        for command in commands {
            say(&format!("Next: gpu-expect run -- {command}\n"))?;
        }
        Ok(Exit::Green)
    }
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
