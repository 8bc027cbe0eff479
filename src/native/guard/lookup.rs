//! Gets between a program and the driver, however the program finds the driver's functions.
//!
//! Linked calls reach our exports first because we are preloaded. `dlsym` and `cuGetProcAddress`
//! would hand out the driver's own addresses, so their answers are swapped for our hooks.

use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::hooks::HOOKS;

const RTLD_DEFAULT: usize = 0;
const RTLD_NEXT: usize = usize::MAX;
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

fn real_dlsym(handle: usize, name: &CStr) -> usize {
    // SAFETY: the address is the C library's `dlsym`, and `name` ends in a NUL.
    unsafe {
        let dlsym: unsafe extern "C" fn(usize, *const c_char) -> usize =
            std::mem::transmute(dlsym_address());
        dlsym(handle, name.as_ptr())
    }
}

fn dlsym_address() -> usize {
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
    name: &'static CStr,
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
    fn replace(&self, found: usize) -> usize {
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

/// Our answer to `dlsym` if it is not 0, and otherwise where to jump.
#[repr(C)]
struct Route {
    answer: usize,
    dlsym: usize,
}

unsafe extern "C" fn route(handle: usize, name: *const c_char) -> Route {
    // SAFETY: `dlsym`'s caller passes a C string.
    let name = unsafe { CStr::from_ptr(name) };
    let ours = !matches!(handle, RTLD_DEFAULT | RTLD_NEXT) && name.to_bytes().starts_with(b"cu");
    let hook = HOOKS.iter().find(|hook| ours && hook.real.name == name);
    Route {
        answer: hook.map_or(0, |hook| hook.replace(real_dlsym(handle, name))),
        dlsym: dlsym_address(),
    }
}

/// The C library reads the return address to learn whose `RTLD_NEXT` is meant, so every lookup
/// that is not ours must reach it by a jump, not a call.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlsym(handle: usize, name: *const c_char) -> usize {
    #[cfg(target_arch = "x86_64")]
    std::arch::naked_asm!(
        "push rdi", "push rsi", "push rax",
        "call {route}",
        "pop rsi", "pop rsi", "pop rdi",
        "test rax, rax", "jnz 2f",
        "jmp rdx",
        "2:", "ret",
        route = sym route,
    );
    #[cfg(target_arch = "aarch64")]
    std::arch::naked_asm!(
        "stp x29, x30, [sp, #-32]!", "stp x0, x1, [sp, #16]",
        "bl {route}",
        "mov x9, x0", "mov x16, x1",
        "ldp x0, x1, [sp, #16]", "ldp x29, x30, [sp], #32",
        "cbnz x9, 2f",
        "br x16",
        "2:", "mov x0, x9", "ret",
        route = sym route,
    );
}

/// Swaps the answer of `cuGetProcAddress`, whose callers give a plain name and mean the form that
/// their CUDA version and stream flags select.
///
/// # Safety
/// The driver has just accepted `name` and filled `function`.
pub unsafe fn replace_proc_address(
    name: *const c_char,
    function: *mut usize,
    version: i32,
    flags: u64,
) {
    // SAFETY: as the caller vouches.
    let (name, function) = unsafe { (CStr::from_ptr(name).to_bytes(), &mut *function) };
    let second_form_since = match name {
        b"cuMemAlloc" | b"cuMemAllocPitch" | b"cuMemAllocHost" | b"cuMemFree" => 3020,
        b"cuCtxDestroy" => 4000,
        b"cuMemHostRegister" => 6050,
        b"cuDevicePrimaryCtxRelease" | b"cuDevicePrimaryCtxReset" => 11000,
        b"cuGetProcAddress" => 12000,
        b"cuCtxSynchronize" => 13000,
        _ => i32::MAX,
    };
    let suffix: &[u8] = match version >= second_form_since {
        true => b"_v2",
        false if flags & 2 != 0 && name.ends_with(b"Async") => b"_ptsz",
        false => b"",
    };
    if let Some(hook) = HOOKS
        .iter()
        .find(|hook| hook.real.name.to_bytes().strip_prefix(name) == Some(suffix))
    {
        *function = hook.replace(*function);
    }
}
