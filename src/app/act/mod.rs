//! Turns a person's input into actions, and actions into changes and effects.

mod approving;
mod choosing;
mod comparing;
mod dialogs;
mod mouse;
mod moving;
mod orders;
mod paging;
mod reviewing;
mod scrolling;
mod searching;
mod visiting;

use terminput::{KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::commands::{Action, Scope};
use super::layer::{Field, Layer, Purpose};
use super::open::Pane;
use super::{App, Call, Effect};
use crate::model::{Spot, count};
use crate::protocol::Notice;
use crate::protocol::screen::Input;

/// More keys than anybody types while an approval is on its way.
const MAX_TYPED_AHEAD: usize = 64;

impl App {
    pub fn input(&mut self, input: Input) {
        if let Input::Key(key) = input {
            if key.kind == KeyEventKind::Release {
                return;
            }
            // Lost input is told of once, and that must outlast the keys that are lost too.
            if !self.is_losing_input || self.scope() != Scope::TYPING {
                self.toast = None;
            }
            let quits = self.keys.bound(key, self.scope()) == Some(Action::Quit);
            if let Some(open) = &mut self.open {
                (open.selection, open.cited_row) = (None, None);
                if let Some(keys) = open.approval.typed_ahead.as_mut().filter(|_| !quits) {
                    keys.extend((keys.len() < MAX_TYPED_AHEAD).then_some(input));
                    return;
                }
            }
        }
        match input {
            _ if self.layers.last().is_some_and(|layer| !layer.is_screen()) => self.dialog(&input),
            Input::Mouse(event) => self.mouse(event),
            _ if self.scope() == Scope::TYPING => self.type_to_agent(input),
            // Escape with a key close behind it arrives as Alt and that key. No command has Alt.
            Input::Key(key) if key.modifiers.contains(KeyModifiers::ALT) && is_plain(key.code) => {
                self.input(Input::Key(KeyCode::Esc.into()));
                let modifiers = key.modifiers - KeyModifiers::ALT;
                self.input(Input::Key(KeyEvent { modifiers, ..key }));
            }
            Input::Key(key) => {
                if let Some(action) = self.keys.bound(as_command(key), self.scope()) {
                    self.act(action);
                }
            }
            _ => {}
        }
    }

    fn type_to_agent(&mut self, input: Input) {
        let Some(open) = &mut self.open else { return };
        match input {
            Input::Key(key) if self.keys.bound(key, Scope::TYPING).is_some() => {
                return self.set_typing(false);
            }
            Input::Key(_) | Input::Paste(_) => {
                open.scrolled.remove(&(open.selected, Pane::Terminal));
            }
            _ => {}
        }
        self.effects.push(Effect::Tell(Notice::Input(open.selected, input)));
    }

    fn set_typing(&mut self, typing: bool) {
        let Some(open) = self.open.as_mut().filter(|open| open.typing != typing) else { return };
        (open.typing, open.chosen, open.pane) = (typing, true, Pane::Terminal);
        open.scrolled.remove(&(open.selected, Pane::Terminal));
        self.search = None;
        let focus = if typing { Input::FocusGained } else { Input::FocusLost };
        self.effects.push(Effect::Tell(Notice::Input(open.selected, focus)));
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Left => self.sideways(-1),
            Action::Right => self.sideways(1),
            Action::Nth(place) => self.select(place),
            Action::NextPane => self.turn_pane(1),
            Action::PreviousPane => self.turn_pane(Pane::ALL.len() - 1),
            Action::Down => self.scroll_focused(|_| 1),
            Action::Up => self.scroll_focused(|_| -1),
            Action::PageDown => self.scroll_focused(|page| page),
            Action::PageUp => self.scroll_focused(|page| -page),
            Action::Top => self.scroll_focused(|_| isize::MIN),
            Action::Bottom => self.scroll_focused(|_| isize::MAX),
            Action::Zoom => self.zoom(),
            Action::Open if self.is_welcoming() => self.act(Action::NewTask),
            Action::Open => self.open_listed(),
            Action::Type => self.start_typing(),
            Action::StopTyping => self.set_typing(false),
            Action::Attend => self.attend(),
            Action::Search => self.begin_search(),
            Action::NextMatch => self.find(true),
            Action::PreviousMatch => self.find(false),
            Action::Viewport => self.turn_scene(false),
            Action::Page => self.turn_scene(true),
            Action::Compare => self.compare(),
            Action::Steer(steer) => self.effects.push(Effect::Steer(steer)),
            Action::Look(look) => self.look(look),
            Action::Report => self.open_report(),
            Action::Editor => self.visit(true),
            Action::Shell => self.visit(false),
            Action::Preview => self.toggle_preview(),
            Action::Stats => self.open_stats(),
            Action::Cite => self.open_citation(),
            Action::Logs => self.open_logs(),
            Action::Ledger => self.open_ledger(),
            Action::Kill => self.kill(),
            Action::Undo => self.undo(),
            Action::Pick => self.pick(),
            Action::Feedback => self.feedback(),
            Action::Check => self.check(),
            Action::Accept => self.accept(),
            Action::Matrix => self.cross_test(),
            Action::Waive => self.waive(),
            Action::Free => self.free(),
            Action::CloseTask => self.close_task(),
            Action::Decline => self.decline(),
            Action::EditSpec => self.edit_spec(),
            Action::Triage => self.triage(),
            Action::Proceed => self.proceed(),
            Action::Approve => self.approve(),
            Action::Agents => self.choose_agents(),
            Action::Strategy => self.change_strategy(),
            Action::Trust => self.trust(),
            Action::Reread if self.is_welcoming() => {
                self.welcome.findings = None;
                self.call(Call::Findings);
            }
            Action::Reread => self.propose(None),
            Action::NewTask => self.prompt(Purpose::NewTask, Field::page()),
            Action::Back => self.back(),
            Action::Help => self.layers.push(Layer::Help { top: 0 }),
            Action::Palette => self.open_palette(),
            Action::Themes => self.choose_theme(),
            Action::Quit => self.detach(),
        }
    }

    /// What lives only in the dashboard would end with it, so the first attempt is stopped.
    fn detach(&mut self) {
        let unsent = self.comments.keys().next().map(|&Spot { route, .. }| {
            let comments = count(self.comments_on(route).count(), "unsent comment");
            format!("{route} has {comments}, which {} sends", self.keys.hint(Action::Feedback))
        });
        let unopened =
            self.publishing.map(|id| format!("The pull request of {id} is not open yet"));
        match unsent.or(unopened) {
            Some(what) if !std::mem::replace(&mut self.warned, true) => {
                self.note(format!("{what}; {} again detaches", self.keys.hint(Action::Quit)));
            }
            _ => self.effects.push(Effect::Quit),
        }
    }
}

/// An Enter that was typed before the terminal became raw arrives as a line feed.
fn as_command(key: KeyEvent) -> KeyEvent {
    match (key.code, key.modifiers) {
        (KeyCode::Char('j'), KeyModifiers::CTRL) => KeyCode::Enter.into(),
        _ => key,
    }
}

/// Keys that are one byte. The others have Alt spelt out within their own sequence.
fn is_plain(code: KeyCode) -> bool {
    matches!(code, KeyCode::Char(_) | KeyCode::Esc | KeyCode::Tab | KeyCode::Enter)
}
