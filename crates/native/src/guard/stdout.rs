//! The C library's standard output, as the guard itself uses it.

use std::ffi::c_int;
use std::sync::atomic::AtomicBool;

use crate::real::Real;

/// GoogleTest's own printer has begun a run on it.
pub static HAS_PRINTER: AtomicBool = AtomicBool::new(false);
static FLUSH: Real = Real::new(c"fflush");

unsafe extern "C" {
    #[link_name = "stdout"]
    static STREAM: usize;
}

pub fn find_real_functions() {
    FLUSH.address();
}

/// Writes out what the C library holds.
pub fn flush() {
    // SAFETY: this is the function's signature, and that is a stream.
    unsafe {
        FLUSH
            .found::<extern "C" fn(usize) -> c_int>()
            .map(|flush| flush(STREAM));
    }
}
