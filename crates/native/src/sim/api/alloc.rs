//! Device, managed and pinned allocations.

use crate::attribute::{
    CONCURRENT_MANAGED_ACCESS, MANAGED_MEMORY, PAGEABLE_MEMORY_ACCESS, READ_ONLY_HOST_REGISTER,
};
use crate::memory::Kind;
use crate::state::Sim;
use crate::status::{
    INVALID_DEVICE, INVALID_VALUE, NOT_SUPPORTED, OUT_OF_MEMORY, Status, put, require,
};

const ALREADY_REGISTERED: i32 = 712;
const NOT_REGISTERED: i32 = 713;
const REGISTER_READ_ONLY: u32 = 0x8;

/// `CUmemLocation`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Location {
    pub kind: i32,
    pub id: i32,
}

impl Location {
    pub fn device(self) -> Option<i32> {
        (self.kind == 1).then_some(self.id)
    }
}

api! {
    via in_context as sim;

    fn cuMemGetInfo_v2(free: *mut u64, total: *mut u64) {
        let ordinal = sim.current()?;
        put(free, sim.free_bytes(ordinal)?)?;
        put(total, sim.card(ordinal)?.bytes)
    }

    fn cuMemAlloc_v2(address: *mut usize, len: usize) {
        allocate(sim, address, Kind::Device, len)
    }

    fn cuMemAllocPitch_v2(
        address: *mut usize,
        pitch: *mut usize,
        width: usize,
        height: usize,
        element: u32
    ) {
        require(matches!(element, 4 | 8 | 16), INVALID_VALUE)?;
        let row = width.checked_next_multiple_of(512).ok_or(OUT_OF_MEMORY)?;
        put(pitch, row)?;
        allocate(sim, address, Kind::Device, row.saturating_mul(height))
    }

    fn cuMemAllocManaged(address: *mut usize, len: usize, flags: u32) {
        require(sim.has(sim.current()?, MANAGED_MEMORY), NOT_SUPPORTED)?;
        require(matches!(flags, 1 | 2), INVALID_VALUE)?;
        allocate(sim, address, Kind::Managed, len)
    }

    fn cuMemFree_v2(address: usize) {
        if address == 0 {
            return Ok(());
        }
        sim.memory.free(address, |block| {
            matches!(block.kind, Kind::Device | Kind::Managed) || block.pool.is_some()
        })
    }

    fn cuMemAllocHost_v2(address: *mut usize, len: usize) {
        allocate(sim, address, Kind::Pinned, len)
    }

    fn cuMemHostAlloc(address: *mut usize, len: usize, flags: u32) {
        allocate(sim, address, Kind::Pinned, len)
    }

    fn cuMemFreeHost(address: usize) {
        if address == 0 {
            return Ok(());
        }
        sim.memory.free(address, |block| block.kind == Kind::Pinned)
    }

    fn cuMemHostRegister_v2(address: usize, len: usize, flags: u32) {
        require(address != 0, INVALID_VALUE)?;
        let read_only = flags & REGISTER_READ_ONLY != 0;
        require(!read_only || sim.has(sim.current()?, READ_ONLY_HOST_REGISTER), NOT_SUPPORTED)?;
        require(!sim.memory.overlaps(address, len), ALREADY_REGISTERED)?;
        sim.register(address, len)
    }

    fn cuMemHostUnregister(address: usize) {
        let freed = sim.memory.free(address, |block| block.kind == Kind::Registered);
        freed.map_err(|_| NOT_REGISTERED)
    }

    fn cuMemHostGetDevicePointer_v2(mapped: *mut usize, address: usize, flags: u32) {
        require(!sim.memory.check(address, 0)?.1.kind.on_device(), INVALID_VALUE)?;
        put(mapped, address)
    }

    fn cuMemGetAddressRange_v2(base: *mut usize, len: *mut usize, address: usize) {
        let (start, block) = sim.memory.check(address, 0)?;
        // Both are optional.
        let _ = (put(base, start), put(len, block.len));
        Ok(())
    }

    fn cuMemPrefetchAsync(address: usize, len: usize, device: i32, stream: usize) {
        prefetch(sim, address, len, (device >= 0).then_some(device))
    }

    fn cuMemPrefetchAsync_v2(address: usize, len: usize, to: Location, flags: u32, stream: usize) {
        prefetch(sim, address, len, to.device())
    }

    fn cuMemAdvise | cuMemAdvise_v2(address: usize, len: usize) {
        may_migrate(sim, address, len)
    }
}

/// # Safety
/// `address` is null or valid for writing.
unsafe fn allocate(sim: &mut Sim, address: *mut usize, kind: Kind, len: usize) -> Status {
    require(!address.is_null(), INVALID_VALUE)?;
    let block = sim.allocate(sim.current()?, kind, len)?;
    // SAFETY: as the caller vouches.
    unsafe { put(address, block) }
}

/// Managed memory takes advice and prefetches. So does that of `malloc`, on a card that reaches it.
fn may_migrate(sim: &Sim, address: usize, len: usize) -> Status {
    let may = match sim.memory.find(address) {
        Some(_) => sim.memory.check(address, len)?.1.kind == Kind::Managed,
        None => address != 0 && sim.has(sim.current()?, PAGEABLE_MEMORY_ACCESS),
    };
    require(may, INVALID_VALUE)
}

fn prefetch(sim: &Sim, address: usize, len: usize, device: Option<i32>) -> Status {
    may_migrate(sim, address, len)?;
    require(
        sim.has(
            device.map_or_else(|| sim.current(), Ok)?,
            CONCURRENT_MANAGED_ACCESS,
        ),
        INVALID_DEVICE,
    )
}
