//! The document that `status --json` prints. Scripts depend on these names.

use serde_json::{Value, json};

use super::Status;
use crate::model::{
    Agent, Claim, Earlier, End, Meeting, Review, Route, Run, Shot, Task, TestSummary, Triage, Usage,
};

pub fn whole(status: &Status) -> Value {
    let tasks = status.tasks.iter().map(|each| task(status, each));
    let trouble = status.trouble.as_ref().map(|problem| &problem.what);
    json!({"supervisor": {"pid": status.supervisor, "trouble": trouble}, "tasks": Vec::from_iter(tasks)})
}

pub fn task(status: &Status, task: &Task) -> Value {
    let run = task.run();
    let routes = run.iter().flat_map(|run| run.routes.iter().map(|each| route(status, run, each)));
    let landed = run.and_then(|run| match &run.end {
        Some(End::Landed { commit, branch, .. }) => {
            Some(json!({"commit": commit, "branch": branch}))
        }
        _ => None,
    });
    json!({
        "id": task.id.to_string(),
        "title": task.spec.title,
        "state": task.state(),
        "strategy": run.map(|run| run.plan.strategy),
        "base": run.map(|run| &run.plan.origin.base),
        "target": run.and_then(|run| run.plan.origin.target.as_ref()),
        "leader": run.and_then(|run| run.leader).map(|id| id.to_string()),
        "lead": run.and_then(Run::lead),
        "red_on_base": Vec::from_iter(run.iter().flat_map(|run| run.red_on_base()).map(|(gate, _)| &gate.name)),
        "cannot_run": Vec::from_iter(run.iter().flat_map(|run| run.red_on_base()).filter_map(|(gate, base)| {
            Some(json!({"gate": gate.name, "why": base.obstacle()?}))
        })),
        "sandbox_error": run.and_then(Run::sandbox_error).map(|error| {
            json!({"step": error.step, "error": error.to_string(), "hint": error.hint(task.id)})
        }),
        "disturbed": run.map(|run| &run.disturbed),
        "refusal": run.and_then(|run| run.refusal.as_ref()).map(|refusal| &refusal.what),
        "landed": landed,
        "source": task.source,
        "pull_request": run.and_then(|run| run.publication.as_ref()?.url()),
        "usage": run.map(|run| usage(run.usage())),
        "spec": {"text": task.spec.text, "digest": task.spec.digest()},
        "triage": task.triage.as_ref().map(triage),
        "profile": run.and_then(|run| run.plan.profile.as_ref()),
        "parts": run.map(parts),
        "part_of": task.part.map(|part| part.plan.to_string()),
        "routes": Vec::from_iter(routes),
    })
}

/// Critics and shots are listed only while they are about the present tree.
fn route(status: &Status, run: &Run, route: &Route) -> Value {
    let gates = run.plan.gates.iter().enumerate().map(|(index, gate)| {
        let (result, outcome) = route.gate(index);
        json!({
            "name": gate.name,
            "result": result,
            "required": gate.required,
            "free": !run.plan.sandbox.confines(&gate.name),
            "tests": gate_tests(route.tests(index)),
            "bases_tests": bases_tests(route, index),
            "unread": outcome.and_then(|outcome| outcome.unread),
            "flaky": route.is_flaky(index),
            "log": outcome.map(|outcome| &outcome.log),
            "wrote": outcome.map(|outcome| &outcome.wrote),
        })
    });
    let evidence = route.current_evidence();
    let critics = run.plan.reviews(route).map(critic);
    let inspection = evidence.and_then(|evidence| evidence.inspection.as_ref());
    let measures = evidence.map(|evidence| &evidence.measures);
    json!({
        "id": route.id.to_string(),
        "agent": run.plan.agent(route).to_string(),
        "state": route.state(),
        "reason": route.reason(),
        "last_output": Some(route.last_output()).filter(|lines| !lines.is_empty()),
        "round": route.round,
        "stage": run.stage(route).map(|_| route.leg + 1),
        "worktree": route.place.as_ref().map(|place| &place.worktree),
        "port": route.place.as_ref().map(|place| place.port),
        "snapshot": route.snapshot.as_ref().map(|snapshot| &snapshot.commit),
        "diff": status.stat(route),
        "gates": Vec::from_iter(gates),
        "tests": route_tests(run, route),
        "critics": Vec::from_iter(critics),
        "shots": Vec::from_iter(measures.iter().flat_map(|measures| &measures.shots).map(|each| shot(run, each))),
        "camera_error": measures.and_then(|m| m.camera_fault.as_ref()).map(|fault| fault.text()),
        "guards": inspection.map(|inspection| &inspection.breaches),
        "untracked": inspection.map(|inspection| &inspection.untracked),
        "attempts": Vec::from_iter(route.attempts.iter().map(|a| json!({"round": a.round, "failure": a.summary}))),
        "rubric": evidence.and_then(|evidence| run.plan.rubric.score(evidence)),
        "compared": Vec::from_iter(run.meetings(route).iter().map(meeting)),
        "trouble": route.trouble,
        "fault": route.fault().map(|fault| fault.kind),
        "stalled": route.is_stalled(),
        "usage": usage(route.usage()),
    })
}

fn critic((agent, review): (&Agent, &Review)) -> Value {
    let report = review.report.as_ref().ok();
    let claim = |claim: &Claim| json!({"text": claim.statement(), "standing": claim.standing(), "citations": claim.citations});
    let earlier = |each: &Earlier| json!({"text": each.concern.text, "resolved": each.resolved});
    json!({
        "agent": agent.to_string(),
        "decision": review.word(),
        "why": review.why(),
        "evidence": report.map(|report| &report.evidence),
        "missing": report.map(|report| &report.missing),
        "next_command": report.and_then(|report| report.next_command.as_ref()),
        "stop_rule": report.and_then(|report| report.stop_rule.as_ref()),
        "claims": report.map(|report| Vec::from_iter(report.claims.iter().map(claim))),
        "findings": report.map(|report| &report.concerns),
        "earlier": report.map(|report| Vec::from_iter(report.earlier.iter().map(earlier))),
        "log": review.log,
    })
}

fn triage(triage: &Triage) -> Value {
    let (state, error) = match triage {
        Triage::Pending(_) => ("running", None),
        Triage::Done(_) => ("done", None),
        Triage::Failed(why) => ("failed", Some(why)),
    };
    let assessment = triage.assessment();
    json!({
        "state": state,
        "error": error,
        "kind": assessment.and_then(|it| it.kind.as_ref()),
        "risks": assessment.map(|it| &it.risks),
        "ready": assessment.map(|it| it.lacks.is_none()),
        "lacks": assessment.and_then(|it| it.lacks.as_ref()),
        "usage": assessment.map(|it| usage(it.usage)),
    })
}

fn usage(usage: Usage) -> Value {
    json!({
        "input_tokens": usage.input,
        "output_tokens": usage.output,
        "cost_usd": usage.cost.map(|cost| cost.dollars()),
        "cost_is_partial": usage.cost.is_some() && usage.unpriced,
    })
}

fn meeting((other, meeting): &(&Route, Meeting)) -> Value {
    json!({"with": other.id.to_string(), "result": meeting.word()})
}

fn shot(run: &Run, shot: &Shot) -> Value {
    let findings = shot.findings.iter().map(|finding| {
        let old = run.baseline.has_finding(shot, finding);
        json!({"kind": finding.kind.word(), "element": finding.element, "detail": finding.detail, "area": finding.area, "old": old})
    });
    json!({"page": shot.page, "viewport": shot.viewport, "file": shot.file, "findings": Vec::from_iter(findings)})
}

fn parts(run: &Run) -> Vec<Value> {
    let parts = run.plan.course.parts();
    let each = parts.iter().zip(&run.parts).map(|(part, progress)| {
        json!({
            "label": part.label,
            "title": part.title,
            "complexity": part.complexity,
            "after": Vec::from_iter(part.after.iter().map(|&need| &parts[need].label)),
            "state": progress.state.word(),
            "task": progress.state.task().map(|task| task.to_string()),
        })
    });
    each.collect()
}

fn gate_tests(tests: Option<&TestSummary>) -> Value {
    let Some(TestSummary { counts, failing, list }) = tests else { return Value::Null };
    json!({
        "passed": counts.passed,
        "failed": counts.failed,
        "skipped": counts.skipped,
        "failing": failing.shown,
        "list": list,
    })
}

fn bases_tests(route: &Route, index: usize) -> Value {
    let Some(outcome) = route.bases_tests(index) else { return Value::Null };
    json!({
        "result": outcome.result(),
        "tests": gate_tests(outcome.tests.as_ref()),
        "log": outcome.log,
    })
}

fn route_tests(run: &Run, route: &Route) -> Value {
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
