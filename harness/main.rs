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

gpu_expect::main!();
