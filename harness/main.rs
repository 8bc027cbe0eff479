//! How does this GPU's memory behave? The root `expectations.toml` says where it should diverge.
//!
//! Checks assert what `cuda.h` documents. Where that is silent, they assert only the safe
//! property: an error, and not which one.

mod accounting;
mod alloc;
mod copy;
mod kernel;
mod managed;
mod pinned;
mod pools;
mod raw;
mod watch;

fn main() -> std::process::ExitCode {
    gpu_expect::Harness::new()
        .tests(gpu_expect::tests![
            accounting::free_is_at_most_total,
            accounting::free_falls_and_returns,
            accounting::host_and_device_memory_are_separate,
            alloc::zero_bytes_is_invalid,
            alloc::odd_sizes_are_aligned,
            alloc::blocks_do_not_overlap,
            alloc::pitch_covers_the_width,
            alloc::interior_pointer_finds_its_block,
            alloc::free_of_null_is_harmless,
            alloc::double_free_is_an_error,
            alloc::too_large_is_refused_or_bounded,
            alloc::oversize_100gb,
            alloc::oversize_twice_the_total,
            alloc::oversize_exbibyte,
            alloc::oversize_size_max,
            alloc::oversize_leaves_the_device_usable,
            copy::round_trip,
            copy::device_to_device,
            copy::at_an_offset,
            copy::memset,
            copy::asynchronous,
            kernel::writes_device_memory,
            kernel::writes_mapped_memory,
            kernel::writes_managed_memory,
            kernel::writes_malloc_memory,
            kernel::host_reads_managed_memory_meanwhile,
            kernel::atomics_are_shared_with_the_host,
            kernel::null_write_is_sticky,
            managed::zero_bytes_is_invalid,
            managed::round_trip,
            managed::pointer_is_known_as_managed,
            managed::prefetch,
            pinned::round_trip,
            pinned::mapped_pointer_is_the_host_pointer,
            pinned::register_round_trip,
            pinned::register_twice_is_an_error,
            pinned::unregister_unknown_is_an_error,
            pinned::register_read_only,
            pools::allocate_and_free,
            pools::counters_follow_use,
            pools::trim_releases_memory,
            pools::small_pool_runs_out,
            watch::pooled_aggregation,
            watch::aggregation_with_a_stray_allocation,
        ])
        .run()
}
