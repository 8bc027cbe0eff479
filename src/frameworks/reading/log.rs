//! Reads a log line by line. One log may hold runs of several frameworks, among other output.

use std::io::BufRead;

use super::format::{Format, LineReader, MAX_PIECE_BYTES, Reader, too_long};
use super::gathered::Gathered;
use crate::outcome::Attempt;
use crate::text::without_colour;

/// The readers that a log is offered to.
pub(crate) struct Log {
    readers: Vec<Box<dyn LineReader>>,
    pub recognised: bool,
}

impl Log {
    pub(crate) fn of(readers: Vec<Box<dyn LineReader>>) -> Self {
        Self {
            readers,
            recognised: false,
        }
    }

    pub(crate) fn line(&mut self, line: &str, into: &mut Gathered) {
        self.recognised |= match self.readers.iter_mut().find(|reader| reader.is_inside()) {
            Some(reader) => reader.line(line, into),
            None => self
                .readers
                .iter_mut()
                .any(|reader| reader.line(line, into)),
        };
    }

    pub(crate) fn is_inside(&self) -> bool {
        self.readers.iter().any(|reader| reader.is_inside())
    }

    pub(crate) fn finish(&mut self, death: Option<&Attempt>, into: &mut Gathered) {
        self.readers
            .iter_mut()
            .for_each(|reader| reader.finish(death, into));
    }
}

/// Reads a log that may be in any of `formats`. One format means that the user named it.
pub(super) fn read(
    mut input: impl BufRead,
    formats: &[&Format],
    into: &mut Gathered,
) -> Result<(), String> {
    let readers = formats.iter().filter_map(|format| match format.reader {
        Reader::Lines(new) => Some(new()),
        Reader::Xml(_) => None,
    });
    let mut log = Log::of(readers.collect());
    let mut buffer = String::new();
    loop {
        buffer.clear();
        match std::io::Read::take(&mut input, MAX_PIECE_BYTES + 1).read_line(&mut buffer) {
            Ok(0) => break,
            Ok(len) if len as u64 > MAX_PIECE_BYTES => return Err(too_long("a line")),
            Ok(_) => {}
            Err(why) => return Err(why.to_string()),
        }
        let line = without_colour(&buffer);
        let line = without_time(line.trim_end());
        if line.trim_start().starts_with("Nextest run ID") {
            return Err("this is nextest's console output, which shows only some tests; give its JUnit file".into());
        }
        if line.starts_with("{\"type\":\"run\",") {
            return Err(
                "this is a gpu-expect report, which is judged already; `gpu-expect audit` reads it"
                    .into(),
            );
        }
        log.line(line, into);
    }
    log.finish(None, into);
    match (log.recognised, formats) {
        (true, _) => Ok(()),
        (false, [_]) => Err("it holds no test results in the format that --format names".into()),
        (false, _) => Err(
            "its format is unknown: it is not JUnit XML, `go test -json`, \
                           or the output of libtest, GoogleTest or CTest"
                .into(),
        ),
    }
}

/// CI logs begin each line with the time, as `2026-12-25T10:00:00.0Z ` or `[10:00:00] `.
fn without_time(line: &str) -> &str {
    let is_time = |word: &str| {
        word.bytes()
            .all(|byte| byte.is_ascii_digit() || b"[]TZ:.+-".contains(&byte))
            && word.bytes().filter(|byte| *byte == b':').count() >= 2
    };
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    if is_time(first) { rest } else { line }
}
