//! Connects a terminal to the PTY of the process that now runs in it.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::termios::{Winsize, tcsetwinsize};
use tokio::sync::Notify;
use tokio::task::{AbortHandle, yield_now};

use super::pump;
use super::signal::{Signal, SignalQueue};
use super::terminal::{Terminal, lock};
use crate::protocol::screen::Size;
use crate::workers::process::platform::PTY_HOLDS_BYTES;

/// What a PTY hands over at once. Other tasks get their turn after each read.
pub const READ_BYTES: usize = 4096;
/// A program that was typed to or answered is likely to go on with that for this long.
const DIALOGUE: Duration = Duration::from_secs(2);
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
    pub master: OwnedFd,
    /// Input that the PTY has not taken yet.
    backlog: Mutex<VecDeque<u8>>,
    pub sent: Notify,
    last_sent: Mutex<Option<Instant>>,
    /// Output may lie unread until the pump's next beat.
    dozing: AtomicBool,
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
        let task = tokio::spawn({
            let (terminal, link) = (terminal.clone(), Arc::clone(&link));
            async move {
                pump::run(&terminal, &link).await;
                close(&terminal, &link);
            }
        });
        Self { terminal, link, task: task.abort_handle() }
    }

    /// The next signal, or `None` once the PTY has closed and all have been taken. Cancel-safe.
    pub async fn signal(&mut self) -> Option<Signal> {
        // Whoever asks is about to act, and must not miss a dialog that has just opened.
        if self.link.dozing.load(Ordering::Relaxed) && !lock(&self.link.inbox).closed {
            self.link.catch_up(&self.terminal);
        }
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
            let Ok(bytes @ 1..) = self.link.read(&self.terminal) else { break };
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
        let link = Self {
            master,
            backlog: Mutex::default(),
            sent: Notify::new(),
            last_sent: Mutex::default(),
            dozing: AtomicBool::new(false),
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
        if bytes.is_empty() {
            return true;
        }
        let direct = backlog.is_empty();
        let written = if direct { rustix::io::write(&self.master, bytes).unwrap_or(0) } else { 0 };
        backlog.extend(&bytes[written..]);
        *lock(&self.last_sent) = Some(Instant::now());
        if !backlog.is_empty() || self.dozing.load(Ordering::Relaxed) {
            self.sent.notify_one();
        }
        true
    }

    pub fn signal(&self, signals: Vec<Signal>) {
        for signal in signals {
            lock(&self.inbox).signals.push(signal);
            self.signalled.notify_one();
        }
    }

    pub fn has_backlog(&self) -> bool {
        !lock(&self.backlog).is_empty()
    }

    pub fn write_backlog(&self) -> io::Result<()> {
        let mut backlog = lock(&self.backlog);
        let written = rustix::io::write(&self.master, backlog.as_slices().0)?;
        backlog.drain(..written);
        if backlog.is_empty() {
            backlog.shrink_to_fit();
        }
        Ok(())
    }

    /// Nothing has been sent to the program lately, so it is not waiting for its output to be read.
    pub fn is_left_alone(&self) -> bool {
        !self.has_backlog() && lock(&self.last_sent).is_none_or(|time| time.elapsed() > DIALOGUE)
    }

    pub fn set_dozing(&self, dozing: bool) {
        self.dozing.store(dozing, Ordering::Relaxed);
    }

    /// Moves one read's worth of output to the terminal, and returns its length.
    pub fn read(&self, terminal: &Terminal) -> io::Result<usize> {
        let mut buffer = [0; READ_BYTES];
        let bytes = rustix::io::retry_on_intr(|| rustix::io::read(&self.master, &mut buffer))?;
        if bytes > 0 {
            terminal.receive(self, &buffer[..bytes]);
        }
        Ok(bytes)
    }

    /// Reads what has gathered, and returns its length. `None` if the PTY has closed.
    pub fn catch_up(&self, terminal: &Terminal) -> Option<usize> {
        let mut taken = 0;
        while taken < 4 * PTY_HOLDS_BYTES {
            match self.read(terminal) {
                Ok(bytes @ 1..) => taken += bytes,
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                _ => return None,
            }
            // The kernel holds nothing back while it has room for a whole read.
            if taken < READ_BYTES - 1 {
                break;
            }
        }
        Some(taken)
    }
}

fn close(terminal: &Terminal, link: &Arc<Link>) {
    terminal.detach(link);
    lock(&link.inbox).closed = true;
    link.signalled.notify_one();
}
