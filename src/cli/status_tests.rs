//! What `status` says of a route's tests, in words and in JSON.

use serde_json::{Value, json};

use crate::model::{Route, Run, TestSummary};

/// What follows a gate's result, such as " 3/4 (flaky)".
pub fn after_result(route: &Route, index: usize) -> String {
    let counts = route.tests(index).map(|tests| format!(" {}", tests.counts));
    counts.unwrap_or_default() + if route.is_flaky(index) { " (flaky)" } else { "" }
}

pub fn lines(run: &Run, route: &Route) -> Vec<String> {
    let mut lines = Vec::new();
    for (index, gate) in run.plan.gates.iter().enumerate() {
        if let Some(tests) = route.tests(index).filter(|tests| tests.failing.total > 0) {
            lines.push(format!("failing in {}: {}", gate.name, tests.failing.shown.join(", ")));
        }
        if let Some(outcome) = route.bases_tests(index) {
            let counts = outcome.tests.as_ref().map(|tests| format!(" {}", tests.counts));
            let word = if outcome.passed() { "pass" } else { "FAIL" };
            let counts = counts.unwrap_or_default();
            lines.push(format!("{} with the base's tests: {word}{counts}", gate.name));
        }
    }
    if let Some(tests) = route.new_tests() {
        let each = tests.shown.iter().map(|test| format!("{} {}", test.name, test.on_base));
        lines.push(format!("new or changed tests: {}", Vec::from_iter(each).join(", ")));
    }
    if run.end.is_none() && run.awaiting_acceptance(route).is_some() {
        lines.push(format!("`photofinish accept {} --show` prints old beside new", route.id));
    }
    lines
}

pub fn of_gate(tests: Option<&TestSummary>) -> Value {
    let Some(TestSummary { counts, failing, list }) = tests else { return Value::Null };
    json!({
        "passed": counts.passed,
        "failed": counts.failed,
        "skipped": counts.skipped,
        "failing": failing.shown,
        "list": list,
    })
}

pub fn bases_tests(route: &Route, index: usize) -> Value {
    let Some(outcome) = route.bases_tests(index) else { return Value::Null };
    json!({
        "result": if outcome.passed() { "pass" } else { "fail" },
        "tests": of_gate(outcome.tests.as_ref()),
        "log": outcome.log,
    })
}

pub fn of_route(run: &Run, route: &Route) -> Value {
    let Some(audit) = route.audit() else { return Value::Null };
    let doubts = run.test_doubts(route);
    json!({
        "objections": doubts.as_ref().map_or(&[][..], |doubts| &doubts.reasons.shown),
        "accepted": doubts.as_ref().is_some_and(|doubts| route.accepted.contains(&doubts.digest)),
        "changes": audit.changes.shown,
        "new": audit.new_tests.shown,
        "red_before_green": route.red_before_green(),
        "record": audit.record,
    })
}
