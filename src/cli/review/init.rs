//! `init`: writes a starting manifest.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::cli::output::say;
use crate::error::{Error, Exit, Result};
use crate::frameworks::projects;
use crate::manifest::FILE_NAME;
use crate::review::STARTING_MANIFEST;

/// The names in the starting manifest's examples, and what pytest would call them.
const PYTEST_EXAMPLES: [(&str, &str); 3] = [
    ("my_gpu_crate", "pytest"),
    ("alloc::", "tests/test_alloc.py::test_"),
    ("managed::", "tests/test_managed.py::test_"),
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
        let text = match commands == ["pytest"] {
            true => with_pytest_examples(),
            false => STARTING_MANIFEST.to_owned(),
        };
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

fn with_pytest_examples() -> String {
    let respell = |text: String, (from, to): &(&str, &str)| text.replace(from, to);
    PYTEST_EXAMPLES
        .iter()
        .fold(STARTING_MANIFEST.to_owned(), respell)
}
