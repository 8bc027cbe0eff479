//! Stream-ordered allocation.

use std::ptr::null_mut;

use gpu_expect::cudarc::driver::sys::CUmemPool_attribute::{self, *};
use gpu_expect::cudarc::driver::{DriverError, result, sys};
use gpu_expect::{Attribute, Gpu, TestError, TestResult, gpu_test};

use crate::raw::{MIB, error_of};

/// `CUmemPoolProps`, whose fields cudarc names differently for each CUDA version.
#[repr(C)]
#[derive(Default)]
struct Properties {
    allocation: u32,
    handles: u32,
    location: [i32; 2],
    security: usize,
    max_size: usize,
    reserved: [u64; 7],
}

/// A pool of the test's own, which keeps what is freed until it is trimmed.
struct Pool(sys::CUmemoryPool);

impl Pool {
    /// A `max_size` of 0 is no limit.
    fn new(gpu: &Gpu, max_size: usize) -> Result<Self, TestError> {
        if !gpu.device().has(Attribute::MemoryPools) {
            gpu.skip("the device has no memory pools")?;
        }
        // Pinned memory, on device 0.
        let (properties, mut pool) = (
            Properties {
                allocation: 1,
                location: [1, 0],
                max_size,
                ..Properties::default()
            },
            null_mut(),
        );
        let mut keep = u64::MAX;
        // SAFETY: the structs have the same layout, and the attribute is a 64-bit number.
        unsafe {
            sys::cuMemPoolCreate(&mut pool, (&raw const properties).cast()).result()?;
            sys::cuMemPoolSetAttribute(
                pool,
                CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                (&raw mut keep).cast(),
            )
            .result()?;
        }
        Ok(Self(pool))
    }

    /// Calls `meanwhile` with the address of a block, which is then freed.
    fn with_block<T>(
        &self,
        len: usize,
        meanwhile: impl FnOnce(u64) -> Result<T, DriverError>,
    ) -> Result<T, DriverError> {
        let mut address = 0;
        // SAFETY: the block is freed once, in the stream's order.
        unsafe {
            sys::cuMemAllocFromPoolAsync(&mut address, len, self.0, null_mut()).result()?;
            let value = meanwhile(address);
            result::free_async(address, null_mut())?;
            result::stream::synchronize(null_mut())?;
            value
        }
    }

    fn counter(&self, attribute: CUmemPool_attribute) -> Result<usize, DriverError> {
        let mut value = 0u64;
        // SAFETY: counters are 64-bit numbers.
        unsafe { sys::cuMemPoolGetAttribute(self.0, attribute, (&raw mut value).cast()) }
            .result()?;
        Ok(value as usize)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: its blocks are freed.
        unsafe { sys::cuMemPoolDestroy(self.0) };
    }
}

#[gpu_test]
fn allocate_and_free(gpu: &Gpu) -> TestResult {
    let mut bytes = [0u8; 3];
    // SAFETY: the block is longer than both copies.
    Pool::new(gpu, 0)?.with_block(MIB, |address| unsafe {
        result::memcpy_htod_sync(address, &[1u8, 2, 3])?;
        result::memcpy_dtoh_sync(&mut bytes, address)
    })?;
    assert_eq!(bytes, [1, 2, 3]);
    Ok(())
}

#[gpu_test]
fn counters_follow_use(gpu: &Gpu) -> TestResult {
    let pool = Pool::new(gpu, 0)?;
    assert!(
        pool.with_block(8 * MIB, |_| pool.counter(CU_MEMPOOL_ATTR_USED_MEM_CURRENT))? >= 8 * MIB
    );
    assert_eq!(pool.counter(CU_MEMPOOL_ATTR_USED_MEM_CURRENT)?, 0);
    assert!(pool.counter(CU_MEMPOOL_ATTR_USED_MEM_HIGH)? >= 8 * MIB);
    Ok(())
}

#[gpu_test]
fn trim_releases_memory(gpu: &Gpu) -> TestResult {
    let pool = Pool::new(gpu, 0)?;
    pool.with_block(64 * MIB, Ok)?;
    assert!(pool.counter(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)? >= 64 * MIB);
    // SAFETY: the pool is live.
    unsafe { sys::cuMemPoolTrimTo(pool.0, 0) }.result()?;
    assert_eq!(pool.counter(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)?, 0);
    Ok(())
}

/// A real out-of-memory error that is safe on every memory model.
#[gpu_test]
fn small_pool_runs_out(gpu: &Gpu) -> TestResult {
    let pool = Pool::new(gpu, 64 * MIB)?;
    assert_eq!(
        error_of(pool.with_block(256 * MIB, Ok)),
        Some(sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY)
    );
    pool.with_block(MIB, Ok)?;
    Ok(())
}
