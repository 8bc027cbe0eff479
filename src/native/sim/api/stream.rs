//! Streams and events. Work is done when it is submitted, so none is ever queued.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::status::put;

/// Clear of the small values that name the default streams.
static NEXT_HANDLE: AtomicUsize = AtomicUsize::new(0x10_0000);

api! {
    via in_context as sim;

    fn cuStreamCreate | cuStreamCreateWithPriority | cuEventCreate(handle: *mut usize) {
        put(handle, NEXT_HANDLE.fetch_add(1, Ordering::Relaxed))
    }

    fn cuStreamQuery | cuEventQuery() {
        sim.query()
    }

    fn cuStreamDestroy_v2 | cuStreamWaitEvent | cuStreamAttachMemAsync
        | cuEventDestroy_v2 | cuEventRecord() {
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
