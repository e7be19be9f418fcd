//! The real binary in a PTY, with the product's own emulator as the person's terminal.

use std::os::fd::BorrowedFd;

use photofinish::protocol::screen::{Input, LineNumber, Size};
use photofinish::workers::pty::{Attachment, Recording, TapeEvent, Terminal};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{LocalModes, tcgetattr};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::support::{DEADLINE, Scratch, until};

pub struct Window {
    pub terminal: Terminal,
    child: Box<dyn Child + Send + Sync>,
    /// Holds the terminal's tape.
    folder: TempDir,
    /// Dropping it closes the window.
    link: Option<(Attachment, Box<dyn MasterPty + Send>, Runtime)>,
}

fn descriptor(master: &dyn MasterPty) -> BorrowedFd<'_> {
    // SAFETY: the master keeps its descriptor open for as long as it is borrowed.
    unsafe { BorrowedFd::borrow_raw(master.as_raw_fd().unwrap()) }
}

impl Window {
    pub fn open(scratch: &Scratch, (cols, rows): (u16, u16), args: &[&str]) -> Self {
        let pair =
            native_pty_system().openpty(PtySize { cols, rows, ..PtySize::default() }).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let folder = tempfile::tempdir().unwrap();
        let terminal = Terminal::open(&folder.path().join("tape")).unwrap();
        terminal.resize(Size { cols, rows });
        let master = descriptor(&*pair.master).try_clone_to_owned().unwrap();
        let attachment = runtime.block_on(async { terminal.attach(master).unwrap() });
        let mut command = CommandBuilder::new(&scratch.binary);
        command.args(args);
        command.cwd(&scratch.repo);
        command.env_clear();
        command.env("TERM", "xterm-256color");
        scratch.env.iter().for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        Self { terminal, child, folder, link: Some((attachment, pair.master, runtime)) }
    }

    /// Lets the emulator read and write for a moment.
    fn pump(&self) {
        if let Some((.., runtime)) = &self.link {
            let mut changes = self.terminal.changes();
            let pause = std::time::Duration::from_millis(25);
            let _ =
                runtime.block_on(async { tokio::time::timeout(pause, changes.changed()).await });
        }
    }

    pub fn text(&self) -> String {
        self.terminal.text((self.terminal.screen(None).top, 0), (LineNumber(u64::MAX), 0))
    }

    /// What the program has lately written, with its control sequences.
    pub fn output(&self) -> String {
        let tapes = ["tape.previous", "tape"]
            .map(|name| Recording::read(&self.folder.path().join(name)).unwrap());
        let mut bytes = Vec::new();
        for entry in tapes.iter().flat_map(Recording::entries) {
            if let TapeEvent::Output(output) = entry.event {
                bytes.extend_from_slice(output);
            }
        }
        String::from_utf8_lossy_owned(bytes)
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&Self) -> bool) -> &Self {
        let began = std::time::Instant::now();
        while !holds(self) {
            assert!(began.elapsed() < DEADLINE, "timed out waiting for {what}:\n{}", self.text());
            self.pump();
        }
        self
    }

    #[track_caller]
    pub fn sees(&self, text: &str) -> &Self {
        self.until(text, |window| window.text().contains(text))
    }

    pub fn send(&self, input: &Input) -> &Self {
        assert!(self.terminal.input(input));
        self.pump();
        self
    }

    pub fn press(&self, keys: &str) -> &Self {
        for key in keys.chars() {
            self.send(&Input::parse_from(key.to_string().as_bytes()).unwrap().unwrap());
        }
        self
    }

    pub fn resize(&self, (cols, rows): (u16, u16)) -> &Self {
        self.terminal.resize(Size { cols, rows });
        self
    }

    pub fn pid(&self) -> i32 {
        self.child.process_id().unwrap() as i32
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_raw(self.pid()).unwrap(), signal).unwrap();
    }

    pub fn close(&mut self) {
        self.link = None;
    }

    /// Waits for the dashboard to end, and says whether that was a success.
    pub fn exits(&mut self) -> bool {
        let status = until("the dashboard exits", || {
            self.pump();
            self.child.try_wait().unwrap()
        });
        status.success()
    }

    /// Waits for the program to end, while the emulator reads and answers nothing.
    #[cfg(target_os = "linux")]
    pub fn exits_unanswered(&mut self) {
        until("the program exits", || self.child.try_wait().unwrap());
    }

    pub fn echoes_lines(&self) -> bool {
        let modes = tcgetattr(descriptor(&*self.link.as_ref().unwrap().1)).unwrap().local_modes;
        modes.contains(LocalModes::ECHO | LocalModes::ICANON)
    }

    #[track_caller]
    pub fn is_given_back(&self) {
        self.until("the shell's screen", |window| {
            let screen = window.terminal.screen(None);
            !screen.alternate && !screen.wants_mouse && screen.cursor.is_some()
        });
        assert!(self.echoes_lines());
        // From the bytes, since this emulator forgets a screen's keyboard flags and others do not.
        let output = self.output();
        let (_, last_visit) = output.rsplit_once("\x1b[?1049h").expect("it took the screen");
        let (last_visit, _) = last_visit.rsplit_once("\x1b[?1049l").unwrap();
        for (mode, on, off) in [
            ("kitty's keyboard", "\x1b[>1u", "\x1b[<1u"),
            ("bracketed paste", "\x1b[?2004h", "\x1b[?2004l"),
            ("reporting of focus", "\x1b[?1004h", "\x1b[?1004l"),
        ] {
            assert!(last_visit.rfind(on) < last_visit.rfind(off), "{mode} is left on");
        }
    }
}

impl Drop for Window {
    /// Closing the window first lets a demo stop its agents.
    fn drop(&mut self) {
        self.close();
        let _ = self.child.wait();
    }
}
