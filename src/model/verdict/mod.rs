//! What a route's evidence amounts to.

mod gates;

use std::ops::ControlFlow::{self, Break, Continue};

use super::{CameraFault, Decision, Evidence, Exit, Measures, Route, Run, one_line};

/// A critic whose report is unreadable is asked once more.
const MAX_ASKS: u8 = 2;
/// Reasons are shown on a line or two; the logs have the rest.
const MAX_REASON_CHARS: usize = 240;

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
        self.failures.push(Failure { summary, output: output.into() });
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
        Break(Verdict::Fail(Failure { summary: summaries.join("; "), output }))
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
        if route.snapshot.as_ref().is_some_and(|snapshot| snapshot.stat.files == 0) {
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
            objections.fail(&format!("setup failed ({})", setup.exit), &setup.tail);
        }
        objections.stop_if_failed()?;
        self.object_to_gates(route, &evidence.measures, objections)?;
        self.object_to_shots(&evidence.measures, objections)?;
        objections.stop_if_failed()?;
        self.object_to_reviews(route, evidence, objections)?;

        let checked = self.plan.gates.iter().any(|gate| gate.required)
            || !evidence.measures.shots.is_empty()
            || !evidence.reviews.is_empty();
        if !checked {
            objections.flag("there was no check to run");
        }
        if let Some(snapshot) = route.snapshot.as_ref().filter(|s| !s.left_out.is_empty()) {
            let paths = snapshot.left_out.join(", ");
            objections.flag(&format!("saved, but neither checked nor landed: {paths}"));
        }
        objections.stop_if_failed()
    }

    fn base_measures(&self) -> ControlFlow<Verdict, &Measures> {
        if self.baseline.complete { Continue(&self.baseline) } else { Break(Verdict::Pending) }
    }

    fn object_to_shots(&self, own: &Measures, objections: &mut Objections) -> ControlFlow<Verdict> {
        if !self.plan.shots.as_ref().is_some_and(|shots| shots.required) {
            return Continue(());
        }
        match &own.camera_fault {
            None => {}
            Some(CameraFault::Site(fault))
                if self.base_measures()?.camera_fault.is_none()
                    && !self.baseline.shots.is_empty() =>
            {
                objections.fail(&format!("the site broke: {fault}"), fault);
            }
            Some(fault) => objections.flag(&format!("camera error: {}", fault.text())),
        }
        for (shot, finding) in own.findings() {
            if !self.base_measures()?.has_finding(shot, finding) {
                let kind = finding.kind.word();
                let summary = format!("new {kind} on {} at {}", shot.page, shot.viewport);
                if objections.failures.iter().all(|failure| failure.summary != summary) {
                    objections.fail(&summary, &finding.detail);
                }
            }
        }
        Continue(())
    }

    fn object_to_reviews(
        &self,
        route: &Route,
        evidence: &Evidence,
        objections: &mut Objections,
    ) -> ControlFlow<Verdict> {
        for critic in 0..self.plan.lane(route).critics.len() {
            let Some(review) = evidence.reviews.get(critic) else {
                return Break(Verdict::Ask { critic, asked: 1 });
            };
            match &review.report {
                Err(_) if review.asked < MAX_ASKS => {
                    return Break(Verdict::Ask { critic, asked: review.asked + 1 });
                }
                Err(why) => objections.flag(&format!("the critic's report is unreadable: {why}")),
                Ok(report) => match report.decision {
                    Decision::Approve => continue,
                    Decision::Reject => {
                        let summary = format!("the critic rejected it: {}", report.why);
                        objections.fail(&summary, &report.why);
                    }
                    Decision::Escalate => {
                        objections.flag(&format!("the critic escalated: {}", report.why));
                    }
                },
            }
            break;
        }
        Continue(())
    }
}
