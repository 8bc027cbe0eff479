//! Learns how Cargo would start each test program.
//!
//! Cargo is given this program as its runner, which only writes down what it
//! was handed. So the arguments, working directory and environment are Cargo's
//! own, in every version of it.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::process::ExitCode;

use serde::{Deserialize, Serialize};

/// Followed by the file to write to, the target's triple, and the command that
/// Cargo would run.
pub(crate) const ARGUMENT: &str = "--gpu-expect-record";

/// One start of a test program.
#[derive(Serialize, Deserialize)]
pub(super) struct Recorded {
    pub triple: OsString,
    pub command: Vec<OsString>,
    pub folder: OsString,
    pub env: Vec<(OsString, OsString)>,
}

/// The runner's side. `args` follow [`ARGUMENT`].
pub(crate) fn main(mut args: impl Iterator<Item = OsString>) -> ExitCode {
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

pub(super) fn read(file: &File) -> io::Result<Vec<Recorded>> {
    let records = serde_json::Deserializer::from_reader(BufReader::new(file));
    Ok(records.into_iter().collect::<Result<_, _>>()?)
}
