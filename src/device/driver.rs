//! The few driver calls that must not go through cudarc.
//!
//! cudarc panics when there is no library, and returns `CUresult` as a Rust enum, for which a code
//! newer than it knows is undefined behaviour. So the calls that meet a broken driver first are
//! made here, on the library that cudarc will pick, and return plain numbers.

use std::ffi::{CStr, c_void};

pub(crate) struct Driver(*mut c_void);

impl Driver {
    /// `None` if there is no driver library; an error if there is one that cannot be loaded.
    pub(crate) fn open() -> Result<Option<Self>, String> {
        for name in [c"libcuda.so", c"libcuda.so.1"] {
            // SAFETY: loading the driver runs its constructors, as any CUDA program does.
            // `dlerror` gives a string after a failure.
            let why = unsafe {
                let handle = libc::dlopen(name.as_ptr(), libc::RTLD_LAZY);
                if !handle.is_null() {
                    return Ok(Some(Self(handle)));
                }
                CStr::from_ptr(libc::dlerror())
                    .to_string_lossy()
                    .into_owned()
            };
            if !why.starts_with(&format!(
                "{}: cannot open shared object file: No such file",
                name.to_string_lossy()
            )) {
                return Err(format!(
                    "the CUDA driver library cannot be loaded: {why}\nReinstall it, or take it off LD_LIBRARY_PATH."
                ));
            }
        }
        Ok(None)
    }

    /// # Safety
    /// `F` is the function's type.
    pub(crate) unsafe fn function<F: Copy>(&self, name: &CStr) -> Option<F> {
        // SAFETY: the handle is never closed, and the caller vouches for the type.
        unsafe { symbol(self.0, name) }
    }

    pub(crate) fn init(&self) -> Result<i32, String> {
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
pub(crate) unsafe fn preloaded<F: Copy>(name: &CStr) -> Option<F> {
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
pub(crate) fn loaded_libraries() -> Vec<String> {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let paths = maps
        .lines()
        .filter_map(|line| Some(&line[line.find('/')?..]));
    let cuda = paths.filter(|path| {
        ["/libcuda", "/libnvidia", "/libnv"]
            .iter()
            .any(|name| path.contains(name))
    });
    cuda.map(String::from)
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .collect()
}
