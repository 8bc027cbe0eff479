//! How a process ended.

use std::fmt;
use std::time::Duration;

use crate::text::size;

/// Linux's signal numbers. Tests run only there, wherever their logs are read.
const SIGNALS: &[(i32, &str)] = &[
    (1, "SIGHUP"),
    (2, "SIGINT"),
    (3, "SIGQUIT"),
    (4, "SIGILL"),
    (5, "SIGTRAP"),
    (6, "SIGABRT"),
    (7, "SIGBUS"),
    (8, "SIGFPE"),
    (9, "SIGKILL"),
    (10, "SIGUSR1"),
    (11, "SIGSEGV"),
    (12, "SIGUSR2"),
    (13, "SIGPIPE"),
    (14, "SIGALRM"),
    (15, "SIGTERM"),
    (24, "SIGXCPU"),
    (25, "SIGXFSZ"),
    (31, "SIGSYS"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Termination {
    Status(i32),
    Signal(i32),
    /// We ended it, at this limit.
    TimedOut(Duration),
    /// We ended it, having no more use for it.
    Stopped,
    /// The watchdog killed it when it held so many bytes: past this budget, or else
    /// with the host nearly out of memory.
    TookMemory {
        held: u64,
        budget: Option<u64>,
    },
}

impl Termination {
    pub const SUCCESS: Self = Self::Status(0);
    pub const KILLED: Self = Self::Signal(9);

    /// Whether another try could do harm.
    pub fn was_killed(self) -> bool {
        matches!(self, Self::KILLED | Self::TookMemory { .. })
    }
}

impl fmt::Display for Termination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Status(status) => write!(f, "exit status {status}"),
            Self::Signal(signal) => match SIGNALS.iter().find(|(number, _)| *number == signal) {
                Some((_, name)) => f.write_str(name),
                None => write!(f, "signal {signal}"),
            },
            Self::TimedOut(limit) => {
                let limit = humantime::format_duration(limit);
                write!(f, "the time limit passed ({limit})")
            }
            Self::TookMemory { held, budget } => {
                write!(f, "ended by the watchdog, with {} of memory, ", size(held))?;
                match budget {
                    Some(budget) => write!(f, "past the budget of {}", size(budget)),
                    None => f.write_str("before it could exhaust the host"),
                }
            }
            Self::Stopped => f.write_str("stopped by gpu-expect"),
        }
    }
}
