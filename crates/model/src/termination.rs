//! How a process ended.

use std::fmt;
use std::time::Duration;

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
}

impl Termination {
    pub const SUCCESS: Self = Self::Status(0);
    pub const KILLED: Self = Self::Signal(9);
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
            Self::Stopped => f.write_str("stopped by gpu-expect"),
        }
    }
}
