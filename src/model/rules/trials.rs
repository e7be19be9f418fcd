//! Begins, records and drops the runs of one route's tests on another's code.

use crate::model::{Crossed, Journal, Problem, Route, RouteId, Run, Trial, count};

/// Trials that stand are kept, unless they could not be run.
pub(super) fn begin(run: &mut Run, journal: &mut Journal) -> Result<(), Problem> {
    let is_candidate =
        |route: &&Route| route.is_judged() && route.ending.is_none() && route.audit().is_some();
    let candidates: Vec<_> = run.routes.iter().filter(is_candidate).collect();
    let mut wanted = Vec::new();
    for author in candidates.iter().filter(|route| route.new_tests().is_some()) {
        for subject in candidates.iter().filter(|subject| subject.tree() != author.tree()) {
            let Some(trees) = author.tree().cloned().zip(subject.tree().cloned()) else { continue };
            wanted.push((author.id, subject.id, trees.into()));
        }
    }
    if wanted.is_empty() {
        return Err(Problem::new("no route has new tests that another could be held to"));
    }
    run.trials.retain(|trial| !matches!(trial.results, Some(Err(_))));
    wanted.retain(|(a, s, _)| run.trials.iter().all(|t| (t.author, t.subject) != (*a, *s)));
    if !wanted.is_empty() {
        journal.person(
            None,
            "crossed",
            format!("{} of new tests on other routes", count(wanted.len(), "run")),
        );
    }
    for (author, subject, trees) in wanted {
        let ticket = run.route_mut(subject).ticket.advance();
        run.trials.push(Trial { author, subject, trees, ticket, results: None });
    }
    Ok(())
}

pub(super) fn record(
    run: &mut Run,
    pair: (RouteId, RouteId),
    results: Result<Vec<Crossed>, String>,
    journal: &mut Journal,
) {
    let Some(trial) = run.trials.iter_mut().find(|t| (t.author, t.subject) == pair) else { return };
    let said = match &results {
        Ok(all) => format!(
            "{} of {} fail",
            all.iter().filter(|it| **it == Crossed::Fail).count(),
            all.len()
        ),
        Err(why) => format!("they could not be run: {why}"),
    };
    journal.note(trial.subject, "cross", format!("the new tests of {}: {said}", trial.author));
    trial.results = Some(results);
}

pub(super) fn drop_overtaken(run: &mut Run) {
    let (routes, is_halted) = (&run.routes, run.stopped || run.end.is_some());
    run.trials.retain(|trial| {
        let pair = [trial.author, trial.subject].map(|id| &routes[usize::from(id.index)]);
        let is_current = pair
            .iter()
            .zip(&trial.trees)
            .all(|(route, tree)| route.tree() == Some(tree) && route.audit().is_some());
        let may_run =
            !is_halted && pair.iter().all(|route| route.is_judged() && route.ending.is_none());
        is_current && (trial.results.is_some() || may_run)
    });
}
