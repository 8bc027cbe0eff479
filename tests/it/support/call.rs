//! A program that is about to run, and what it printed once it has.

mod terminal;

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

#[must_use = "nothing runs before `exits`, `ran` or `spawn`"]
pub struct Call(pub(super) Command);

impl Call {
    pub fn args<T: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = T>) -> Self {
        self.0.args(args);
        self
    }

    /// Adds the arguments in `line`, which is split as a shell would.
    pub fn with(self, line: &str) -> Self {
        self.args(shell_words::split(line).unwrap())
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    /// Simulates this device. The empty name means no simulation.
    pub fn on(self, device: &str) -> Self {
        self.env("GPU_EXPECT_SIMULATE", device)
    }

    /// Starts it as a shell's foreground job: in a process group of its own,
    /// and open to Ctrl-C.
    pub fn spawn(mut self) -> Child {
        // A script's `cargo test &` starts with SIGINT ignored, and children
        // inherit that.
        // SAFETY: `signal` may be called between `fork` and `exec`.
        unsafe {
            self.0.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            });
        }
        self.0.process_group(0).stdout(Stdio::piped());
        self.0.spawn().unwrap()
    }

    /// Runs it to its end, whatever that is.
    pub fn ran(mut self) -> Ran {
        let output = self.0.output().unwrap();
        let out = String::from_utf8_lossy(&output.stdout).into_owned();
        let errors = String::from_utf8_lossy(&output.stderr);
        Ran {
            code: output.status.code(),
            all: format!("{out}{errors}"),
            out,
        }
    }

    /// Runs it, and asserts its exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        let ran = self.ran();
        assert_eq!(ran.code, Some(code), "\n{}", ran.all);
        ran
    }
}

pub struct Ran {
    pub code: Option<i32>,
    /// Standard output.
    pub out: String,
    /// Standard output, then standard error.
    pub all: String,
}

impl Ran {
    /// Asserts that it printed this. A run of spaces counts as one, so that
    /// tables can be quoted.
    #[track_caller]
    pub fn says(&self, wanted: &str) -> &Self {
        let all = &self.all;
        assert!(self.contains(wanted), "no {wanted:?} in\n{all}");
        self
    }

    /// Asserts that it did not print this.
    #[track_caller]
    pub fn lacks(&self, unwanted: &str) -> &Self {
        let all = &self.all;
        assert!(!self.contains(unwanted), "{unwanted:?} is in\n{all}");
        self
    }

    fn contains(&self, text: &str) -> bool {
        let words = self.all.split(' ').filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join(" ").contains(text)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}
