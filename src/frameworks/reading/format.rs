//! What a framework declares about its result files.

use super::gathered::Gathered;
use super::xml::Document;
use crate::outcome::Attempt;

pub(crate) struct Format {
    /// One line, for `--help`.
    pub about: &'static str,
    /// Other words that `--format` takes for it.
    pub aliases: &'static [&'static str],
    pub reader: Reader,
}

#[derive(Clone, Copy)]
pub(crate) enum Reader {
    Xml(Document),
    /// Makes a reader for the lines of a log.
    Lines(fn() -> Box<dyn LineReader>),
    /// For a tool that writes both.
    LinesOrXml(fn() -> Box<dyn LineReader>, Document),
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
