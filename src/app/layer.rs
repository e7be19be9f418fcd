//! What can lie above the list or a task: whole screens, and dialogs.

use std::path::PathBuf;

use ratatui_textarea::{Key, TextArea, WrapMode};
use terminput::{KeyCode, KeyEvent, KeyModifiers};

use super::palette::Palette;
use crate::model::{Entry, Graft, Problem, RouteId, Spot, Stats, TreeId, plain};
use crate::protocol::screen::Input;

pub enum Layer {
    Compare,
    Pager(Pager),
    /// `stats` is `None` until the supervisor has counted.
    Stats {
        stats: Option<Result<Stats, Problem>>,
        top: usize,
    },
    Prompt(Box<Prompt>),
    Confirm(Box<Confirm>),
    Palette(Box<Palette>),
    Help {
        top: usize,
    },
}

impl Layer {
    /// It hides all that lies below it.
    pub fn is_screen(&self) -> bool {
        matches!(self, Self::Compare | Self::Pager(_) | Self::Stats { .. })
    }
}

/// A long text to scroll and search.
pub struct Pager {
    pub content: Content,
    /// The first line shown; `None` keeps to the end.
    pub top: Option<usize>,
}

pub enum Content {
    Logs {
        logs: Vec<Log>,
        shown: usize,
        lines: Option<Result<Vec<String>, Problem>>,
    },
    Ledger(Vec<Entry>),
    /// What a route changed in existing tests, in the tree that it had when this was opened.
    TestChanges(RouteId, TreeId),
    Matrix,
}

pub struct Log {
    pub name: String,
    pub path: PathBuf,
}

/// Asks for one text.
pub struct Prompt {
    pub purpose: Purpose,
    pub field: Field,
    /// The text was sent. The prompt stays until it is accepted, so that a refusal loses nothing.
    pub sent: bool,
    pub problem: Option<Problem>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Purpose {
    NewTask,
    Feedback(RouteId),
    Comment(Spot),
    /// All of a route's comments, as one follow-up.
    Comments(RouteId),
    /// The text names the route that takes the file.
    Graft(Graft),
    Agents,
    Decline,
    Search,
}

/// The last look before a route lands.
pub struct Confirm {
    pub route: RouteId,
    pub reason: Field,
    pub branch: Field,
    /// Push the branch, and open a pull request.
    pub pull_request: bool,
    pub focus: Option<Blank>,
    pub problem: Option<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blank {
    Reason,
    Branch,
}

/// Text that a person is writing.
pub struct Field {
    pub editor: TextArea<'static>,
    multiline: bool,
}

impl Field {
    pub fn line(text: &str) -> Self {
        let mut editor = TextArea::default();
        editor.set_cursor_line_style(ratatui::style::Style::new());
        editor.insert_str(text);
        Self { editor, multiline: false }
    }

    pub fn page() -> Self {
        let mut editor = Self::line("").editor;
        editor.set_wrap_mode(WrapMode::WordOrGlyph);
        Self { editor, multiline: true }
    }

    pub fn written(text: &str) -> Self {
        let mut field = Self::page();
        field.editor.insert_str(text);
        field
    }

    pub fn text(&self) -> String {
        self.editor.lines().join("\n")
    }

    pub fn edit(&mut self, input: &Input) {
        match input {
            Input::Paste(text) => {
                let text = plain(&text.replace("\r\n", "\n").replace('\r', "\n"));
                self.editor.insert_str(if self.multiline { text } else { text.replace('\n', " ") });
            }
            Input::Key(key) if breaks_line(key) && self.multiline => self.editor.insert_newline(),
            Input::Key(key) if !breaks_line(key) => {
                self.editor.input(editor_key(key.normalize_case()));
            }
            _ => {}
        }
    }
}

fn breaks_line(key: &KeyEvent) -> bool {
    matches!(
        (key.code, key.modifiers),
        (KeyCode::Enter, _) | (KeyCode::Char('j' | 'm'), KeyModifiers::CTRL)
    )
}

fn editor_key(event: KeyEvent) -> ratatui_textarea::Input {
    let key = match event.code {
        KeyCode::Char(c) => Key::Char(c),
        KeyCode::Backspace => Key::Backspace,
        KeyCode::Delete => Key::Delete,
        KeyCode::Left => Key::Left,
        KeyCode::Right => Key::Right,
        KeyCode::Up => Key::Up,
        KeyCode::Down => Key::Down,
        KeyCode::Home => Key::Home,
        KeyCode::End => Key::End,
        KeyCode::PageUp => Key::PageUp,
        KeyCode::PageDown => Key::PageDown,
        _ => Key::Null,
    };
    let held = |modifier| event.modifiers.contains(modifier);
    let (ctrl, alt) = (held(KeyModifiers::CTRL), held(KeyModifiers::ALT));
    ratatui_textarea::Input { key, ctrl, alt, shift: held(KeyModifiers::SHIFT) }
}
