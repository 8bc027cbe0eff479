//! Lists this process's descriptors, and passes some to another.
//!
//! rustix has `sendmsg` too, in a feature that would add seconds to every user's build.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;

pub(super) fn open() -> io::Result<Vec<RawFd>> {
    let entries = std::fs::read_dir("/proc/self/fd")?.flatten();
    let numbers = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    Ok(numbers.collect())
}

/// A control message of unix(7), whose data follows its header.
#[repr(C)]
struct Rights<const N: usize> {
    header: libc::cmsghdr,
    descriptors: [RawFd; N],
}

impl<const N: usize> Rights<N> {
    fn new(descriptors: [RawFd; N]) -> Self {
        // SAFETY: it is plain numbers.
        let mut header: libc::cmsghdr = unsafe { std::mem::zeroed() };
        header.cmsg_len = (size_of::<libc::cmsghdr>() + size_of_val(&descriptors)) as _;
        (header.cmsg_level, header.cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
        Self {
            header,
            descriptors,
        }
    }

    /// Makes `call` with a message of `number` and these rights. Anything less than all of it is an error.
    fn pass(
        &mut self,
        number: &mut usize,
        call: impl FnOnce(&mut libc::msghdr) -> isize,
    ) -> io::Result<()> {
        let mut data = libc::iovec {
            iov_base: std::ptr::from_mut(number).cast(),
            iov_len: size_of::<usize>(),
        };
        // SAFETY: it is plain numbers and pointers.
        let mut message: libc::msghdr = unsafe { std::mem::zeroed() };
        (message.msg_iov, message.msg_iovlen) = (&mut data, 1);
        message.msg_controllen = size_of::<Self>() as _;
        message.msg_control = std::ptr::from_mut(self).cast();
        match usize::try_from(call(&mut message)) {
            Ok(len) if len == size_of::<usize>() => Ok(()),
            Ok(_) => Err(io::ErrorKind::UnexpectedEof.into()),
            Err(_) => Err(io::Error::last_os_error()),
        }
    }
}

/// Sends a number, and copies of these descriptors with it.
pub(super) fn send<const N: usize>(
    socket: &UnixStream,
    mut number: usize,
    descriptors: [BorrowedFd; N],
) -> io::Result<()> {
    let mut rights = Rights::new(descriptors.map(|one| one.as_raw_fd()));
    // SAFETY: all that the message points to outlives the call.
    rights.pass(&mut number, |message| unsafe {
        libc::sendmsg(socket.as_raw_fd(), message, libc::MSG_NOSIGNAL)
    })
}

/// Takes what [`send`] has sent.
pub(super) fn receive<const N: usize>(socket: &UnixStream) -> io::Result<(usize, [OwnedFd; N])> {
    let (mut number, mut rights) = (0, Rights::new([-1; N]));
    let flags = libc::MSG_CMSG_CLOEXEC | libc::MSG_WAITALL;
    // SAFETY: as in `send`.
    rights.pass(&mut number, |message| unsafe {
        libc::recvmsg(socket.as_raw_fd(), message, flags)
    })?;
    // The kernel leaves out those that would pass the limit on open files.
    if rights.descriptors.contains(&-1) {
        return Err(io::Error::from_raw_os_error(libc::EMFILE));
    }
    // SAFETY: the kernel has just made them for us.
    let owned = rights
        .descriptors
        .map(|one| unsafe { OwnedFd::from_raw_fd(one) });
    Ok((number, owned))
}
