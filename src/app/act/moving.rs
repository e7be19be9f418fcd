//! Moves among tasks, routes, panes and screens.

use crate::app::commands::Action;
use crate::app::layer::{Content, Layer, Log, Pager};
use crate::app::needs::Need;
use crate::app::open::{Pane, Scene};
use crate::app::{App, Call};
use crate::model::{Measures, Outcome, Problem, Route, Run};

impl App {
    pub(super) fn open_listed(&mut self) {
        let task = match &self.open {
            None => self.listed().get(self.list_position()).map(|task| task.id),
            Some(open) => open.run().and_then(|run| run.parts.get(open.part)?.state.task()),
        };
        match task {
            Some(task) => self.open_task(task),
            None if self.open.is_some() => self.note("This part has not started"),
            None => {}
        }
    }

    pub(super) fn sideways(&mut self, step: isize) {
        let turn = |at: usize, count: usize| (at + count).saturating_add_signed(step) % count;
        if let Some(Pager { content, top }) = self.pager() {
            if let Content::Logs { logs, shown, lines } = content {
                (*shown, *lines, *top) = (turn(*shown, logs.len()), None, None);
                let path = logs[*shown].path.clone();
                self.search = None;
                self.call(Call::Log(path));
            }
        } else if matches!(self.layers.last(), Some(Layer::Compare)) {
            self.turn_column(step);
        } else if let Some((run, route)) = self.open.as_ref().and_then(|open| open.route()) {
            self.select(turn(route.id.index.into(), run.routes.len()));
        }
    }

    pub(super) fn select(&mut self, place: usize) {
        if let Some(open) = &mut self.open
            && let Some(route) = open.run().and_then(|run| run.routes.get(place))
        {
            (open.selected, open.chosen) = (route.id, true);
        }
    }

    pub(super) fn turn_pane(&mut self, steps: usize) {
        if let Some(open) = &mut self.open {
            open.pane = Pane::ALL[(open.pane as usize + steps) % Pane::ALL.len()];
        }
    }

    pub(super) fn zoom(&mut self) {
        if let Some(open) = &mut self.open {
            (open.zoomed, open.pan) = (!open.zoomed, None);
        }
    }

    pub(super) fn start_typing(&mut self) {
        let Some((run, route)) = self.open.as_ref().and_then(|open| open.route()) else { return };
        let is_landing = run.landing.as_ref().is_some_and(|landing| landing.route == route.id);
        if is_landing || route.session.is_some() || route.is_in_agents_hands() {
            return self.set_typing(true);
        }
        let problem = Problem::new(format!("the agent of {} is not running", route.id));
        self.complain(match run.end {
            None => problem.hint(format!("{} sends it feedback", self.keys.hint(Action::Feedback))),
            Some(_) => problem,
        });
    }

    pub(super) fn attend(&mut self) {
        let Some(need) = self.next_need() else { return self.note("Nothing else needs you") };
        let (task, route) = need.place();
        self.open_task(task);
        if let (Some(open), Some(route)) = (&mut self.open, route) {
            (open.selected, open.chosen) = (route, true);
            if let Need::Asking(_) = need {
                open.pane = Pane::Terminal;
                open.scrolled.remove(&(route, Pane::Terminal));
            }
        }
    }

    /// Goes to the next viewport of this page, or to the next page, at this viewport if it has it.
    pub(super) fn turn_scene(&mut self, page: bool) {
        let Some(open) = &mut self.open else { return };
        let Some(now) = open.shown_scene() else { return self.note("There is no shot yet") };
        let mut scenes = open.scenes();
        let after = scenes.iter().position(|scene| *scene == now).map_or(0, |at| at + 1);
        scenes.rotate_left(after);
        scenes.retain(|scene| *scene != now && (scene.page != now.page) == page);
        let Some(next) = scenes.first() else {
            return self.note(if page {
                "There is no other page"
            } else {
                "There is no other viewport"
            });
        };
        let alike = Scene { page: next.page.clone(), viewport: now.viewport };
        open.scene = Some(if scenes.contains(&alike) { alike } else { next.clone() });
        open.pan = None;
        open.compare.lens.reset();
    }

    pub(super) fn compare(&mut self) {
        self.search = None;
        // What a person comes to look at first is the leader, unless they have chosen.
        if let Some(open) = self.open.as_mut().filter(|open| !open.chosen) {
            open.selected = open.run().and_then(|run| run.leader).unwrap_or(open.selected);
        }
        if self.layers.pop().is_none() {
            self.layers.push(Layer::Compare);
        }
    }

    pub(super) fn open_ledger(&mut self) {
        self.call(Call::Ledger(self.open.as_ref().map(|open| open.selected.task), 0));
        self.page_through(Content::Ledger(Vec::new()));
    }

    pub(super) fn open_logs(&mut self) {
        let Some(open) = &self.open else { return };
        let Some((run, route)) = open.route() else { return };
        let logs = logs_of(run, route);
        let wanted = if open.pane == Pane::Critic { Kind::Critic } else { Kind::Failure };
        let shown = logs.iter().position(|(kind, _)| *kind == wanted).unwrap_or(0);
        let logs: Vec<_> = logs.into_iter().map(|(_, log)| log).collect();
        let Some(log) = logs.get(shown) else {
            return self.note(format!("{} has no log yet", route.id));
        };
        self.call(Call::Log(log.path.clone()));
        self.page_through(Content::Logs { logs, shown, lines: None });
    }

    fn page_through(&mut self, content: Content) {
        self.search = None;
        self.layers.push(Layer::Pager(Pager { content, top: None }));
    }

    pub(super) fn back(&mut self) {
        if self.search.take().is_some() || self.layers.pop().is_some() {
            return;
        }
        match &self.open {
            Some(open) if open.zoomed => self.zoom(),
            // A replay has no list to go back to.
            _ if self.playhead.is_some() => {}
            _ => self.open = None,
        }
    }
}

#[derive(PartialEq)]
enum Kind {
    Pass,
    Failure,
    Critic,
    OnBase,
}

/// The route's logs, then those of what failed on the base.
fn logs_of(run: &Run, route: &Route) -> Vec<(Kind, Log)> {
    let commands = |owner: &str, measures: &Measures| -> Vec<_> {
        let log = |(name, outcome): (&str, &Outcome)| {
            let kind = if outcome.passed() { Kind::Pass } else { Kind::Failure };
            (kind, Log { name: format!("{owner} {name}"), path: outcome.log.clone() })
        };
        let gates = run.plan.gates.iter().map(|gate| gate.name.as_str()).zip(&measures.gates);
        measures.failed_setup.iter().map(|setup| ("setup", setup)).chain(gates).map(log).collect()
    };
    let mut logs = Vec::new();
    if let Some(evidence) = &route.evidence {
        let stale = if route.current_evidence().is_some() { "" } else { " stale" };
        let owner = format!("{}{stale}", route.id);
        logs = commands(&owner, &evidence.measures);
        for (index, gate) in run.plan.gates.iter().enumerate() {
            logs.extend(route.bases_tests(index).map(|outcome| {
                let name = format!("{owner} {} with the base's tests", gate.name);
                let kind = if outcome.passed() { Kind::Pass } else { Kind::Failure };
                (kind, Log { name, path: outcome.log.clone() })
            }));
        }
        logs.extend(run.test_doubts(route).and(route.audit()).map(|audit| {
            (
                Kind::Failure,
                Log { name: format!("{owner} changed tests"), path: audit.record.clone() },
            )
        }));
        logs.extend(evidence.reviews.iter().map(|review| {
            (Kind::Critic, Log { name: format!("{owner} critic"), path: review.log.clone() })
        }));
    }
    let on_base = commands("base", &run.baseline).into_iter();
    logs.extend(
        on_base.filter(|(kind, _)| *kind == Kind::Failure).map(|(_, log)| (Kind::OnBase, log)),
    );
    logs
}
