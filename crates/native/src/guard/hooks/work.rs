//! Calls that submit work or wait for it, where a program first meets a sticky error.
//!
//! Their arguments are only passed on. Each is a number or a pointer, and the
//! first six travel in registers, so one shape serves all that have no more.

use super::define::hooks;
use crate::config::SYNC;
use crate::watch;

type Word = usize;

hooks! {
    call, name;

    fn cuCtxSynchronize | cuCtxSynchronize_v2(context: Word) {
        watch::record(name, SYNC, 0);
        call()
    }

    fn cuStreamSynchronize | cuStreamSynchronize_ptsz
        | cuStreamQuery | cuStreamQuery_ptsz
        | cuEventSynchronize | cuEventQuery
        | cuMemcpy | cuMemcpy_ptds
        | cuMemcpyAsync | cuMemcpyAsync_ptsz
        | cuMemcpyHtoD_v2 | cuMemcpyHtoD_v2_ptds
        | cuMemcpyDtoH_v2 | cuMemcpyDtoH_v2_ptds
        | cuMemcpyDtoD_v2 | cuMemcpyDtoD_v2_ptds
        | cuMemcpyHtoDAsync_v2 | cuMemcpyHtoDAsync_v2_ptsz
        | cuMemcpyDtoHAsync_v2 | cuMemcpyDtoHAsync_v2_ptsz
        | cuMemcpyDtoDAsync_v2 | cuMemcpyDtoDAsync_v2_ptsz
        | cuMemsetD8_v2 | cuMemsetD8_v2_ptds
        | cuMemsetD8Async | cuMemsetD8Async_ptsz
        | cuLaunchKernelEx | cuLaunchKernelEx_ptsz
        | cuGraphLaunch | cuGraphLaunch_ptsz(a: Word, b: Word, c: Word, d: Word, e: Word, f: Word) {
        call()
    }

    fn cuLaunchKernel | cuLaunchKernel_ptsz(
        function: Word,
        grid_x: u32, grid_y: u32, grid_z: u32,
        block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: Word, parameters: Word, extra: Word
    ) {
        call()
    }
}
