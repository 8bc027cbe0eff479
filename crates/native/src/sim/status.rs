//! What a driver call answers: its status, and its out-parameters.

/// The error is a `CUresult`.
pub type Status<T = ()> = Result<T, i32>;

pub const INVALID_VALUE: i32 = 1;
pub const OUT_OF_MEMORY: i32 = 2;
pub const NOT_INITIALIZED: i32 = 3;
pub const NO_DEVICE: i32 = 100;
pub const INVALID_DEVICE: i32 = 101;
pub const INVALID_CONTEXT: i32 = 201;
pub const NOT_FOUND: i32 = 500;
pub const NOT_READY: i32 = 600;
pub const NOT_SUPPORTED: i32 = 801;

/// Writes through an out-parameter.
///
/// # Safety
/// `to` is null or valid for writing.
pub unsafe fn put<T>(to: *mut T, value: T) -> Status {
    if to.is_null() {
        return Err(INVALID_VALUE);
    }
    // SAFETY: the caller vouches for a pointer that is not null.
    unsafe { to.write_unaligned(value) };
    Ok(())
}

pub fn require(condition: bool, error: i32) -> Status {
    if condition { Ok(()) } else { Err(error) }
}
