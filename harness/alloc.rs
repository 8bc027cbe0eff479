//! `cuMemAlloc` and its kin.
//!
//! Every check that may ask for more than the device has is named `oversize_*`, which the manifest
//! never starts where that can take the host down.

use gpu_expect::cudarc::driver::sys::CUresult::{
    CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_OUT_OF_MEMORY,
};
use gpu_expect::cudarc::driver::{result, sys};
use gpu_expect::{Gpu, TestResult, gpu_test};

use crate::raw::{Block, MIB, error_of, pattern};

#[gpu_test]
fn zero_bytes_is_invalid() -> TestResult {
    assert_eq!(error_of(Block::device(0)), Some(CUDA_ERROR_INVALID_VALUE));
    Ok(())
}

#[gpu_test]
fn odd_sizes_are_aligned() -> TestResult {
    let blocks = [1, 3, 255, 257, 4097, MIB + 1].map(Block::device);
    for block in blocks.into_iter().collect::<Result<Vec<_>, _>>()? {
        assert_eq!(block.address % 256, 0, "a block of {} bytes", block.len);
    }
    Ok(())
}

#[gpu_test]
fn blocks_do_not_overlap() -> TestResult {
    let mut blocks = (1..50)
        .map(|size| Block::device(size * 333))
        .collect::<Result<Vec<_>, _>>()?;
    blocks.sort_by_key(|block| block.address);
    assert!(
        blocks
            .windows(2)
            .all(|pair| pair[0].address + pair[0].len as u64 <= pair[1].address)
    );
    Ok(())
}

#[gpu_test]
fn pitch_covers_the_width() -> TestResult {
    let (mut address, mut pitch) = (0, 0);
    // SAFETY: it writes two numbers, and the block is freed once.
    unsafe {
        sys::cuMemAllocPitch_v2(&mut address, &mut pitch, 1001, 7, 4).result()?;
        result::free_sync(address)?;
    }
    assert!(pitch >= 1001 && pitch % 4 == 0, "the pitch is {pitch}");
    Ok(())
}

#[gpu_test]
fn interior_pointer_finds_its_block() -> TestResult {
    let (block, mut base, mut len) = (Block::device(MIB)?, 0, 0);
    // SAFETY: it writes two numbers.
    unsafe { sys::cuMemGetAddressRange_v2(&mut base, &mut len, block.address + 12_345) }
        .result()?;
    assert_eq!((base, len), (block.address, block.len));
    Ok(())
}

#[gpu_test]
fn free_of_null_is_harmless() -> TestResult {
    // SAFETY: it frees nothing.
    Ok(unsafe { result::free_sync(0) }?)
}

#[gpu_test]
fn double_free_is_an_error() -> TestResult {
    let address = Block::device(MIB)?.address;
    // SAFETY: nothing has been allocated since, so the address is nobody's.
    assert!(unsafe { result::free_sync(address) }.is_err());
    Ok(())
}

/// The device-aware twin of [`oversize_100gb`]: it holds on every memory model.
#[gpu_test]
fn too_large_is_refused_or_bounded(gpu: &Gpu) -> TestResult {
    if !gpu.oversize_endangers_host() {
        return refused(gpu.device().memory_bytes() as usize + 1024 * MIB);
    }
    let bound = gpu.safe_allocation_bytes();
    assert!(
        0 < bound && bound <= gpu.device().memory_bytes() / 2,
        "the bound is {bound} bytes"
    );
    Block::device((bound as usize).min(1024 * MIB))?;
    Ok(())
}

fn refused(len: usize) -> TestResult {
    match Block::device(len) {
        Ok(_) => Err(format!("the request was granted: {len} bytes").into()),
        Err(_) => Ok(()),
    }
}

/// The test that this project comes from. It mistakes a capacity for a rule.
#[gpu_test]
fn oversize_100gb() -> TestResult {
    refused(100_000_000_000)
}

#[gpu_test]
fn oversize_twice_the_total(gpu: &Gpu) -> TestResult {
    assert_eq!(
        error_of(Block::device(2 * gpu.device().memory_bytes() as usize)),
        Some(CUDA_ERROR_OUT_OF_MEMORY)
    );
    Ok(())
}

#[gpu_test]
fn oversize_exbibyte() -> TestResult {
    refused(1 << 60)
}

#[gpu_test]
fn oversize_size_max() -> TestResult {
    refused(usize::MAX)
}

#[gpu_test]
fn oversize_leaves_the_device_usable(gpu: &Gpu) -> TestResult {
    refused(2 * gpu.device().memory_bytes() as usize)?;
    let block = Block::device(1000)?;
    block.write(0, &pattern(1000))?;
    assert_eq!(block.read()?, pattern(1000));
    Ok(())
}
