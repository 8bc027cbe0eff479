//! What `cuMemGetInfo` reports.

use gpu_expect::cudarc::driver::result::mem_get_info;
use gpu_expect::{Gpu, TestResult, gpu_test};

use crate::raw::{Block, MIB};

/// Large enough to stand out from the driver's own use, and small enough for any host.
const LEN: usize = 256 * MIB;

#[gpu_test]
fn free_is_at_most_total(gpu: &Gpu) -> TestResult {
    let (free, total) = mem_get_info()?;
    assert!(
        0 < free && free <= total && total as u64 <= gpu.device().memory_bytes(),
        "{free} of {total} bytes are free"
    );
    Ok(())
}

#[gpu_test]
fn free_falls_and_returns() -> TestResult {
    let before = mem_get_info()?.0;
    let block = Block::device(LEN)?;
    let during = mem_get_info()?.0;
    drop(block);
    let after = mem_get_info()?.0;
    assert!(
        during + LEN / 2 < before && during + LEN / 2 < after,
        "free memory did not follow: {before}, {during}, {after}"
    );
    Ok(())
}

/// The defining divergence of unified memory.
#[gpu_test]
fn host_and_device_memory_are_separate() -> TestResult {
    let before = mem_get_info()?.0;
    let _on_host = Block::pinned(LEN)?;
    let taken = before.saturating_sub(mem_get_info()?.0);
    assert!(
        taken < LEN / 2,
        "a host allocation took device memory: {taken} bytes"
    );
    Ok(())
}
