//! Moves among tasks, routes, panes and screens.

use crate::app::commands::Action;
use crate::app::layer::{Content, Layer, Pager};
use crate::app::needs::Need;
use crate::app::open::{Pane, Scene};
use crate::app::{App, Call};
use crate::model::Problem;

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
        } else if let Some((run, route)) = self.route() {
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
        let Some((run, route)) = self.route() else { return };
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

    pub(super) fn back(&mut self) {
        if self.search.take().is_some() || self.layers.pop().is_some() {
            return;
        }
        match &self.open {
            Some(open) if open.zoomed => self.zoom(),
            // A replay has no list to go back to.
            _ if self.playhead.is_some() => {}
            _ => {
                if let Some(part) = self.open.take().and_then(|open| open.task?.part) {
                    self.open_task(part.plan);
                    self.open.iter_mut().for_each(|open| open.part = part.index);
                }
            }
        }
    }
}
