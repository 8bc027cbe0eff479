//! The commands that need no GPU. Each file holds one command's flags, hands
//! them to `review`, and prints the answer.

mod audit;
mod diff;
mod editing;
mod explain;
mod history;
mod import;
mod init;
mod lint;
mod shared;
mod update;

pub(super) use audit::Audit;
pub(super) use diff::Diff;
pub(super) use explain::Explain;
pub(super) use history::History;
pub(super) use import::Import;
pub(super) use init::Init;
pub(super) use lint::Lint;
pub(super) use update::Update;
