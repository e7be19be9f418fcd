//! A route's gates: each result, then the end of the output of those that failed.

use ratatui::text::{Line, Span};

use super::route::Subject;
use super::text::{Text, cell, line, span, wrap};
use super::{testing, words};
use crate::app::Theme;
use crate::model::{Gate, GateResult, Outcome, RouteState, plain};

/// Of a failure's output, in a column. A pane of its own shows all that the task keeps.
const TAIL_LINES: usize = 5;
const MAX_NAME_WIDTH: usize = 24;

pub fn result(result: GateResult, gate: &Gate, theme: &Theme) -> Span<'static> {
    match result {
        GateResult::Pass => span("✓ pass", theme.good),
        GateResult::Fail => span("✗ fail", if gate.required { theme.bad } else { theme.warning }),
        GateResult::Running => span("● running", theme.busy),
        GateResult::Stale => span("○ stale", theme.muted),
        GateResult::NotRun => span("· not run", theme.muted),
    }
}

pub fn summary(subject: Subject) -> Text {
    let Subject { run, route, theme, .. } = subject;
    let results: Vec<_> = (0..run.plan.gates.len()).map(|index| route.gate(index).0).collect();
    let count = |wanted| results.iter().filter(|result| **result == wanted).count();
    let (passed, failed, all) = (count(GateResult::Pass), count(GateResult::Fail), results.len());
    let blocks =
        |(gate, result): (&Gate, &GateResult)| gate.required && *result == GateResult::Fail;
    let inspection = route.current_evidence().and_then(|evidence| evidence.inspection.as_ref());
    let is_doubted = run.awaiting_acceptance(route).is_some()
        || inspection.is_some_and(|inspection| !inspection.breaches.is_empty());
    match route.current_evidence() {
        Some(evidence) if evidence.measures.failed_setup.is_some() => {
            line("✗ setup failed", theme.bad)
        }
        _ if all == 0 => line("none", theme.muted),
        _ if subject.is_stale() => line("stale", theme.muted),
        _ if run.plan.gates.iter().zip(&results).any(blocks) => {
            line(format!("✗ {failed} failed"), theme.bad)
        }
        _ if is_doubted => line("▲ in doubt", theme.warning),
        _ if count(GateResult::Running) > 0 => line("running", theme.busy),
        _ if passed == all => line(format!("✓ {passed}/{all} pass"), theme.good),
        _ if passed + failed == 0 => line("not run", theme.muted),
        _ => line(format!("{passed}/{all} pass"), theme.warning),
    }
}

/// `whole` adds each gate's command, and all the output that the task keeps.
pub fn lines(subject: Subject, width: usize, whole: bool) -> Vec<Text> {
    let Subject { run, route, theme, .. } = subject;
    let Some(evidence) = &route.evidence else { return Vec::new() };
    let gates = &run.plan.gates;
    let widest = gates.iter().map(|gate| Span::from(&gate.name).width()).max().unwrap_or(0);
    let (mut rows, mut details) = (Vec::new(), Vec::new());
    let output = |name: &str, outcome: &Outcome| {
        let tail = plain(&outcome.tail);
        let tail: Vec<_> = tail.lines().filter(|text| whole || !text.trim().is_empty()).collect();
        let skipped = if whole { 0 } else { tail.len().saturating_sub(TAIL_LINES) };
        let failing = outcome.tests.iter().flat_map(|tests| {
            testing::listed(&tests.failing, whole, theme, |test| {
                vec![line(format!("✗ {test}"), theme.bad)]
            })
        });
        let mut rows: Vec<_> = failing.collect();
        rows.push(line(format!("{name}: {}", outcome.exit), theme.bad));
        for text in &tail[skipped..] {
            let text = Line::from(vec![span("▏ ", theme.border), span(text, theme.text)]);
            rows.extend(if whole { wrap(&text, width, 2) } else { vec![text] });
        }
        rows
    };
    if let Some(setup) = evidence.measures.failed_setup.as_ref().filter(|_| !subject.is_stale()) {
        return output("setup", setup);
    }
    for (index, gate) in gates.iter().enumerate() {
        let (state, outcome) = route.gate(index);
        let took = outcome.filter(|_| state != GateResult::Stale).map(|outcome| outcome.took);
        let notes = [
            route.tests(index).filter(|_| took.is_some()).map(|tests| tests.counts.to_string()),
            route.is_flaky(index).then(|| "flaky".into()),
            outcome.and_then(|o| o.unread).map(|_| "partly read".into()),
            took.map(words::took),
            outcome
                .filter(|o| state == GateResult::Stale && !o.passed())
                .map(|_| "had failed".into()),
            (!gate.required).then(|| "advisory".into()),
            outcome.and_then(|o| run.gate_sandbox_error(index, o)).map(|_| "sandbox".into()),
            (!run.plan.sandbox.confines(&gate.name)).then(|| "unconfined".into()),
            run.baseline.gates.get(index).filter(|o| !o.passed()).map(|o| {
                if o.could_not_run() { "cannot run on the base" } else { "red on the base" }.into()
            }),
            whole.then(|| gate.run.clone()),
        ];
        let mut row =
            Line::from(cell(span(&gate.name, theme.text), widest.min(MAX_NAME_WIDTH) + 2));
        row.extend(cell(result(state, gate, theme), 10));
        row.extend(words::joined(
            notes.into_iter().flatten().map(|n| line(n, theme.muted)),
            " · ",
            theme,
        ));
        rows.push(row);
        let Some(outcome) = outcome.filter(|_| state != GateResult::Stale) else { continue };
        if let Some(bases) = route.bases_tests(index) {
            let counts = bases.tests.as_ref().map_or_default(|tests| format!(" {}", tests.counts));
            let (mark, colour) =
                if bases.passed() { ("✓", theme.good) } else { ("✗", theme.bad) };
            let mut row = Line::from(cell(Line::default(), widest.min(MAX_NAME_WIDTH) + 2));
            row.push_span(span(format!("{mark} base's tests{counts}"), colour));
            rows.push(row);
        }
        if !outcome.wrote.is_empty() {
            let wrote = format!("▲ {} wrote {} (discarded)", gate.name, outcome.wrote.join(", "));
            details.extend(wrap(&line(wrote, theme.warning), width, 2));
        }
        if state == GateResult::Fail {
            details.extend(output(&gate.name, outcome));
        }
    }
    rows.extend(testing::standing(subject, width, whole));
    if let Some(inspection) = evidence.inspection.as_ref().filter(|_| !subject.is_stale()) {
        for breach in &inspection.breaches {
            rows.extend(wrap(&line(format!("▲ {}", breach.sentence()), theme.warning), width, 2));
        }
        if !inspection.untracked.is_empty() {
            let untracked =
                line(format!("untracked: {}", inspection.untracked.join(", ")), theme.muted);
            details.extend(if whole { wrap(&untracked, width, 2) } else { vec![untracked] });
        }
    }
    rows.extend(details);
    if route.state() == RouteState::Failed && route.attempts.len() > 1 {
        let tried = route.attempts.iter().map(|a| format!("round {}: {}", a.round, a.summary));
        rows.extend(tried.map(|text| line(text, theme.muted)));
    }
    rows
}
