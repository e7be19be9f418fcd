//! Decides when a PTY is read.
//!
//! Waking up costs more than taking in a spinner's few lines. So the terminals that chatter while
//! nobody watches them are read together, on a beat. All others are read as soon as they have output.

use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant, SystemTime};

use tokio::io::unix::AsyncFd;
use tokio::task::yield_now;
use tokio::time::{sleep, timeout, timeout_at};

use super::attachment::{Link, READ_BYTES};
use super::terminal::Terminal;
use crate::workers::process::platform::PTY_HOLDS_BYTES;

const BEAT: Duration = Duration::from_millis(100);
/// How long output is observed before it counts as chatter.
const SAMPLE: Duration = BEAT.saturating_mul(3);
/// How long a flood waits after each read while a person types in another terminal. It still takes
/// in about 2 MB a second, and leaves the cores free for the echo.
const COURTESY: Duration = Duration::from_millis(1);

struct Closed;

/// Returns when the PTY has closed.
pub async fn run(terminal: &Terminal, link: &Link) {
    while listen(terminal, link).await.is_ok() && doze(terminal, link).await.is_ok() {}
}

/// Reads whenever there is output, until that has become chatter.
async fn listen(terminal: &Terminal, link: &Link) -> Result<(), Closed> {
    // SAFETY: the borrow keeps the descriptor open, and the same, for as long as the `AsyncFd` lives.
    let Ok(master) = (unsafe { AsyncFd::register(link.master.as_fd()) }) else {
        tracing::warn!("a PTY cannot be watched, so it is read on the beat");
        return Ok(());
    };
    tokio::select! {
        outcome = read_eagerly(terminal, link, &master) => outcome,
        () = write_for_ever(link, &master) => Err(Closed),
    }
}

async fn read_eagerly(
    terminal: &Terminal,
    link: &Link,
    master: &AsyncFd<BorrowedFd<'_>>,
) -> Result<(), Closed> {
    let mut sample = Sample::new();
    loop {
        let waited = match terminal.sync_deadline() {
            Some(deadline) => timeout_at(deadline.into(), master.readable()).await,
            None => Ok(master.readable().await),
        };
        let Ok(ready) = waited else {
            terminal.end_sync();
            continue;
        };
        let mut ready = ready.map_err(|_| Closed)?;
        let bytes = match ready.try_io(|_| link.read(terminal)) {
            Ok(Ok(bytes @ 1..)) => bytes,
            Err(_would_block) => continue,
            // Linux reports a closed PTY as an error, and macOS as the end of the file.
            Ok(_) => return Err(Closed),
        };
        if sample.shows_chatter(bytes) && !terminal.is_watched() && link.is_left_alone() {
            return Ok(());
        }
        if bytes > READ_BYTES / 4 && terminal.gives_way() {
            sleep(COURTESY).await;
        } else if bytes > PTY_HOLDS_BYTES / 4 || ready.ready().is_read_closed() {
            yield_now().await;
        } else {
            // That was all there is, so another read would only find nothing.
            ready.clear_ready();
        }
    }
}

async fn write_for_ever(link: &Link, master: &AsyncFd<BorrowedFd<'_>>) {
    loop {
        while link.has_backlog()
            && let Ok(mut ready) = master.writable().await
        {
            // A closed PTY stays ready, so every attempt has to let the reader run.
            if matches!(ready.try_io(|_| link.write_backlog()), Ok(Err(_))) {
                break;
            }
            yield_now().await;
        }
        link.sent.notified().await;
    }
}

/// Reads on the beat, until the chatter stops or swells, or somebody turns to the terminal.
async fn doze(terminal: &Terminal, link: &Link) -> Result<(), Closed> {
    link.set_dozing(true);
    loop {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let since_beat = Duration::from_micros((now.as_micros() % BEAT.as_micros()) as u64);
        let _ = timeout(BEAT - since_beat, link.sent.notified()).await;
        let bytes = link.catch_up(terminal).ok_or(Closed)?;
        if !(1..PTY_HOLDS_BYTES).contains(&bytes) || terminal.is_watched() || !link.is_left_alone()
        {
            link.set_dozing(false);
            return Ok(());
        }
    }
}

struct Sample {
    began: Instant,
    reads: u32,
    bytes: usize,
}

impl Sample {
    fn new() -> Self {
        Self { began: Instant::now(), reads: 0, bytes: 0 }
    }

    /// Counts a read. True at the end of a sample with more reads than beats, and so few bytes that
    /// the program would never have had to wait for a beat.
    fn shows_chatter(&mut self, bytes: usize) -> bool {
        (self.reads, self.bytes) = (self.reads + 1, self.bytes + bytes);
        let elapsed = self.began.elapsed();
        if elapsed < SAMPLE {
            return false;
        }
        let Self { reads, bytes, .. } = std::mem::replace(self, Self::new());
        let beats = (elapsed.as_millis() / BEAT.as_millis()) as usize;
        reads as usize > beats + 1 && bytes / beats < PTY_HOLDS_BYTES * 3 / 4
    }
}
