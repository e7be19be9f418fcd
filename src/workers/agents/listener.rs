//! Tells what an agent is doing from its status reports, or failing those its hooks or its title.

use std::collections::BTreeMap;
use std::time::Instant;

use terminput::{KeyCode, KeyEvent, KeyModifiers};

use crate::model::Titles;
use crate::workers::pty::{Signal, Status, StatusState};

/// The id of the reports that our own hooks send, for versions that send none themselves.
const HOOK: &str = "hook";
/// Nobody could answer more dialogs than this at once.
const MAX_DIALOGS: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Activity {
    /// It has not said.
    Unknown,
    /// It waits for a message, and has finished no turn since it started or was interrupted.
    Idle,
    Working,
    /// With its question.
    Blocked(String),
    LoggedOut(String),
    Done,
    /// With its reason, which may be empty.
    Failed(String),
}

/// Where an activity is known from, the weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Title,
    Hook,
    Report,
}

pub struct Listener {
    titles: Titles,
    source: Source,
    main: Activity,
    /// The questions of its parts, by their ids.
    dialogs: BTreeMap<String, String>,
    /// When the activity last changed.
    pub since: Instant,
    began: bool,
    /// The last key in this turn was one that interrupts.
    interrupted: bool,
}

impl Listener {
    pub fn new(titles: Titles, in_turn: bool) -> Self {
        Self {
            // A title alone cannot tell the end of a turn from a fresh start.
            main: if in_turn && !titles.working.is_empty() {
                Activity::Working
            } else {
                Activity::Unknown
            },
            titles,
            source: Source::Title,
            dialogs: BTreeMap::new(),
            since: Instant::now(),
            began: false,
            interrupted: false,
        }
    }

    pub fn activity(&self) -> Activity {
        let dialog = self.dialogs.values().next().cloned();
        dialog.map_or_else(|| self.main.clone(), Activity::Blocked)
    }

    /// Hooks and titles miss some changes: Gemini stays "Working" under its dialog on usage limits.
    pub fn is_sure(&self) -> bool {
        self.source == Source::Report
    }

    /// Whether it has gone to work since the last call, even if that work is over.
    pub fn take_began(&mut self) -> bool {
        std::mem::take(&mut self.began)
    }

    pub fn hear(&mut self, signal: &Signal) {
        let before = self.activity();
        match signal {
            Signal::Status(status) => self.status(status),
            Signal::Title(title) => self.title(title.trim_start()),
            Signal::Typed(key) => self.interrupted = key.is_some_and(interrupts),
            Signal::Bell | Signal::Notification(_) => {}
        }
        if self.activity() != before {
            self.since = Instant::now();
        }
    }

    fn status(&mut self, status: &Status) {
        let said = || status.message.clone().or(status.kind.as_deref().map(question));
        let source = match status.id.as_deref() {
            None => Source::Report,
            Some(HOOK) => Source::Hook,
            Some(part) => {
                self.dialogs.remove(part);
                if status.state == StatusState::Blocked && self.dialogs.len() < MAX_DIALOGS {
                    self.dialogs.insert(part.into(), said().unwrap_or_else(|| question("")));
                }
                return;
            }
        };
        let activity = match status.state {
            StatusState::Blocked if status.kind.as_deref() == Some("auth") => {
                Activity::LoggedOut(said().unwrap_or_default())
            }
            StatusState::Blocked => Activity::Blocked(said().unwrap_or_else(|| question(""))),
            StatusState::Working => Activity::Working,
            StatusState::Done => Activity::Done,
            StatusState::Error => Activity::Failed(status.message.clone().unwrap_or_default()),
            // Codex says so as soon as any input arrives, which does not undo how the turn ended.
            StatusState::Idle if matches!(self.main, Activity::Done | Activity::Failed(_)) => {
                return;
            }
            StatusState::Idle => Activity::Idle,
            StatusState::Clear => return,
        };
        self.set(source, activity);
    }

    fn title(&mut self, title: &str) {
        let begins = |marks: &[String]| marks.iter().any(|mark| title.starts_with(mark));
        let activity = match self.main {
            _ if begins(&self.titles.asking) => Activity::Blocked(question("")),
            _ if begins(&self.titles.working) => Activity::Working,
            _ if !begins(&self.titles.resting) => return,
            Activity::Working if !self.interrupted => Activity::Done,
            Activity::Done => return,
            _ => Activity::Idle,
        };
        self.set(Source::Title, activity);
    }

    fn set(&mut self, source: Source, activity: Activity) {
        if source >= self.source {
            if activity == Activity::Working && self.main != Activity::Working {
                let was_asking = matches!(self.main, Activity::Blocked(_));
                (self.began, self.interrupted) = (true, self.interrupted && was_asking);
            }
            (self.source, self.main) = (source, activity);
        }
    }
}

fn question(kind: &str) -> String {
    match kind {
        "permission" => "it asks for permission",
        "question" => "it has a question",
        "auth" => "it asks you to log in",
        _ => "it waits for you",
    }
    .into()
}

fn interrupts(key: KeyEvent) -> bool {
    key.code == KeyCode::Esc
        || key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CTRL
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workers::pty::StatusState::{Blocked, Clear, Done, Idle, Working};

    fn report(state: StatusState, id: Option<&str>) -> Signal {
        Signal::Status(Status { state, kind: None, id: id.map(String::from), message: None })
    }

    fn after(signals: &[Signal]) -> Activity {
        let titles =
            Titles { working: vec!["+".into()], asking: vec![], resting: vec!["-".into()] };
        let mut listener = Listener::new(titles, false);
        signals.iter().for_each(|signal| listener.hear(signal));
        listener.activity()
    }

    #[test]
    fn only_done_ends_a_turn() {
        let [working, idle, done] = [Working, Idle, Done].map(|state| report(state, None));
        assert_eq!(after(&[working.clone(), idle.clone()]), Activity::Idle);
        assert_eq!(after(&[working.clone(), done, idle]), Activity::Done);
        assert_eq!(after(&[working, report(Done, Some("job"))]), Activity::Working);
    }

    #[test]
    fn a_parts_dialog_holds_until_that_part_goes_on() {
        let asked = [report(Blocked, Some("trust")), report(Idle, None)];
        std::assert_matches!(after(&asked), Activity::Blocked(_));
        assert_eq!(after(&[&asked[..], &[report(Clear, Some("trust"))]].concat()), Activity::Idle);
    }

    #[test]
    fn hooks_and_titles_count_only_without_reports() {
        let [busy, resting] = ["+", "-"].map(|title| Signal::Title(title.into()));
        let escape = Signal::Typed(Some(KeyCode::Esc.into()));
        assert_eq!(after(&[resting.clone(), busy.clone(), resting.clone()]), Activity::Done);
        assert_eq!(after(&[busy, escape, resting.clone()]), Activity::Idle);
        assert_eq!(after(&[report(Done, Some(HOOK))]), Activity::Done);
        let outranked = [report(Working, None), report(Done, Some(HOOK)), resting];
        assert_eq!(after(&outranked), Activity::Working);
    }
}
