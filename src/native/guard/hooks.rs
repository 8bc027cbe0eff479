//! The driver functions that the guard stands in front of. Every other call goes straight through.

use std::ffi::{CStr, c_char};

use crate::account::{self, Key};
use crate::config::{POOLED, RAW, SYNC};
use crate::ledger::Source;
use crate::real::{Hook, Real};
use crate::watch;

const NOT_INITIALIZED: i32 = 3;

/// Defines hooks and lists them in `HOOKS`. In a body, `call()` makes the real call with the same
/// arguments, and `name` is the function's name.
macro_rules! hooks {
    ($call:ident, $name:ident; $(fn $($symbol:ident)|+ ($($params:tt)*) $body:block)*) => {
        $(hooks!(@each $call $name ($($params)*) $body $($symbol)+);)*
        pub const HOOKS: &[Hook] = &[$($(Hook { real: &$symbol::REAL, ours: $symbol as *const () },)+)*];
    };
    (@each $call:ident $name:ident $params:tt $body:block $($symbol:ident)+) => {
        $(hooks!(@define $call $name $symbol $params $body);)+
    };
    (@define $call:ident $name:ident $symbol:ident ($($arg:ident: $type:ty),*) $body:block) => {
        mod $symbol {
            pub static REAL: super::Real = super::Real::new(super::c_name(concat!(stringify!($symbol), "\0")));
        }

        #[unsafe(no_mangle)]
        #[allow(unused_variables, reason = "hooks share one shape")]
        unsafe extern "C" fn $symbol($($arg: $type),*) -> i32 {
            let Some(real) = $symbol::REAL.address() else { return NOT_INITIALIZED };
            let $name = stringify!($symbol);
            // SAFETY: the real function has this signature and gets the caller's own arguments.
            // Bodies read out-parameters only after it has filled them.
            unsafe {
                let real = std::mem::transmute::<usize, unsafe extern "C" fn($($type),*) -> i32>(real);
                let $call = || real($($arg),*);
                $body
            }
        }
    };
}

const fn c_name(name: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(name.as_bytes()) {
        Ok(name) => name,
        Err(_) => panic!("the name ends in one NUL"),
    }
}

/// The start of `CUmemAllocationProp`.
#[repr(C)]
struct Properties {
    types: [i32; 2],
    /// 1 is a device; the others are on the host.
    location: i32,
}

hooks! {
    call, name;

    fn cuMemAlloc_v2(address: *mut u64, len: u64) {
        account::allocate(name, RAW, Source::Device, len, call, || (Key::Address(*address), len))
    }

    fn cuMemAllocPitch_v2(address: *mut u64, pitch: *mut u64, width: u64, height: u64, element: u32) {
        // The driver pads each row, and says by how much only afterwards.
        let len = width.checked_next_multiple_of(512).unwrap_or(u64::MAX).saturating_mul(height);
        account::allocate(name, RAW, Source::Device, len, call, || (Key::Address(*address), (*pitch).saturating_mul(height)))
    }

    fn cuMemAllocManaged | cuMemHostAlloc(address: *mut u64, len: u64, flags: u32) {
        account::allocate(name, RAW, Source::Host, len, call, || (Key::Address(*address), len))
    }

    fn cuMemAllocHost_v2(address: *mut u64, len: u64) {
        account::allocate(name, RAW, Source::Host, len, call, || (Key::Address(*address), len))
    }

    fn cuMemHostRegister_v2(address: u64, len: u64, flags: u32) {
        account::allocate(name, RAW, Source::Host, len, call, || (Key::Address(address), len))
    }

    fn cuMemAllocAsync | cuMemAllocAsync_ptsz(address: *mut u64, len: u64, stream: usize) {
        account::allocate(name, POOLED, Source::Device, len, call, || (Key::Address(*address), len))
    }

    fn cuMemAllocFromPoolAsync | cuMemAllocFromPoolAsync_ptsz(address: *mut u64, len: u64, pool: usize, stream: usize) {
        account::allocate(name, POOLED, Source::Device, len, call, || (Key::Address(*address), len))
    }

    fn cuMemCreate(handle: *mut u64, len: u64, properties: *const Properties, flags: u64) {
        let on_host = properties.as_ref().is_some_and(|properties| properties.location != 1);
        let source = if on_host { Source::Host } else { Source::Device };
        account::allocate(name, RAW, source, len, call, || (Key::Handle(*handle), len))
    }

    fn cuMemFree_v2 | cuMemFreeHost | cuMemHostUnregister(address: u64) {
        account::free(name, RAW, Key::Address(address), call)
    }

    fn cuMemFreeAsync | cuMemFreeAsync_ptsz(address: u64, stream: usize) {
        account::free(name, POOLED, Key::Address(address), call)
    }

    fn cuMemRelease(handle: u64) {
        account::free(name, RAW, Key::Handle(handle), call)
    }

    fn cuMemMap(address: u64, len: u64, offset: u64, handle: u64, flags: u64) {
        on_success(call(), || account::map(address, handle))
    }

    fn cuMemUnmap(address: u64, len: u64) {
        on_success(call(), || account::unmap(address, len))
    }

    fn cuCtxDestroy_v2(context: usize) {
        on_success(call(), account::forget_what_the_driver_freed)
    }

    fn cuDevicePrimaryCtxRelease | cuDevicePrimaryCtxRelease_v2 | cuDevicePrimaryCtxReset | cuDevicePrimaryCtxReset_v2(device: i32) {
        on_success(call(), account::forget_what_the_driver_freed)
    }

    fn cuCtxSynchronize() {
        watch::record(name, SYNC, 0);
        call()
    }

    fn cuCtxSynchronize_v2(context: usize) {
        watch::record(name, SYNC, 0);
        call()
    }

    fn cuGetProcAddress(symbol: *const c_char, function: *mut usize, version: i32, flags: u64) {
        on_success(call(), || replace_proc_address(symbol, function, version, flags))
    }

    fn cuGetProcAddress_v2(symbol: *const c_char, function: *mut usize, version: i32, flags: u64, found: *mut i32) {
        on_success(call(), || replace_proc_address(symbol, function, version, flags))
    }
}

fn on_success(status: i32, then: impl FnOnce()) -> i32 {
    if status == 0 {
        then();
    }
    status
}

/// Swaps the answer of `cuGetProcAddress`, whose callers give a plain name and mean the form that
/// their CUDA version and stream flags select.
///
/// # Safety
/// The driver has just accepted `name` and filled `function`.
unsafe fn replace_proc_address(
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
