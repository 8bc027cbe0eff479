//! Stream-ordered allocation. A pool's handle is its index, plus one.

use super::alloc::Location;
use crate::attribute::{CONCURRENT_MANAGED_ACCESS, MEMORY_POOLS};
use crate::gap::gap;
use crate::memory::{Kind, Pool};
use crate::state::Sim;
use crate::status::{INVALID_VALUE, NOT_SUPPORTED, OUT_OF_MEMORY, Status, put, require};

/// The start of `CUmemPoolProps`.
#[repr(C)]
struct Properties {
    allocation_type: i32,
    handle_types: i32,
    location: Location,
    security: usize,
    max_size: u64,
}

api! {
    via in_context as sim;

    fn cuDeviceGetDefaultMemPool | cuDeviceGetMemPool(handle: *mut usize, device: i32) {
        put(handle, default_pool(sim, device)?)
    }

    fn cuMemGetDefaultMemPool | cuMemGetMemPool(
        handle: *mut usize,
        location: *const Location,
        allocation_type: i32
    ) {
        let location = *location.as_ref().ok_or(INVALID_VALUE)?;
        let wanted = Pool { is_default: true, ..new_pool(sim, allocation_type, location)? };
        let pools = &mut sim.memory.pools;
        let known = pools.iter().position(|pool| {
            pool.is_default && pool.kind == wanted.kind && pool.ordinal == wanted.ordinal
        });
        if known.is_none() {
            pools.push(wanted);
        }
        put(handle, known.map_or(pools.len(), |index| index + 1))
    }

    fn cuMemPoolCreate(handle: *mut usize, properties: *const Properties) {
        let properties = properties.as_ref().ok_or(INVALID_VALUE)?;
        let pool = new_pool(sim, properties.allocation_type, properties.location)?;
        sim.memory.pools.push(Pool { max: properties.max_size, ..pool });
        put(handle, sim.memory.pools.len())
    }

    fn cuMemPoolDestroy(handle: usize) {
        require(!pool(sim, handle)?.is_default, INVALID_VALUE)?;
        trim(pool(sim, handle)?, 0);
        Ok(())
    }

    fn cuMemAllocAsync | cuMemAllocAsync_ptsz(address: *mut usize, len: usize, stream: usize) {
        let handle = default_pool(sim, sim.current()?)?;
        put(address, allocate(sim, handle, len)?)
    }

    fn cuMemAllocFromPoolAsync | cuMemAllocFromPoolAsync_ptsz(
        address: *mut usize,
        len: usize,
        handle: usize,
        stream: usize
    ) {
        put(address, allocate(sim, handle, len)?)
    }

    fn cuMemFreeAsync | cuMemFreeAsync_ptsz(address: usize, stream: usize) {
        if address == 0 {
            return Ok(());
        }
        sim.memory.free(address, |block| block.kind.on_device() || block.pool.is_some())
    }

    // Every card can reach all simulated memory.
    fn cuMemPoolSetAccess(handle: usize) {
        pool(sim, handle).map(drop)
    }

    fn cuMemPoolTrimTo(handle: usize, keep: u64) {
        trim(pool(sim, handle)?, keep);
        Ok(())
    }

    fn cuMemPoolGetAttribute(handle: usize, attribute: i32, value: *mut u64) {
        put(value, *counter(pool(sim, handle)?, attribute)?)
    }

    fn cuMemPoolSetAttribute(handle: usize, attribute: i32, value: *const u64) {
        // Where streams are synchronous, the rules for reuse between them change nothing.
        if matches!(attribute, 1..=3) {
            return pool(sim, handle).map(drop);
        }
        let value = *value.as_ref().ok_or(INVALID_VALUE)?;
        // The threshold may be set, and a high-water mark reset.
        require(attribute == 4 || (matches!(attribute, 6 | 8) && value == 0), INVALID_VALUE)?;
        *counter(pool(sim, handle)?, attribute)? = value;
        Ok(())
    }
}

fn default_pool(sim: &Sim, ordinal: i32) -> Status<usize> {
    require(sim.attribute(ordinal, MEMORY_POOLS)? == 1, NOT_SUPPORTED)?;
    Ok(ordinal as usize + 1)
}

/// A pool of this `CUmemAllocationType`. One on the host counts with the current card.
fn new_pool(sim: &Sim, allocation_type: i32, location: Location) -> Status<Pool> {
    const MANAGED: i32 = 2;
    let ordinal = location.device().map_or_else(|| sim.current(), Ok)?;
    default_pool(sim, ordinal)?;
    let kind = match (allocation_type, location.device()) {
        (MANAGED, _) => {
            require(sim.has(ordinal, CONCURRENT_MANAGED_ACCESS), NOT_SUPPORTED)?;
            Kind::Managed
        }
        (_, Some(_)) => Kind::Device,
        (_, None) => Kind::Pinned,
    };
    Ok(Pool {
        ordinal,
        kind,
        ..Pool::default()
    })
}

fn pool(sim: &mut Sim, handle: usize) -> Status<&mut Pool> {
    sim.memory
        .pools
        .get_mut(handle.wrapping_sub(1))
        .ok_or(INVALID_VALUE)
}

/// By `CUmemPool_attribute`.
fn counter(pool: &mut Pool, attribute: i32) -> Status<&mut u64> {
    match attribute {
        4 => Ok(&mut pool.release_threshold),
        5 => Ok(&mut pool.reserved),
        6 => Ok(&mut pool.reserved_high),
        7 => Ok(&mut pool.used),
        8 => Ok(&mut pool.used_high),
        _ => Err(gap(&format!("CUmemPool_attribute {attribute}"))),
    }
}

fn allocate(sim: &mut Sim, handle: usize, len: usize) -> Status<usize> {
    let &mut Pool {
        ordinal,
        kind,
        max,
        used,
        ..
    } = pool(sim, handle)?;
    if len == 0 {
        return Ok(0);
    }
    require(
        max == 0 || used.saturating_add(len as u64) <= max,
        OUT_OF_MEMORY,
    )?;
    let address = sim.allocate(ordinal, kind, len)?;
    sim.memory.assign_to_pool(address, handle - 1);
    let pool = pool(sim, handle)?;
    pool.used += len as u64;
    pool.used_high = pool.used_high.max(pool.used);
    pool.reserved = pool.reserved.max(pool.used);
    pool.reserved_high = pool.reserved_high.max(pool.reserved);
    Ok(address)
}

pub fn trim(pool: &mut Pool, keep: u64) {
    pool.reserved = pool.reserved.min(keep).max(pool.used);
}
