//! Streams and events. Work is done when it is submitted, so there is never anything to wait for.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::status::put;

/// Clear of the small values that name the default streams.
static NEXT_HANDLE: AtomicUsize = AtomicUsize::new(0x10_0000);

api! {
    via in_context as sim;

    fn cuStreamCreate | cuStreamCreateWithPriority | cuEventCreate(handle: *mut usize) {
        put(handle, NEXT_HANDLE.fetch_add(1, Ordering::Relaxed))
    }

    fn cuCtxSynchronize | cuCtxSynchronize_v2 | cuStreamSynchronize | cuEventSynchronize() {
        for pool in &mut sim.memory.pools {
            super::pool::trim(pool, pool.release_threshold);
        }
        Ok(())
    }

    fn cuStreamDestroy_v2 | cuStreamQuery | cuStreamWaitEvent | cuStreamAttachMemAsync
        | cuEventDestroy_v2 | cuEventQuery | cuEventRecord() {
        Ok(())
    }

    fn cuStreamIsCapturing(stream: usize, status: *mut i32) {
        put(status, 0)
    }

    fn cuCtxGetStreamPriorityRange(least: *mut i32, greatest: *mut i32) {
        // Both are optional.
        let _ = (put(least, 0), put(greatest, 0));
        Ok(())
    }
}
