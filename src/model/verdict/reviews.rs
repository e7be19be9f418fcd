//! What the critics hold against a tree. Each is asked only once those before it are content.

use std::ops::ControlFlow::{self, Break, Continue};

use super::{Objections, Verdict};
use crate::model::{Decision, Evidence, Report, Route, Run};

/// A critic whose report is unreadable is asked once more.
const MAX_ASKS: u8 = 2;

impl Run {
    pub(super) fn object_to_reviews(
        &self,
        route: &Route,
        evidence: &Evidence,
        objections: &mut Objections,
    ) -> ControlFlow<Verdict> {
        for critic in 0..self.plan.lane(route).critics.len() {
            let Some(review) = evidence.reviews.get(critic) else {
                // It is shown the base's pictures too.
                if !evidence.measures.shots.is_empty() {
                    self.base_measures()?;
                }
                return Break(Verdict::Ask { critic, asked: 1 });
            };
            match &review.report {
                Err(_) if review.asked < MAX_ASKS => {
                    return Break(Verdict::Ask { critic, asked: review.asked + 1 });
                }
                Err(why) => objections.flag(&format!("the critic's report is unreadable: {why}")),
                Ok(report) if report.decision == Decision::Escalate => {
                    objections.flag(&format!("the critic escalated: {}", report.why));
                }
                Ok(report) if report.costs_a_round() => {
                    let open = report.open_concerns();
                    let serious = open.iter().find(|concern| concern.is_serious());
                    let summary = match serious.filter(|_| report.decision == Decision::Approve) {
                        Some(concern) => format!("the critic found: {}", concern.text),
                        None => format!("the critic rejected it: {}", report.why),
                    };
                    objections.fail(&summary, &report.why);
                }
                Ok(report) => match self.below_minimum(evidence, report) {
                    Some(summary) => objections.fail(&summary, &summary),
                    None => continue,
                },
            }
            return Continue(());
        }
        if self.plan.rubric.minimum.is_some() && self.plan.rubric.score(evidence).is_none() {
            objections.flag("the rubric has a minimum, but no critic scored its screenshots");
        }
        Continue(())
    }

    fn below_minimum(&self, evidence: &Evidence, report: &Report) -> Option<String> {
        let (rubric, shots) = (&self.plan.rubric, &evidence.measures.shots);
        let (minimum, worst) = (rubric.minimum?, rubric.worst(report, shots.len())?);
        let (shot, points) = (&shots[worst.shot - 1], worst.total());
        (points < minimum).then(|| {
            let (page, viewport, short) =
                (&shot.page, shot.viewport, rubric.shortfalls(worst).join("; "));
            format!(
                "{page} at {viewport} scores {points} on the rubric, and needs {minimum}: {short}"
            )
        })
    }
}
