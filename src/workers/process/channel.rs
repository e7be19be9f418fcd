//! What the supervisor, the keeper and the wardens say to each other.
//!
//! A keeper may outlive an upgrade of the binary, so these messages seldom change.

use std::io::{IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use anyhow::{Result, ensure};
use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Launch;
use crate::protocol::screen::Size;

/// A warden's socket, and up to two outputs.
const MAX_DESCRIPTORS: usize = 3;

/// Each is answered by one [`Answer`].
#[derive(Serialize, serde::Deserialize)]
pub enum Ask {
    /// Answered by `Child`. The label is the supervisor's own, for it to know the child again.
    Spawn {
        label: String,
        launch: Launch,
        wiring: Wiring,
    },
    /// The child of this rank among those held: `Child`, or `Done` if there are fewer.
    Held(usize),
    /// Forgets a child whose warden has gone.
    Release(i32),
    /// Keeps bytes in memory for the next supervisor.
    Remember(Vec<u8>),
    /// Answered by `Memory`.
    Recall,
    Exit,
}

#[derive(Clone, Copy, Serialize, serde::Deserialize)]
pub enum Wiring {
    Terminal(Size),
    /// Standard output and standard error, in one pipe.
    Merged,
    /// Standard output, then standard error.
    Split,
}

#[derive(Serialize, serde::Deserialize)]
pub enum Answer {
    Done,
    /// Comes with the warden's socket and then the child's outputs.
    Child {
        warden: i32,
        label: String,
    },
    Memory(Vec<u8>),
    Failed(String),
}

/// A warden's only message: one of these bytes, and then a byte with the number.
pub mod fate {
    pub const EXITED: u8 = b'e';
    pub const SIGNALLED: u8 = b's';
    pub const NOT_STARTED: u8 = b'n';
}

pub fn send(mut stream: &UnixStream, message: &impl Serialize, fds: &[BorrowedFd]) -> Result<()> {
    let body = postcard::to_vec(message)?;
    let length = u32::try_from(body.len())?.to_be_bytes();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    ensure!(fds.is_empty() || control.push(SendAncillaryMessage::ScmRights(fds)), "too many files");
    let head = [IoSlice::new(&length)];
    let sent = retry_on_intr(|| sendmsg(stream, &head, &mut control, SendFlags::empty()))?;
    stream.write_all(&length[sent..])?;
    Ok(stream.write_all(&body)?)
}

pub fn receive<T: DeserializeOwned>(mut stream: &UnixStream) -> Result<(T, Vec<OwnedFd>)> {
    let mut length = [0; 4];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let mut head = [IoSliceMut::new(&mut length)];
    let read = retry_on_intr(|| recvmsg(stream, &mut head, &mut control, RecvFlags::empty()))?;
    let mut fds = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(rights) = message {
            fds.extend(rights);
        }
    }
    for fd in &fds {
        fcntl_setfd(fd, FdFlags::CLOEXEC)?;
    }
    stream.read_exact(&mut length[read.bytes..])?;
    let mut body = vec![0; u32::from_be_bytes(length) as usize];
    stream.read_exact(&mut body)?;
    Ok((postcard::from_bytes(&body)?, fds))
}
