//! Tells whose a process is by its ancestors.
//!
//! Keeper and wardens adopt every orphan below them, so no new session, fork or environment takes a
//! process out from under them.

use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use tokio::net::UnixStream;

use super::census;
use crate::model::Problem;

/// An ancestor that exits while the line is read makes it start over.
const ATTEMPTS: usize = 8;

/// The process that connected, then its parent, and so on up. `None` if that cannot be told for
/// certain, as when the process has exited and left its connection to another.
pub fn of_peer(stream: &UnixStream) -> Option<Vec<i32>> {
    let line = match stream.peer_cred().ok()?.pid()? {
        // Outside our process namespace, where nothing that we start can be.
        0 => Vec::new(),
        pid => of(pid)?,
    };
    // Asked last: if it still lives, then the pid was its own all along.
    is_alive(stream.as_fd()).then_some(line)
}

pub fn of(pid: i32) -> Option<Vec<i32>> {
    (0..ATTEMPTS).find_map(|_| {
        let (mut line, mut next) = (vec![pid], census::parent(pid)?);
        while next != 0 && !line.contains(&next) {
            line.push(next);
            // One that cannot be read is hidden from this user, or gone, which shows below.
            next = census::parent(next).unwrap_or(0);
        }
        // A parent that exited, so that its pid could be used again, has lost its child.
        line.windows(2).all(|pair| census::parent(pair[0]) == Some(pair[1])).then_some(line)
    })
}

/// For what a command does by itself, with no supervisor to refuse it.
pub fn ensure_person(common_dir: &Path) -> Result<(), Problem> {
    let above = of(std::process::id().cast_signed()).unwrap_or_default();
    match above.iter().skip(1).any(|pid| is_keeper(*pid, common_dir)) {
        true => Err(Problem::new("only a person may do this, and this process belongs to a task")),
        false => Ok(()),
    }
}

/// Whether this is a keeper of that repository, or one of its wardens, with any state folder.
pub fn is_keeper(pid: i32, common_dir: &Path) -> bool {
    matches!(&census::arguments(pid)[..], [_, role, _, dir] if role == "keeper" && dir == common_dir)
}

/// Of the very process that connected. Before Linux 6.5 only its pid is known.
#[cfg(target_os = "linux")]
fn is_alive(socket: BorrowedFd) -> bool {
    use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    let (mut pidfd, mut size) = (-1, size_of::<libc::c_int>() as libc::socklen_t);
    let (level, name) = (libc::SOL_SOCKET, libc::SO_PEERPIDFD);
    // SAFETY: the kernel writes at most `size` bytes to `pidfd`.
    if unsafe {
        libc::getsockopt(socket.as_raw_fd(), level, name, (&raw mut pidfd).cast(), &mut size)
    } != 0
    {
        return std::io::Error::last_os_error().raw_os_error() == Some(libc::ENOPROTOOPT);
    }
    // SAFETY: the descriptor is new, and nobody else's.
    let pidfd = unsafe { OwnedFd::from_raw_fd(pidfd) };
    poll(&mut [PollFd::new(&pidfd, PollFlags::IN)], Some(&Timespec::default())) == Ok(0)
}

#[cfg(not(target_os = "linux"))]
fn is_alive(_socket: BorrowedFd) -> bool {
    true
}
