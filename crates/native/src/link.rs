//! How one process tells another where to find a file that it holds open.

use std::fs::{File, Metadata};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::{fmt, io};

/// A descriptor of some process, and the file that it was open on.
///
/// A number may have been closed and used again, and behind a launcher it may
/// be from another machine. So the file is always checked before it is used.
#[derive(Clone)]
pub struct Link {
    pub path: String,
    pub fd: RawFd,
    device: u64,
    inode: u64,
}

impl Link {
    /// A link to one of this process's descriptors.
    pub fn to(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        let fd = file.as_raw_fd();
        Ok(Self {
            path: format!("/proc/{}/fd/{fd}", std::process::id()),
            fd,
            device: metadata.dev(),
            inode: metadata.ino(),
        })
    }

    pub fn decode(text: &str) -> Option<Self> {
        let mut parts = text.split(':');
        let path = parts.next()?;
        Some(Self {
            path: path.to_owned(),
            fd: path.rsplit('/').next()?.parse().ok()?,
            device: parts.next()?.parse().ok()?,
            inode: parts.next()?.parse().ok()?,
        })
    }

    pub fn leads_to(&self, file: &Metadata) -> bool {
        (file.dev(), file.ino()) == (self.device, self.inode)
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.path, self.device, self.inode)
    }
}
