//! The `CUdevice_attribute`s that change what the simulator does.

pub const INTEGRATED: i32 = 18;
pub const MANAGED_MEMORY: i32 = 83;
pub const PAGEABLE_MEMORY_ACCESS: i32 = 88;
pub const CONCURRENT_MANAGED_ACCESS: i32 = 89;
pub const READ_ONLY_HOST_REGISTER: i32 = 113;
pub const MEMORY_POOLS: i32 = 115;
pub const HOST_NUMA_MEMORY_POOLS: i32 = 142;
pub const HOST_MEMORY_POOLS: i32 = 144;

/// The value of an attribute that no profile gives.
pub fn usual(attribute: i32) -> Option<i32> {
    Some(match attribute {
        // The limits of a block and of a grid are the same on every supported card.
        1..=3 => 1024,
        4 => 64,
        5 | 11 => i32::MAX,
        6 | 7 => 65535,
        8 => 48 << 10,
        9 | 12 => 64 << 10,
        10 => 32,
        14 => 512,
        // Mapped host memory, concurrent kernels, unified addressing, and registered host memory.
        19 | 31 | 41 | 99 => 1,
        // These differ from card to card, but a program may divide by them: the multiprocessors,
        // their threads, and the copy engines.
        16 => 48,
        39 => 1536,
        40 => 1,
        // No simulated card is shared by MPS.
        133 => 0,
        _ => return None,
    })
}
