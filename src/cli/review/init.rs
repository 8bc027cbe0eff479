//! `init`: writes a starting manifest.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::cli::output::say;
use crate::error::{Error, Exit, Result};
use crate::frameworks::projects;
use crate::manifest::FILE_NAME;
use crate::review::STARTING_MANIFEST;

#[derive(clap::Args)]
pub(crate) struct Init {
    /// The file to write
    #[arg(long, env = "GPU_EXPECT_MANIFEST", value_name = "FILE", default_value = FILE_NAME)]
    manifest: PathBuf,
}

impl Init {
    pub(crate) fn execute(self) -> Result<Exit> {
        let written = std::fs::File::create_new(&self.manifest)
            .and_then(|mut file| file.write_all(STARTING_MANIFEST.as_bytes()));
        written.map_err(|why| Error::in_file(&self.manifest, why))?;
        say(&format!("wrote {}\n", self.manifest.display()))?;
        for command in projects::commands_in(Path::new(".")) {
            say(&format!("Next: gpu-expect run -- {command}\n"))?;
        }
        Ok(Exit::Green)
    }
}
