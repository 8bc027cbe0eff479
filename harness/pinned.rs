//! Page-locked host memory.

use gpu_expect::cudarc::driver::sys::CUresult::{
    CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED,
};
use gpu_expect::cudarc::driver::{DriverError, sys};
use gpu_expect::{TestResult, gpu_test};

use crate::raw::{Block, error_of, pattern};

/// A whole page on every host, the 64 KiB pages of Arm included.
const LEN: usize = 1 << 16;

#[repr(align(65536))]
struct Page([u8; LEN]);

/// Unregisters its page before that is freed.
struct Registered(Box<Page>);

impl Registered {
    fn new() -> Self {
        Self(Box::new(Page([7; LEN])))
    }

    fn register(&mut self, flags: u32) -> Result<(), DriverError> {
        // SAFETY: the page outlives its registration.
        unsafe { sys::cuMemHostRegister_v2(self.0.0.as_mut_ptr().cast(), LEN, flags) }.result()
    }

    fn unregister(&mut self) -> Result<(), DriverError> {
        // SAFETY: no copy is in flight.
        unsafe { sys::cuMemHostUnregister(self.0.0.as_mut_ptr().cast()) }.result()
    }
}

impl Drop for Registered {
    fn drop(&mut self) {
        // It may not be registered.
        let _ = self.unregister();
    }
}

#[gpu_test]
fn round_trip() -> TestResult {
    let (mut on_host, on_device) = (Block::pinned(LEN)?, Block::device(LEN)?);
    // SAFETY: it is pinned, and no kernel runs.
    let bytes = unsafe { on_host.on_host() };
    bytes.copy_from_slice(&pattern(LEN));
    on_device.write(0, bytes)?;
    assert_eq!(on_device.read()?, pattern(LEN));
    Ok(())
}

#[gpu_test]
fn mapped_pointer_is_the_host_pointer() -> TestResult {
    let (block, mut mapped) = (Block::pinned(LEN)?, 0);
    // SAFETY: it writes one address.
    unsafe { sys::cuMemHostGetDevicePointer_v2(&mut mapped, block.address as _, 0) }.result()?;
    assert_eq!(mapped, block.address);
    Ok(())
}

#[gpu_test]
fn register_round_trip() -> TestResult {
    let (mut page, on_device) = (Registered::new(), Block::device(LEN)?);
    page.register(0)?;
    on_device.write(0, &page.0.0)?;
    assert_eq!(on_device.read()?, [7; LEN]);
    Ok(page.unregister()?)
}

#[gpu_test]
fn register_twice_is_an_error() -> TestResult {
    let mut page = Registered::new();
    page.register(0)?;
    assert_eq!(
        error_of(page.register(0)),
        Some(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED)
    );
    Ok(())
}

#[gpu_test]
fn unregister_unknown_is_an_error() -> TestResult {
    assert_eq!(
        error_of(Registered::new().unregister()),
        Some(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED)
    );
    Ok(())
}

#[gpu_test]
fn register_read_only() -> TestResult {
    Ok(Registered::new().register(sys::CU_MEMHOSTREGISTER_READ_ONLY)?)
}
