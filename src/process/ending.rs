//! How a process ended.

use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Status(i32),
    Signal(i32),
    /// We ended it, at this limit.
    TimedOut(Duration),
    /// We ended it, having no more use for it.
    Stopped,
}

impl Ending {
    pub(crate) const SUCCESS: Self = Self::Status(0);
    pub(crate) const KILLED: Self = Self::Signal(libc::SIGKILL);

    /// A launcher reports its child's signal N as the status 128 + N.
    pub(super) fn of(wait_status: i32, launched: bool) -> Self {
        match libc::WEXITSTATUS(wait_status) {
            _ if libc::WIFSIGNALED(wait_status) => Self::Signal(libc::WTERMSIG(wait_status)),
            status @ 129..=192 if launched => Self::Signal(status - 128),
            status => Self::Status(status),
        }
    }
}

impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        macro_rules! names {
            ($signal:expr; $($name:ident)*) => {
                match $signal {
                    $(libc::$name => f.write_str(stringify!($name)),)*
                    other => write!(f, "signal {other}"),
                }
            };
        }
        match *self {
            Self::Status(status) => write!(f, "exit status {status}"),
            Self::Signal(signal) => {
                names!(signal; SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL
                SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE SIGALRM SIGTERM SIGXCPU SIGXFSZ SIGSYS)
            }
            Self::TimedOut(limit) => write!(
                f,
                "the time limit passed ({})",
                humantime::format_duration(limit)
            ),
            Self::Stopped => f.write_str("stopped by gpu-expect"),
        }
    }
}
