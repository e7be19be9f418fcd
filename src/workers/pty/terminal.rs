//! The handle on one route's terminal.

use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use alacritty_terminal::term::TermMode;
use anyhow::{Result, ensure};
use tokio::sync::watch;

use super::attachment::{Attachment, Link};
use super::device::clamp;
use super::emulator::Emulator;
use super::input;
use super::signal::{Signal, Status};
use super::spill::Spill;
use super::tape::{Tape, TapeEvent};
use super::view::View;
use crate::protocol::screen::{DefaultColours, Input, LineNumber, Screen, Size};

/// How long a synchronized update may hold the screen back. Other terminals wait as long.
const SYNC_TIMEOUT: Duration = Duration::from_millis(150);

/// Longer than the pauses between a typist's keys.
const TYPING: Duration = Duration::from_millis(500);

/// A screen with its history and modes. It outlives the processes that run in it.
#[derive(Clone)]
pub struct Terminal(Arc<Mutex<State>>);

struct State {
    emulator: Emulator,
    tape: Option<Tape>,
    link: Option<Arc<Link>>,
    /// One client's scrolling must not make the live rows look new to another.
    live: View,
    scrolled: View,
    changes: watch::Sender<()>,
    /// When to stop waiting for the end of a synchronized update.
    sync_deadline: Option<Instant>,
    last_output: Option<Instant>,
    /// When a person last typed in another terminal.
    typed_elsewhere: Option<Instant>,
}

/// What a panic leaves behind these locks is at worst a wrong picture.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Terminal {
    /// Starts a tape, or rebuilds the terminal from one without answering its old queries.
    pub fn open(tape: &Path) -> Result<Self> {
        let terminal = Self::unrecorded(Size::default());
        let spill = tape.parent().map(|folder| Spill::into_folder(folder.into()));
        let tape = Tape::open(tape, |event| terminal.play(event))?;
        terminal.state().tape = Some(tape);
        terminal.state().emulator.device.history.spill_to(spill.unwrap_or_default());
        Ok(terminal)
    }

    /// A terminal with no tape, to [`play`](Self::play) a recording on.
    pub fn unrecorded(size: Size) -> Self {
        Self(Arc::new(Mutex::new(State {
            emulator: Emulator::new(size),
            tape: None,
            link: None,
            live: View::default(),
            scrolled: View::default(),
            changes: watch::Sender::new(()),
            sync_deadline: None,
            last_output: None,
            typed_elsewhere: None,
        })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0)
    }

    /// Shows an event that comes from no process, so its queries and signals go nowhere.
    pub fn play(&self, event: TapeEvent) {
        let mut state = self.state();
        state.apply(event);
        state.emulator.device.replies.clear();
        state.emulator.device.signals.clear();
        state.show();
    }

    /// Starts to read and write a process's PTY, on the current runtime.
    pub fn attach(&self, master: OwnedFd) -> Result<Attachment> {
        let mut state = self.state();
        ensure!(state.link.is_none(), "another process is still attached to this terminal");
        let link = Arc::new(Link::new(master, state.emulator.device.size())?);
        state.link = Some(Arc::clone(&link));
        Ok(Attachment::start(self.clone(), link))
    }

    /// Takes in a process's output.
    pub(super) fn receive(&self, link: &Link, output: &[u8]) {
        let mut state = self.state();
        let now = Instant::now();
        state.last_output = Some(now);
        state.apply(TapeEvent::Output(output.into()));

        let device = &mut state.emulator.device;
        // A program that asks without reading loses the answers once its queue is full.
        link.send(&std::mem::take(&mut device.replies));
        link.signal(std::mem::take(&mut device.signals));
        if !device.synchronizing || *state.sync_deadline.get_or_insert(now + SYNC_TIMEOUT) <= now {
            state.show();
        }
    }

    /// When to call [`Self::end_sync`], if no more output comes.
    pub(super) fn sync_deadline(&self) -> Option<Instant> {
        self.state().sync_deadline
    }

    /// Somebody holds a receiver of its [`changes`](Self::changes).
    pub fn is_watched(&self) -> bool {
        !self.state().changes.is_closed()
    }

    /// A person is typing in another terminal, so a flood in this one is read slowly for a moment.
    pub fn give_way(&self) {
        self.state().typed_elsewhere = Some(Instant::now());
    }

    pub(super) fn gives_way(&self) -> bool {
        self.state().typed_elsewhere.is_some_and(|time| time.elapsed() < TYPING)
    }

    pub(super) fn end_sync(&self) {
        self.state().show();
    }

    pub(super) fn detach(&self, link: &Arc<Link>) {
        let mut state = self.state();
        if state.link.take_if(|attached| Arc::ptr_eq(attached, link)).is_some() {
            state.show();
        }
    }

    /// The last status of the program and of each of its parts since the last banner, oldest first.
    pub fn statuses(&self) -> Vec<Status> {
        self.state().emulator.device.settings.statuses.clone()
    }

    /// The last title since the last banner.
    pub fn title(&self) -> String {
        self.state().emulator.device.settings.title.clone()
    }

    /// Between processes: resets the modes that the last one left, keeps its last picture, even
    /// from the alternate screen, and draws a dim rule with this text below it.
    pub fn banner(&self, text: &str) {
        self.play(TapeEvent::Banner(text));
    }

    pub fn size(&self) -> Size {
        self.state().emulator.device.size()
    }

    /// A change of width reflows the history too, which gives its rows new numbers.
    pub fn resize(&self, size: Size) {
        let size = clamp(size);
        let mut state = self.state();
        if size != state.emulator.device.size() {
            state.apply(TapeEvent::Resize(size));
            state.show();
            if let Some(Err(error)) = state.link.as_ref().map(|link| link.resize(size)) {
                tracing::warn!("{error:#}");
            }
        }
    }

    pub fn set_colours(&self, colours: DefaultColours) {
        self.state().emulator.device.colours = colours;
    }

    /// A person's input: [`Self::send`], with a signal that they have typed.
    pub fn input(&self, input: &Input) -> bool {
        let typed = match input {
            Input::Key(key) => Some(Signal::Typed(Some(*key))),
            Input::Paste(_) => Some(Signal::Typed(None)),
            _ => None,
        };
        if let Some(link) = &self.state().link {
            link.signal(Vec::from_iter(typed));
        }
        self.send(input)
    }

    /// Sends all of it or, when no process is attached or its queue is full, nothing.
    pub fn send(&self, input: &Input) -> bool {
        let state = self.state();
        let modes = state.emulator.device.input_modes();
        state.link.as_ref().is_some_and(|link| link.send(&input::encode(input, modes)))
    }

    pub fn is_attached(&self) -> bool {
        self.state().link.is_some()
    }

    pub fn bracketed_paste(&self) -> bool {
        self.state().emulator.device.term.mode().contains(TermMode::BRACKETED_PASTE)
    }

    /// `None` until a process has written something since the terminal was opened.
    pub fn last_output(&self) -> Option<Instant> {
        self.state().last_output
    }

    /// Marked when the screen may have changed, but not in the middle of a synchronized update.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.state().changes.subscribe()
    }

    /// The screenful from line `top`, or the live one. Unchanged rows are the same `Arc` as in the
    /// last call of the same kind. A synchronized update shows once it has ended.
    pub fn screen(&self, top: Option<LineNumber>) -> Screen {
        let state = &mut *self.state();
        let device = &state.emulator.device;
        if top.is_some() {
            return state.scrolled.build(device, top);
        }
        let held = state.sync_deadline.and_then(|_| state.live.last(device));
        held.unwrap_or_else(|| state.live.build(device, None))
    }

    /// The nearest row before or after `from` in which a match starts. Case counts only when the
    /// needle has a capital. With no `from`, older starts at the bottom and newer at the top.
    pub fn search(
        &self,
        needle: &str,
        from: Option<LineNumber>,
        older: bool,
    ) -> Option<LineNumber> {
        self.state().emulator.device.search(needle, from, older)
    }

    /// The text between two cells, both included and in either order, with wrapped rows joined.
    pub fn text(&self, from: (LineNumber, u16), to: (LineNumber, u16)) -> String {
        self.state().emulator.device.text(from, to)
    }

    /// The last lines that are not blank, with wrapped rows joined and no final newline.
    pub fn tail(&self, lines: usize) -> String {
        self.state().emulator.device.tail(lines)
    }
}

impl State {
    fn apply(&mut self, event: TapeEvent) {
        if let Some(tape) = &mut self.tape {
            if tape.is_full(self.emulator.at_rest()) {
                tape.rotate(self.emulator.checkpoint());
            }
            tape.append(event);
        }
        self.emulator.apply(event);
    }

    fn show(&mut self) {
        self.emulator.device.synchronizing = false;
        self.sync_deadline = None;
        self.changes.send_replace(());
    }
}
