//! Opens a card's lock file, in a folder that several users may share.

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

/// A write lock needs the right to write. The file stays empty, and it is the
/// folder's mode that says who may reach it.
const MODE: u32 = 0o666;
/// Time for another user's run, which has just made the file, to set its mode.
const MODE_DELAY: Duration = Duration::from_millis(200);

pub(super) fn open(path: &Path) -> io::Result<File> {
    let opened = match open_or_create(path) {
        Err(why) if why.kind() == ErrorKind::PermissionDenied => {
            std::thread::sleep(MODE_DELAY);
            open_or_create(path)
        }
        opened => opened,
    };
    let file = opened.map_err(|why| explain(path, why))?;
    let facts = file.metadata()?;
    // Never widen a file that is something else, linked here under our name.
    let is_only_a_lock = facts.is_file() && facts.len() == 0 && facts.nlink() == 1;
    if is_only_a_lock && facts.mode() & MODE != MODE {
        // Only its owner can. For anybody else it has opened as it is.
        let _ = file.set_permissions(Permissions::from_mode(MODE));
    }
    Ok(file)
}

fn open_or_create(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options
        .write(true)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    // In a sticky folder, `fs.protected_regular` refuses a plain `O_CREAT` on
    // another user's file.
    match options.clone().create_new(true).open(path) {
        Err(why) if why.kind() == ErrorKind::AlreadyExists => options.open(path),
        created => created,
    }
}

fn explain(path: &Path, why: io::Error) -> io::Error {
    let advice = match path.symlink_metadata() {
        Ok(facts) if facts.is_symlink() => "it is a symbolic link".into(),
        Ok(facts) if why.kind() == ErrorKind::PermissionDenied => {
            format!(
                "its owner, user {}, can share it with `chmod a+rw`",
                facts.uid()
            )
        }
        _ => return why,
    };
    io::Error::new(why.kind(), format!("{}: {why}; {advice}", path.display()))
}
