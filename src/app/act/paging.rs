//! Opens the long texts that fill the screen: the ledger, and a route's logs.

use crate::app::layer::{Content, Layer, Log, Pager};
use crate::app::open::Pane;
use crate::app::{App, Call};
use crate::model::{Measures, Outcome, Route, Run};

impl App {
    pub(super) fn open_ledger(&mut self) {
        self.call(Call::Ledger(self.open.as_ref().map(|open| open.selected.task), 0));
        self.page_through(Content::Ledger(Vec::new()), None);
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
        self.page_through(Content::Logs { logs, shown, lines: None }, None);
    }

    /// With no `top`, it keeps to its end.
    pub(super) fn page_through(&mut self, content: Content, top: Option<usize>) {
        self.search = None;
        self.layers.retain(|layer| !matches!(layer, Layer::Pager(_)));
        self.layers.push(Layer::Pager(Pager { content, top }));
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
