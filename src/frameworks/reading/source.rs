//! Opens a result file, and tells XML from a log.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::format::{Format, Reader};
use super::gathered::Gathered;
use super::log;
use crate::text::size;

const MAX_BYTES: u64 = 2 << 30;

/// Reads a file that is in one of `formats`.
///
/// An error means that the input holds no results at all, or passes a limit. `length` is a file's.
pub(crate) fn read(
    input: impl Read,
    length: Option<u64>,
    formats: &[&Format],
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
    let xml = formats.iter().find_map(|format| match format.reader {
        Reader::Xml(read) => Some(read),
        Reader::Lines(_) => None,
    });
    match xml.filter(|_| first == b'<' || formats.len() == 1) {
        Some(read) => read(&mut text, into)?,
        None => log::read(text, formats, into)?,
    }
    if limited.limit() == 0 {
        Err(too_large())
    } else {
        Ok(())
    }
}
