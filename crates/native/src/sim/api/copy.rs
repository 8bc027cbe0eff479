//! Copies and fills. An asynchronous form takes one more argument, its stream, which a
//! synchronous simulator need not read; so one function serves both.

use crate::state::Sim;
use crate::status::{INVALID_VALUE, Status, require};

api! {
    via in_context as sim;

    fn cuMemcpyHtoD_v2 | cuMemcpyHtoDAsync_v2(to: usize, from: usize, len: usize) {
        copy(sim, Side::Device(to), Side::Any(from), len)
    }

    fn cuMemcpyDtoH_v2 | cuMemcpyDtoHAsync_v2(to: usize, from: usize, len: usize) {
        copy(sim, Side::Any(to), Side::Device(from), len)
    }

    fn cuMemcpyDtoD_v2 | cuMemcpyDtoDAsync_v2(to: usize, from: usize, len: usize) {
        copy(sim, Side::Device(to), Side::Device(from), len)
    }

    fn cuMemcpyPeer | cuMemcpyPeerAsync(
        to: usize,
        to_context: usize,
        from: usize,
        from_context: usize,
        len: usize
    ) {
        copy(sim, Side::Device(to), Side::Device(from), len)
    }

    fn cuMemcpy | cuMemcpyAsync(to: usize, from: usize, len: usize) {
        copy(sim, Side::Any(to), Side::Any(from), len)
    }

    fn cuMemsetD8_v2 | cuMemsetD8Async(to: usize, value: u8, count: usize) {
        fill(sim, to, value, count)
    }

    fn cuMemsetD16_v2 | cuMemsetD16Async(to: usize, value: u16, count: usize) {
        fill(sim, to, value, count)
    }

    fn cuMemsetD32_v2 | cuMemsetD32Async(to: usize, value: u32, count: usize) {
        fill(sim, to, value, count)
    }
}

enum Side {
    /// Must be an allocation of ours.
    Device(usize),
    /// May be the caller's own memory.
    Any(usize),
}

impl Side {
    /// The address, and whether it must be checked as one of our allocations.
    fn resolve(self, sim: &Sim) -> Status<(usize, bool)> {
        match self {
            Side::Device(address) => Ok((address, true)),
            Side::Any(0) => Err(INVALID_VALUE),
            Side::Any(address) => Ok((address, sim.memory.find(address).is_some())),
        }
    }
}

/// # Safety
/// A side that is the caller's own memory is valid for `len` bytes.
unsafe fn copy(sim: &mut Sim, to: Side, from: Side, len: usize) -> Status {
    if len == 0 {
        return Ok(());
    }
    let ((to, to_ours), (from, from_ours)) = (to.resolve(sim)?, from.resolve(sim)?);
    if from_ours {
        sim.memory.check(from, len)?;
    }
    if to_ours {
        sim.will_write(to, len)?;
    }
    // SAFETY: our ranges were checked, and the caller vouches for its own.
    unsafe { (to as *mut u8).copy_from(from as *const u8, len) };
    Ok(())
}

fn fill<T: Copy + Into<u32>>(sim: &mut Sim, to: usize, value: T, count: usize) -> Status {
    let len = count.checked_mul(size_of::<T>()).ok_or(INVALID_VALUE)?;
    require(to.is_multiple_of(size_of::<T>()), INVALID_VALUE)?;
    if len == 0 || (value.into() == 0 && sim.memory.zero(to, len)?) {
        return Ok(());
    }
    sim.will_write(to, len)?;
    // SAFETY: the range is aligned and lies in one allocation.
    unsafe { std::slice::from_raw_parts_mut(to as *mut T, count) }.fill(value);
    Ok(())
}
