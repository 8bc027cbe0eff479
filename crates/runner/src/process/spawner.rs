//! A small copy of this process, which starts every child for it.
//!
//! A fork costs in proportion to the memory of the process that forks, and the
//! runner's grows with the suite. So a run makes the spawner before it learns of
//! any test. It ends when its socket to the runner closes.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::{Invocation, descriptors, supervisor};

/// What the spawner needs of an [`Invocation`]. JSON has no maps with such keys as its `env`.
#[derive(Serialize, Deserialize)]
struct Request {
    words: Vec<OsString>,
    env: Vec<(OsString, Option<OsString>)>,
    folder: Option<OsString>,
    keeps_descendants: bool,
}

/// Makes the spawner, unless it exists. After a failure, the first child's start tries again.
pub fn start_spawner() {
    let _ = with_socket(|_| Ok(()));
}

fn with_socket<T>(talk: impl FnOnce(&mut UnixStream) -> io::Result<T>) -> io::Result<T> {
    static SOCKET: Mutex<Option<UnixStream>> = Mutex::new(None);
    match &mut *SOCKET.lock().unwrap_or_else(PoisonError::into_inner) {
        Some(socket) => talk(socket),
        none => talk(none.insert(start()?)),
    }
}

/// Starts it below a supervisor, and gives that one's id. `ends` are the child's
/// input, its output, and its supervisor's lifeline.
pub(super) fn spawn(invocation: &Invocation, ends: [BorrowedFd; 3]) -> io::Result<u32> {
    invocation.log();
    let request = serde_json::to_vec(&Request {
        words: invocation.words().map(Into::into).collect(),
        env: invocation.env.clone().into_iter().collect(),
        folder: invocation.folder.clone().map(Into::into),
        keeps_descendants: invocation.keeps_descendants,
    })?;
    let mut answer = [0; 4];
    with_socket(|socket| {
        descriptors::send(socket, request.len(), ends)?;
        socket.write_all(&request)?;
        socket.read_exact(&mut answer)
    })?;
    let answer = i32::from_ne_bytes(answer);
    u32::try_from(answer).map_err(|_| io::Error::from_raw_os_error(-answer))
}

fn start() -> io::Result<UnixStream> {
    let (ours, mut theirs) = UnixStream::pair()?;
    // SAFETY: the copy takes no lock but the allocator's, which a fork leaves usable.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            if let_go_of_files(theirs.as_raw_fd()).is_ok() {
                while serve(&mut theirs).is_ok() {}
            }
            // SAFETY: the runner's exit handlers are not the copy's to run.
            unsafe { libc::_exit(0) }
        }
        _ => Ok(ours),
    }
}

/// It must hold none of the runner's locks or pipes. What children inherit stays open.
fn let_go_of_files(socket: RawFd) -> io::Result<()> {
    // A Ctrl-C is for the runner, which may still start what cleans up.
    rustix::process::setpgid(None, None)?;
    let open = descriptors::open()?;
    let null = File::open("/dev/null")?;
    for descriptor in open
        .into_iter()
        .filter(|one| ![socket, null.as_raw_fd()].contains(one))
    {
        // SAFETY: the copy never returns to the code that owns these.
        unsafe {
            if descriptor <= libc::STDERR_FILENO {
                libc::dup2(null.as_raw_fd(), descriptor);
            } else if libc::fcntl(descriptor, libc::F_GETFD) == libc::FD_CLOEXEC {
                libc::close(descriptor);
            }
        }
    }
    Ok(())
}

/// Answers one request, with an id or a negated error.
fn serve(socket: &mut UnixStream) -> io::Result<()> {
    let (len, [input, output, lifeline]) = descriptors::receive(socket)?;
    let mut bytes = vec![0; len];
    socket.read_exact(&mut bytes)?;
    let request: Request = serde_json::from_slice(&bytes)?;

    let invocation = Invocation {
        env: request.env.into_iter().collect(),
        folder: request.folder.map(Into::into),
        ..Invocation::of(&request.words[0]).with_args(&request.words[1..])
    };
    let mut command = invocation.command();
    command
        .stdin(input)
        .stdout(output.try_clone()?)
        .stderr(output);
    let far_end = lifeline.as_raw_fd();
    // SAFETY: this is `pre_exec`, and the lifeline outlives the call to `spawn`.
    unsafe { command.pre_exec(move || supervisor::interpose(far_end, request.keeps_descendants)) };
    let answer = match command.spawn() {
        Ok(supervisor) => supervisor.id() as i32,
        Err(why) => -why.raw_os_error().unwrap_or(libc::EINVAL),
    };
    drop((command, lifeline));
    while supervisor::reap(libc::WNOHANG).0 > 0 {}
    socket.write_all(&answer.to_ne_bytes())
}
