//! The `CUdevice_attribute`s that change what the simulator does.

pub const INTEGRATED: i32 = 18;
pub const MANAGED_MEMORY: i32 = 83;
pub const CONCURRENT_MANAGED_ACCESS: i32 = 89;
pub const READ_ONLY_HOST_REGISTER: i32 = 113;
pub const MEMORY_POOLS: i32 = 115;
pub const HOST_NUMA_MEMORY_POOLS: i32 = 142;
pub const HOST_MEMORY_POOLS: i32 = 144;
