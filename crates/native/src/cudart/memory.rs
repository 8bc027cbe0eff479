//! Allocations, pools, copies and fills. Streams are synchronous, so one function serves a
//! call and its asynchronous form.

use crate::driver::{self, is_13};
use crate::status::{INVALID_VALUE, Status, put, require};

const INVALID_DIRECTION: i32 = 21;
const PAGEABLE_MEMORY_ACCESS: i32 = 88;

/// The part of `cudaPointerAttributes` that both versions have.
#[repr(C)]
struct PointerAttributes {
    kind: i32,
    device: i32,
    device_pointer: usize,
    host_pointer: usize,
}

forward! {
    via in_context;
    cudaMemGetInfo => cuMemGetInfo_v2;
    cudaFree => cuMemFree_v2;
    cudaFreeHost => cuMemFreeHost;
    cudaHostRegister => cuMemHostRegister_v2;
    cudaHostUnregister => cuMemHostUnregister;
    cudaHostGetDevicePointer => cuMemHostGetDevicePointer_v2;
    cudaMallocAsync | cudaMallocAsync_ptsz => cuMemAllocAsync;
    cudaMallocFromPoolAsync | cudaMallocFromPoolAsync_ptsz => cuMemAllocFromPoolAsync;
    cudaFreeAsync | cudaFreeAsync_ptsz => cuMemFreeAsync;
    cudaDeviceGetDefaultMemPool => cuDeviceGetDefaultMemPool;
    cudaDeviceGetMemPool => cuDeviceGetMemPool;
    cudaMemGetDefaultMemPool => cuMemGetDefaultMemPool;
    cudaMemGetMemPool => cuMemGetMemPool;
    cudaMemPoolCreate => cuMemPoolCreate;
    cudaMemPoolDestroy => cuMemPoolDestroy;
    cudaMemPoolTrimTo => cuMemPoolTrimTo;
    cudaMemPoolSetAccess => cuMemPoolSetAccess;
    cudaMemPoolGetAttribute => cuMemPoolGetAttribute;
    cudaMemPoolSetAttribute => cuMemPoolSetAttribute;
    cudaMemAdvise | cudaMemAdvise_v2 => cuMemAdvise_v2;
    cudaMemPrefetchAsync_v2 | cudaMemPrefetchAsync_v2_ptsz => cuMemPrefetchAsync_v2;
    cudaMemset | cudaMemset_ptds | cudaMemsetAsync | cudaMemsetAsync_ptsz => cuMemsetD8_v2;
}

api! {
    via in_context;

    // Unlike the driver, the runtime takes a request for nothing.
    fn cudaMalloc(address: *mut usize, len: usize) {
        if len == 0 { put(address, 0) } else { cu!(cuMemAlloc_v2(address, len)) }
    }

    fn cudaMallocManaged(address: *mut usize, len: usize, flags: u32) {
        if len == 0 { put(address, 0) } else { cu!(cuMemAllocManaged(address, len, flags)) }
    }

    fn cudaMallocHost(address: *mut usize, len: usize) {
        if len == 0 { put(address, 0) } else { cu!(cuMemHostAlloc(address, len, 0)) }
    }

    fn cudaHostAlloc(address: *mut usize, len: usize, flags: u32) {
        if len == 0 { put(address, 0) } else { cu!(cuMemHostAlloc(address, len, flags)) }
    }

    fn cudaMallocPitch(address: *mut usize, pitch: *mut usize, width: usize, height: usize) {
        if width == 0 || height == 0 {
            return put(address, 0).and(put(pitch, 0));
        }
        cu!(cuMemAllocPitch_v2(address, pitch, width, height, 4))
    }

    fn cudaMemcpy | cudaMemcpy_ptds | cudaMemcpyAsync | cudaMemcpyAsync_ptsz(
        to: usize, from: usize, len: usize, direction: u32
    ) {
        copy(to, from, len, direction)
    }

    fn cudaMemcpyPeer | cudaMemcpyPeerAsync(to: usize, _card: i32, from: usize, _source: i32, len: usize) {
        cu!(cuMemcpyDtoD_v2(to, from, len))
    }

    fn cudaMemcpy2D | cudaMemcpy2D_ptds | cudaMemcpy2DAsync | cudaMemcpy2DAsync_ptsz(
        to: usize, to_pitch: usize, from: usize, from_pitch: usize,
        width: usize, height: usize, direction: u32
    ) {
        require(width <= to_pitch && width <= from_pitch, INVALID_VALUE)?;
        (0..height).try_for_each(|row| copy(to + row * to_pitch, from + row * from_pitch, width, direction))
    }

    fn cudaMemset2D | cudaMemset2D_ptds | cudaMemset2DAsync | cudaMemset2DAsync_ptsz(
        to: usize, pitch: usize, value: i32, width: usize, height: usize
    ) {
        (0..height).try_for_each(|row| cu!(cuMemsetD8_v2(to + row * pitch, value, width)))
    }

    // Version 12 takes a card, and 13 a `cudaMemLocation`.
    fn cudaMemPrefetchAsync | cudaMemPrefetchAsync_ptsz(address: usize, len: usize, to: usize) {
        match is_13() {
            true => cu!(cuMemPrefetchAsync_v2(address, len, to)),
            false => cu!(cuMemPrefetchAsync(address, len, to)),
        }
    }

    fn cudaPointerGetAttributes(to: *mut PointerAttributes, address: usize) {
        // `CUpointer_attribute`: its type, card, addresses on each side, and whether it is managed.
        let asked = [2_i32, 9, 3, 4, 8];
        let mut values = [0_usize; 5];
        let places = values.each_mut().map(std::ptr::from_mut);
        cu!(cuPointerGetAttributes(asked.len(), asked.as_ptr(), places.as_ptr(), address))?;

        let [kind, device, device_pointer, host_pointer, is_managed] = values;
        put(to, match (kind, is_managed) {
            (0, _) => {
                // A card that has pageable access reaches any memory of the host.
                let mut reaches = 0_i32;
                cu!(cuDeviceGetAttribute(&raw mut reaches, PAGEABLE_MEMORY_ACCESS, driver::device()?))?;
                let device_pointer = if reaches == 0 { 0 } else { address };
                PointerAttributes { kind: 0, device: -2, device_pointer, host_pointer: address }
            }
            (kind, is_managed) => {
                let kind = if is_managed == 0 { kind as i32 } else { 3 };
                PointerAttributes { kind, device: device as i32, device_pointer, host_pointer }
            }
        })
    }
}

/// # Safety
/// A side that is the caller's own memory is valid for `len` bytes.
unsafe fn copy(to: usize, from: usize, len: usize, direction: u32) -> Status {
    // SAFETY: as the caller vouches.
    unsafe {
        match direction {
            1 => cu!(cuMemcpyHtoD_v2(to, from, len)),
            2 => cu!(cuMemcpyDtoH_v2(to, from, len)),
            3 => cu!(cuMemcpyDtoD_v2(to, from, len)),
            0 | 4 => cu!(cuMemcpy(to, from, len)),
            _ => Err(INVALID_DIRECTION),
        }
    }
}
