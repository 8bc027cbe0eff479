//! Leads children past a toolkit stub that hides the driver.
//!
//! Linked programs and the CUDA runtime load `libcuda.so.1`, but cudarc tries
//! `libcuda.so` first. With the toolkit's `stubs` folder on the library path,
//! some tests would then find the GPU and others would not. So children get a
//! folder before all others, in which `libcuda.so` is a link to the driver.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use model::text::stable_hash;

/// Makes the link under the first of `roots` that can hold it, and gives its folder.
pub(super) fn install(driver: &Path, roots: &[PathBuf]) -> Option<PathBuf> {
    let name = format!("driver-{:016x}", stable_hash(&driver.to_string_lossy()));
    roots
        .iter()
        .map(|root| root.join("lib").join(&name))
        .find(|folder| link_in(folder, driver).is_ok())
}

fn link_in(folder: &Path, driver: &Path) -> io::Result<()> {
    // These separate the folders of `LD_LIBRARY_PATH`.
    if folder.to_string_lossy().contains([':', ';']) {
        return Err(ErrorKind::InvalidFilename.into());
    }
    std::fs::create_dir_all(folder)?;
    let link = folder.join("libcuda.so");
    match std::os::unix::fs::symlink(driver, &link) {
        Err(_) if link.read_link().is_ok_and(|target| target == driver) => Ok(()),
        made => made,
    }
}
