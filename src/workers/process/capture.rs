//! A child whose output is collected, in bounded memory.

use std::collections::VecDeque;
use std::os::fd::OwnedFd;
use std::time::Duration;

use anyhow::Result;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::task::{JoinHandle, yield_now};
use tokio::time::timeout;

use super::Child;
use crate::model::Exit;

/// A compiler's first error is at the start of its output, and a test runner's summary at the end.
const HEAD_BYTES: usize = 1 << 20;
const TAIL_BYTES: usize = 7 << 20;
/// Once every process is gone the pipe ends at once, unless one handed it to a stranger.
const DRAIN_LIMIT: Duration = Duration::from_secs(2);
/// What a shell reports for a program that it cannot start.
const NOT_STARTED: Exit = Exit::Code(127);

pub struct Captured {
    child: Child,
    readers: Vec<JoinHandle<String>>,
}

pub struct Output {
    pub exit: Exit,
    /// In the order of the child's wiring.
    pub streams: Vec<String>,
}

impl Captured {
    pub fn new(child: Child) -> Result<Self> {
        Self::tapped(child, |_| ())
    }

    /// `tap` is shown all output as it comes, the part that is cut too.
    pub fn tapped(mut child: Child, tap: impl Fn(&[u8]) + Clone + Send + 'static) -> Result<Self> {
        let read = |fd: OwnedFd| {
            Ok(tokio::spawn(collect(pipe::Receiver::from_owned_fd(fd)?, tap.clone())))
        };
        let readers = child.outputs.drain(..).map(read).collect::<Result<_>>()?;
        Ok(Self { child, readers })
    }

    /// Cancel-safe.
    pub async fn exited(&self) -> Result<Exit> {
        Ok(self.child.exited().await?.unwrap_or(NOT_STARTED))
    }

    /// Waits for it, then ends whatever it left running.
    pub async fn finish(self, limit: Duration) -> Result<Output> {
        let exit = timeout(limit, self.exited()).await.unwrap_or(Ok(Exit::TimedOut))?;
        Ok(Output { exit, streams: self.stop().await })
    }

    /// Ends it now, and returns what it printed.
    pub async fn stop(mut self) -> Vec<String> {
        self.child.stop().await;
        let mut streams = Vec::new();
        for mut reader in self.readers {
            let text = timeout(DRAIN_LIMIT, &mut reader).await.ok().and_then(Result::ok);
            reader.abort();
            streams.push(text.unwrap_or_else(|| "[its output never ended]".into()));
        }
        streams
    }
}

async fn collect(mut pipe: pipe::Receiver, tap: impl Fn(&[u8])) -> String {
    let (mut head, mut tail, mut cut) = (Vec::<u8>::new(), VecDeque::<u8>::new(), 0);
    let mut buffer = vec![0; 64 << 10];
    while let Ok(read @ 1..) = pipe.read(&mut buffer).await {
        let (early, late) = buffer[..read].split_at(read.min(HEAD_BYTES - head.len()));
        head.extend(early);
        tail.extend(late);
        cut += tail.drain(..tail.len().saturating_sub(TAIL_BYTES)).len();
        tap(&buffer[..read]);
        yield_now().await;
    }
    if cut > 0 {
        head.extend(cut_mark(cut).bytes());
    }
    head.extend(tail);
    // Each stray byte becomes three.
    String::from_utf8(head).unwrap_or_else(|it| {
        excerpt(&String::from_utf8_lossy(it.as_bytes()), HEAD_BYTES + TAIL_BYTES + 100)
    })
}

/// The start and the end of a text, in about `limit` bytes, with the cut marked.
pub fn excerpt(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.into();
    }
    let head = text.floor_char_boundary(limit / 4);
    let tail = text.ceil_char_boundary(text.len() - (limit - head));
    [&text[..head], &cut_mark(tail - head), &text[tail..]].concat()
}

fn cut_mark(bytes: usize) -> String {
    format!("\n[… {bytes} bytes cut …]\n")
}
