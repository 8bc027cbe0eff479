//! Tells the runner of a call that the simulator lacks. The test that made it is not judged.

use std::ffi::c_char;
use std::io::Write;

use crate::config::{GAP_LINE, GUARDS_GAP};
use crate::status::NOT_SUPPORTED;

unsafe extern "C" {
    fn dlsym(library: usize, name: *const c_char)
    -> Option<unsafe extern "C" fn(*const u8, usize)>;
}

/// Gives the status for that call.
pub fn gap(call: &str) -> i32 {
    // SAFETY: that is the signature of the guard's function, and the text outlives the call.
    unsafe {
        match dlsym(0, GUARDS_GAP.as_ptr()) {
            // What the guard says gets past a test that captures its own output.
            Some(tell) => tell(call.as_ptr(), call.len()),
            None => _ = std::io::stderr().write_all(format!("{GAP_LINE}{call}\n").as_bytes()),
        }
    }
    NOT_SUPPORTED
}
