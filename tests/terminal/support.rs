//! Terminals to draw on, and real PTYs to attach them to.

use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use photofinish::protocol::screen::{LineNumber, Row, Screen, Size};
use photofinish::workers::pty::{Attachment, TapeEvent, Terminal};
use portable_pty::{Child, CommandBuilder, PtyPair, PtySize, native_pty_system};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
use unicode_width::UnicodeWidthStr;

pub const DEADLINE: Duration = Duration::from_secs(60);

pub fn terminal(cols: u16, rows: u16, output: &str) -> Terminal {
    let terminal = Terminal::unrecorded(Size { cols, rows });
    draw(&terminal, output);
    terminal
}

pub fn draw(terminal: &Terminal, output: impl AsRef<[u8]>) {
    terminal.play(TapeEvent::Output(output.as_ref().into()));
}

pub fn numbered(lines: std::ops::Range<usize>) -> String {
    lines.map(|number| format!("line {number}\r\n")).collect()
}

pub fn row_text(row: &Row) -> String {
    let (mut text, mut col) = (String::new(), 0);
    for run in &row.runs {
        text += &" ".repeat(usize::from(run.col).saturating_sub(col));
        text += &run.text;
        col = usize::from(run.col) + run.text.width();
    }
    text.trim_end().to_owned()
}

pub fn rows(screen: &Screen) -> Vec<String> {
    screen.rows.iter().map(|row| row_text(row)).collect()
}

pub fn live(terminal: &Terminal) -> Vec<String> {
    rows(&terminal.screen(None))
}

pub fn cursor(terminal: &Terminal) -> (u16, u16) {
    let cursor = terminal.screen(None).cursor.expect("the cursor is hidden");
    (cursor.row, cursor.col)
}

/// The history and the screen, with wrapped rows joined.
pub fn all_text(terminal: &Terminal) -> String {
    terminal.text((LineNumber(0), 0), (LineNumber(u64::MAX), 0)).trim_end().to_owned()
}

pub async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(DEADLINE, future).await.expect("the deadline passed")
}

pub async fn wait_for_text(terminal: &Terminal, text: &str) {
    let mut changes = terminal.changes();
    while !live(terminal).iter().any(|row| row.contains(text)) {
        soon(changes.changed()).await.unwrap();
    }
}

fn open_pty() -> (PtyPair, OwnedFd) {
    let pair = native_pty_system().openpty(PtySize::default()).unwrap();
    // SAFETY: the pair keeps the descriptor open until after it has been duplicated.
    let master = unsafe { BorrowedFd::borrow_raw(pair.master.as_raw_fd().unwrap()) };
    let master = master.try_clone_to_owned().unwrap();
    (pair, master)
}

/// A shell script in a PTY. It is killed when dropped.
pub struct Script(Box<dyn Child + Send + Sync>);

impl Script {
    pub fn attach(terminal: &Terminal, script: &str) -> (Self, Attachment) {
        let (pair, master) = open_pty();
        let attachment = terminal.attach(master).unwrap();
        let mut command = CommandBuilder::new("/bin/sh");
        command.args(["-c", script]);
        command.env_clear();
        command.env("PATH", "/usr/bin:/bin");
        command.cwd("/");
        (Self(pair.slave.spawn_command(command).unwrap()), attachment)
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            let _ = self.0.kill();
            let _ = self.0.wait();
        }
    }
}

/// The program's end of a raw PTY, for a test that plays the program itself.
pub struct Program(File);

impl Program {
    pub fn attach(terminal: &Terminal) -> (Self, Attachment) {
        let (program, master) = Self::new();
        (program, terminal.attach(master).unwrap())
    }

    pub fn new() -> (Self, OwnedFd) {
        let (pair, master) = open_pty();
        let mut options = OpenOptions::new();
        options.read(true).write(true).custom_flags(libc::O_NOCTTY);
        let slave = options.open(pair.master.tty_name().unwrap()).unwrap();
        let mut settings = tcgetattr(&slave).unwrap();
        settings.make_raw();
        tcsetattr(&slave, OptionalActions::Now, &settings).unwrap();
        (Self(slave), master)
    }

    pub async fn write(&self, output: &str) {
        let (mut slave, output) = (self.0.try_clone().unwrap(), output.to_owned());
        let writing = tokio::task::spawn_blocking(move || slave.write_all(output.as_bytes()));
        soon(writing).await.unwrap().unwrap();
    }

    pub async fn read_until(&self, end: &'static str) -> String {
        let mut slave = self.0.try_clone().unwrap();
        let reading = tokio::task::spawn_blocking(move || {
            let (mut input, mut buffer) = (Vec::new(), [0; 4096]);
            while !input.ends_with(end.as_bytes()) {
                let count = slave.read(&mut buffer).unwrap();
                assert!(count > 0, "the PTY closed");
                input.extend_from_slice(&buffer[..count]);
            }
            String::from_utf8(input).unwrap()
        });
        soon(reading).await.unwrap()
    }

    /// The answers to this output. It has been taken in by the time that they come.
    pub async fn ask(&self, output: &str) -> String {
        const ALL_WELL: &str = "\x1b[0n";
        self.write(&format!("{output}\x1b[5n")).await;
        self.read_until(ALL_WELL).await.replace(ALL_WELL, "")
    }
}
