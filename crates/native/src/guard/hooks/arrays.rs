//! Calls that make and destroy arrays, whose size follows from their shape.

use super::define::{hooks, on_success};
use crate::account::{self, Key, Request};
use crate::config::RAW;
use crate::ledger::Source;

/// `CUDA_ARRAY_DESCRIPTOR`.
#[repr(C)]
struct Flat {
    width: u64,
    height: u64,
    format: u32,
    channels: u32,
}

/// `CUDA_ARRAY3D_DESCRIPTOR`.
#[repr(C)]
struct Solid {
    width: u64,
    height: u64,
    depth: u64,
    format: u32,
    channels: u32,
    flags: u32,
}

/// `sides` of 0 are those that the array does not have.
fn bytes(sides: [u64; 3], format: u32, channels: u32) -> u64 {
    // No format takes more than four bytes for a channel.
    let channel: u64 = match format {
        0x01 | 0x08 => 1,
        0x02 | 0x09 | 0x10 => 2,
        _ => 4,
    };
    let element = channel * u64::from(channels.max(1));
    sides
        .iter()
        .fold(element, |bytes, side| bytes.saturating_mul(*side.max(&1)))
}

impl Solid {
    fn bytes(&self, levels: u32) -> u64 {
        const LAYERED_OR_CUBE: u32 = 0x01 | 0x04;
        // Such an array gets its memory from `cuMemCreate`.
        const SPARSE_OR_DEFERRED: u32 = 0x40 | 0x80;
        if self.flags & SPARSE_OR_DEFERRED != 0 {
            return 0;
        }
        let level = |level: u32| {
            let thinning = if self.flags & LAYERED_OR_CUBE == 0 {
                level
            } else {
                0
            };
            let sides = [
                self.width >> level,
                self.height >> level,
                self.depth >> thinning,
            ];
            bytes(sides, self.format, self.channels)
        };
        (0..levels.clamp(1, 32))
            .map(level)
            .fold(0, u64::saturating_add)
    }
}

/// # Safety
/// `call` fills `array` if it succeeds.
unsafe fn create(name: &'static str, array: *mut u64, len: u64, call: impl FnOnce() -> i32) -> i32 {
    let request = Request {
        name,
        kind: RAW,
        source: Source::Device,
        len,
    };
    // SAFETY: as the caller vouches.
    let handle = || unsafe { *array };
    let status = account::allocate(request, call, || (Key::Address(handle()), len));
    on_success(status, || account::note_array(handle()))
}

hooks! {
    call, name;

    fn cuArrayCreate_v2(array: *mut u64, shape: *const Flat) {
        let size = |shape: &Flat| bytes([shape.width, shape.height, 0], shape.format, shape.channels);
        create(name, array, shape.as_ref().map_or(0, size), call)
    }

    fn cuArray3DCreate_v2(array: *mut u64, shape: *const Solid) {
        create(name, array, shape.as_ref().map_or(0, |shape| shape.bytes(1)), call)
    }

    fn cuMipmappedArrayCreate(array: *mut u64, shape: *const Solid, levels: u32) {
        create(name, array, shape.as_ref().map_or(0, |shape| shape.bytes(levels)), call)
    }

    fn cuArrayDestroy | cuMipmappedArrayDestroy(array: u64) {
        account::free(name, RAW, Key::Address(array), call)
    }
}
