//! Writes a manifest back.

use std::io::{self, Write};
use std::path::Path;

use model::input::{BYTE_ORDER_MARK, decode};

/// `text` with the line ends and the byte-order mark that `saved` has.
fn as_saved(text: &str, saved: &[u8]) -> String {
    let old = decode(saved).unwrap_or_default();
    let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let mut text = text.replace('\n', line_end);
    if old.as_bytes() != saved {
        text.insert(0, BYTE_ORDER_MARK);
    }
    text
}

/// Replaces the file's text. It is the old or the new, whatever happens meanwhile.
pub fn save(path: &Path, text: &str) -> io::Result<()> {
    // A link must go on leading to the file.
    let path = path.canonicalize()?;
    let old = path.metadata()?;
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    draft.write_all(as_saved(text, &std::fs::read(&path)?).as_bytes())?;
    #[cfg(unix)]
    keep_owner(draft.as_file(), &old);
    draft.as_file().set_permissions(old.permissions())?;
    draft.as_file().sync_all()?;
    draft.persist(path).map(drop).map_err(|why| why.error)
}

/// Root, as in a container, must not take the file from its owner. Other users
/// cannot give a file away, but may keep its group.
#[cfg(unix)]
fn keep_owner(new: &std::fs::File, old: &std::fs::Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let (owner, group) = (Some(old.uid()), Some(old.gid()));
    let _ = fchown(new, owner, group).or_else(|_| fchown(new, None, group));
}
