//! A task's status, for a person to read.

use anyhow::Result;

use crate::cli::output::say;
use crate::model::{
    DiffStat, GateResult, PartState, Route, RouteState, Run, Task, TaskState, Triage, one_line,
};
use crate::protocol::Status;

const MAX_DETAIL_CHARS: usize = 300;

pub fn headline(task: &Task) -> Result<()> {
    say(format!("{:<3} {:<10}{}", task.id, task.state(), task.spec.title))?;
    if let Some(source) = &task.source {
        say(format!("    from {source}"))?;
    }
    if let Some(publication) = task.run().and_then(|run| run.publication.as_ref()) {
        say(format!("    {}", one_line(&publication.to_string(), MAX_DETAIL_CHARS)))?;
    }
    Ok(())
}

pub fn describe(status: &Status, task: &Task) -> Result<()> {
    headline(task)?;
    steps(task).iter().try_for_each(|line| say(format!("    {line}")))?;
    let Some(run) = task.run() else { return Ok(()) };
    let names: Vec<_> = run.routes.iter().map(|route| run.plan.agent(route).to_string()).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    for (route, name) in run.routes.iter().zip(names) {
        let stat = status.stat(route).as_ref().map_or_default(DiffStat::to_string);
        let (id, state, round) = (route.id, route.state(), route.round);
        say(format!("    {id:<3} {name:<width$}  {state:<10}round {round}  {stat}").trim_end())?;
        for detail in details(run, route) {
            say(format!("        {}", one_line(&detail, MAX_DETAIL_CHARS)))?;
        }
    }
    say(format!("    usage in all: {}", run.usage()))?;
    for (gate, base) in run.red_on_base() {
        say(match base.obstacle() {
            Some(why) => format!("    gate {} cannot run on the base: {why}", gate.name),
            None => format!("    gate {} is already red on the base", gate.name),
        })?;
    }
    if let Some(error) = run.sandbox_error() {
        say(format!("    {error}\n    hint: {}", error.hint(task.id)))?;
    }
    for change in &run.disturbed {
        say(format!("    while agents were at work, {change}"))?;
    }
    if let Some(refusal) = &run.refusal {
        say(format!("    the landing was refused: {}", one_line(&refusal.what, MAX_DETAIL_CHARS)))?;
    }
    if let Some(standing) = run.landed().or_else(|| run.lead()) {
        say(format!("    {standing}"))?;
    }
    Ok(())
}

/// What stands around its routes: its triage, its stages and its parts.
pub fn steps(task: &Task) -> Vec<String> {
    let mut lines =
        Vec::from_iter(task.part.map(|part| format!("part of the plan in task {}", part.plan)));
    match task.triage.as_ref().filter(|_| task.state() == TaskState::Inbox) {
        None => {}
        Some(Triage::Pending(brief)) => lines.push(format!("in triage by {}", brief.writer.agent)),
        Some(Triage::Failed(why)) => lines.push(format!("triage failed: {why}")),
        Some(Triage::Done(assessment)) => {
            lines.extend(
                assessment.lacks.iter().map(|lacks| format!("not ready; it lacks: {lacks}")),
            );
            lines.extend(assessment.kind.iter().map(|kind| format!("kind: {kind}")));
            lines.extend(
                assessment.risks.iter().map(|risk| format!("{} risk: {}", risk.area, risk.why)),
            );
        }
    }
    let Some(run) = task.run() else { return lines };
    lines.extend(run.routes.first().and_then(|route| run.stage(route)));
    for (part, progress) in run.plan.course.parts().iter().zip(&run.parts) {
        let task = progress.state.task().map_or_default(|task| format!(", task {task}"));
        lines.push(match &progress.state {
            PartState::Stuck(_, why) => format!("part {part}: stuck: {why}"),
            state => format!("part {part}: {}{task}", state.word()),
        });
    }
    lines
}

fn details(run: &Run, route: &Route) -> Vec<String> {
    let mut lines: Vec<_> =
        route.reason().into_iter().chain(route.trouble.as_deref()).map(String::from).collect();
    if route.state() == RouteState::Failed {
        lines.extend(route.attempts.iter().map(|a| format!("round {}: {}", a.round, a.summary)));
    }
    lines.extend(route.last_output().iter().map(|line| format!("it said: {line}")));
    let gates = run.plan.gates.iter().enumerate().filter_map(|(index, gate)| {
        let word = Some(route.gate(index).0).filter(|it| *it != GateResult::NotRun)?.word();
        let counts = route.tests(index).map(|tests| format!(" {}", tests.counts));
        let flaky = if route.is_flaky(index) { " (flaky)" } else { "" };
        let advisory = if gate.required { "" } else { " (advisory)" };
        Some(format!("{} {word}{}{flaky}{advisory}", gate.name, counts.unwrap_or_default()))
    });
    let gates: Vec<_> = gates.collect();
    if !gates.is_empty() {
        lines.push(format!("gates: {}", gates.join(", ")));
    }
    lines.extend(test_details(run, route));
    if route.is_stalled() {
        let stall = humantime::format_duration(run.plan.limits.stall);
        lines.push(format!("stalled: no file has changed for {stall}"));
    }
    lines.push(format!("usage: {}", route.usage()));
    let Some(evidence) = route.current_evidence() else { return lines };
    if let Some(inspection) = &evidence.inspection {
        lines.extend(
            inspection.breaches.iter().map(|breach| format!("guard: {}", breach.sentence())),
        );
        if !inspection.untracked.is_empty() {
            lines.push(format!("untracked: {}", inspection.untracked.join(", ")));
        }
    }
    for (agent, review) in run.plan.reviews(route) {
        lines.push(format!("critic {agent}: {}: {}", review.word(), review.why()));
    }
    for (shot, finding) in evidence.measures.findings() {
        let kind = finding.kind.word();
        let age = if run.baseline.has_finding(shot, finding) { ", on the base too" } else { "" };
        lines.push(format!("{} at {}: {kind}{age}: {}", shot.page, shot.viewport, finding.detail));
    }
    lines.extend(
        evidence.measures.camera_fault.iter().map(|fault| format!("camera: {}", fault.text())),
    );
    lines
}

fn test_details(run: &Run, route: &Route) -> Vec<String> {
    let mut lines = Vec::new();
    for (index, gate) in run.plan.gates.iter().enumerate() {
        if let Some(tests) = route.tests(index).filter(|tests| tests.failing.total > 0) {
            lines.push(format!("failing in {}: {}", gate.name, tests.failing.shown.join(", ")));
        }
        if let Some(unread) = route.gate(index).1.and_then(|outcome| outcome.unread) {
            lines.push(format!("gate {}: {unread}", gate.name));
        }
        if let Some(outcome) = route.bases_tests(index) {
            let counts = outcome.tests.as_ref().map(|tests| format!(" {}", tests.counts));
            let (word, counts) = (outcome.result().word(), counts.unwrap_or_default());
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
