//! Calls that allocate and free.

use super::define::{hooks, on_success};
use crate::account::{self, Key, Request};
use crate::config::{POOLED, RAW};
use crate::ledger::Source;
use crate::{own, sys};

/// The driver pads each row of a pitched allocation to at most this.
const PITCH: u64 = 512;

/// The start of `CUmemAllocationProp` and of `CUmemPoolProps`.
#[repr(C)]
struct Properties {
    allocation_type: i32,
    handle_types: i32,
    location_type: i32,
}

/// Where memory of a `CUmemAllocationType` at a `CUmemLocationType` comes from.
fn source_of(allocation_type: i32, location_type: i32) -> Source {
    const MANAGED: i32 = 2;
    const DEVICE: i32 = 1;
    const DEVICE_LOCALITY_DOMAIN: i32 = 6;
    match location_type {
        DEVICE | DEVICE_LOCALITY_DOMAIN if allocation_type != MANAGED => Source::Device,
        _ => Source::Host,
    }
}

impl Properties {
    fn source(&self) -> Source {
        source_of(self.allocation_type, self.location_type)
    }
}

/// The pool of the current device, or 0.
fn current_pool() -> usize {
    let (mut device, mut pool) = (0, 0);
    if own::get_device(|get| get(&mut device)) == Some(0) {
        own::pool_of_device(|get| get(&mut pool, device));
    }
    pool
}

/// What a pool has kept of the memory that was freed.
fn reserve_of(pool: usize) -> u64 {
    const RESERVED: i32 = 5;
    const USED: i32 = 7;
    let ask = |attribute| {
        let mut bytes = 0;
        let is_told =
            pool != 0 && own::pool_attribute(|get| get(pool, attribute, &mut bytes)) == Some(0);
        is_told.then_some(bytes)
    };
    match ask(RESERVED).zip(ask(USED)) {
        Some((reserved, used)) => reserved.saturating_sub(used),
        None => account::freed_into_pools(),
    }
}

hooks! {
    call, name;

    fn cuMemAlloc_v2(address: *mut u64, len: u64) {
        let request = Request { name, kind: RAW, source: Source::Device, len };
        account::allocate(request, call, || (Key::Address(*address), len))
    }

    fn cuMemAllocPitch_v2(address: *mut u64, pitch: *mut u64, width: u64, rows: u64, unit: u32) {
        // The driver says how long a row is only afterwards.
        let row = width.checked_next_multiple_of(PITCH).unwrap_or(u64::MAX);
        let len = row.saturating_mul(rows);
        let request = Request { name, kind: RAW, source: Source::Device, len };
        let made = || (Key::Address(*address), (*pitch).saturating_mul(rows));
        account::allocate(request, call, made)
    }

    fn cuMemAllocManaged | cuMemHostAlloc(address: *mut u64, len: u64, flags: u32) {
        let request = Request { name, kind: RAW, source: Source::Host, len };
        account::allocate(request, call, || (Key::Address(*address), len))
    }

    fn cuMemAllocHost_v2(address: *mut u64, len: u64) {
        let request = Request { name, kind: RAW, source: Source::Host, len };
        account::allocate(request, call, || (Key::Address(*address), len))
    }

    fn cuMemHostRegister_v2(address: u64, len: u64, flags: u32) {
        let request = Request { name, kind: RAW, source: Source::Host, len };
        let resident = || sys::resident_bytes(address, len);
        account::allocate_over(request, resident, call, || (Key::Address(address), len))
    }

    fn cuMemAllocAsync | cuMemAllocAsync_ptsz(address: *mut u64, len: u64, stream: usize) {
        let request = Request { name, kind: POOLED, source: Source::Device, len };
        let resident = || reserve_of(current_pool());
        account::allocate_over(request, resident, call, || (Key::Address(*address), len))
    }

    fn cuMemAllocFromPoolAsync | cuMemAllocFromPoolAsync_ptsz(
        address: *mut u64,
        len: u64,
        pool: usize,
        stream: usize
    ) {
        let request = Request { name, kind: POOLED, source: account::source_of_pool(pool), len };
        account::allocate_over(request, || reserve_of(pool), call, || (Key::Address(*address), len))
    }

    fn cuMemGetInfo_v2(free: *mut u64, total: *mut u64) {
        let (mut no_free, mut no_total) = (0, 0);
        on_success(call(), || {
            let free = free.as_mut().unwrap_or(&mut no_free);
            account::limit_info(free, total.as_mut().unwrap_or(&mut no_total));
        })
    }

    fn cuMemPoolCreate(pool: *mut usize, properties: *const Properties) {
        on_success(call(), || account::note_pool(*pool, (*properties).source()))
    }

    fn cuMemGetDefaultMemPool | cuMemGetMemPool(
        pool: *mut usize,
        location_type: *const i32,
        allocation_type: i32
    ) {
        let source = || source_of(allocation_type, *location_type);
        on_success(call(), || account::note_pool(*pool, source()))
    }

    fn cuMemPoolDestroy(pool: usize) {
        // Before the call, after which another pool may get its handle.
        account::note_pool(pool, Source::Device);
        call()
    }

    fn cuMemCreate(handle: *mut u64, len: u64, properties: *const Properties, flags: u64) {
        let source = properties.as_ref().map_or(Source::Device, Properties::source);
        let request = Request { name, kind: RAW, source, len };
        account::allocate(request, call, || (Key::Handle(*handle), len))
    }

    fn cuMemRetainAllocationHandle(handle: *mut u64, address: u64) {
        on_success(call(), || account::retain(*handle, address))
    }

    fn cuMemMap(address: u64, len: u64, offset: u64, handle: u64, flags: u64) {
        on_success(call(), || account::map(address, len, handle))
    }

    fn cuMemUnmap(address: u64, len: u64) {
        on_success(call(), || account::unmap(address, len))
    }

    fn cuMemRelease(handle: u64) {
        account::free(name, RAW, Key::Handle(handle), call)
    }

    fn cuMemFree_v2 | cuMemFreeHost | cuMemHostUnregister(address: u64) {
        account::free(name, RAW, Key::Address(address), call)
    }

    fn cuMemFreeAsync | cuMemFreeAsync_ptsz(address: u64, stream: usize) {
        account::free(name, POOLED, Key::Address(address), call)
    }
}
