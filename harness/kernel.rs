//! Which memory a kernel can reach. The simulator runs no kernels, so these skip there.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use gpu_expect::cudarc::driver::sys::CUresult::CUDA_ERROR_ILLEGAL_ADDRESS;
use gpu_expect::cudarc::driver::{result, sys};
use gpu_expect::{Gpu, TestResult, gpu_test};

use crate::raw::{Block, error_of};

const PTX: &str = concat!(include_str!("count.ptx"), "\0");
/// Enough that the kernel is still running when the host comes to look.
const MANY: u32 = 200_000;

/// Starts a kernel that adds `times` to the number at `counter`. It does not wait.
fn count(gpu: &Gpu, mut counter: u64, mut times: u32) -> TestResult {
    if gpu.is_simulated() {
        return gpu.skip("the simulator runs no kernels");
    }
    // SAFETY: the text ends in a zero byte, and these are the kernel's two parameters.
    unsafe {
        let function = result::module::get_function(
            result::module::load_data(PTX.as_ptr().cast())?,
            c"count".into(),
        )?;
        let mut parameters = [(&raw mut counter).cast(), (&raw mut times).cast()];
        Ok(result::launch_kernel(
            function,
            (1, 1, 1),
            (1, 1, 1),
            0,
            std::ptr::null_mut(),
            &mut parameters,
        )?)
    }
}

/// The counter at the start of a pinned or managed block, set to zero.
fn counter_in(block: &Block) -> &AtomicU32 {
    // SAFETY: the host can reach such a block, which is aligned and long enough.
    let counter = unsafe { AtomicU32::from_ptr(block.address as *mut u32) };
    counter.store(0, SeqCst);
    counter
}

fn counts_to_three(gpu: &Gpu, counter: &AtomicU32) -> TestResult {
    count(gpu, counter.as_ptr() as u64, 3)?;
    gpu.context().synchronize()?;
    assert_eq!(counter.load(SeqCst), 3);
    Ok(())
}

#[gpu_test]
fn writes_device_memory(gpu: &Gpu) -> TestResult {
    let block = Block::device(4)?;
    block.write(0, &[0; 4])?;
    count(gpu, block.address, 3)?;
    assert_eq!(block.read()?, 3u32.to_le_bytes());
    Ok(())
}

#[gpu_test]
fn writes_mapped_memory(gpu: &Gpu) -> TestResult {
    counts_to_three(gpu, counter_in(&Block::pinned(4)?))
}

#[gpu_test]
fn writes_managed_memory(gpu: &Gpu) -> TestResult {
    counts_to_three(gpu, counter_in(&Block::managed(4)?))
}

#[gpu_test]
fn writes_malloc_memory(gpu: &Gpu) -> TestResult {
    counts_to_three(gpu, &Box::new(AtomicU32::new(0)))
}

#[gpu_test]
fn host_reads_managed_memory_meanwhile(gpu: &Gpu) -> TestResult {
    let block = Block::managed(4)?;
    let counter = counter_in(&block);
    count(gpu, block.address, MANY)?;
    assert!(counter.load(SeqCst) <= MANY);
    gpu.context().synchronize()?;
    assert_eq!(counter.load(SeqCst), MANY);
    Ok(())
}

#[gpu_test]
fn atomics_are_shared_with_the_host(gpu: &Gpu) -> TestResult {
    let block = Block::pinned(4)?;
    let (counter, mut own) = (counter_in(&block), 0);
    count(gpu, block.address, MANY)?;
    // SAFETY: it only asks.
    while unsafe { sys::cuStreamQuery(std::ptr::null_mut()) } == sys::CUresult::CUDA_ERROR_NOT_READY
    {
        counter.fetch_add(1, SeqCst);
        own += 1;
    }
    gpu.context().synchronize()?;
    assert_eq!(counter.load(SeqCst), MANY + own, "additions were lost");
    Ok(())
}

#[gpu_test]
fn null_write_is_sticky(gpu: &Gpu) -> TestResult {
    gpu.allow_sticky_error();
    count(gpu, 0, 1)?;
    assert_eq!(
        error_of(gpu.context().synchronize()),
        Some(CUDA_ERROR_ILLEGAL_ADDRESS)
    );
    assert_eq!(error_of(Block::device(1)), Some(CUDA_ERROR_ILLEGAL_ADDRESS));
    Ok(())
}
