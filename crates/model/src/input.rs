//! Turns the bytes of users' files into text, and keeps to the limits on their size.
//!
//! A file is UTF-8, unless a byte-order mark says otherwise. The mark is dropped.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Error, Result};
use crate::text::size;

pub const BYTE_ORDER_MARK: char = '\u{feff}';
/// The limit for a result file or a report.
pub const MAX_STREAM_BYTES: u64 = 2 << 30;
/// The limit for one line of those, or one piece of XML.
pub const MAX_PIECE_BYTES: u64 = 64 << 20;
/// The limit for a manifest, or another file that is read whole.
pub const MAX_FILE_BYTES: u64 = 32 << 20;

/// Reads a whole file of at most `limit` bytes.
pub fn read_file(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    // One byte more than the limit shows that the file is too large.
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|why| Error::in_file(path, why))?;
    if bytes.len() as u64 > limit {
        return Err(Error::in_file(path, too_large(limit)));
    }
    decode(&bytes).ok_or_else(|| Error::in_file(path, "not UTF-8 text; save it as UTF-8"))
}

/// `None` if the bytes are no valid text.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, is_malformed) = UTF_8.decode(bytes);
    (!is_malformed).then(|| text.into_owned())
}

/// The text of a stream. What is malformed becomes U+FFFD, since a test may
/// have printed any bytes.
pub fn decode_stream(input: impl Read) -> impl BufRead {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder
        .encoding(Some(UTF_8))
        .bom_override(true)
        .strip_bom(true);
    BufReader::with_capacity(1 << 16, decoder.build(input))
}

/// Reads a line, with its newline, into `line`. False at the end of the input.
pub fn next_line(input: &mut impl BufRead, line: &mut String) -> Result<bool, String> {
    line.clear();
    let read = input.take(MAX_PIECE_BYTES + 1).read_line(line);
    let length = read.map_err(|why| why.to_string())?;
    if length as u64 > MAX_PIECE_BYTES {
        let advice = if line.contains('\r') {
            "; change its CR line ends to LF"
        } else {
            ""
        };
        return Err(too_long("a line") + advice);
    }
    Ok(length > 0)
}

pub fn too_large(limit: u64) -> String {
    format!("larger than the limit of {}", size(limit))
}

pub fn too_long(what: &str) -> String {
    format!(
        "{what} is longer than the limit of {}",
        size(MAX_PIECE_BYTES)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_chooses_the_encoding_and_is_dropped() {
        for saved in [
            &b"a\xc3\xa9"[..],
            b"\xef\xbb\xbfa\xc3\xa9",
            b"\xff\xfea\0\xe9\0",
        ] {
            assert_eq!(decode(saved).as_deref(), Some("aé"));
            assert_eq!(std::io::read_to_string(decode_stream(saved)).unwrap(), "aé");
        }
        assert_eq!(decode(b"a\xe9"), None);
    }
}
