//! Writes a manifest back.

use std::io::{self, Write};
use std::path::Path;

/// `text` with the line ends and the byte-order mark that `saved` has.
pub(crate) fn as_saved(text: &str, saved: &str) -> String {
    let mark = if saved.starts_with('\u{feff}') {
        "\u{feff}"
    } else {
        ""
    };
    mark.to_owned()
        + &if saved.contains("\r\n") {
            text.replace('\n', "\r\n")
        } else {
            text.to_owned()
        }
}

/// The file is the old one or the new one, whatever happens meanwhile.
pub(crate) fn save(path: &Path, text: &str) -> io::Result<()> {
    // A link must go on leading to the file.
    let path = path.canonicalize()?;
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    draft.write_all(text.as_bytes())?;
    draft
        .as_file()
        .set_permissions(path.metadata()?.permissions())?;
    draft.as_file().sync_all()?;
    draft.persist(path).map(drop).map_err(|why| why.error)
}
