//! Connects a terminal to the PTY of the process that now runs in it.

use std::collections::VecDeque;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context, Result};
use rustix::termios::{Winsize, tcsetwinsize};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::sync::Notify;
use tokio::task::{AbortHandle, yield_now};
use tokio::time::timeout_at;

use super::signal::{Signal, SignalQueue};
use super::terminal::{Terminal, lock};
use crate::protocol::screen::Size;

/// What a PTY hands over at once. Other tasks get their turn after each read.
const READ_BYTES: usize = 4096;
/// Room for a 500 KB prompt, even if each of its characters takes four bytes.
const MAX_INPUT_BYTES: usize = 2 << 20;
/// Several times what a PTY buffers. Any more comes from a grandchild that is still writing.
const MAX_FINAL_BYTES: usize = 256 << 10;

/// A process's hold on a terminal. Dropping it stops the reading and closes the master.
pub struct Attachment {
    terminal: Terminal,
    link: Arc<Link>,
    task: AbortHandle,
}

/// What the terminal, the attachment and its task share.
pub struct Link {
    master: AsyncFd<OwnedFd>,
    /// Input that the PTY has not taken yet.
    backlog: Mutex<VecDeque<u8>>,
    backlogged: Notify,
    inbox: Mutex<Inbox>,
    signalled: Notify,
}

#[derive(Default)]
struct Inbox {
    signals: SignalQueue,
    closed: bool,
}

impl Attachment {
    pub(super) fn start(terminal: Terminal, link: Arc<Link>) -> Self {
        let task = tokio::spawn(pump(terminal.clone(), Arc::clone(&link))).abort_handle();
        Self { terminal, link, task }
    }

    /// The next signal, or `None` once the PTY has closed and all have been taken. Cancel-safe.
    pub async fn signal(&mut self) -> Option<Signal> {
        loop {
            {
                let mut inbox = lock(&self.link.inbox);
                let signal = inbox.signals.pop();
                if signal.is_some() || inbox.closed {
                    return signal;
                }
            }
            self.link.signalled.notified().await;
        }
    }

    /// For when the process has exited: takes in what the PTY still holds, then stops, even if a
    /// grandchild keeps it open. The last signals can still be taken afterwards.
    pub async fn finish(&mut self) {
        self.task.abort();
        let mut taken = 0;
        while taken < MAX_FINAL_BYTES && !lock(&self.link.inbox).closed {
            let Ok(Read { bytes: bytes @ 1.., .. }) = read(&self.terminal, &self.link) else {
                break;
            };
            taken += bytes;
            yield_now().await;
        }
        close(&self.terminal, &self.link);
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.task.abort();
        close(&self.terminal, &self.link);
    }
}

impl Link {
    pub fn new(master: OwnedFd, size: Size) -> Result<Self> {
        rustix::io::ioctl_fionbio(&master, true).context("could not make the PTY non-blocking")?;
        // SAFETY: an `OwnedFd` stays open, and the same, for as long as the `AsyncFd` owns it.
        let master = unsafe { AsyncFd::register(master) }.context("could not watch the PTY")?;
        let link = Self {
            master,
            backlog: Mutex::default(),
            backlogged: Notify::new(),
            inbox: Mutex::default(),
            signalled: Notify::new(),
        };
        link.resize(size)?;
        Ok(link)
    }

    pub fn resize(&self, size: Size) -> Result<()> {
        let size = Winsize { ws_row: size.rows, ws_col: size.cols, ws_xpixel: 0, ws_ypixel: 0 };
        tcsetwinsize(&self.master, size).context("could not set the PTY's size")
    }

    /// Writes at once what the PTY takes, so that a key waits for no task, and queues the rest.
    pub fn send(&self, bytes: &[u8]) -> bool {
        let mut backlog = lock(&self.backlog);
        if backlog.len() + bytes.len() > MAX_INPUT_BYTES {
            return false;
        }
        let direct = backlog.is_empty() && !bytes.is_empty();
        let written = if direct { rustix::io::write(&self.master, bytes).unwrap_or(0) } else { 0 };
        if written < bytes.len() {
            backlog.extend(&bytes[written..]);
            self.backlogged.notify_one();
        }
        true
    }

    pub fn signal(&self, signals: Vec<Signal>) {
        for signal in signals {
            lock(&self.inbox).signals.push(signal);
            self.signalled.notify_one();
        }
    }

    /// Returns whether any is left.
    fn write_backlog(&self) -> io::Result<bool> {
        let mut backlog = lock(&self.backlog);
        let written = rustix::io::write(&self.master, backlog.as_slices().0)?;
        backlog.drain(..written);
        if backlog.is_empty() {
            backlog.shrink_to_fit();
        }
        Ok(!backlog.is_empty())
    }
}

async fn pump(terminal: Terminal, link: Arc<Link>) {
    tokio::select! {
        () = read_until_closed(&terminal, &link) => {}
        () = write_for_ever(&link) => {}
    }
    close(&terminal, &link);
}

async fn read_until_closed(terminal: &Terminal, link: &Link) {
    let mut sync_deadline: Option<Instant> = None;
    loop {
        let next = link.master.async_io(Interest::READABLE, |_| read(terminal, link));
        let outcome = match sync_deadline.take() {
            Some(deadline) => timeout_at(deadline.into(), next).await,
            None => Ok(next.await),
        };
        match outcome {
            Err(_timeout) => terminal.end_sync(),
            Ok(Ok(read)) if read.bytes > 0 => sync_deadline = read.sync_deadline,
            // Linux reports a closed PTY as an error, and macOS as the end of the file.
            Ok(_) => return,
        }
        yield_now().await;
    }
}

async fn write_for_ever(link: &Link) {
    loop {
        link.backlogged.notified().await;
        while let Ok(mut ready) = link.master.writable().await {
            // A closed PTY stays ready, so every attempt has to let the reader run.
            let outcome = ready.try_io(|_| link.write_backlog());
            if matches!(outcome, Ok(Ok(false) | Err(_))) {
                break;
            }
            yield_now().await;
        }
    }
}

struct Read {
    bytes: usize,
    sync_deadline: Option<Instant>,
}

fn read(terminal: &Terminal, link: &Link) -> io::Result<Read> {
    let mut buffer = [0; READ_BYTES];
    let bytes = rustix::io::retry_on_intr(|| rustix::io::read(&link.master, &mut buffer))?;
    let sync_deadline = if bytes > 0 { terminal.receive(link, &buffer[..bytes]) } else { None };
    Ok(Read { bytes, sync_deadline })
}

fn close(terminal: &Terminal, link: &Arc<Link>) {
    terminal.detach(link);
    lock(&link.inbox).closed = true;
    link.signalled.notify_one();
}
