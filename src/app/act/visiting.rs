//! Leaves the dashboard for a look elsewhere: an editor, a shell, a preview or the report.

use crate::app::commands::{Action, Scope};
use crate::app::layer::Layer;
use crate::app::{App, Call, Effect, Visit};
use crate::model::{Problem, RouteId};

impl App {
    pub(super) fn visit(&mut self, in_editor: bool) {
        let Some((_, route)) = self.route() else { return };
        let Some(place) = &route.place else {
            let problem = Problem::new(format!("{} has no worktree", route.id));
            return self.complain(match route.is_over() {
                true => problem.hint(format!("{} brings it back", self.keys.hint(Action::Undo))),
                false => problem,
            });
        };
        let reading = self.reading().filter(|_| self.scope().contains(Scope::CODE));
        let file = reading.and_then(|reading| reading.file(reading.cursor));
        let edit =
            in_editor.then(|| file.map_or(".".into(), |(file, _)| format!("./{}", file.path)));
        let visit = Visit::Worktree { route: route.id, worktree: place.worktree.clone(), edit };
        self.effects.push(Effect::Visit(visit));
    }

    /// The terminal has forgotten its pictures meanwhile.
    pub fn returned(&mut self, result: Result<(), Problem>) {
        self.pictures.clear();
        self.stock.lineups.clear();
        if let Err(problem) = result {
            self.complain(problem);
        }
    }

    pub(super) fn toggle_preview(&mut self) {
        let Some(open) = &mut self.open else { return };
        let route = open.selected;
        if open.previews.remove(&route).is_some() {
            return self.note(format!("Ended the preview of {route}"));
        }
        open.previews.insert(route, None);
        self.note(format!("Starting a preview of {route}…"));
    }

    pub(in crate::app) fn take_preview(
        &mut self,
        route: RouteId,
        address: Result<String, Problem>,
    ) {
        let Some(open) = self.open.as_mut().filter(|it| it.previews.contains_key(&route)) else {
            return;
        };
        match address {
            Ok(address) => {
                open.previews.insert(route, Some(address.clone()));
                self.call(Call::Browse(address));
            }
            Err(problem) => {
                open.previews.remove(&route);
                self.complain(problem);
            }
        }
    }

    pub(super) fn open_report(&mut self) {
        if let Some(open) = &self.open {
            self.call(Call::Report(open.selected.task));
            self.note("Writing the report…");
        }
    }

    pub(super) fn open_stats(&mut self) {
        self.layers.push(Layer::Stats { stats: None, top: 0 });
        self.call(Call::Stats);
    }
}
