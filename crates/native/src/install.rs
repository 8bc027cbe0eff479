//! Puts the embedded libraries on disk, where children can load them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::StatVfsMountFlags;

pub struct Library {
    what: &'static str,
    bytes: &'static [u8],
    hash: &'static str,
    /// Loaders differ in which name they try first.
    names: &'static [&'static str],
}

pub const GUARD_FILE: &str = "libgpu_expect_guard.so";

pub static GUARD: Library = Library {
    what: "guard",
    bytes: include_bytes!(concat!(env!("OUT_DIR"), "/libgpu_expect_guard.so")),
    hash: include_str!(concat!(env!("OUT_DIR"), "/libgpu_expect_guard.so.hash")),
    names: &[GUARD_FILE],
};

pub static SIMULATOR: Library = Library {
    what: "simulator",
    bytes: include_bytes!(concat!(env!("OUT_DIR"), "/libcuda.so.1")),
    hash: include_str!(concat!(env!("OUT_DIR"), "/libcuda.so.1.hash")),
    names: &["libcuda.so.1", "libcuda.so"],
};

pub const RUNTIME_FILE: &str = "libgpu_expect_cudart.so";

pub static RUNTIME: Library = Library {
    what: "runtime",
    bytes: include_bytes!(concat!(env!("OUT_DIR"), "/libgpu_expect_cudart.so")),
    hash: include_str!(concat!(env!("OUT_DIR"), "/libgpu_expect_cudart.so.hash")),
    names: &[RUNTIME_FILE],
};

impl Library {
    /// Installs under the first of `roots` that can serve, and returns the library's folder.
    ///
    /// The folder is named by content, so runs and versions share a place and leave nothing to
    /// clean up.
    pub fn install(&self, roots: &[PathBuf]) -> Result<PathBuf, String> {
        if self.bytes.is_empty() {
            return Err(format!(
                "this build has no {}, which needs glibc on x86_64 or aarch64.\n\
                 Here tests can run only on a real device, with --memory-limit off.",
                self.what
            ));
        }
        let name = format!("{}-{}", self.what, self.hash);
        let mut refusals = String::new();
        for root in roots {
            let folder = root.join("lib").join(&name);
            match self.install_in(&folder) {
                Ok(()) => return Ok(folder),
                Err(why) => refusals += &format!("\n  {}: {why}", root.display()),
            }
        }
        Err(format!(
            "no folder can hold the {} library:{refusals}\n\
             Point CARGO_TARGET_DIR or --lock-dir at a folder that is writable \
             and allows execution.",
            self.what
        ))
    }

    fn install_in(&self, folder: &Path) -> io::Result<()> {
        if folder.to_string_lossy().contains([' ', ':', ';']) {
            return Err(io::Error::other(
                "the loader cannot take a path with a space, `:` or `;`",
            ));
        }
        fs::create_dir_all(folder)?;
        let mount = rustix::fs::statvfs(folder)?.f_flag;
        if mount.contains(StatVfsMountFlags::NOEXEC) {
            return Err(io::Error::other("it is mounted noexec"));
        }
        self.names
            .iter()
            .try_for_each(|name| self.install_as(folder, name))
    }

    /// Writes the library under its first name, or links another name to that.
    fn install_as(&self, folder: &Path, name: &str) -> io::Result<()> {
        let path = folder.join(name);
        let is_first = name == self.names[0];
        let is_in_place = match is_first {
            true => fs::read(&path).is_ok_and(|bytes| bytes == self.bytes),
            false => fs::read_link(&path).is_ok_and(|target| target == *self.names[0]),
        };
        if is_in_place {
            return Ok(());
        }
        put_whole(&path, |draft| match is_first {
            true => fs::write(draft, self.bytes),
            false => std::os::unix::fs::symlink(self.names[0], draft),
        })
    }
}

/// The pytest plugin that skips withheld tests. The wheel has it too.
pub const WITHHOLDING_PLUGIN: &str = include_str!("../python/gpu_expect_withholding/__init__.py");

/// Puts these files, each a name and a text, in a folder that is named by their content.
pub fn texts(what: &str, files: &[(&str, &str)], roots: &[PathBuf]) -> Result<PathBuf, String> {
    let mut hasher = DefaultHasher::new();
    files.hash(&mut hasher);
    let mut refusals = String::new();
    for root in roots {
        let folder = root
            .join("lib")
            .join(format!("{what}-{:016x}", hasher.finish()));
        match files
            .iter()
            .try_for_each(|(name, text)| install_text(&folder.join(name), text))
        {
            Ok(()) => return Ok(folder),
            Err(why) => refusals += &format!("\n  {}: {why}", root.display()),
        }
    }
    Err(format!(
        "no folder can hold the {what}:{refusals}\nName a writable one with --lock-dir."
    ))
}

fn install_text(path: &Path, text: &str) -> io::Result<()> {
    if path.to_string_lossy().contains(':') {
        return Err(io::Error::other("PYTHONPATH cannot take a path with `:`"));
    }
    if fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes()) {
        return Ok(());
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    put_whole(path, |draft| fs::write(draft, text))
}

/// Another run may be reading the file, so it appears whole or not at all.
fn put_whole(path: &Path, write: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let draft = path.with_file_name(format!(".{}", std::process::id()));
    let placed = write(&draft).and_then(|()| fs::rename(&draft, path));
    placed.inspect_err(|_| _ = fs::remove_file(&draft))
}
