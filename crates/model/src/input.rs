//! Reads the files that people write: manifests and device files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result};
use crate::text::size;

/// Reads a UTF-8 file of at most `limit` bytes.
pub fn read_file(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    // One byte more than the limit shows that the file is too large.
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|why| Error::in_file(path, why))?;
    if bytes.len() as u64 > limit {
        let why = format!("larger than the limit of {}", size(limit));
        return Err(Error::in_file(path, why));
    }
    String::from_utf8(bytes)
        .map_err(|why| Error::in_file(path, format!("not UTF-8 text ({why}); save it as UTF-8")))
}
