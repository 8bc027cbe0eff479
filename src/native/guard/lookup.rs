//! Gets between a program and the driver, however the program finds the driver's functions.
//!
//! Linked calls reach our exports first because we are preloaded. `dlsym` and `cuGetProcAddress`
//! would hand out the driver's own addresses, so their answers are swapped for our hooks.

use std::ffi::{CStr, c_char};

use crate::hooks::HOOKS;
use crate::real::{RTLD_DEFAULT, RTLD_NEXT, dlsym_address, real_dlsym};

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
