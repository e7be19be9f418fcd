//! The prompts of builders and critics. They read logs from disk, so they block.

use anyhow::{Context, Result};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use serde_json::{Value, json};

use super::process::excerpt;
use crate::model::{
    Breach, FollowUp, Measures, Outcome, Question, Route, RouteId, Run, SECTIONS, Shot, Task,
    code_block, plain,
};

/// A builder that is blocked writes its question here, at the top of its worktree. A file works
/// inside every agent's sandbox, and no echo of a prompt can be taken for one.
pub const QUESTION_FILE: &str = ".photofinish-question";
/// Of one log. With several gates a prompt still fits a model's context.
const LOG_BYTES: usize = 200_000;
/// A gate that passed has little to tell.
const PASSED_LOG_BYTES: usize = 20_000;
const DIFF_BYTES: usize = 400_000;

/// All that a builder needs for the present round, even if it remembers nothing.
pub fn builder(task: &Task, id: RouteId) -> Result<String> {
    for_builder(task, id, false)
}

/// Only what is new in the present round, for a builder that goes on in its conversation.
pub fn continuation(task: &Task, id: RouteId) -> Result<String> {
    for_builder(task, id, true)
}

fn for_builder(task: &Task, id: RouteId, continued: bool) -> Result<String> {
    let (run, route) = task.route(id)?;
    let failure = route.last_failure().map(|attempt| {
        let evidence = route.evidence.as_ref().filter(|evidence| evidence.tree == attempt.tree);
        let reports = evidence.iter().flat_map(|e| &e.reviews).flat_map(|review| &review.report);
        let (rubric, shots) = (&run.plan.rubric, evidence.map_or(0, |e| e.measures.shots.len()));
        let worst = reports.clone().filter_map(|report| rubric.worst(report, shots));
        let too_low =
            worst.filter(|marks| rubric.minimum.is_some_and(|least| marks.total() < least));
        let reports = reports.filter(|report| report.costs_a_round());
        json!({
            "summary": attempt.summary,
            "measures": evidence.map(|evidence| measures(run, &evidence.measures)),
            "test_objections": run.test_objections(route),
            "shortfalls": Vec::from_iter(too_low.flat_map(|marks| rubric.shortfalls(marks))),
            "reports": Vec::from_iter(reports),
        })
    });
    let earlier = route.attempts.iter().filter(|attempt| attempt.round + 1 < route.round);
    let is_due = |follow_up: &&FollowUp| !continued || follow_up.round == route.round;
    let values = json!({
        "continued": continued,
        "question_file": QUESTION_FILE,
        "included": run.plan.prompts.included,
        "spec": task.spec.for_agents(),
        "instructions": Vec::from_iter(route.instructions().filter(is_due).map(|each| &each.text)),
        "stage": stage(run, route),
        "round": route.round,
        "gates": run.plan.gates,
        "shots": run.plan.shots,
        "earlier": Vec::from_iter(earlier),
        "failure": failure,
    });
    render(include_str!("builder.md"), run.plan.prompts.builder.as_deref(), values)
}

/// The spec and the evidence. Nothing in it was said by the builder, or names it.
pub fn critic(task: &Task, id: RouteId, index: usize, patch: &str) -> Result<String> {
    let (run, route) = task.route(id)?;
    let evidence = route.current_evidence().context("there is no evidence to review")?;
    let asks = run.plan.lane(route).critics.get(index).map(|critic| critic.asks);
    let is_visual = asks.is_some_and(Question::is_visual) && !evidence.measures.shots.is_empty();
    let values = json!({
        "spec": task.spec.for_agents(),
        "instructions": Vec::from_iter(route.instructions().map(|each| &each.text)),
        "included": run.plan.prompts.included,
        "earlier": route.earlier_concerns(index),
        "breaches": Vec::from_iter(evidence.inspection.iter().flat_map(|each| &each.breaches).map(Breach::sentence)),
        "stage": stage(run, route),
        "asks": asks,
        "test_objections": run.test_objections(route),
        "rubric": is_visual.then_some(&run.plan.rubric.criteria),
        "base_shots": is_visual.then_some(&run.baseline.shots),
        "diff": excerpt(patch, DIFF_BYTES),
        "measures": measures(run, &evidence.measures),
        "unreadable": evidence.reviews.get(index).and_then(|review| review.report.as_ref().err()),
    });
    render(include_str!("critic.md"), run.plan.prompts.critic.as_deref(), values)
}

/// Two changes, each with its diff and pictures, and nothing that tells whose they are.
pub fn comparison(task: &Task, candidates: [(&str, &[Shot]); 2]) -> Result<String> {
    let candidates = candidates
        .map(|(patch, shots)| json!({"diff": excerpt(patch, DIFF_BYTES / 2), "shots": shots}));
    let included = task.run().map(|run| &run.plan.prompts.included);
    let values =
        json!({"spec": task.spec.for_agents(), "included": included, "candidates": candidates});
    render(include_str!("comparison.md"), None, values)
}

pub fn writer(request: &str, kinds: &[(String, String)]) -> Result<String> {
    let values = json!({"request": request, "kinds": kinds, "sections": SECTIONS});
    render(include_str!("writer.md"), None, values)
}

fn stage(run: &Run, route: &Route) -> Option<Value> {
    let leg = run.plan.course.legs().get(route.leg)?;
    let is_last = run.next_leg(route).is_none();
    Some(json!({"name": run.stage(route), "instruction": leg.instruction, "is_last": is_last}))
}

fn measures(run: &Run, measures: &Measures) -> Value {
    let gates = run.plan.gates.iter().zip(&measures.gates).enumerate();
    let gates = gates.map(|(index, (gate, outcome))| {
        // Nobody is to mend, or to be rejected for, what the sandbox has stopped.
        let required = gate.required && run.gate_sandbox_error(index, outcome).is_none();
        json!({"name": gate.name, "run": gate.run, "required": required, "outcome": command(outcome)})
    });
    let shots = measures.shots.iter().map(|shot| {
        let findings = shot.findings.iter().map(|finding| {
            let old = run.baseline.has_finding(shot, finding);
            json!({"kind": finding.kind.word(), "fails": finding.kind.fails() && !old, "element": finding.element, "detail": finding.detail, "old": old})
        });
        json!({"page": shot.page, "viewport": shot.viewport, "file": shot.file, "findings": Vec::from_iter(findings)})
    });
    json!({
        "setup": measures.failed_setup.as_ref().map(command),
        "gates": Vec::from_iter(gates),
        "shots": Vec::from_iter(shots),
        "camera_fault": measures.camera_fault.as_ref().map(|fault| fault.text()),
    })
}

fn command(outcome: &Outcome) -> Value {
    let log = std::fs::read_to_string(&outcome.log).unwrap_or_else(|_| outcome.tail.clone());
    let limit = if outcome.passed() { PASSED_LOG_BYTES } else { LOG_BYTES };
    json!({"passed": outcome.passed(), "exit": outcome.exit.to_string(), "log": plain(&excerpt(&log, limit))})
}

/// The user's template gets the same values as ours, and what ours made of them as `default`.
fn render(built_in: &str, users: Option<&str>, mut values: Value) -> Result<String> {
    let engine = engine()?;
    let mut text = engine.render_str(built_in, Serde(&values))?;
    if let Some(template) = users {
        values["default"] = text.trim().into();
        text = engine
            .render_str(template, Serde(&values))
            .context("the `[prompt]` template failed")?;
    }
    Ok(text.trim().to_owned() + "\n")
}

pub fn check_template(name: &str, text: &str) -> Result<()> {
    Ok(engine()?.template_from_named_str(name, text).map(drop)?)
}

fn engine<'a>() -> Result<minijinja::Environment<'a>> {
    let mut engine = minijinja::Environment::new();
    engine.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    // A misspelt name would otherwise leave the spec or the diff out without a word.
    engine.set_undefined_behavior(minijinja::UndefinedBehavior::SemiStrict);
    engine.add_filter("fenced", |text: &str| code_block("", text.trim_end()));
    Ok(engine)
}
