//! Opens a result file, and tells XML from a log.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Gathered, junit, log};
use crate::text::size;

pub(crate) const MAX_BYTES: u64 = 2 << 30;
/// For one line, or one piece of XML.
pub(super) const MAX_PIECE_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// JUnit XML, from nextest, pytest, GoogleTest, CTest, go-junit-report and others
    Junit,
    /// libtest's text or JSON, with or without Cargo's lines
    #[value(alias = "libtest-json")]
    Libtest,
    /// `go test -json`
    #[value(alias = "go-json")]
    Go,
    /// GoogleTest's console output
    Gtest,
    /// CTest's console output; with -VV, the tests inside each program
    Ctest,
}

pub(super) fn too_long(what: &str) -> String {
    format!(
        "{what} is longer than the limit of {}",
        size(MAX_PIECE_BYTES)
    )
}

/// An error means that the input holds no results at all, or passes a limit. `length` is a file's.
pub(crate) fn read(
    input: impl Read,
    length: Option<u64>,
    format: Option<Format>,
    into: &mut Gathered,
) -> Result<(), String> {
    let too_large = || format!("larger than the limit of {}", size(MAX_BYTES));
    if length.is_some_and(|length| length > MAX_BYTES) {
        return Err(too_large());
    }
    let mut limited = input.take(MAX_BYTES + 1);
    let text = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .strip_bom(true)
        .build(&mut limited);
    let mut text = BufReader::with_capacity(1 << 16, text);
    let first = loop {
        let buffer = text.fill_buf().map_err(|why| why.to_string())?;
        match (buffer.trim_ascii_start().first(), buffer.len()) {
            (Some(first), _) => break *first,
            (None, 0) => return Err("it is empty, so no test is shown to have run".into()),
            (None, blank) => text.consume(blank),
        }
    };
    match format {
        Some(Format::Junit) => junit::read(text, into)?,
        None if first == b'<' => junit::read(text, into)?,
        format => log::read(text, format, into)?,
    }
    if limited.limit() == 0 {
        Err(too_large())
    } else {
        Ok(())
    }
}
