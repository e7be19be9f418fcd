//! Takes over the person's terminal, and gives it back whatever happens.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::Once;

use crossterm::clipboard::CopyToClipboard;
use crossterm::cursor::{Hide, MoveTo, SetCursorStyle, Show};
use crossterm::event::{
    DisableBracketedPaste, DisableFocusChange, DisableMouseCapture, EnableBracketedPaste,
    EnableFocusChange, EnableMouseCapture, KeyboardEnhancementFlags, PopKeyboardEnhancementFlags,
    PushKeyboardEnhancementFlags,
};
use crossterm::style::{Print, ResetColor};
use crossterm::terminal::{
    BeginSynchronizedUpdate, EndSynchronizedUpdate, EnterAlternateScreen, LeaveAlternateScreen,
    SetTitle, disable_raw_mode, enable_raw_mode,
};
use crossterm::{execute, queue};
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;

use super::painter::Painter;
use crate::app::App;
use crate::model::one_line;
use crate::panes::{self, Drawn};
use crate::protocol::screen::CursorShape;
use crate::workers::process::Env;

/// A whole frame of text goes out in one write.
const FRAME_BYTES: usize = 1 << 16;
const PUSH_TITLE: &str = "\x1b[22;0t";
const POP_TITLE: &str = "\x1b[23;0t";
const MAX_TITLE_CHARS: usize = 200;

pub struct Tty {
    out: CrosstermBackend<BufWriter<Stdout>>,
    painter: Painter,
    shape: Option<CursorShape>,
    title: String,
}

impl Tty {
    /// The answers to `questions` come with the keys, so nothing waits for them.
    pub fn take(questions: &str) -> io::Result<Self> {
        let out = CrosstermBackend::new(BufWriter::with_capacity(FRAME_BYTES, io::stdout()));
        enable_raw_mode()?;
        let mut tty = Self { out, painter: Painter::default(), shape: None, title: String::new() };

        static ONCE: Once = Once::new();
        ONCE.call_once(give_back_on_panic);
        execute!(
            tty.out,
            Print(PUSH_TITLE),
            EnterAlternateScreen,
            EnableMouseCapture,
            EnableBracketedPaste,
            EnableFocusChange,
            PushKeyboardEnhancementFlags(KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES),
            Print(questions),
        )?;
        Ok(tty)
    }

    pub fn draw(&mut self, app: &App) -> io::Result<Drawn> {
        queue!(self.out, BeginSynchronizedUpdate)?;
        let drawn = self.painter.whole(&mut self.out, |buffer| panes::draw(app, buffer))?;
        let title = one_line(&app.title(), MAX_TITLE_CHARS);
        if title != self.title {
            queue!(self.out, SetTitle(&title))?;
            self.title = title;
        }
        self.end_frame(&drawn).map(|()| drawn)
    }

    pub fn patch(&mut self, rows: &[Buffer], drawn: &Drawn) -> io::Result<()> {
        queue!(self.out, BeginSynchronizedUpdate)?;
        self.painter.rows(&mut self.out, rows)?;
        self.end_frame(drawn)
    }

    fn end_frame(&mut self, drawn: &Drawn) -> io::Result<()> {
        let Some((position, shape)) = drawn.cursor else {
            return execute!(self.out, Hide, EndSynchronizedUpdate);
        };
        if self.shape.replace(shape) != Some(shape) {
            let style = match shape {
                CursorShape::Block => SetCursorStyle::SteadyBlock,
                CursorShape::Underline => SetCursorStyle::SteadyUnderScore,
                CursorShape::Bar => SetCursorStyle::SteadyBar,
            };
            queue!(self.out, style)?;
        }
        execute!(self.out, MoveTo(position.x, position.y), Show, EndSynchronizedUpdate)
    }

    pub fn ask(&mut self, question: &str) -> io::Result<()> {
        execute!(self.out, Print(question))
    }

    /// Only one kind of notification is sent, since terminals that know both would show two.
    pub fn alert(&mut self, text: &str, env: &Env) -> io::Result<()> {
        let text = one_line(text, MAX_TITLE_CHARS);
        let is_rxvt =
            env.get("TERM").is_some_and(|term| term.as_encoded_bytes().starts_with(b"rxvt"));
        let mut notification = if is_rxvt || env.get("VTE_VERSION").is_some() {
            format!("\x1b]777;notify;photofinish;{text}\x07")
        } else {
            format!("\x1b]9;photofinish · {text}\x07")
        };
        if env.get("TMUX").is_some() {
            notification = format!("\x1bPtmux;\x1b{notification}\x1b\\");
        }
        execute!(self.out, Print(notification), Print('\x07'))
    }

    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(self.out, CopyToClipboard::to_clipboard_from(text))
    }
}

impl Drop for Tty {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let _ = self.out.flush();
            give_back();
        }
    }
}

/// Errors mean that the terminal is gone, and then there is nothing to give back.
fn give_back() {
    // First, so that the terminal is whole by the time that it looks so.
    let _ = disable_raw_mode();
    let _ = execute!(
        io::stdout(),
        EndSynchronizedUpdate,
        PopKeyboardEnhancementFlags,
        DisableFocusChange,
        DisableBracketedPaste,
        DisableMouseCapture,
        ResetColor,
        SetCursorStyle::DefaultUserShape,
        LeaveAlternateScreen,
        Print(POP_TITLE),
        Show,
    );
}

fn give_back_on_panic() {
    let (report, drawing) = (std::panic::take_hook(), std::thread::current().id());
    std::panic::set_hook(Box::new(move |panic| {
        // A job that panics on another thread fails alone, and so does a pane.
        if std::thread::current().id() == drawing && !panes::is_fused() {
            give_back();
            report(panic);
        }
    }));
}
