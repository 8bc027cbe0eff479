//! The few driver calls that must not go through cudarc.
//!
//! cudarc panics when there is no library, and returns `CUresult` as a Rust enum, for which a code
//! newer than it knows is undefined behaviour. So the calls that meet a broken driver first are
//! made here, on the library that cudarc will pick, and return plain numbers.

use std::collections::BTreeSet;
use std::ffi::{CStr, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// The driver library, loaded for the rest of the process's life.
#[derive(PartialEq)]
pub struct Driver(*mut c_void);

impl Driver {
    /// `None` if there is no driver library; an error if there is one that cannot be loaded.
    pub fn open() -> Result<Option<Self>, String> {
        match Self::open_named(c"libcuda.so")? {
            Some(driver) => Ok(Some(driver)),
            None => Self::open_versioned(),
        }
    }

    /// As [`Self::open`], but only by the name that linked programs and the CUDA runtime use.
    pub(super) fn open_versioned() -> Result<Option<Self>, String> {
        Self::open_named(c"libcuda.so.1")
    }

    /// The file that was loaded.
    pub fn path(&self) -> Option<PathBuf> {
        /// The start of the loader's `struct link_map`.
        #[repr(C)]
        struct LinkMap {
            address: usize,
            name: *const c_char,
        }
        let mut map: *const LinkMap = std::ptr::null();
        // SAFETY: the handle is open, and this request writes one pointer.
        if unsafe { libc::dlinfo(self.0, libc::RTLD_DI_LINKMAP, (&raw mut map).cast()) } != 0 {
            return None;
        }
        // SAFETY: the loader keeps the map and its name while the library is loaded.
        let name = unsafe { CStr::from_ptr((*map).name) };
        std::path::absolute(OsStr::from_bytes(name.to_bytes())).ok()
    }

    fn open_named(name: &CStr) -> Result<Option<Self>, String> {
        // SAFETY: loading the driver runs its constructors, as any CUDA program does.
        let handle = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY) };
        if !handle.is_null() {
            return Ok(Some(Self(handle)));
        }
        // SAFETY: `dlerror` gives a string after a failure.
        let why = unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy();
        // A missing dependency gives the same words, but under its own name.
        let name = name.to_string_lossy();
        if why.starts_with(&format!(
            "{name}: cannot open shared object file: No such file"
        )) {
            return Ok(None);
        }
        Err(format!(
            "the CUDA driver library cannot be loaded: {why}\n\
             Reinstall it, or take it off LD_LIBRARY_PATH."
        ))
    }

    /// One of the driver's functions, if it has that.
    ///
    /// # Safety
    /// `F` is the function's type.
    pub unsafe fn function<F: Copy>(&self, name: &CStr) -> Option<F> {
        // SAFETY: the handle is never closed, and the caller vouches for the type.
        unsafe { symbol(self.0, name) }
    }

    /// Calls `cuInit`, and gives its code.
    pub fn init(&self) -> Result<i32, String> {
        // SAFETY: this is its signature in cuda.h.
        let init = unsafe { self.function::<extern "C" fn(u32) -> i32>(c"cuInit") };
        init.map(|init| init(0))
            .ok_or_else(|| "libcuda has no cuInit, so it is not a CUDA driver".into())
    }
}

/// A function of the guard, if that is loaded.
///
/// # Safety
/// `F` is the function's type.
pub unsafe fn preloaded<F: Copy>(name: &CStr) -> Option<F> {
    // SAFETY: the caller vouches for the type.
    unsafe { symbol(libc::RTLD_DEFAULT, name) }
}

unsafe fn symbol<F: Copy>(handle: *mut c_void, name: &CStr) -> Option<F> {
    // SAFETY: the handle is valid, and `F` is a pointer to a function of the right type.
    unsafe {
        let address = libc::dlsym(handle, name.as_ptr());
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}

/// The CUDA libraries in this process, by path.
pub(super) fn loaded_libraries() -> Vec<String> {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let is_cuda = |path: &&str| path.contains("/libcuda") || path.contains("/libnv");
    let paths: BTreeSet<&str> = maps
        .lines()
        .filter_map(|line| Some(&line[line.find('/')?..]))
        .filter(is_cuda)
        .collect();
    paths.into_iter().map(String::from).collect()
}
