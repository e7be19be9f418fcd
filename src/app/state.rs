//! All that the dashboard knows, and what it asks for after each frame.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use ratatui::buffer::Buffer;

use super::cache::Cache;
use super::commands::Scope;
use super::compare::{Stock, View};
use super::layer::{Layer, Prompt};
use super::needs::{self, Need};
use super::open::{Open, Pane};
use super::picture::{Framing, Graphics, Picture};
use super::syntax::{Excerpt, LineColours};
use super::theme::Wardrobe;
use super::{Call, Effect, Keymap, Theme};
use crate::config::Findings;
use crate::model::{
    Playhead, Problem, Route, RouteId, Run, Spot, TaskId, TaskState, TaskSummary, Timestamp,
};
use crate::panes::{self, Drawn, Target};
use crate::protocol::screen::LineNumber;
use crate::protocol::{Interest, Notice};

/// Enough to switch between two viewports without encoding again. A picture can take megabytes.
const SPARE_PICTURES: usize = 8;
/// Some screenfuls to scroll back through.
const SPARE_EXCERPTS: usize = 64;

/// How long each side of a blink is shown.
const BEAT_MILLIS: i64 = 500;

pub struct App {
    pub repository: String,
    pub now: Timestamp,
    pub connected: bool,
    pub ledger_is_behind: bool,
    /// Set if this is a replay.
    pub playhead: Option<Playhead>,
    pub graphics: Graphics,
    pub keys: Keymap,
    pub themes: Wardrobe,
    /// In the order of the list. `None` until the supervisor has sent them.
    pub tasks: Option<Vec<TaskSummary>>,
    pub(super) cursor: Option<TaskId>,
    pub welcome: Welcome,
    pub open: Option<Open>,
    /// Above the open task, or above the list if there is none. The last one has the keys.
    pub layers: Vec<Layer>,
    /// Shown until the next key.
    pub toast: Option<Toast>,
    /// The last input to an agent was dropped.
    pub(super) is_losing_input: bool,
    pub search: Option<Search>,
    pub pictures: Cache<Framing, Result<Picture, Problem>>,
    pub colours: Cache<Excerpt, Vec<LineColours>>,
    pub stock: Stock,
    /// Those not yet sent, of any task.
    pub comments: BTreeMap<Spot, String>,
    /// The route whose pull request this dashboard is opening.
    pub publishing: Option<RouteId>,
    /// The person has been told what detaching would leave unfinished.
    pub(super) warned: bool,
    /// A prompt that was left unsent, which comes back when it is next asked for.
    pub(super) draft: Option<Box<Prompt>>,
    /// The last frame, which tells where the mouse points and how far panes scroll.
    pub(super) drawn: Drawn,
    pub(super) interest: Interest,
    pub(super) effects: Vec<Effect>,
}

/// What stands in for an empty list.
#[derive(Default)]
pub struct Welcome {
    /// `None` while the repository is being looked at.
    pub findings: Option<Result<Box<Findings>, Problem>>,
    pub top: usize,
}

pub enum Toast {
    Note(String),
    Problem(Problem),
}

pub struct Search {
    pub needle: String,
    /// The line of the last match.
    pub found: Option<(Target, usize)>,
}

impl Search {
    /// Case counts only when the needle has a capital, as in a terminal's history.
    pub fn fold(&self, text: &str) -> String {
        if self.needle.chars().any(char::is_uppercase) { text.into() } else { text.to_lowercase() }
    }
}

impl App {
    pub fn new(repository: String, now: Timestamp) -> Self {
        Self {
            repository,
            now,
            connected: true,
            ledger_is_behind: false,
            playhead: None,
            graphics: Graphics::HALF_BLOCKS,
            keys: Keymap::default(),
            themes: Wardrobe::default(),
            tasks: None,
            cursor: None,
            welcome: Welcome::default(),
            open: None,
            layers: Vec::new(),
            toast: None,
            is_losing_input: false,
            search: None,
            pictures: Cache::new(SPARE_PICTURES),
            colours: Cache::new(SPARE_EXCERPTS),
            stock: Stock::default(),
            comments: BTreeMap::new(),
            publishing: None,
            warned: false,
            draft: None,
            drawn: Drawn::default(),
            interest: Interest::default(),
            effects: Vec::new(),
        }
    }

    pub fn theme(&self) -> &Theme {
        self.themes.worn()
    }

    /// That of the open task, once it is approved.
    pub fn run(&self) -> Option<&Run> {
        self.open.as_ref()?.run()
    }

    /// The selected route.
    pub fn route(&self) -> Option<(&Run, &Route)> {
        self.open.as_ref()?.route()
    }

    pub fn open_task(&mut self, task: TaskId) {
        self.layers.clear();
        self.search = None;
        self.cursor = Some(task);
        if self.open.as_ref().is_none_or(|open| open.selected.task != task) {
            self.open = Some(Open::new(RouteId { task, index: 0 }));
            // The supervisor sends a task when the interest in it begins.
            self.watch(Interest { list: true, ..Interest::default() });
        }
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// Asks for just what the frame showed or lacked.
    pub fn shown(&mut self, drawn: Drawn) {
        let mut interest = Interest { list: true, ..Interest::default() };
        if let Some(open) = &mut self.open {
            interest.task = Some(open.selected.task);
            interest.diffs.clone_from(&drawn.diffs);
            interest.previews.extend(open.previews.keys());
            if let Some(code) = drawn.region(Target::Code) {
                open.compare.code.top = code.top;
            }
            for &route in &drawn.terminals {
                let top = open.top(route, Pane::Terminal).map(|top| LineNumber(top as u64));
                interest.terminals.insert(route, top);
            }
            for &(route, size) in &drawn.sizes {
                if open.sizes.insert(route, size) != Some(size) {
                    self.effects.push(Effect::Tell(Notice::Resize(route, size)));
                }
            }
        }
        self.watch(interest);
        let pictures = self.pictures.want(&drawn.pictures).into_iter().map(Call::Picture);
        let excerpts = self.colours.want(&drawn.excerpts).into_iter().map(Call::Colour);
        let compared = self.stock.want(&drawn.wanted);
        self.effects.extend(pictures.chain(excerpts).chain(compared).map(Effect::Call));
        self.drawn = drawn;
    }

    /// The rows of the last frame that output has changed, and with `clock` the time. `None` if it
    /// takes a whole frame.
    pub fn patch(&mut self, clock: bool) -> Option<(Vec<Buffer>, &Drawn)> {
        let mut drawn = std::mem::take(&mut self.drawn);
        let rows = panes::patch(self, &mut drawn, clock);
        self.drawn = drawn;
        Some((rows?, &self.drawn))
    }

    /// Keys go to an agent, and nothing is on screen that one would take away.
    pub fn is_just_typing(&self) -> bool {
        let is_plain = |open: &Open| {
            (open.selection.is_none() && open.cited_row.is_none())
                && open.top(open.selected, Pane::Terminal).is_none()
        };
        self.scope() == Scope::TYPING
            && (self.layers.is_empty() && self.toast.is_none())
            && self.open.as_ref().is_some_and(is_plain)
    }

    fn watch(&mut self, interest: Interest) {
        if interest != self.interest {
            self.interest = interest.clone();
            self.effects.push(Effect::Tell(Notice::Watch(interest)));
        }
    }

    /// A new supervisor has been told nothing yet.
    pub fn reconnected(&mut self) {
        (self.connected, self.ledger_is_behind) = (true, false);
        self.interest = Interest::default();
        self.pictures.clear();
        self.stock = Stock::default();
        if let Some(open) = &mut self.open {
            open.previews.clear();
            open.sizes.clear();
        }
    }

    /// The commands that apply, dialogs aside.
    pub fn scope(&self) -> Scope {
        let screen = match (self.layers.iter().rfind(|layer| layer.is_screen()), &self.open) {
            (Some(Layer::Compare), Some(open)) => match open.run().map(|run| &run.plan.shots) {
                _ if open.compare.view == View::Code => Scope::COMPARE | Scope::CODE,
                Some(Some(_)) => Scope::COMPARE | Scope::PICTURES,
                _ => Scope::COMPARE,
            },
            (Some(Layer::Stats { .. }), _) => Scope::STATS,
            (Some(_), _) => Scope::PAGER,
            (None, None) => Scope::LIST,
            (None, Some(open)) if open.typing => return Scope::TYPING,
            (None, Some(open)) if open.run().is_some_and(Run::is_gathering) => Scope::PARTS,
            (None, Some(open)) if open.run().is_some() => Scope::ROUTES,
            (None, Some(_)) => Scope::APPROVAL,
        };
        let screen = if self.playhead.is_some() { screen | Scope::REPLAY } else { screen };
        if self.search.is_some() { screen | Scope::SEARCH } else { screen }
    }

    pub fn is_welcoming(&self) -> bool {
        self.scope() == Scope::LIST && self.listed().is_empty()
    }

    pub fn listed(&self) -> &[TaskSummary] {
        self.tasks.as_deref().unwrap_or_default()
    }

    /// The place in the list of the task under the cursor.
    pub fn list_position(&self) -> usize {
        self.listed().iter().position(|task| Some(task.id) == self.cursor).unwrap_or(0)
    }

    pub(super) fn set_list(&mut self, mut tasks: Vec<TaskSummary>) {
        // What stood before the dashboard opened is on screen, and needs no bell.
        if let Some(before) = &self.tasks {
            let known: Vec<_> = before.iter().flat_map(|task| &task.alerts).collect();
            let new = tasks.iter().flat_map(|task| &task.alerts).filter(|a| !known.contains(a));
            let new: Vec<_> = new.map(ToString::to_string).collect();
            if !new.is_empty() {
                self.effects.push(Effect::Alert(format!(
                    "{}: {}",
                    self.repository,
                    new.join(", ")
                )));
            }
        }
        if tasks.is_empty() {
            self.call(Call::Findings);
        }
        tasks.sort_by_key(|task| {
            let is_over = matches!(task.state, TaskState::Landed | TaskState::Closed);
            (task.state != TaskState::Inbox, is_over, Reverse(task.id))
        });
        self.tasks = Some(tasks);
    }

    pub fn next_need(&self) -> Option<Need> {
        needs::next(self.listed(), self.open.as_ref().map(|open| open.selected))
    }

    /// The window's title, which names what most needs a person.
    pub fn title(&self) -> String {
        let need = needs::next(self.listed(), None)
            .filter(|_| self.playhead.is_none())
            .map(|need| format!("▲ {need} · "));
        format!("{}{} · photofinish", need.unwrap_or_default(), self.repository)
    }

    /// How long after `now` the screen changes by itself: its clock ticks, or its pictures blink.
    pub fn next_tick(&self, now: Timestamp) -> Option<Duration> {
        let run = self.run()?;
        let clock = run.rested.is_none().then(|| 1000 - (now.0 - run.started.0).rem_euclid(1000));
        let beat = self.is_blinking().then(|| BEAT_MILLIS - now.0.rem_euclid(BEAT_MILLIS));
        clock.into_iter().chain(beat).min().map(|wait| Duration::from_millis(wait.unsigned_abs()))
    }

    /// It is the base's turn in a blink.
    pub fn is_off_beat(&self) -> bool {
        self.now.0 / BEAT_MILLIS % 2 == 1
    }

    pub(super) fn call(&mut self, call: Call) {
        self.effects.push(Effect::Call(call));
    }

    pub(super) fn note(&mut self, text: impl Into<String>) {
        self.toast = Some(Toast::Note(text.into()));
    }

    pub(super) fn complain(&mut self, problem: Problem) {
        self.toast = Some(Toast::Problem(problem));
    }
}
