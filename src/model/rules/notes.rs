//! What the ledger keeps of a measurement.

use crate::model::{Audit, Check, Journal, Measurement, Measures, Outcome, Plan, RouteId, count};

pub(super) fn note_measurement(
    plan: &Plan,
    route: Option<RouteId>,
    so_far: &Measures,
    measurement: &Measurement,
    journal: &mut Journal,
) {
    let (kind, detail) = match measurement {
        Measurement::SetupFailed(outcome) => ("setup", ending(outcome)),
        Measurement::Gate(outcome) => {
            let name = plan.gates.get(so_far.gates.len()).map_or("", |gate| &gate.name);
            let tests = outcome.tests.as_ref().map(|tests| format!(", tests {}", tests.counts));
            let unread = outcome.unread.map(|unread| format!("; {unread}"));
            let more = String::from_iter(tests.into_iter().chain(unread));
            ("gate", format!("{name} {}{more}", ending(outcome)))
        }
        Measurement::Audit(audit) => match note_audit(plan, audit) {
            Some(detail) => ("tests", detail),
            None => return,
        },
        Measurement::Shot(shot) => {
            let findings = count(shot.findings.len(), "finding");
            ("shot", format!("{} at {}, {findings}", shot.page, shot.viewport))
        }
        Measurement::CameraFault(fault) => ("camera", fault.text().into()),
        Measurement::Begun | Measurement::Step(_) | Measurement::Complete => return,
    };
    let subject = if route.is_some() { "" } else { "on the base: " };
    journal.note(route, kind, format!("{subject}{detail}"));
    if let (Some(_), Measurement::Gate(outcome)) = (route, measurement)
        && let Some(gate) = plan.gates.get(so_far.gates.len())
    {
        journal.tally(Check::Gate(gate.name.clone()), outcome.tally());
    }
}

fn ending(outcome: &Outcome) -> String {
    let result = if outcome.passed() { "passed" } else { "failed" };
    let obstacle = outcome.obstacle().map(|why| format!(": {why}"));
    format!("{result} ({}){}", outcome.exit, obstacle.unwrap_or_default())
}

/// `None` if the route touched no test and lost none.
fn note_audit(plan: &Plan, audit: &Audit) -> Option<String> {
    let mut said: Vec<_> = audit.doubts.shown.iter().map(ToString::to_string).collect();
    for (gate, found) in plan.gates.iter().zip(&audit.gates) {
        let name = &gate.name;
        if let Some(outcome) = &found.bases_tests {
            let result = if outcome.passed() { "passed" } else { "failed" };
            said.push(format!("{name} {result} with the base's tests"));
        }
        said.extend(found.doubts.shown.iter().map(|doubt| format!("{name}: {doubt}")));
    }
    said.extend(audit.new_tests.shown.iter().map(|it| format!("{} {}", it.name, it.on_base)));
    (!said.is_empty()).then(|| said.join("; "))
}
