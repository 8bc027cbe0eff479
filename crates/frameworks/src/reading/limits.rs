//! How much input is read before it is refused.

use model::text::size;

/// How much of a pipe may show no known format. A build's output may come
/// before the tests', so these are generous.
const MAX_UNKNOWN_LINES: u64 = 1_000_000;
const MAX_UNKNOWN_BYTES: u64 = 128 << 20;
/// Lines with a zero byte, which text does not have.
const MAX_BINARY_LINES: u64 = 1000;

/// Counts the input that has shown no known format, since a pipe may never end.
pub(super) struct UnknownInput {
    is_pipe: bool,
    lines: u64,
    bytes: u64,
    binary_lines: u64,
}

impl UnknownInput {
    pub(super) fn new(is_pipe: bool) -> Self {
        Self {
            is_pipe,
            lines: 0,
            bytes: 0,
            binary_lines: 0,
        }
    }

    /// Counts one more line, or piece of XML.
    pub(super) fn count(&mut self, piece: &[u8]) -> Result<(), String> {
        self.lines += 1;
        self.bytes += piece.len() as u64;
        self.binary_lines += u64::from(piece.contains(&0));
        if self.is_pipe && self.binary_lines > MAX_BINARY_LINES {
            return Err("its format is unknown: it is binary data, and not text".into());
        }
        if self.is_pipe && (self.lines > MAX_UNKNOWN_LINES || self.bytes > MAX_UNKNOWN_BYTES) {
            return Err(format!(
                "its format is unknown: no test results begin within the limit for a pipe, \
                 {MAX_UNKNOWN_LINES} lines or {}; if they come later, save it to a file",
                size(MAX_UNKNOWN_BYTES)
            ));
        }
        Ok(())
    }
}
