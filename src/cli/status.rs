//! `photofinish status`

use anyhow::Result;

use super::output::{print_json, print_json_part, say};
use super::shared::connect_for;
use super::{status_json, status_stream, status_tests};
use crate::client;
use crate::config::Project;
use crate::model::{
    DiffStat, End, GateResult, Route, RouteState, Run, Task, TaskId, TaskState, one_line,
};
use crate::protocol::Status;

const MAX_DETAIL_CHARS: usize = 300;

#[derive(clap::Args)]
pub struct Args {
    /// Only this task, such as 1
    task: Option<TaskId>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    /// Print that document again, as a line, whenever it changes; for one task, until it is over
    #[arg(long)]
    follow: bool,
}

pub async fn run(project: &Project, args: Args) -> Result<()> {
    let (client, _) = match args.task {
        Some(id) => connect_for(project, id).await?,
        None => client::connect(project).await?,
    };
    if args.follow {
        return status_stream::follow(project, client, args.task).await;
    }
    if args.json && args.task.is_none() {
        client.document(print_json_part).await?;
        return Ok(say("")?);
    }
    let status = client.status(args.task).await?;
    if args.json {
        return Ok(print_json(&status_json::document(&status))?);
    }
    if let Some(trouble) = &status.trouble {
        say(format!("{trouble}\n{}\n", trouble.hint.as_deref().unwrap_or_default()))?;
    }
    if status.tasks.is_empty() {
        say("no tasks yet; start one with `photofinish run \"what should change\"`")?;
    }
    for task in &status.tasks {
        let is_over = matches!(task.state(), TaskState::Landed | TaskState::Closed);
        describe(&status, task, args.task.is_some() || !is_over)?;
        if args.task.is_some() && task.state() == TaskState::Inbox {
            say(format!("\n{}", task.spec.text))?;
        }
    }
    Ok(())
}

pub fn describe(status: &Status, task: &Task, with_routes: bool) -> Result<()> {
    say(format!("{:<4}{:<10}{}", task.id.to_string(), task.state().to_string(), task.spec.title))?;
    if let Some(source) = &task.source {
        say(format!("    from {source}"))?;
    }
    if let Some(publication) = task.run().and_then(|run| run.publication.as_ref()) {
        say(format!("    {}", one_line(&publication.to_string(), MAX_DETAIL_CHARS)))?;
    }
    if with_routes {
        super::status_inbox::steps(task).iter().try_for_each(|line| say(format!("    {line}")))?;
    }
    let Some(run) = task.run().filter(|_| with_routes) else { return Ok(()) };
    let names: Vec<_> = run.routes.iter().map(|route| run.plan.agent(route).to_string()).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    for (route, name) in run.routes.iter().zip(names) {
        let stat = status.stat(route).as_ref().map(DiffStat::to_string).unwrap_or_default();
        let (id, state, round) = (route.id, route.state().to_string(), route.round);
        say(format!("    {id:<4}{name:<width$}  {state:<10}round {round}  {stat}").trim_end())?;
        for detail in details(run, route) {
            say(format!("        {}", one_line(&detail, MAX_DETAIL_CHARS)))?;
        }
    }
    say(format!("    usage in all: {}", run.usage()))?;
    for (gate, _) in run.red_on_base() {
        say(format!("    gate {} is already red on the base", gate.name))?;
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
    match (&run.end, run.lead()) {
        (Some(End::Landed { route, commit, branch }), _) => {
            say(format!("    {route} landed on {branch} as {}", commit.short()))?;
        }
        (_, Some(lead)) => say(format!("    {lead}"))?,
        _ => {}
    }
    Ok(())
}

fn details(run: &Run, route: &Route) -> Vec<String> {
    let mut lines: Vec<_> =
        route.reason().into_iter().chain(route.trouble.as_deref()).map(String::from).collect();
    if route.state() == RouteState::Failed {
        lines.extend(route.attempts.iter().map(|a| format!("round {}: {}", a.round, a.summary)));
    }
    let gates = run.plan.gates.iter().enumerate().filter_map(|(index, gate)| {
        let word = match route.gate(index).0 {
            GateResult::Pass => "pass",
            GateResult::Fail => "FAIL",
            GateResult::Running => "running",
            GateResult::Stale => "stale",
            GateResult::NotRun => return None,
        };
        let tests = status_tests::after_result(route, index);
        Some(format!(
            "{} {word}{tests}{}",
            gate.name,
            if gate.required { "" } else { " (advisory)" }
        ))
    });
    let gates: Vec<_> = gates.collect();
    if !gates.is_empty() {
        lines.push(format!("gates: {}", gates.join(", ")));
    }
    lines.extend(status_tests::lines(run, route));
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
    for (agent, review) in run.plan.reviewers(route).zip(&evidence.reviews) {
        lines.push(match &review.report {
            Ok(report) => format!("critic {agent}: {}: {}", report.decision, report.why),
            Err(why) => format!("critic {agent}: unreadable: {why}"),
        });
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
