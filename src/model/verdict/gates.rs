//! What the gates, and the tests that they ran, hold against a tree.

use std::ops::ControlFlow::{self, Continue};

use super::{Objections, Verdict};
use crate::model::{Exit, Measures, Route, Run};

impl Run {
    pub(super) fn object_to_gates(
        &self,
        _route: &Route,
        own: &Measures,
        objections: &mut Objections,
    ) -> ControlFlow<Verdict> {
        for (index, gate) in self.plan.gates.iter().enumerate().filter(|(_, gate)| gate.required) {
            let name = &gate.name;
            match own.gates.get(index) {
                None => objections.flag(&format!("gate {name} did not run")),
                Some(outcome) if outcome.passed() => {}
                // If the base could run it, the route broke it.
                Some(outcome)
                    if outcome.could_not_run()
                        && self
                            .base_measures()?
                            .gates
                            .get(index)
                            .is_none_or(|o| o.could_not_run()) =>
                {
                    objections.flag(&format!("gate {name} cannot run: {}", outcome.last_line()));
                }
                Some(outcome) if outcome.exit == Exit::TimedOut => {
                    objections.fail(&format!("gate {name} timed out"), &outcome.tail);
                }
                Some(outcome) => objections.fail(&format!("gate {name} failed"), &outcome.tail),
            }
        }
        Continue(())
    }
}
