//! What the runner and the guard agree on.

use std::ffi::c_void;

pub const VARIABLE: &str = "GPU_EXPECT_GUARD";
/// A path that leads to the runner's end of the output, for processes other than the test program.
pub const CHANNEL: &str = "GPU_EXPECT_GUARD_CHANNEL";
/// The test program's file name. The first process of that name speaks on its own standard output.
pub const PROGRAM: &str = "GPU_EXPECT_GUARD_PROGRAM";

/// Frame: the test program has the guard. Its text is empty, or says why the guard cannot count.
pub const ATTACHED: &str = "attached";
/// Frame: allocations since the last such frame, live bytes before them, and the peak since.
pub const USAGE: &str = "usage";
/// Frame: a request was refused.
pub const REFUSED: &str = "refused";
/// Frame: a C or C++ test made a call that it had forbidden.
pub const VIOLATION: &str = "violation";

/// Kinds of watched call, as bits. `include/gpu_expect.h` has the same values.
pub const RAW: u32 = 1;
pub const POOLED: u32 = 2;
pub const SYNC: u32 = 4;

/// Receives one call when a watch ends: the caller's context, the function, bytes and backtrace.
pub type EachCall = unsafe extern "C" fn(*mut c_void, *const u8, usize, u64, *const u8, usize);

#[derive(Clone)]
pub struct Config {
    pub token: String,
    /// The most live bytes that may come out of host memory, over all processes of the ledger.
    pub budget: u64,
    /// Device memory beyond this comes out of host memory: 0 on unified memory, the card's size
    /// under WSL, and `u64::MAX` elsewhere.
    pub card: u64,
    /// Whether `MemAvailable` bounds the budget too.
    pub real: bool,
    /// Report that the guard is attached, and exit before `main`.
    pub check_only: bool,
    pub ledger: String,
}

impl Config {
    pub fn encode(&self) -> String {
        let Self {
            token,
            budget,
            card,
            real,
            check_only,
            ledger,
        } = self;
        format!("{token} {budget} {card} {real} {check_only} {ledger}")
    }

    pub fn decode(text: &str) -> Option<Self> {
        let mut words = text.splitn(6, ' ');
        Some(Self {
            token: words.next()?.to_owned(),
            budget: words.next()?.parse().ok()?,
            card: words.next()?.parse().ok()?,
            real: words.next()?.parse().ok()?,
            check_only: words.next()?.parse().ok()?,
            ledger: words.next()?.to_owned(),
        })
    }
}

/// The failure of a test that made `count` forbidden calls, told by the first of them.
pub fn violation(count: usize, function: &str, bytes: u64, backtrace: &str) -> String {
    let size = if bytes > 0 {
        format!(" of {bytes} bytes")
    } else {
        String::new()
    };
    let more = if count > 1 {
        format!(", and {} more", count - 1)
    } else {
        String::new()
    };
    format!("forbidden driver call: {function}{size}{more}\ncalled from:\n{backtrace}")
}
