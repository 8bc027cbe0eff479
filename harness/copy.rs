//! Copies and fills.

use gpu_expect::cudarc::driver::result;
use gpu_expect::{Gpu, TestResult, gpu_test};

use crate::raw::{Block, pattern};

const LEN: usize = 100_003;

#[gpu_test]
fn round_trip(gpu: &Gpu) -> TestResult {
    let stream = gpu.context().default_stream();
    let on_device = stream.clone_htod(&pattern(LEN))?;
    assert_eq!(stream.clone_dtoh(&on_device)?, pattern(LEN));
    Ok(())
}

#[gpu_test]
fn device_to_device() -> TestResult {
    let (from, to) = (Block::device(LEN)?, Block::device(LEN)?);
    from.write(0, &pattern(LEN))?;
    // SAFETY: both blocks are that long.
    unsafe { result::memcpy_dtod_sync(to.address, from.address, LEN) }?;
    assert_eq!(to.read()?, pattern(LEN));
    Ok(())
}

#[gpu_test]
fn at_an_offset() -> TestResult {
    let block = Block::device(6)?;
    block.write(0, &[1; 6])?;
    block.write(3, &[7, 8])?;
    assert_eq!(block.read()?, [1, 1, 1, 7, 8, 1]);
    Ok(())
}

#[gpu_test]
fn memset() -> TestResult {
    let block = Block::device(LEN)?;
    // SAFETY: the block is that long.
    unsafe { result::memset_d8_sync(block.address, 0xa5, LEN) }?;
    assert_eq!(block.read()?, [0xa5; LEN]);
    Ok(())
}

#[gpu_test]
fn asynchronous(gpu: &Gpu) -> TestResult {
    let (stream, block) = (gpu.context().new_stream()?, Block::device(LEN)?);
    let (sent, mut received) = (pattern(LEN), vec![0; LEN]);
    // SAFETY: all three are that long, and outlive the stream's work.
    unsafe {
        result::memcpy_htod_async(block.address, &sent, stream.cu_stream())?;
        result::memcpy_dtoh_async(&mut received, block.address, stream.cu_stream())?;
    }
    stream.synchronize()?;
    assert_eq!(received, sent);
    Ok(())
}
