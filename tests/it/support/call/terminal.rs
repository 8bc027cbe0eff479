//! A program on a terminal of its own, which a test reads and types into.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, ExitStatus};
use std::ptr::{null, null_mut};

use rustix::fs::OFlags;
use rustix::io::{FdFlags, fcntl_setfd};

use super::Call;
use crate::support::wait_until;

pub struct Terminal {
    keyboard_and_screen: File,
    /// What has been shown since the last text that a test waited for.
    unread: String,
    program: Child,
}

impl Call {
    /// Starts it as the foreground job of a new terminal.
    pub fn on_terminal(mut self) -> Terminal {
        let (mut ours, mut theirs) = (0, 0);
        // SAFETY: it writes two descriptors, which are then ours alone.
        let (ours, theirs) = unsafe {
            let made = libc::openpty(&mut ours, &mut theirs, null_mut(), null(), null());
            assert_eq!(made, 0, "no terminal can be made");
            (File::from_raw_fd(ours), OwnedFd::from_raw_fd(theirs))
        };
        fcntl_setfd(&ours, FdFlags::CLOEXEC).unwrap();
        fcntl_setfd(&theirs, FdFlags::CLOEXEC).unwrap();
        rustix::fs::fcntl_setfl(&ours, OFlags::NONBLOCK).unwrap();
        let stream = || theirs.try_clone().unwrap();
        self.0.stdin(stream()).stdout(stream()).stderr(stream());
        self.0.env("TERM", "dumb");
        // SAFETY: these are system calls, which may be made between `fork` and `exec`.
        unsafe {
            self.0.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                rustix::process::setsid()?;
                Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
            });
        }
        Terminal {
            keyboard_and_screen: ours,
            unread: String::new(),
            program: self.0.spawn().unwrap(),
        }
    }
}

impl Terminal {
    pub fn press_ctrl_c(&mut self) -> &mut Self {
        self.press("\x03")
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard_and_screen.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits until `text` is shown, after whatever was last waited for.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        wait_until(&format!("the terminal shows {text:?}"), || {
            let has_ended = self.program.try_wait().unwrap().is_some();
            let mut bytes = Vec::new();
            // It ends with an error, once it has all that has come.
            let _ = self.keyboard_and_screen.read_to_end(&mut bytes);
            self.unread += &String::from_utf8_lossy(&bytes);
            let is_shown = self.unread.contains(text);
            assert!(is_shown || !has_ended, "no {text:?} in\n{}", self.unread);
            is_shown
        });
        self.unread = self.unread.split_once(text).unwrap().1.to_owned();
        self
    }

    pub fn ends(&mut self) -> ExitStatus {
        wait_until("the program ends", || {
            self.program.try_wait().unwrap().is_some()
        });
        self.program.wait().unwrap()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.program.kill();
        let _ = self.program.wait();
    }
}
