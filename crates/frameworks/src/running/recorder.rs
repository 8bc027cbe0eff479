//! Learns how a tool would start each test program.
//!
//! The tool is given this program as its runner, which only writes down what it
//! was handed. So the arguments, working directory and environment are the
//! tool's own, in every version of it.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use runner::process::Invocation;
use serde::{Deserialize, Serialize};

/// Followed by the file to write to, a word such as the target's triple, and the
/// command that the tool would run.
pub const ARGUMENT: &str = "--gpu-expect-record";

/// One start of a test program.
#[derive(Serialize, Deserialize)]
pub struct Recorded {
    pub triple: OsString,
    pub command: Vec<OsString>,
    pub folder: OsString,
    pub env: Vec<(OsString, OsString)>,
}

impl Recorded {
    pub fn into_invocation(mut self, launcher: Vec<OsString>) -> Invocation {
        let program = PathBuf::from(&self.folder).join(self.command.remove(0));
        let env = self
            .env
            .into_iter()
            .map(|(name, value)| (name, Some(value)));
        Invocation {
            launcher,
            folder: Some(self.folder.into()),
            env: env.collect(),
            ..Invocation::of(program).with_args(self.command)
        }
    }
}

/// The runner's side. `args` follow [`ARGUMENT`].
pub fn main(mut args: impl Iterator<Item = OsString>) -> ExitCode {
    let file = args.next().unwrap_or_default();
    let triple = args.next().unwrap_or_default();
    let written = std::env::current_dir().and_then(|folder| {
        let recorded = Recorded {
            triple,
            command: args.collect(),
            folder: folder.into(),
            env: std::env::vars_os().collect(),
        };
        let mut file = File::options().append(true).open(file)?;
        file.write_all(&serde_json::to_vec(&recorded)?)
    });
    written.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

pub fn read(file: &File) -> io::Result<Vec<Recorded>> {
    let records = serde_json::Deserializer::from_reader(BufReader::new(file));
    Ok(records.into_iter().collect::<Result<_, _>>()?)
}
