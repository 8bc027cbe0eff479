//! What a framework declares about its result files.

use std::io::BufRead;

use super::gathered::Gathered;
use crate::outcome::Attempt;
use crate::text::size;

/// The limit for one line, or one piece of XML.
pub(crate) const MAX_PIECE_BYTES: u64 = 64 << 20;

pub(crate) fn too_long(what: &str) -> String {
    format!(
        "{what} is longer than the limit of {}",
        size(MAX_PIECE_BYTES)
    )
}

pub(crate) struct Format {
    /// One line, for `--help`.
    pub about: &'static str,
    /// Other words that `--format` takes for it.
    pub aliases: &'static [&'static str],
    pub reader: Reader,
}

#[derive(Clone, Copy)]
pub(crate) enum Reader {
    /// Reads a whole document. An error means that it holds no results at all.
    Xml(fn(&mut dyn BufRead, &mut Gathered) -> Result<(), String>),
    /// Makes a reader for the lines of a log.
    Lines(fn() -> Box<dyn LineReader>),
}

/// Finds one framework's runs among the lines of a log.
pub(crate) trait LineReader {
    /// True if the line shows that the log holds this format. Lines come
    /// without trailing space.
    fn line(&mut self, line: &str, into: &mut Gathered) -> bool;

    /// Whether a run is open. Until it closes, the lines are this reader's alone.
    fn is_inside(&self) -> bool;

    /// The input has ended. `death` is how the process ended, if the log says so.
    fn finish(&mut self, death: Option<&Attempt>, into: &mut Gathered);
}
