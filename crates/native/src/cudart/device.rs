//! Devices and their properties.

use crate::driver::{self, is_13};
use crate::status::{INVALID_VALUE, put, require};

/// The size of `cudaDeviceProp`, in version 12 and in 13.
const SIZE: [usize; 2] = [1032, 1008];
const NAME_BYTES: usize = 256;
const UUID_AT: usize = 256;
const TOTAL_MEMORY_AT: usize = 288;

/// The attributes that `cudaDeviceProp` repeats, each with its offset in version 12 and in 13.
/// Both hosts are little-endian, so four bytes fill a wider field too. The other fields are 0.
const FIELDS: &[(i32, [usize; 2])] = &[
    (8, [296, 296]),   // sharedMemPerBlock
    (12, [304, 304]),  // regsPerBlock
    (10, [308, 308]),  // warpSize
    (11, [312, 312]),  // memPitch
    (1, [320, 320]),   // maxThreadsPerBlock
    (2, [324, 324]),   // maxThreadsDim[0]
    (3, [328, 328]),   // maxThreadsDim[1]
    (4, [332, 332]),   // maxThreadsDim[2]
    (5, [336, 336]),   // maxGridSize[0]
    (6, [340, 340]),   // maxGridSize[1]
    (7, [344, 344]),   // maxGridSize[2]
    (9, [352, 352]),   // totalConstMem
    (75, [360, 360]),  // major
    (76, [364, 364]),  // minor
    (14, [368, 368]),  // textureAlignment
    (16, [388, 384]),  // multiProcessorCount
    (18, [396, 388]),  // integrated
    (19, [400, 392]),  // canMapHostMemory
    (31, [576, 560]),  // concurrentKernels
    (40, [600, 584]),  // asyncEngineCount
    (41, [604, 588]),  // unifiedAddressing
    (39, [624, 604]),  // maxThreadsPerMultiProcessor
    (83, [652, 636]),  // managedMemory
    (86, [664, 648]),  // hostNativeAtomicSupported
    (88, [672, 652]),  // pageableMemoryAccess
    (89, [676, 656]),  // concurrentManagedAccess
    (100, [704, 680]), // pageableMemoryAccessUsesHostPageTables
    (101, [708, 684]), // directManagedMemAccessFromHost
    (99, [728, 704]),  // hostRegisterSupported
    (113, [736, 712]), // hostRegisterReadOnlySupported
    (115, [744, 720]), // memoryPoolsSupported
];

forward! {
    via any_time;
    cudaDriverGetVersion => cuDriverGetVersion;
}

forward! {
    via after_init;
    cudaGetDeviceCount => cuDeviceGetCount;
    cudaDeviceGetAttribute => cuDeviceGetAttribute;
}

forward! {
    via in_context;
    cudaDeviceSynchronize => cuCtxSynchronize;
    cudaDeviceGetStreamPriorityRange => cuCtxGetStreamPriorityRange;
    cudaThreadExchangeStreamCaptureMode => cuThreadExchangeStreamCaptureMode;
}

api! {
    via after_init;

    fn cudaSetDevice(device: i32) {
        driver::set_device(device)
    }

    fn cudaGetDevice(device: *mut i32) {
        put(device, driver::device()?)
    }

    // They say how to wait, and nothing takes time.
    fn cudaSetDeviceFlags() {
        Ok(())
    }

    fn cudaDeviceReset() {
        cu!(cuDevicePrimaryCtxReset_v2(driver::device()?))
    }

    fn cudaGetDeviceProperties | cudaGetDeviceProperties_v2(to: *mut u8, device: i32) {
        require(!to.is_null(), INVALID_VALUE)?;
        let version = usize::from(is_13());
        to.write_bytes(0, SIZE[version]);
        cu!(cuDeviceGetName(to, NAME_BYTES, device))?;
        cu!(cuDeviceGetUuid_v2(to.add(UUID_AT), device))?;
        cu!(cuDeviceTotalMem_v2(to.add(TOTAL_MEMORY_AT), device))?;
        for (attribute, offsets) in FIELDS {
            cu!(cuDeviceGetAttribute(to.add(offsets[version]), *attribute, device))?;
        }
        Ok(())
    }
}
