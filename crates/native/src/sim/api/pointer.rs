//! What the driver knows of an address.

use crate::gap::gap;
use crate::memory::Kind;
use crate::state::Sim;
use crate::status::{INVALID_VALUE, Status, put, require};

// `CUpointer_attribute`.
const CONTEXT: i32 = 1;
const MEMORY_TYPE: i32 = 2;
const DEVICE_POINTER: i32 = 3;
const HOST_POINTER: i32 = 4;
const IS_MANAGED: i32 = 8;
const DEVICE_ORDINAL: i32 = 9;
const RANGE_START: i32 = 11;
const RANGE_SIZE: i32 = 12;

// `CUmemorytype`.
const ON_HOST: u32 = 1;
const ON_DEVICE: u32 = 2;

api! {
    via after_init as sim;

    fn cuPointerGetAttribute(value: *mut u8, attribute: i32, address: usize) {
        answer(sim, value, attribute, address)
    }

    fn cuPointerGetAttributes(
        count: u32,
        attributes: *const i32,
        values: *const *mut u8,
        address: usize
    ) {
        require(!attributes.is_null() && !values.is_null(), INVALID_VALUE)?;
        for index in 0..count as usize {
            let (attribute, value) = (*attributes.add(index), *values.add(index));
            match answer(sim, value, attribute, address) {
                // This form answers 0 for an address that it does not know.
                Err(INVALID_VALUE) if !value.is_null() => value.write_bytes(0, width(attribute)),
                answered => answered?,
            }
        }
        Ok(())
    }
}

/// The size of an attribute's value.
fn width(attribute: i32) -> usize {
    match attribute {
        IS_MANAGED => 1,
        CONTEXT | DEVICE_POINTER | HOST_POINTER | RANGE_START | RANGE_SIZE => 8,
        MEMORY_TYPE | DEVICE_ORDINAL => 4,
        _ => 0,
    }
}

/// # Safety
/// `value` is null or valid for writing that attribute.
unsafe fn answer(sim: &Sim, value: *mut u8, attribute: i32, address: usize) -> Status {
    let (start, block) = sim.memory.check(address, 0)?;
    let on_host = matches!(block.kind, Kind::Pinned | Kind::Registered);
    // SAFETY: as the caller vouches; each arm writes the type that `cuda.h` gives.
    unsafe {
        match attribute {
            CONTEXT => put(value.cast(), Sim::context_of(block.ordinal)),
            MEMORY_TYPE => put(value.cast(), if on_host { ON_HOST } else { ON_DEVICE }),
            HOST_POINTER if block.kind.on_device() => Err(INVALID_VALUE),
            DEVICE_POINTER | HOST_POINTER => put(value.cast(), address),
            IS_MANAGED => put(value, u8::from(block.kind == Kind::Managed)),
            DEVICE_ORDINAL => put(value.cast(), block.ordinal),
            RANGE_START => put(value.cast(), start),
            RANGE_SIZE => put(value.cast(), block.len),
            _ => Err(gap(&format!("cuPointerGetAttribute({attribute})"))),
        }
    }
}
