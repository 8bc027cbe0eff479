//! A case from cuDF, rebuilt. An aggregation took its memory from a pool, but for one call that
//! went to the driver and stalled the device each time. Its results were right,
//! so its tests passed.

use std::sync::Arc;

use gpu_expect::cudarc::driver::{CudaStream, DriverError};
use gpu_expect::{Attribute, Gpu, TestResult, gpu_test};

use crate::raw::Block;

/// Sums groups of four. cudarc's buffers come from the device's pool.
fn aggregate(
    stream: &Arc<CudaStream>,
    per_group: impl Fn() -> Result<(), DriverError>,
) -> Result<Vec<u32>, DriverError> {
    let column = stream.clone_htod(&[1u32, 2, 3, 4, 10, 20, 30, 40])?;
    let sum = |group: usize| {
        per_group()?;
        Ok(stream
            .clone_dtoh(&stream.clone_dtod(&column.slice(group * 4..group * 4 + 4))?)?
            .iter()
            .sum::<u32>())
    };
    (0..2).map(sum).collect()
}

#[inline(never)]
fn scratch_outside_the_pool() -> Result<(), DriverError> {
    Block::device(4096)?.write(0, &[0; 4])
}

fn sums_without_allocating(
    gpu: &Gpu,
    per_group: impl Fn() -> Result<(), DriverError>,
) -> TestResult {
    if !gpu.device().has(Attribute::MemoryPools) {
        return gpu.skip("the device has no memory pools");
    }
    let stream = gpu.context().default_stream();
    assert_eq!(
        gpu.forbid_allocations(|| aggregate(&stream, per_group))?,
        [10, 100]
    );
    Ok(())
}

#[gpu_test]
fn pooled_aggregation(gpu: &Gpu) -> TestResult {
    sums_without_allocating(gpu, || Ok(()))
}

/// It fails on purpose, and the manifest demands that the failure names the function.
#[gpu_test]
fn aggregation_with_a_stray_allocation(gpu: &Gpu) -> TestResult {
    sums_without_allocating(gpu, scratch_outside_the_pool)
}
