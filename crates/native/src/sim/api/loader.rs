//! Calls that work before `cuInit`.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::time::{Duration, Instant};

use super::{alloc, copy, device, pointer, pool, stream, unmodelled, wait};
use crate::codes;
use crate::state::Kernel;
use crate::status::{INVALID_VALUE, NO_DEVICE, NOT_FOUND, Status, put, require};

api! {
    via any_time as sim;

    fn cuInit(flags: u32) {
        require(flags == 0, INVALID_VALUE)?;
        require(!sim.visible.is_empty(), NO_DEVICE)?;
        sim.initialized = true;
        Ok(())
    }

    fn cuDriverGetVersion(version: *mut i32) {
        put(version, sim.config.cuda)
    }

    fn cuGetErrorName(error: i32, name: *mut *const c_char) {
        put(name, codes::find(error).ok_or(INVALID_VALUE)?.name.as_ptr())
    }

    fn cuGetErrorString(error: i32, text: *mut *const c_char) {
        put(text, describe(error)?)
    }

    fn cuGetProcAddress(name: *const c_char, function: *mut *const (), version: i32, flags: u64) {
        let found = find(CStr::from_ptr(name), version);
        put(function, found.unwrap_or(std::ptr::null()))?;
        require(found.is_some(), NOT_FOUND)
    }

    fn cuGetProcAddress_v2(
        name: *const c_char,
        function: *mut *const (),
        version: i32,
        flags: u64,
        status: *mut i32
    ) {
        let found = find(CStr::from_ptr(name), version);
        // The status is optional.
        let _ = put(status, i32::from(found.is_none()));
        put(function, found.unwrap_or(std::ptr::null()))
    }

    // There are no captures, so the mode is only remembered.
    fn cuThreadExchangeStreamCaptureMode(mode: *mut i32) {
        thread_local!(static MODE: Cell<i32> = const { Cell::new(0) });
        let mode = mode.as_mut().ok_or(INVALID_VALUE)?;
        *mode = MODE.replace(*mode);
        Ok(())
    }

    // Not CUDA's: the simulated runtime lacks this call.
    fn gpu_expect_simulate_gap(call: *const c_char) {
        Err(crate::gap::gap(&CStr::from_ptr(call).to_string_lossy()))
    }

    // Not CUDA's: every later call on a context fails with `error`, as after a faulting kernel.
    fn gpu_expect_simulate_fault(error: i32) {
        sim.sticky = error;
        Ok(())
    }

    // Not CUDA's: launches a kernel that runs this long, or for ever if that is negative.
    // It ends with the sticky error `error`, unless that is 0.
    fn gpu_expect_simulate_kernel(milliseconds: i32, error: i32) {
        let time = u64::try_from(milliseconds).ok().map(Duration::from_millis);
        sim.kernel = Some(Kernel { ends_at: time.map(|time| Instant::now() + time), error });
        Ok(())
    }
}

fn describe(error: i32) -> Status<*const c_char> {
    static TEXTS: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(|| {
        let text =
            |code: &codes::Code| format!("{}\0", code.aliases.last().unwrap_or(&"simulated error"));
        codes::CODES.iter().map(text).collect()
    });
    let index = codes::CODES
        .iter()
        .position(|code| code.number == error)
        .ok_or(INVALID_VALUE)?;
    Ok(TEXTS[index].as_ptr().cast())
}

/// Callers ask by the plain name, and mean the newest form that their CUDA version has.
fn find(name: &CStr, version: i32) -> Option<*const ()> {
    let name = name.to_str().ok().filter(|name| name.starts_with("cu"))?;
    let form = match name {
        "cuLaunchHostFunc" => return Some(stream::cuLaunchHostFunc as *const ()),
        "cuCtxCreate" if version >= 12050 => "_v4",
        "cuCtxCreate" if version >= 11040 => "_v3",
        "cuGetProcAddress" if version < 12000 => "",
        "cuMemPrefetchAsync" | "cuMemAdvise" if version < 12020 => "",
        "cuStreamGetCtx" if version < 12050 => "",
        "cuCtxSynchronize" | "cuCtxGetDevice" if version < 13000 => "",
        _ => "_v2",
    };
    let found = exported(&format!("{name}{form}")).or_else(|| exported(name));
    Some(found.unwrap_or_else(|| unmodelled::any_other(name)))
}

fn exported(symbol: &str) -> Option<*const ()> {
    let tables = [
        EXPORTS,
        alloc::EXPORTS,
        copy::EXPORTS,
        device::EXPORTS,
        pointer::EXPORTS,
        pool::EXPORTS,
        stream::EXPORTS,
        unmodelled::EXPORTS,
        wait::EXPORTS,
    ];
    let mut exports = tables.into_iter().flatten();
    let (_, function) = exports.find(|(name, _)| *name == symbol)?;
    Some(*function)
}
