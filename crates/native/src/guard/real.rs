//! Finds the C library's functions that the guard stands in front of.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub const RTLD_NEXT: usize = usize::MAX;

#[cfg(target_arch = "x86_64")]
const FIRST_GLIBC: &CStr = c"GLIBC_2.2.5";
#[cfg(target_arch = "aarch64")]
const FIRST_GLIBC: &CStr = c"GLIBC_2.17";

unsafe extern "C" {
    fn dlvsym(handle: usize, name: *const c_char, version: *const c_char) -> usize;
}

/// The C library's own `dlsym`. Behind another library's, `RTLD_NEXT` would find us again.
fn dlsym_address() -> usize {
    static ADDRESS: AtomicUsize = AtomicUsize::new(0);
    if ADDRESS.load(Relaxed) == 0 {
        // SAFETY: both strings end in a NUL.
        let found = unsafe { dlvsym(RTLD_NEXT, c"dlsym".as_ptr(), FIRST_GLIBC.as_ptr()) };
        ADDRESS.store(found, Relaxed);
    }
    ADDRESS.load(Relaxed)
}

pub fn real_dlsym(handle: usize, name: &CStr) -> usize {
    type Dlsym = unsafe extern "C" fn(usize, *const c_char) -> usize;
    // SAFETY: the address is the C library's `dlsym`, and `name` ends in a NUL.
    let found =
        unsafe { std::mem::transmute::<usize, Dlsym>(dlsym_address())(handle, name.as_ptr()) };
    // As a tail call, `RTLD_NEXT` would mean the library after whoever called us.
    std::hint::black_box(found)
}

fn nonzero(address: usize) -> Option<usize> {
    (address != 0).then_some(address)
}

/// A C string from a name that a macro has ended with a NUL.
pub const fn c_name(name: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(name.as_bytes()) {
        Ok(name) => name,
        Err(_) => panic!("the name ends in one NUL"),
    }
}

/// A function of the C library.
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

    #[inline]
    pub fn address(&self) -> Option<usize> {
        nonzero(self.address.load(Relaxed)).or_else(|| self.look_up())
    }

    #[cold]
    fn look_up(&self) -> Option<usize> {
        let found = nonzero(real_dlsym(RTLD_NEXT, self.name))?;
        self.address.store(found, Relaxed);
        Some(found)
    }

    /// # Safety
    /// `F` is the function's type.
    pub unsafe fn function<F: Copy>(&self) -> Option<F> {
        self.address()?;
        // SAFETY: as the caller vouches.
        unsafe { self.found() }
    }

    /// The function, if it has been found before.
    ///
    /// # Safety
    /// `F` is the function's type.
    pub unsafe fn found<F: Copy>(&self) -> Option<F> {
        let address = nonzero(self.address.load(Relaxed))?;
        // SAFETY: as the caller vouches.
        Some(unsafe { std::mem::transmute_copy(&address) })
    }
}
