//! What the ledger keeps of a measurement.

use crate::model::{Journal, Measurement, Measures, Plan, RouteId};

pub(super) fn note_measurement(
    plan: &Plan,
    route: Option<RouteId>,
    so_far: &Measures,
    measurement: &Measurement,
    journal: &mut Journal,
) {
    let (kind, detail) = match measurement {
        Measurement::SetupFailed(outcome) => ("setup", format!("failed ({})", outcome.exit)),
        Measurement::Gate(outcome) => {
            let name = plan.gates.get(so_far.gates.len()).map_or("", |gate| &gate.name);
            let result = if outcome.passed() { "passed" } else { "failed" };
            ("gate", format!("{name} {result} ({})", outcome.exit))
        }
        Measurement::Shot(shot) => {
            let findings = crate::model::count(shot.findings.len(), "finding");
            ("shot", format!("{} at {}, {findings}", shot.page, shot.viewport))
        }
        Measurement::CameraFault(fault) => ("camera", fault.text().into()),
        Measurement::Begun | Measurement::Step(_) | Measurement::Complete => return,
    };
    let subject = if route.is_some() { "" } else { "on the base: " };
    journal.note(route, kind, format!("{subject}{detail}"));
}
