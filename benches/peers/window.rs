//! The person's terminal: a PTY of 200x50 with a host in it, and an emulator to read it with.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::BorrowedFd;
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use photofinish::protocol::screen::{LineNumber, Size};
use photofinish::workers::pty::{TapeEvent, Terminal};
use portable_pty::{CommandBuilder, PtySize, native_pty_system};

use crate::scratch::{DEADLINE, Scratch};

const SIZE: Size = Size { cols: 200, rows: 50 };

pub struct Window {
    terminal: Terminal,
    heard: Arc<(Mutex<Heard>, Condvar)>,
    keyboard: File,
}

#[derive(Default)]
struct Heard {
    reads: u64,
    /// What is awaited, and what has come since.
    awaited: Option<(String, Vec<u8>)>,
    arrived: Option<Instant>,
}

impl Window {
    pub fn open(scratch: &Scratch, program: &str, args: &[&str]) -> Result<Self> {
        let size = PtySize { cols: SIZE.cols, rows: SIZE.rows, ..PtySize::default() };
        let pair = native_pty_system().openpty(size)?;
        let mut command = CommandBuilder::new(program);
        command.args(args);
        command.cwd(&scratch.repo);
        command.env_clear();
        scratch.env.iter().for_each(|(name, value)| command.env(name, value));
        pair.slave.spawn_command(command)?;
        let master = pair.master.as_raw_fd().context("the PTY has no descriptor")?;
        // SAFETY: `pair.master` keeps it open for this borrow.
        let keyboard = unsafe { BorrowedFd::borrow_raw(master) }.try_clone_to_owned()?;
        let window = Self {
            terminal: Terminal::unrecorded(SIZE),
            heard: Arc::default(),
            keyboard: keyboard.try_clone()?.into(),
        };
        let (terminal, heard) = (window.terminal.clone(), Arc::clone(&window.heard));
        let (mut output, mut buffer) = (pair.master.try_clone_reader()?, vec![0; 1 << 16]);
        let mut answers = File::from(keyboard);
        std::thread::spawn(move || {
            while let Ok(count @ 1..) = output.read(&mut buffer) {
                let (now, bytes) = (Instant::now(), &buffer[..count]);
                // Any terminal answers this, and a host may wait for that before it draws.
                if bytes.contains_str("\x1b[5n") {
                    let _ = answers.write_all(b"\x1b[0n");
                }
                terminal.play(TapeEvent::Output(bytes.into()));
                let mut state = heard.0.lock().unwrap();
                state.reads += 1;
                let has_come = state.awaited.take_if(|(awaited, since)| {
                    since.drain(..since.len().saturating_sub(awaited.len()));
                    since.extend(bytes);
                    since.contains_str(awaited)
                });
                state.arrived = has_come.map(|_| now).or(state.arrived);
                heard.1.notify_all();
            }
        });
        Ok(window)
    }

    pub fn text(&self) -> String {
        self.terminal.text((self.terminal.screen(None).top, 0), (LineNumber(u64::MAX), 0))
    }

    /// Shows the screen to `holds` after each output, until it says yes.
    pub fn until(&self, what: &str, mut holds: impl FnMut(&str) -> bool) -> Result<()> {
        let (began, (state, changed)) = (Instant::now(), &*self.heard);
        loop {
            let reads = state.lock().unwrap().reads;
            let text = self.text();
            if holds(&text) {
                return Ok(());
            }
            ensure!(began.elapsed() < DEADLINE, "{what} never showed:\n{text}");
            drop(
                changed.wait_timeout_while(state.lock().unwrap(), DEADLINE, |it| it.reads == reads),
            );
        }
    }

    pub fn sees(&self, wanted: &str) -> Result<()> {
        self.until(wanted, |text| text.contains(wanted))
    }

    pub fn press(&mut self, keys: &str) -> Result<()> {
        Ok(self.keyboard.write_all(keys.as_bytes())?)
    }

    /// The time from these keys to the read that brings `answer`.
    pub fn time(&mut self, keys: &str, answer: &str) -> Result<Duration> {
        let heard = Arc::clone(&self.heard);
        heard.0.lock().unwrap().awaited = Some((answer.into(), Vec::new()));
        let began = Instant::now();
        self.press(keys)?;
        let waited = heard
            .1
            .wait_timeout_while(heard.0.lock().unwrap(), DEADLINE, |it| it.arrived.is_none());
        let arrived = waited.unwrap().0.arrived.take();
        ensure!(arrived.is_some(), "{keys:?} was never answered:\n{}", self.text());
        Ok(arrived.unwrap_or(began).saturating_duration_since(began))
    }
}
