//! What a framework declares about its result files.

use model::outcome::Attempt;

use super::gathered::Gathered;
use super::xml::Document;

pub struct Format {
    /// Its word for `--format`.
    pub name: &'static str,
    /// Other words that `--format` takes for it.
    pub aliases: &'static [&'static str],
    /// One line, for `--help`.
    pub about: &'static str,
    /// Makes a reader for the lines of its log, if it has one.
    pub(crate) log: Option<fn() -> Box<dyn LineReader>>,
    pub(crate) xml: Option<Document>,
}

/// Finds one framework's runs among the lines of a log.
pub trait LineReader {
    /// True if the line shows that the log holds this format. Lines come
    /// without trailing space.
    fn line(&mut self, line: &str, into: &mut Gathered) -> bool;

    /// Whether a run is open. Until it closes, the lines are this reader's alone.
    fn is_inside(&self) -> bool;

    /// The input has ended. `death` is how the process ended, if the log says so.
    fn finish(&mut self, death: Option<&Attempt>, into: &mut Gathered);
}
