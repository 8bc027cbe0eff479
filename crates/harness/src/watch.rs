//! Watches a region of a test for driver calls, through the guard.

use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};

use native::guard::{self, EachCall};
use runner::environment::driver::preloaded;

use crate::result::fail;

/// Which driver calls to watch for. Begin with [`Gpu::watch`](crate::Gpu::watch).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Watch {
    kinds: u32,
}

/// A driver call made inside a watched region.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    /// Such as `cuMemAlloc_v2`.
    pub function: String,
    /// The bytes that it asked for or freed. 0 for a synchronisation.
    pub bytes: u64,
    /// Its callers, innermost first. Empty after a region's first 16 calls.
    pub backtrace: String,
}

impl Watch {
    pub(crate) fn new() -> Self {
        Self { kinds: guard::RAW }
    }

    /// Also watches stream-ordered allocations and frees, such as `cuMemAllocAsync`.
    pub fn pool_allocations(self) -> Self {
        Self {
            kinds: self.kinds | guard::POOLED,
        }
    }

    /// Also watches device-wide synchronisation, such as `cuCtxSynchronize`.
    pub fn synchronization(self) -> Self {
        Self {
            kinds: self.kinds | guard::SYNC,
        }
    }

    /// Runs `region`.
    ///
    /// # Panics
    /// If a watched call was made, with the call, its size and its backtrace. Also if the guard is
    /// not attached, since then nothing would be seen.
    #[track_caller]
    pub fn forbid<T>(self, region: impl FnOnce() -> T) -> T {
        let (value, calls) = self.count(region);
        if let Some(first) = calls.first() {
            let message =
                guard::violation(calls.len(), &first.function, first.bytes, &first.backtrace);
            fail(&message);
        }
        value
    }

    /// Runs `region`, and returns the watched calls that any thread made meanwhile.
    ///
    /// # Panics
    /// If the guard is not attached.
    #[track_caller]
    pub fn count<T>(self, region: impl FnOnce() -> T) -> (T, Vec<Call>) {
        type Begin = extern "C" fn(u32) -> u64;
        type Collect = unsafe extern "C" fn(u64, EachCall, *mut c_void);
        // SAFETY: this is its signature in the guard.
        let begin = unsafe { preloaded::<Begin>(c"gpu_expect_watch_begin") };
        // SAFETY: as above.
        let collect = unsafe { preloaded::<Collect>(c"gpu_expect_watch_collect") };
        let (Some(begin), Some(collect)) = (begin, collect) else {
            fail("a watch needs the guard, and it is not attached; is memory-limit off?")
        };

        let id = begin(self.kinds | guard::COLLECTED);
        // The watch must end even if the region panics, or it would gather the next tests' calls.
        let returned = panic::catch_unwind(AssertUnwindSafe(region));
        let mut calls = Vec::<Call>::new();
        // SAFETY: `keep` takes the context for the vector that it is.
        unsafe { collect(id, keep, (&raw mut calls).cast()) };
        match returned {
            Ok(value) => (value, calls),
            Err(payload) => panic::resume_unwind(payload),
        }
    }
}

/// Adds a call that the guard reports to the vector behind `calls`.
unsafe extern "C" fn keep(
    calls: *mut c_void,
    name: *const u8,
    name_len: usize,
    bytes: u64,
    trace: *const u8,
    trace_len: usize,
) {
    // SAFETY: the guard passes back our vector, and two strings that live through this call.
    unsafe {
        let text = |start, len| {
            String::from_utf8_lossy(std::slice::from_raw_parts(start, len)).into_owned()
        };
        (*calls.cast::<Vec<Call>>()).push(Call {
            function: text(name, name_len),
            bytes,
            backtrace: text(trace, trace_len),
        });
    }
}
