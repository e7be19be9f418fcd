//! What the critics hold against a tree. Each is asked only once those before it are content.

use std::ops::ControlFlow::{self, Break, Continue};

use super::{Objections, Verdict};
use crate::model::{Decision, Evidence, Route, Run};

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
                Ok(_) => continue,
            }
            break;
        }
        Continue(())
    }
}
