//! Gets a prompt into a living agent: pastes it, sees it arrive, and presses Enter.
//!
//! It is called only while the agent is at rest with no dialog open and nothing typed into it.

use std::time::{Duration, Instant};

use terminput::KeyCode;

use super::Alarm;
use crate::protocol::screen::Input;
use crate::workers::pty::Terminal;

/// A word that is on no screen by itself.
const KNOCK: &str = "pfknock";
const REKNOCK: Duration = Duration::from_secs(2);
/// An Enter that follows a paste closely is taken as a part of it.
const QUIET: Duration = Duration::from_millis(400);
/// A screen with an animation on it is never quiet.
const RESTLESS: Duration = Duration::from_secs(4);
/// The terminal is looked at this often, and only during a delivery.
const GLANCE: Duration = Duration::from_millis(100);
/// A completion menu can swallow an Enter.
const ENTERS: u8 = 3;
const BETWEEN_ENTERS: Duration = Duration::from_secs(5);
/// Several times what the slowest takes over 500 KB on a busy machine.
const GIVE_UP: Duration = Duration::from_secs(60);
/// For an adopted agent to show that the last supervisor's Enter did arrive.
const INHERITED: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Courier {
    /// The prompt, and the round that it is for.
    pub prompt: Option<(u32, String)>,
    knock: Option<Knock>,
    paste: Option<Paste>,
}

struct Knock {
    began: Instant,
    /// When the word, or once it has shown its rubbing out, was last sent.
    sent: Option<Instant>,
    shown: bool,
}

struct Paste {
    at: Instant,
    /// The screen before it.
    screen: String,
    /// When the screen first differed.
    shown: Option<Instant>,
    entered: Option<Instant>,
    enters: u8,
}

impl Courier {
    /// Some say that they are ready while they still drop all input. So a new process is first
    /// sent a word, until that shows and has been rubbed out. `None` if it never does.
    pub fn knock(&mut self, terminal: &Terminal, alarm: &mut Alarm) -> Option<bool> {
        let now = Instant::now();
        let knock = self.knock.get_or_insert(Knock { began: now, sent: None, shown: false });
        let is_there = visible(terminal).contains(KNOCK);
        if knock.shown && !is_there {
            return Some(true);
        }
        if alarm.passed(knock.began, GIVE_UP) {
            return None;
        }
        alarm.set(now + GLANCE);
        if is_there && !knock.shown {
            (knock.shown, knock.sent) = (true, None);
        }
        if terminal.bracketed_paste() && knock.sent.is_none_or(|sent| alarm.passed(sent, REKNOCK)) {
            knock.sent = Some(now);
            if knock.shown {
                let backspace = Input::Key(KeyCode::Backspace.into());
                KNOCK.chars().for_each(|_| _ = terminal.send(&backspace));
            } else {
                terminal.send(&Input::Paste(KNOCK.into()));
            }
        }
        Some(false)
    }

    /// `rested` is when the agent or a person last did something.
    pub fn can_paste(terminal: &Terminal, rested: Instant, alarm: &mut Alarm) -> bool {
        // Without brackets, each line would be a message of its own.
        if !terminal.bracketed_paste() {
            alarm.set(Instant::now() + RESTLESS);
        }
        terminal.bracketed_paste() && is_quiet(terminal, rested, alarm)
    }

    pub fn paste(&mut self, terminal: &Terminal, prompt: String) {
        let (at, screen) = (Instant::now(), visible(terminal));
        self.paste = Some(Paste { at, screen, shown: None, entered: None, enters: 0 });
        terminal.send(&Input::Paste(prompt));
    }

    /// False once it is plain that the prompt has not arrived.
    pub fn submit(&mut self, terminal: &Terminal, attended: Instant, alarm: &mut Alarm) -> bool {
        // A supervisor that died may have sent half of it, so Enter is out of the question.
        let Some(paste) = &mut self.paste else { return !alarm.passed(attended, INHERITED) };
        if alarm.passed(paste.at, GIVE_UP) {
            return false;
        }
        if paste.shown.is_none() && visible(terminal) != paste.screen {
            paste.shown = Some(Instant::now());
        }
        alarm.set(Instant::now() + GLANCE);
        if let Some(shown) = paste.shown
            && paste.enters < ENTERS
            && paste.entered.is_none_or(|entered| alarm.passed(entered, BETWEEN_ENTERS))
            && is_quiet(terminal, shown, alarm)
        {
            (paste.entered, paste.enters) = (Some(Instant::now()), paste.enters + 1);
            terminal.send(&Input::Key(KeyCode::Enter.into()));
        }
        true
    }
}

fn is_quiet(terminal: &Terminal, since: Instant, alarm: &mut Alarm) -> bool {
    alarm.passed(terminal.last_output().unwrap_or(since), QUIET) || alarm.passed(since, RESTLESS)
}

fn visible(terminal: &Terminal) -> String {
    terminal.tail(terminal.size().rows.into())
}
