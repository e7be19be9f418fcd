//! What a route's evidence amounts to.

mod gates;
mod reviews;
mod shots;

use std::ops::ControlFlow::{self, Break, Continue};

use super::{Exit, Measures, Route, Run, one_line};

/// Reasons are shown on a line or two; the logs have the rest.
const MAX_REASON_CHARS: usize = 240;
pub const NO_CHECK: &str = "there was no check to run";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It depends on measures that are not in yet.
    Pending,
    /// This critic of the lane is to be asked, for the first or the second time.
    Ask {
        critic: usize,
        asked: u8,
    },
    Pass,
    /// The agent can mend this, and it costs a round.
    Fail(Failure),
    /// A person must look. It costs no round.
    Flag(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub summary: String,
    /// The output behind the summary, which tells one failure from another.
    pub output: String,
    /// Set when only a critic fails it, and it would be flagged even if the critic did not.
    pub flag: Option<String>,
}

/// What stands against a tree so far.
#[derive(Default)]
struct Objections {
    failures: Vec<Failure>,
    flags: Vec<String>,
}

impl Objections {
    fn fail(&mut self, summary: &str, output: &str) {
        let summary = one_line(summary, MAX_REASON_CHARS);
        self.failures.push(Failure { summary, output: output.into(), flag: None });
    }

    fn flag(&mut self, reason: &str) {
        self.flags.push(one_line(reason, MAX_REASON_CHARS));
    }

    /// Any failure ends the judging: no approval can outrank it.
    fn stop_if_failed(&self) -> ControlFlow<Verdict> {
        if self.failures.is_empty() {
            return Continue(());
        }
        let summaries: Vec<_> = self.failures.iter().map(|f| f.summary.as_str()).collect();
        let output = self.failures.iter().map(|f| f.output.as_str()).collect();
        Break(Verdict::Fail(Failure { summary: summaries.join("; "), output, flag: None }))
    }
}

impl Run {
    pub fn verdict(&self, route: &Route) -> Verdict {
        let mut objections = Objections::default();
        match self.object(route, &mut objections) {
            Break(verdict) => verdict,
            Continue(()) if objections.flags.is_empty() => Verdict::Pass,
            Continue(()) => Verdict::Flag(objections.flags.join("; ")),
        }
    }

    fn object(&self, route: &Route, objections: &mut Objections) -> ControlFlow<Verdict> {
        if route.did_nothing() {
            let summary = match route.last_exit {
                None | Some(Exit::Code(0)) => "no changes".into(),
                Some(exit) => format!("no changes; the agent ended with {exit}"),
            };
            objections.fail(&summary, "");
        }
        objections.stop_if_failed()?;
        let Some(evidence) = route.current_evidence().filter(|e| e.measures.complete) else {
            return Break(Verdict::Pending);
        };
        if let Some(setup) = &evidence.measures.failed_setup {
            if let Some(error) = self.sandbox_errors(&evidence.measures).first() {
                return Break(Verdict::Flag(one_line(&error.to_string(), MAX_REASON_CHARS)));
            }
            objections.fail(&format!("setup failed ({})", setup.exit), &setup.tail);
        }
        objections.stop_if_failed()?;
        self.object_to_gates(route, &evidence.measures, objections)?;
        self.object_to_shots(&evidence.measures, objections)?;
        objections.stop_if_failed()?;
        let Some(inspection) = &evidence.inspection else { return Break(Verdict::Pending) };
        inspection.reasons().for_each(|reason| objections.flag(&reason));
        self.object_to_reviews(route, evidence, objections)?;

        // What is advisory fails no route, so it vouches for none.
        let checked = self.plan.gates.iter().any(|gate| gate.required)
            || self.plan.shots.as_ref().is_some_and(|shots| shots.required)
                && !evidence.measures.shots.is_empty()
            || !evidence.reviews.is_empty();
        if !checked {
            objections.flag(NO_CHECK);
        }
        if let Some(snapshot) = route.snapshot.as_ref().filter(|s| !s.left_out.is_empty()) {
            let paths = snapshot.left_out.join(", ");
            objections.flag(&format!("saved, but neither checked nor landed: {paths}"));
        }
        let flag = Some(objections.flags.join("; ")).filter(|flag| !flag.is_empty());
        objections.stop_if_failed().map_break(|verdict| match verdict {
            Verdict::Fail(failure) => Verdict::Fail(Failure { flag, ..failure }),
            other => other,
        })
    }

    fn base_measures(&self) -> ControlFlow<Verdict, &Measures> {
        if self.baseline.complete { Continue(&self.baseline) } else { Break(Verdict::Pending) }
    }
}
