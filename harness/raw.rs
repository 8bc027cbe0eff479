//! Blocks of memory straight from the driver. cudarc's own `alloc` would go through a pool.

use gpu_expect::cudarc::driver::{DriverError, result, sys};

pub const MIB: usize = 1 << 20;

/// Freed when it is dropped.
pub struct Block {
    pub address: u64,
    pub len: usize,
    pinned: bool,
}

impl Block {
    pub fn device(len: usize) -> Result<Self, DriverError> {
        // SAFETY: the memory is only reached through this type.
        let address = unsafe { result::malloc_sync(len) }?;
        Ok(Self {
            address,
            len,
            pinned: false,
        })
    }

    pub fn managed(len: usize) -> Result<Self, DriverError> {
        // SAFETY: as above.
        let address =
            unsafe { result::malloc_managed(len, sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL) }?;
        Ok(Self {
            address,
            len,
            pinned: false,
        })
    }

    /// Host memory that is locked, and mapped for the device.
    pub fn pinned(len: usize) -> Result<Self, DriverError> {
        // SAFETY: as above.
        let address = unsafe { result::malloc_host(len, sys::CU_MEMHOSTALLOC_DEVICEMAP) }?;
        Ok(Self {
            address: address as u64,
            len,
            pinned: true,
        })
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) -> Result<(), DriverError> {
        assert!(offset + bytes.len() <= self.len);
        // SAFETY: the range is inside the block.
        unsafe { result::memcpy_htod_sync(self.address + offset as u64, bytes) }
    }

    pub fn read(&self) -> Result<Vec<u8>, DriverError> {
        let mut bytes = vec![0; self.len];
        // SAFETY: the range is the block.
        unsafe { result::memcpy_dtoh_sync(&mut bytes, self.address) }?;
        Ok(bytes)
    }

    /// # Safety
    /// The block is pinned or managed, and no kernel is using it.
    pub unsafe fn on_host(&mut self) -> &mut [u8] {
        // SAFETY: as the caller vouches.
        unsafe { std::slice::from_raw_parts_mut(self.address as *mut u8, self.len) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the block is live. After a sticky error this fails, and the process is replaced.
        let _ = unsafe {
            if self.pinned {
                result::free_host(self.address as _)
            } else {
                result::free_sync(self.address)
            }
        };
    }
}

/// Bytes that differ from their neighbours.
pub fn pattern(len: usize) -> Vec<u8> {
    (0..len).map(|index| (index % 251) as u8).collect()
}

pub fn error_of<T>(result: Result<T, DriverError>) -> Option<sys::CUresult> {
    result.err().map(|error| error.0)
}
