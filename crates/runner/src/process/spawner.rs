//! A small copy of this process, which starts every child for it.
//!
//! A fork costs in proportion to the memory of the process that forks, and the
//! runner's grows with the suite. The spawner is made at the first start, before
//! any test is listed. It ends when its socket to the runner closes.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Mutex;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use serde::{Deserialize, Serialize};

use super::supervisor;

/// The child's input, its output, and its supervisor's lifeline.
const DESCRIPTORS: usize = 3;
const SPACE: usize = rustix::cmsg_space!(ScmRights(DESCRIPTORS));

#[derive(Serialize, Deserialize)]
struct Request {
    program: OsString,
    args: Vec<OsString>,
    env: Vec<(OsString, Option<OsString>)>,
    folder: Option<OsString>,
    keeps_descendants: bool,
}

/// Starts the command below a supervisor, and gives that one's id.
pub(super) fn spawn(
    command: &Command,
    descriptors: [BorrowedFd; DESCRIPTORS],
    keeps_descendants: bool,
) -> io::Result<u32> {
    static SOCKET: Mutex<Option<UnixStream>> = Mutex::new(None);
    let mut socket = SOCKET
        .lock()
        .unwrap_or_else(|poisoned| poisoned.into_inner());
    let socket = match &mut *socket {
        Some(socket) => socket,
        none => none.insert(start()?),
    };

    let env = command.get_envs();
    let request = serde_json::to_vec(&Request {
        program: command.get_program().into(),
        args: command.get_args().map(Into::into).collect(),
        env: env
            .map(|(name, value)| (name.into(), value.map(Into::into)))
            .collect(),
        folder: command.get_current_dir().map(Into::into),
        keeps_descendants,
    })?;
    let mut space = [MaybeUninit::uninit(); SPACE];
    let mut passed = SendAncillaryBuffer::new(&mut space);
    passed.push(SendAncillaryMessage::ScmRights(&descriptors));
    let len = request.len().to_ne_bytes();
    rustix::net::sendmsg(
        &*socket,
        &[IoSlice::new(&len)],
        &mut passed,
        SendFlags::NOSIGNAL,
    )?;
    socket.write_all(&request)?;

    let mut answer = [0; 4];
    socket.read_exact(&mut answer)?;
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
    let names = std::fs::read_dir("/proc/self/fd")?.flatten();
    let open: Vec<RawFd> = names
        .filter_map(|name| name.file_name().to_str()?.parse().ok())
        .collect();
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
    let (mut len, mut space) = (0_usize.to_ne_bytes(), [MaybeUninit::uninit(); SPACE]);
    let mut passed = RecvAncillaryBuffer::new(&mut space);
    let flags = RecvFlags::CMSG_CLOEXEC | RecvFlags::WAITALL;
    rustix::net::recvmsg(
        &*socket,
        &mut [IoSliceMut::new(&mut len)],
        &mut passed,
        flags,
    )?;
    let Some(RecvAncillaryMessage::ScmRights(descriptors)) = passed.drain().next() else {
        return Err(io::ErrorKind::UnexpectedEof.into());
    };
    let descriptors = Vec::from_iter(descriptors).try_into();
    let [input, output, lifeline]: [OwnedFd; DESCRIPTORS] =
        descriptors.map_err(|_| io::ErrorKind::InvalidData)?;
    let mut bytes = vec![0; usize::from_ne_bytes(len)];
    socket.read_exact(&mut bytes)?;
    let request: Request = serde_json::from_slice(&bytes)?;

    let mut command = Command::new(request.program);
    command
        .args(request.args)
        .stdin(input)
        .stdout(output.try_clone()?)
        .stderr(output);
    for (name, value) in request.env {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    if let Some(folder) = request.folder {
        command.current_dir(folder);
    }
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
