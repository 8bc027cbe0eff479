//! One command with the terminal, under a lease, the guard and the simulator.
//!
//! `exec` and the debuggers share this. All that we say goes to standard
//! error, since standard output is the command's.

use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use model::error::{Error, Result};
use native::guard;

use super::cards::{Cards, Grant, LOOK_AGAIN};
use crate::console::Console;
use crate::environment::Environment;
use crate::pool::{CardSet, Pool, Request};
use crate::process::{Invocation, Piece, run_in_foreground};

/// Cards that are ours until this is dropped.
pub(super) struct Foreground<'a> {
    environment: &'a Environment,
    grant: Grant,
}

impl<'a> Foreground<'a> {
    /// Waits, for at most `limit`, until other runs leave room for `request`.
    pub(super) fn lease(
        environment: &'a Environment,
        pool: Pool,
        request: &Request,
        limit: Duration,
    ) -> Result<Self> {
        let wanted = pool.fit(request).expect("the idle pool meets the request");
        let mut cards = Cards::new(pool, environment.folder_for_leases()?)?;
        let mut console = Console::on_stderr();
        loop {
            if let Some(grant) = cards.grant(request)? {
                return Ok(Self { environment, grant });
            }
            cards.queue_for(wanted)?;
            cards.note_wait(true, limit, &mut console)?;
            console.flush();
            std::thread::sleep(LOOK_AGAIN);
        }
    }

    pub(super) fn cards(&self) -> CardSet {
        self.grant.cards()
    }

    /// The invocation, with the environment that a test would have.
    pub(super) fn prepare(&self, invocation: &Invocation) -> Invocation {
        let mut prepared = self.environment.prepare(invocation, self.cards());
        // The guard would put its frames into the test program's output.
        prepared.unset(guard::PROGRAM);
        prepared
    }

    /// Runs a prepared invocation to its end, and tells what the guard does meanwhile.
    pub(super) fn run(&self, prepared: &Invocation) -> Result<ExitStatus> {
        let mut console = Console::on_stderr();
        let mut tell = |piece: Piece| {
            match piece {
                Piece::Frame {
                    kind: guard::REFUSED,
                    text,
                    ..
                } => {
                    console.line(&format!("gpu-expect: the guard refused {text}"));
                }
                Piece::Frame {
                    kind: guard::VIOLATION,
                    text,
                    ..
                } => {
                    console.line(&format!("gpu-expect: {text}"));
                }
                _ => {}
            }
            console.flush();
        };
        run_in_foreground(prepared, &self.environment.token, &mut tell).or_else(|why| {
            // These are a shell's exit codes.
            let code = match why.kind() {
                ErrorKind::NotFound => 127,
                ErrorKind::PermissionDenied => 126,
                _ => {
                    return Err(Error::Environment(format!(
                        "`{prepared}` cannot be run: {why}"
                    )));
                }
            };
            console.line(&format!("error: `{prepared}` cannot be started: {why}"));
            Ok(ExitStatus::from_raw(code << 8))
        })
    }
}
