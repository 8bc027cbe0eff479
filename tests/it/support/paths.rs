//! Where the checkout and the command are.

/// The root of the checkout.
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The `gpu-expect` command.
pub const COMMAND: &str = env!("CARGO_BIN_EXE_gpu-expect");

/// The path of a file in `tests/fixtures`.
pub fn fixture(name: &str) -> String {
    format!("{ROOT}/tests/fixtures/{name}")
}
