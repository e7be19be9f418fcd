//! What the gates, and the tests that they ran, hold against a tree.

use std::ops::ControlFlow::{self, Break, Continue};

use super::{Objections, Verdict};
use crate::model::{Exit, Measures, OnBase, Outcome, Route, Run};

/// A route's reason takes a line or two; the pane and `accept` show the rest.
const NAMED_DOUBTS: usize = 3;

impl Run {
    pub(super) fn object_to_gates(
        &self,
        route: &Route,
        own: &Measures,
        objections: &mut Objections,
    ) -> ControlFlow<Verdict> {
        for (index, gate) in self.plan.gates.iter().enumerate().filter(|(_, gate)| gate.required) {
            let name = &gate.name;
            match own.gates.get(index) {
                None => objections.flag(&format!("gate {name} did not run")),
                Some(outcome) if outcome.passed() => {}
                Some(outcome) if !outcome.denials.is_empty() && !self.baseline.complete => {
                    return Break(Verdict::Pending);
                }
                Some(outcome) if let Some(error) = self.gate_sandbox_error(index, outcome) => {
                    objections.flag(&error.to_string());
                }
                // If the base could run it, the route broke it.
                Some(outcome)
                    if let Some(why) = outcome.obstacle()
                        && self
                            .base_measures()?
                            .gates
                            .get(index)
                            .is_none_or(|o| o.could_not_run()) =>
                {
                    objections.flag(&format!("gate {name} cannot run: {why}"));
                }
                Some(outcome) if outcome.exit == Exit::TimedOut => {
                    objections.fail(&format!("gate {name} timed out"), &outcome.tail);
                }
                Some(outcome) => objections.fail(&format!("gate {name} failed"), &outcome.tail),
            }
        }
        if let Some(doubts) = self.awaiting_acceptance(route) {
            let named = doubts.reasons.shown.iter().take(NAMED_DOUBTS);
            named.for_each(|reason| objections.flag(reason));
            if let more @ 1.. = doubts.reasons.total.saturating_sub(NAMED_DOUBTS) {
                objections.flag(&format!("and {more} more like these"));
            }
        }
        // A route that cheats is flagged at once, and one with a red gate has enough to mend.
        if self.plan.tests.red_before_green
            && objections.failures.is_empty()
            && self.awaiting_acceptance(route).is_none()
            && own.gates.iter().any(Outcome::passed)
        {
            self.require_red_test(route, own, objections)?;
        }
        Continue(())
    }

    fn require_red_test(
        &self,
        route: &Route,
        own: &Measures,
        objections: &mut Objections,
    ) -> ControlFlow<Verdict> {
        const RULE: &str = "red before green is required";
        let Some(tests) = route.new_tests() else {
            // A test that the base already has, and fails, is red enough.
            let mut gates = self.base_measures()?.gates.iter().zip(&own.gates);
            if !gates.any(|(base, own)| !base.passed() && own.passed()) {
                objections.fail(&format!("{RULE}: add a test that fails without the change"), "");
            }
            return Continue(());
        };
        match tests.shown.first() {
            Some(test) if test.on_base == OnBase::Passes => {
                objections.fail(&format!("{RULE}: test {} {}", test.name, test.on_base), "");
            }
            Some(test) if test.on_base == OnBase::Unknown => {
                objections.flag(&format!("{RULE}: test {} {}", test.name, test.on_base));
            }
            _ => {}
        }
        Continue(())
    }
}
