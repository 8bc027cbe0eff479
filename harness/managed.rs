//! Managed memory. All sizes are small: asking for more than a card has free can hang it.

use gpu_expect::cudarc::driver::sys;
use gpu_expect::{Gpu, TestResult, gpu_test};

use crate::raw::{Block, MIB, error_of, pattern};

#[gpu_test]
fn zero_bytes_is_invalid() -> TestResult {
    assert_eq!(
        error_of(Block::managed(0)),
        Some(sys::CUresult::CUDA_ERROR_INVALID_VALUE)
    );
    Ok(())
}

#[gpu_test]
fn round_trip() -> TestResult {
    let mut block = Block::managed(5000)?;
    // SAFETY: it is managed, and no kernel runs.
    unsafe { block.on_host() }.copy_from_slice(&pattern(5000));
    assert_eq!(block.read()?, pattern(5000));
    Ok(())
}

#[gpu_test]
fn pointer_is_known_as_managed() -> TestResult {
    for (block, wanted) in [(Block::managed(MIB)?, 1), (Block::device(MIB)?, 0)] {
        let (mut is_managed, attribute) = (
            0u32,
            sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_IS_MANAGED,
        );
        // SAFETY: the attribute fits the place given for it.
        unsafe {
            sys::cuPointerGetAttribute((&raw mut is_managed).cast(), attribute, block.address)
        }
        .result()?;
        assert_eq!(is_managed, wanted);
    }
    Ok(())
}

#[gpu_test]
fn prefetch(gpu: &Gpu) -> TestResult {
    type Prefetch = unsafe extern "C" fn(u64, usize, i32, sys::CUstream) -> sys::CUresult;
    let block = Block::managed(MIB)?;
    block.write(0, &pattern(MIB))?;
    // SAFETY: this is the call's first form, which every driver has, though
    // CUDA 13's header drops it.
    unsafe {
        sys::culib().get::<Prefetch>(b"cuMemPrefetchAsync")?(
            block.address,
            MIB,
            0,
            std::ptr::null_mut(),
        )
    }
    .result()?;
    gpu.context().synchronize()?;
    assert_eq!(block.read()?, pattern(MIB));
    Ok(())
}
