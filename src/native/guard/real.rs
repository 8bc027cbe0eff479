//! Finds the functions that the guard stands in front of.

use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub const RTLD_DEFAULT: usize = 0;
pub const RTLD_NEXT: usize = usize::MAX;
const RTLD_LAZY_NOLOAD: c_int = 0x1 | 0x4;

#[cfg(target_arch = "x86_64")]
const FIRST_GLIBC: &CStr = c"GLIBC_2.2.5";
#[cfg(target_arch = "aarch64")]
const FIRST_GLIBC: &CStr = c"GLIBC_2.17";

unsafe extern "C" {
    fn dlvsym(handle: usize, name: *const c_char, version: *const c_char) -> usize;
    fn dlopen(file: *const c_char, flags: c_int) -> usize;
}

static REAL_DLSYM: AtomicUsize = AtomicUsize::new(0);

pub fn real_dlsym(handle: usize, name: &CStr) -> usize {
    // SAFETY: the address is the C library's `dlsym`, and `name` ends in a NUL.
    unsafe {
        let dlsym: unsafe extern "C" fn(usize, *const c_char) -> usize =
            std::mem::transmute(dlsym_address());
        dlsym(handle, name.as_ptr())
    }
}

pub fn dlsym_address() -> usize {
    if REAL_DLSYM.load(Relaxed) == 0 {
        // SAFETY: both strings end in a NUL.
        REAL_DLSYM.store(
            unsafe { dlvsym(RTLD_NEXT, c"dlsym".as_ptr(), FIRST_GLIBC.as_ptr()) },
            Relaxed,
        );
    }
    REAL_DLSYM.load(Relaxed)
}

/// The function that a hook stands in front of.
pub struct Real {
    pub name: &'static CStr,
    address: AtomicUsize,
}

impl Real {
    pub const fn new(name: &'static CStr) -> Self {
        Self {
            name,
            address: AtomicUsize::new(0),
        }
    }

    pub fn address(&self) -> Option<usize> {
        if self.address.load(Relaxed) == 0 {
            let mut found = real_dlsym(RTLD_NEXT, self.name);
            if found == 0 {
                // A plug-in's driver is loaded, but outside the global scope.
                // SAFETY: this loads nothing new.
                let driver = unsafe { dlopen(c"libcuda.so.1".as_ptr(), RTLD_LAZY_NOLOAD) };
                found = if driver == 0 {
                    0
                } else {
                    real_dlsym(driver, self.name)
                };
            }
            self.address.store(found, Relaxed);
        }
        Some(self.address.load(Relaxed)).filter(|address| *address != 0)
    }
}

pub struct Hook {
    pub real: &'static Real,
    pub ours: *const (),
}

impl Hook {
    /// Takes `found` as the real function, and returns the address to hand out in its place.
    pub fn replace(&self, found: usize) -> usize {
        // What the global scope gives is us, or an earlier preload that will call us.
        if found == 0
            || found == self.ours as usize
            || found == real_dlsym(RTLD_DEFAULT, self.real.name)
        {
            return found;
        }
        self.real.address.store(found, Relaxed);
        self.ours as usize
    }
}
