//! What the runner and the guard agree on.

use std::ffi::c_void;

/// The variables that begin so go on to every child, whatever environment it is given.
pub const PREFIXES: [&str; 3] = [
    "GPU_EXPECT_GUARD",
    "GPU_EXPECT_WITHHELD",
    "GPU_EXPECT_SIMULATOR",
];
/// So do these items of lists, each as `NAME=ITEM` with a [`SEPARATOR`] after it.
pub const LISTS: &str = "GPU_EXPECT_GUARD_LISTS";
/// If set, the program is being listed, so it is ended at a marker or at a test's start.
pub const LISTING: &str = "GPU_EXPECT_GUARD_LISTING";
/// If set, a process may end with work still running. Otherwise it waits for that.
pub const MAY_LEAVE_WORK: &str = "GPU_EXPECT_GUARD_MAY_LEAVE_WORK";
/// If set, the guard writes GoogleTest's usual lines for a program that does not.
pub const FOLLOWS_GTEST: &str = "GPU_EXPECT_GUARD_FOLLOWS_GTEST";
pub const VARIABLE: &str = "GPU_EXPECT_GUARD";
/// Links to the runner's end of the output and to the tally, with a space between.
pub const CHANNEL: &str = "GPU_EXPECT_GUARD_CHANNEL";
/// The test program's file name. The first process that runs that file speaks
/// on its own standard output.
pub const PROGRAM: &str = "GPU_EXPECT_GUARD_PROGRAM";
/// Pieces of text that the test program writes to standard output when a test
/// has ended. Before it writes one, the guard asks the driver for a fault.
pub const MARKERS: &str = "GPU_EXPECT_GUARD_MARKERS";
pub const SEPARATOR: &str = "\x1f";
/// If not empty, counts are sent as they change. That is for a program whose
/// output the guard cannot see, such as Go's.
pub const EAGER: &str = "GPU_EXPECT_GUARD_EAGER";

/// Frame: the test program has the guard. Its text is empty, or says why the guard cannot count.
pub const ATTACHED: &str = "attached";
/// Frame: `ALLOCATIONS LIVE_BEFORE PEAK LIVE_AFTER`, since the last such frame
/// for its pid. A test's child has no live bytes once it has ended.
pub const USAGE: &str = "usage";
/// Frame: the guard refused a request.
pub const REFUSED: &str = "refused";
/// Frame: the driver itself had no memory for a request.
pub const OUT_OF_MEMORY: &str = "out-of-memory";
/// Frame: a C or C++ test made a call that it had forbidden.
pub const VIOLATION: &str = "violation";
/// Frame: the code of a sticky error or a faulty card. A process sends each
/// once, as soon as it is known. A test's child sends only one that it was not told of
/// itself, and a faulty card's.
pub const FAULT: &str = "fault";
/// Frame: a test has ended with work still running, or with a stream capture open.
pub const BUSY: &str = "busy";
/// Frame: after [`BUSY`], all work has ended with no fault.
pub const IDLE: &str = "idle";
/// Frame: why some calls may reach the driver unseen.
pub const BLIND: &str = "blind";
/// Frame: a call that the simulator lacks.
pub const NOT_SIMULATED: &str = "not-simulated";
/// Frame: a process was ended as it began a test that it must not run.
pub const TRIPPED: &str = "tripped";
/// Frames: what lies between these two, such as a kernel's `printf`, is no part of
/// the line that the program was writing.
pub const ASIDE: [&str; 2] = ["aside", "aside-end"];
/// These may come in the middle of one of the program's lines.
pub const FRAMES: [&str; 12] = [
    NOT_SIMULATED,
    ATTACHED,
    BLIND,
    ASIDE[0],
    ASIDE[1],
    USAGE,
    REFUSED,
    OUT_OF_MEMORY,
    VIOLATION,
    FAULT,
    BUSY,
    IDLE,
];

/// What `gpu_expect_guard_end_test` returns when it sends [`BUSY`].
pub const STILL_BUSY: i32 = -1;

/// Kinds of watched call, as bits. `include/gpu_expect.h` has the same values.
pub const RAW: u32 = 1;
pub const POOLED: u32 = 2;
pub const SYNC: u32 = 4;
/// With those: whoever begins the watch will collect its calls, and none is a violation.
pub const COLLECTED: u32 = 1 << 31;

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

/// What parts the items of a list, given as `NAME=`.
pub fn separator_of(list: &[u8]) -> u8 {
    if list == b"PYTEST_PLUGINS=" {
        b','
    } else {
        b':'
    }
}

pub fn is_listing() -> bool {
    std::env::var_os(LISTING).is_some()
}
