//! Reads a log line by line. One log may hold runs of several frameworks, among other output.

use std::io::BufRead;

use super::source::{Format, MAX_PIECE_BYTES, too_long};
use super::{Gathered, ctest, go, gtest, libtest};
use crate::outcome::Attempt;
use crate::text::without_colour;

pub(super) trait LineReader {
    /// True if the line shows that the log holds this format. Lines come without trailing space.
    fn line(&mut self, line: &str, into: &mut Gathered) -> bool;

    /// Whether a run is open. Until it closes, the lines are this reader's alone.
    fn is_inside(&self) -> bool;

    /// The input has ended. `death` is how the process ended, if the log says so.
    fn finish(&mut self, death: Option<&Attempt>, into: &mut Gathered);
}

pub(super) struct Log {
    readers: Vec<Box<dyn LineReader>>,
    pub recognised: bool,
}

impl Log {
    pub(super) fn of(readers: Vec<Box<dyn LineReader>>) -> Self {
        Self {
            readers,
            recognised: false,
        }
    }

    pub(super) fn line(&mut self, line: &str, into: &mut Gathered) {
        self.recognised |= match self.readers.iter_mut().find(|reader| reader.is_inside()) {
            Some(reader) => reader.line(line, into),
            None => self
                .readers
                .iter_mut()
                .any(|reader| reader.line(line, into)),
        };
    }

    pub(super) fn is_inside(&self) -> bool {
        self.readers.iter().any(|reader| reader.is_inside())
    }

    pub(super) fn finish(&mut self, death: Option<&Attempt>, into: &mut Gathered) {
        self.readers
            .iter_mut()
            .for_each(|reader| reader.finish(death, into));
    }
}

pub(super) fn read(
    mut input: impl BufRead,
    format: Option<Format>,
    into: &mut Gathered,
) -> Result<(), String> {
    let all: [(Format, Box<dyn LineReader>); 4] = [
        (Format::Go, Box::<go::Reader>::default()),
        (Format::Ctest, Box::<ctest::Reader>::default()),
        (Format::Libtest, Box::<libtest::Reader>::default()),
        (Format::Gtest, Box::<gtest::Reader>::default()),
    ];
    let mut log = Log::of(
        all.into_iter()
            .filter(|(own, _)| format.is_none_or(|format| format == *own))
            .map(|(_, reader)| reader)
            .collect(),
    );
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
    match (log.recognised, format) {
        (true, _) => Ok(()),
        (false, Some(_)) => Err("it holds no test results in the format that --format names".into()),
        (false, None) => Err("its format is unknown: it is not JUnit XML, `go test -json`, or the output of libtest, GoogleTest or CTest".into()),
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

/// The last part of a path from any system.
pub(super) fn file_name(path: &str) -> &str {
    super::without_hash(path.rsplit(['/', '\\']).next().unwrap_or(path))
}
