//! Streams and events. Work is done when it is submitted, so none is ever queued.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::state::{Sim, Stream};
use crate::status::{Status, put};

/// Clear of the small values that name the default streams.
static NEXT_HANDLE: AtomicUsize = AtomicUsize::new(0x10_0000);

api! {
    via in_context as sim;

    fn cuStreamCreate | cuStreamCreateWithPriority(handle: *mut usize, flags: u32) {
        let new = NEXT_HANDLE.fetch_add(1, Ordering::Relaxed);
        put(handle, new)?;
        sim.streams.insert(new, Stream { ordinal: sim.current()?, flags });
        Ok(())
    }

    fn cuStreamDestroy_v2(handle: usize) {
        sim.streams.remove(&handle);
        Ok(())
    }

    fn cuStreamGetCtx(handle: usize, context: *mut usize) {
        put(context, Sim::context_of(stream(sim, handle)?.ordinal))
    }

    fn cuStreamGetCtx_v2(handle: usize, context: *mut usize, green_context: *mut usize) {
        // It is optional.
        let _ = put(green_context, 0);
        put(context, Sim::context_of(stream(sim, handle)?.ordinal))
    }

    fn cuStreamGetGreenCtx(handle: usize, green_context: *mut usize) {
        put(green_context, 0)
    }

    fn cuStreamGetDevice(handle: usize, device: *mut i32) {
        put(device, stream(sim, handle)?.ordinal)
    }

    fn cuStreamGetFlags(handle: usize, flags: *mut u32) {
        put(flags, stream(sim, handle)?.flags)
    }

    fn cuStreamGetPriority(handle: usize, priority: *mut i32) {
        put(priority, 0)
    }

    fn cuStreamGetId(handle: usize, id: *mut usize) {
        put(id, handle.max(1))
    }

    // No work takes any time.
    fn cuEventElapsedTime | cuEventElapsedTime_v2(milliseconds: *mut f32) {
        put(milliseconds, 0.0)
    }

    fn cuEventCreate(handle: *mut usize) {
        put(handle, NEXT_HANDLE.fetch_add(1, Ordering::Relaxed))
    }

    fn cuStreamQuery | cuEventQuery() {
        sim.query()
    }

    fn cuStreamWaitEvent | cuStreamAttachMemAsync
        | cuEventDestroy_v2 | cuEventRecord | cuEventRecordWithFlags() {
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

/// Any handle that was not created is a default stream of the current context.
fn stream(sim: &Sim, handle: usize) -> Status<Stream> {
    let ordinal = sim.current()?;
    let default = Stream { ordinal, flags: 0 };
    Ok(sim.streams.get(&handle).copied().unwrap_or(default))
}

/// The function may call anything, so the simulator is not locked meanwhile.
#[unsafe(no_mangle)]
pub extern "C" fn cuLaunchHostFunc(
    _stream: usize,
    function: extern "C" fn(usize),
    data: usize,
) -> i32 {
    let status = crate::state::when_idle(|_| Ok(()));
    if status == 0 {
        function(data);
    }
    status
}
