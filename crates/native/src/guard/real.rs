//! Finds the functions that the guard stands in front of, or calls itself.

use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub const RTLD_DEFAULT: usize = 0;
pub const RTLD_NEXT: usize = usize::MAX;
const RTLD_LAZY: c_int = 0x1;
const RTLD_NOLOAD: c_int = 0x4;

#[cfg(target_arch = "x86_64")]
const FIRST_GLIBC: &CStr = c"GLIBC_2.2.5";
#[cfg(target_arch = "aarch64")]
const FIRST_GLIBC: &CStr = c"GLIBC_2.17";

unsafe extern "C" {
    fn dlvsym(handle: usize, name: *const c_char, version: *const c_char) -> usize;
    fn dlopen(file: *const c_char, flags: c_int) -> usize;
}

/// The C library's `dlsym`, which our own hides.
pub fn dlsym_address() -> usize {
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

/// Looks in a driver that is loaded, but outside the global scope, as a plug-in's is.
fn in_driver(name: &CStr) -> Option<usize> {
    let driver = [c"libcuda.so.1", c"libcuda.so"]
        .into_iter()
        .find_map(|file| {
            // SAFETY: this loads nothing new.
            nonzero(unsafe { dlopen(file.as_ptr(), RTLD_LAZY | RTLD_NOLOAD) })
        });
    nonzero(real_dlsym(driver?, name))
}

/// What a linked call of this name reaches. `RTLD_DEFAULT` would look in the
/// guard first, since it is linked with `-Bsymbolic`.
fn in_global_scope(name: &CStr) -> usize {
    // SAFETY: null means the program itself.
    real_dlsym(unsafe { dlopen(std::ptr::null(), RTLD_LAZY) }, name)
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

/// A function of the driver or the C library.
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
        let found = nonzero(real_dlsym(RTLD_NEXT, self.name)).or_else(|| in_driver(self.name))?;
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

pub struct Hook {
    pub real: &'static Real,
    pub ours: *const (),
}

impl Hook {
    /// Takes `found` as the real function, and returns the address to hand out in its place.
    pub fn replace(&self, found: usize) -> usize {
        // What the global scope gives is us, or an earlier preload that will call us.
        if found == 0 || found == self.ours as usize || found == in_global_scope(self.real.name) {
            return found;
        }
        self.real.address.store(found, Relaxed);
        self.ours as usize
    }
}
