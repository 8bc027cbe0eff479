//! `cuGetProcAddress`, which hands out addresses that no table of symbols has, and the hooks by name.

use std::ffi::{CStr, c_char};

use super::define::{Hook, hooks, on_success};
use super::{arrays, context, memory, work};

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
        all().find(|hook| {
            let symbol = hook.name.as_bytes();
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
        *function = hook.in_front_of(*function);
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
        b"cuArrayCreate" | b"cuArray3DCreate" => 3020,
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

pub fn all() -> impl Iterator<Item = &'static Hook> {
    let tables = [
        arrays::HOOKS,
        context::HOOKS,
        HOOKS,
        memory::HOOKS,
        work::HOOKS,
    ];
    tables.into_iter().flatten()
}

pub fn named(name: &[u8]) -> Option<&'static Hook> {
    all().find(|hook| hook.name.as_bytes() == name)
}
