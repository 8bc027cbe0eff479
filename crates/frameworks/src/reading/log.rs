//! Reads a log line by line. One log may hold runs of several frameworks, among other output.

use std::io::BufRead;

use model::input::next_line;
use model::outcome::Attempt;

use super::format::LineReader;
use super::gathered::Gathered;
use super::limits::UnknownInput;
use super::pasted;

/// The readers that a log is offered to.
pub struct Log {
    readers: Vec<Box<dyn LineReader>>,
    pub recognised: bool,
}

impl Log {
    pub fn of(readers: Vec<Box<dyn LineReader>>) -> Self {
        Self {
            readers,
            recognised: false,
        }
    }

    pub fn line(&mut self, line: &str, into: &mut Gathered) {
        self.recognised |= match self.readers.iter_mut().find(|reader| reader.is_inside()) {
            Some(reader) => reader.line(line, into),
            None => self
                .readers
                .iter_mut()
                .any(|reader| reader.line(line, into)),
        };
    }

    pub fn is_inside(&self) -> bool {
        self.readers.iter().any(|reader| reader.is_inside())
    }

    pub fn finish(&mut self, death: Option<&Attempt>, into: &mut Gathered) {
        self.readers
            .iter_mut()
            .for_each(|reader| reader.finish(death, into));
    }
}

/// Reads a whole log. False if none of the readers knew any of it.
pub(super) fn read(
    mut input: impl BufRead,
    readers: Vec<Box<dyn LineReader>>,
    mut unknown: UnknownInput,
    into: &mut Gathered,
) -> Result<bool, String> {
    let mut log = Log::of(readers);
    let mut buffer = String::new();
    let mut is_first = true;
    while next_line(&mut input, &mut buffer)? {
        if !log.recognised {
            unknown.count(buffer.as_bytes())?;
        }
        // A carriage return ends lines only in a file that has no other line
        // ends. Elsewhere it belongs to a progress bar.
        let is_whole_file =
            std::mem::take(&mut is_first) && input.fill_buf().is_ok_and(|rest| rest.is_empty());
        if is_whole_file {
            for line in buffer.split('\r') {
                take_line(line, &mut log, into)?;
            }
        } else {
            take_line(&buffer, &mut log, into)?;
        }
    }
    log.finish(None, into);
    Ok(log.recognised)
}

fn take_line(line: &str, log: &mut Log, into: &mut Gathered) -> Result<(), String> {
    let line = pasted::restore(line);
    // Inside a run, a test may have printed anything.
    if !log.is_inside() {
        refuse_lookalike(&line)?;
    }
    log.line(&line, into);
    Ok(())
}

/// Refuses output that seems to hold results, and must not be judged.
fn refuse_lookalike(line: &str) -> Result<(), &'static str> {
    if line.trim_start().starts_with("Nextest run ID") {
        Err("this is nextest's console output, which shows only some tests; give its JUnit file")
    } else if line.starts_with("{\"type\":\"run\",") {
        Err("this is a gpu-expect report, which is judged already; `gpu-expect audit` reads it")
    } else {
        Ok(())
    }
}
