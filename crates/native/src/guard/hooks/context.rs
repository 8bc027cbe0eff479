//! Calls that make and destroy contexts, and that begin and end stream captures.

use super::define::{hooks, on_success};
use crate::contexts::{self, Id};
use crate::{captures, own, waiter};

/// `cuStreamEndCapture` leaves the capture open when it answers with these.
const CAPTURE_UNMATCHED: i32 = 903;
const CAPTURE_WRONG_THREAD: i32 = 908;

fn created(context: usize) {
    contexts::acquired(Id::Created(context), context);
}

fn begin_capture(stream: usize, call: impl FnOnce() -> i32) -> i32 {
    captures::begin(stream, || {
        waiter::await_answers();
        call()
    })
}

fn end_capture(stream: usize, status: i32) -> i32 {
    if !matches!(status, CAPTURE_UNMATCHED | CAPTURE_WRONG_THREAD) {
        captures::end(stream);
    }
    status
}

hooks! {
    call, name;

    fn cuDevicePrimaryCtxRetain(context: *mut usize, device: i32) {
        on_success(call(), || contexts::acquired(Id::Primary(device), *context))
    }

    fn cuCtxCreate_v2(context: *mut usize, flags: u32, device: i32) {
        on_success(call(), || created(*context))
    }

    fn cuCtxCreate_v3(context: *mut usize, affinity: usize, count: i32, flags: u32, device: i32) {
        on_success(call(), || created(*context))
    }

    fn cuCtxCreate_v4(context: *mut usize, parameters: usize, flags: u32, device: i32) {
        on_success(call(), || created(*context))
    }

    fn cuDevicePrimaryCtxRelease | cuDevicePrimaryCtxRelease_v2(device: i32) {
        contexts::release(Id::Primary(device), call)
    }

    fn cuDevicePrimaryCtxReset | cuDevicePrimaryCtxReset_v2(device: i32) {
        contexts::destroy(Id::Primary(device), call)
    }

    fn cuGreenCtxCreate(green: *mut usize, resources: usize, device: i32, flags: u32) {
        on_success(call(), || {
            let mut context = 0;
            if own::context_of_green(|get| get(&mut context, *green)) == Some(0) {
                contexts::acquired(Id::Created(*green), context);
            }
        })
    }

    fn cuGreenCtxDestroy | cuCtxDestroy | cuCtxDestroy_v2(context: usize) {
        contexts::release(Id::Created(context), call)
    }

    fn cuStreamBeginCapture | cuStreamBeginCapture_ptsz
        | cuStreamBeginCapture_v2 | cuStreamBeginCapture_v2_ptsz
        | cuStreamBeginCaptureToCig | cuStreamBeginCaptureToCig_ptsz(stream: usize, how: usize) {
        begin_capture(stream, call)
    }

    fn cuStreamBeginCaptureToGraph | cuStreamBeginCaptureToGraph_ptsz
        | cuStreamBeginRecaptureToGraph | cuStreamBeginRecaptureToGraph_ptsz(
        stream: usize, b: usize, c: usize, d: usize, e: usize, f: usize
    ) {
        begin_capture(stream, call)
    }

    fn cuStreamEndCapture | cuStreamEndCapture_ptsz
        | cuStreamEndCaptureToCig | cuStreamEndCaptureToCig_ptsz(stream: usize, graph: usize) {
        end_capture(stream, call())
    }

    fn cuStreamDestroy_v2(stream: usize) {
        on_success(call(), || captures::end(stream))
    }
}
