//! Gets between a program and the driver, however the program finds the driver's functions.
//!
//! Linked calls reach our exports first because we are preloaded. `dlsym` and `cuGetProcAddress`
//! would hand out the driver's own addresses, so their answers are swapped for our hooks.

use std::ffi::{CStr, c_char};

use crate::hooks::define::{hooks, on_success};
use crate::hooks::{context, memory, work};
use crate::real::{Hook, RTLD_DEFAULT, RTLD_NEXT, dlsym_address, real_dlsym};

fn find_hook(is_it: impl Fn(&[u8]) -> bool) -> Option<&'static Hook> {
    let tables = [HOOKS, context::HOOKS, memory::HOOKS, work::HOOKS];
    let mut hooks = tables.into_iter().flatten();
    hooks.find(|hook| is_it(hook.real.name.to_bytes()))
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
    let is_by_handle = !matches!(handle, RTLD_DEFAULT | RTLD_NEXT);
    let hook = match is_by_handle && name.to_bytes().starts_with(b"cu") {
        true => find_hook(|symbol| symbol == name.to_bytes()),
        false => None,
    };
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

hooks! {
    call, name;

    fn cuGetProcAddress(plain: *const c_char, function: *mut usize, version: i32, flags: u64) {
        on_success(call(), || replace(CStr::from_ptr(plain), &mut *function, version, flags))
    }

    fn cuGetProcAddress_v2(
        plain: *const c_char,
        function: *mut usize,
        version: i32,
        flags: u64,
        found: *mut i32
    ) {
        on_success(call(), || replace(CStr::from_ptr(plain), &mut *function, version, flags))
    }
}

/// Swaps the answer of `cuGetProcAddress`, whose callers give a plain name and
/// mean the form that their CUDA version and stream flags select.
fn replace(plain: &CStr, function: &mut usize, version: i32, flags: u64) {
    const PER_THREAD_DEFAULT_STREAM: u64 = 2;
    let plain = plain.to_bytes();
    let form = form_of(plain, version).as_bytes();
    let with_ending = |ending: &[u8]| {
        find_hook(|symbol| {
            let rest = symbol.strip_prefix(plain);
            rest.and_then(|rest| rest.strip_prefix(form)) == Some(ending)
        })
    };
    // Of a function that has a per-thread form, both forms are hooked or neither.
    let endings: &[&[u8]] = match flags & PER_THREAD_DEFAULT_STREAM {
        0 => &[b""],
        _ => &[b"_ptsz", b"_ptds", b""],
    };
    if let Some(hook) = endings.iter().find_map(|ending| with_ending(ending)) {
        *function = hook.replace(*function);
    }
}

/// The suffix of a hooked function in a version of CUDA, after `cudaTypedefs.h`.
fn form_of(plain: &[u8], version: i32) -> &'static str {
    let second_form_since = match plain {
        b"cuCtxCreate" if version >= 12050 => return "_v4",
        b"cuCtxCreate" if version >= 11040 => return "_v3",
        b"cuCtxCreate" | b"cuMemGetInfo" | b"cuMemsetD8" => 3020,
        b"cuMemAlloc" | b"cuMemAllocPitch" | b"cuMemAllocHost" | b"cuMemFree" => 3020,
        b"cuMemcpyHtoD" | b"cuMemcpyDtoH" | b"cuMemcpyDtoD" => 3020,
        b"cuMemcpyHtoDAsync" | b"cuMemcpyDtoHAsync" | b"cuMemcpyDtoDAsync" => 3020,
        b"cuCtxDestroy" | b"cuStreamDestroy" => 4000,
        b"cuMemHostRegister" => 6050,
        b"cuStreamBeginCapture" => 10010,
        b"cuDevicePrimaryCtxRelease" | b"cuDevicePrimaryCtxReset" => 11000,
        b"cuGetProcAddress" => 12000,
        b"cuCtxSynchronize" => 13000,
        _ => i32::MAX,
    };
    if version >= second_form_since {
        "_v2"
    } else {
        ""
    }
}
