//! Opens a result file, and tells XML from a log.

use std::io::{BufRead, Read};

use model::input::{MAX_STREAM_BYTES, decode_stream, too_large};

use super::format::Format;
use super::gathered::Gathered;
use super::limits::UnknownInput;
use super::{log, xml};

/// Reads input that is in one of `formats`. One format means that the user
/// named it. `length` is a file's; a pipe has none.
///
/// An error means that the input holds no results at all, or passes a limit.
pub fn read(
    input: impl Read,
    length: Option<u64>,
    formats: &[Format],
    into: &mut Gathered,
) -> Result<(), String> {
    if length.is_some_and(|length| length > MAX_STREAM_BYTES) {
        return Err(too_large(MAX_STREAM_BYTES));
    }
    let mut limited = input.take(MAX_STREAM_BYTES + 1);
    let mut text = decode_stream(&mut limited);
    let mut unknown = UnknownInput::new(length.is_none());
    let first = first_byte(&mut text, &mut unknown)?;

    let documents: Vec<_> = formats.iter().filter_map(|format| format.xml).collect();
    let logs = formats.iter().filter_map(|format| format.log);
    let line_readers: Vec<_> = logs.map(|new| new()).collect();
    if !documents.is_empty() && (first == b'<' || line_readers.is_empty()) {
        xml::read(text, &documents, unknown, into)?;
    } else if !log::read(text, line_readers, unknown, into)? {
        return Err(match formats {
            [_] => "it holds no test results in the format that --format names",
            _ => {
                "its format is unknown: it is not JUnit XML, `go test -json`, \
                 or the output of libtest, GoogleTest or CTest"
            }
        }
        .into());
    }
    match limited.limit() {
        0 => Err(too_large(MAX_STREAM_BYTES)),
        _ => Ok(()),
    }
}

/// The first byte that is no white space.
fn first_byte(text: &mut impl BufRead, unknown: &mut UnknownInput) -> Result<u8, String> {
    loop {
        let buffer = text.fill_buf().map_err(|why| why.to_string())?;
        match (buffer.trim_ascii_start().first(), buffer.len()) {
            (Some(first), _) => return Ok(*first),
            (None, 0) => return Err("it is empty, so no test is shown to have run".into()),
            (None, blank) => {
                unknown.count(buffer)?;
                text.consume(blank);
            }
        }
    }
}
