//! A thread's last error, and the words for each.

use std::cell::Cell;
use std::ffi::{CString, c_char};
use std::sync::Mutex;

use crate::codes;
use crate::status::{NOT_READY, Status};

thread_local!(static LAST: Cell<i32> = const { Cell::new(0) });

pub fn remember(status: Status) -> i32 {
    let code = status.err().unwrap_or(0);
    if code != 0 && code != NOT_READY {
        LAST.set(code);
    }
    code
}

#[unsafe(no_mangle)]
extern "C" fn cudaPeekAtLastError() -> i32 {
    LAST.get()
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetLastError() -> i32 {
    let is_sticky = codes::find(LAST.get()).is_some_and(|code| code.reach != codes::Reach::Call);
    if is_sticky { LAST.get() } else { LAST.take() }
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorName(error: i32) -> *const c_char {
    let from_table = || {
        codes::find(error)?
            .aliases
            .iter()
            .find(|name| name.starts_with("cudaError"))
    };
    for_good(match error {
        0 => "cudaSuccess",
        1 => "cudaErrorInvalidValue",
        2 => "cudaErrorMemoryAllocation",
        3 => "cudaErrorInitializationError",
        21 => "cudaErrorInvalidMemcpyDirection",
        100 => "cudaErrorNoDevice",
        101 => "cudaErrorInvalidDevice",
        201 => "cudaErrorDeviceUninitialized",
        400 => "cudaErrorInvalidResourceHandle",
        600 => "cudaErrorNotReady",
        712 => "cudaErrorHostMemoryAlreadyRegistered",
        713 => "cudaErrorHostMemoryNotRegistered",
        801 => "cudaErrorNotSupported",
        _ => from_table().unwrap_or(&UNKNOWN),
    })
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorString(error: i32) -> *const c_char {
    for_good(
        codes::find(error)
            .and_then(|code| code.aliases.last())
            .unwrap_or(&UNKNOWN),
    )
}

const UNKNOWN: &str = "unrecognized error code";

/// The text as C wants it, for as long as the process lives.
fn for_good(text: &str) -> *const c_char {
    static TEXTS: Mutex<Vec<CString>> = Mutex::new(Vec::new());
    let mut texts = TEXTS
        .lock()
        .unwrap_or_else(|poisoned| poisoned.into_inner());
    let known = texts
        .iter()
        .position(|known| known.as_bytes() == text.as_bytes());
    let index = known.unwrap_or(texts.len());
    texts.extend(
        known
            .is_none()
            .then(|| CString::new(text).unwrap_or_default()),
    );
    texts[index].as_ptr()
}
