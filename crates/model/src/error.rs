//! Why a command could not give its answer, and the exit code for that.

use crate::finding::Findings;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Error {
    /// Bad arguments or input files.
    Input(String),
    /// The tests could not be built.
    Build(String),
    /// Errors that point at lines of the manifest.
    Manifest(Findings),
    /// The machine is at fault, and no test is blamed.
    Environment(String),
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Input(why) | Self::Build(why) | Self::Environment(why) => f.write_str(why),
            Self::Manifest(findings) => f.write_str(&findings.render(false)),
        }
    }
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Green = 0,
    Red = 1,
    /// The arguments or an input file are at fault.
    BadInput = 2,
    /// The machine is at fault.
    Broken = 3,
}

impl Exit {
    pub fn red_if(red: bool) -> Self {
        if red { Self::Red } else { Self::Green }
    }
}

impl Error {
    pub fn exit(&self) -> Exit {
        match self {
            Self::Input(_) | Self::Build(_) | Self::Manifest(_) => Exit::BadInput,
            Self::Environment(_) => Exit::Broken,
        }
    }

    /// An input file is at fault.
    pub fn in_file(path: &std::path::Path, why: impl std::fmt::Display) -> Self {
        Self::Input(format!("{}: {why}", path.display()))
    }
}
