//! Why a command could not give its answer, and the exit code for that.

use crate::finding::Findings;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad arguments or input files.
    #[error("{0}")]
    Input(String),
    /// The tests could not be built.
    #[error("{0}")]
    Build(String),
    /// Errors that point at lines of the manifest.
    #[error("{}", .0.render(false))]
    Manifest(Findings),
    /// The machine is at fault, and no test is blamed.
    #[error("{0}")]
    Environment(String),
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
