//! Fills in the report's template, which escapes every value.

use anyhow::{Context, Result};
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};

use super::{Material, pictures};
use crate::model::{Body, Change, Column, FileDiff, LineKind, Run, plain};
use crate::workers::guards::Mask;

pub fn render(material: &Material) -> Result<String> {
    let Material { repository, task, survey, .. } = material;
    let run = task.run().context("the task has no run")?;
    let comparison = run.comparison(&survey.merges);
    let (scenes, album) = pictures::describe(run, material);
    let standing = run.landed().or_else(|| run.lead());
    let files = survey.files.iter().map(|file| {
        json!({"path": file.path, "agreement": survey.agreement(file), "agree": survey.all_agree(file)})
    });
    let mut values = json!({
        "repository": repository,
        "id": task.id,
        "title": task.spec.title,
        "spec": task.spec.text,
        "state": task.state(),
        "strategy": run.plan.strategy,
        "base": run.plan.origin.base.short(),
        "standing": standing,
        "columns": Vec::from_iter(comparison.columns.iter().map(|it| column(it, run, material))),
        "rows": comparison.rows,
        "scenes": scenes,
        "files": Vec::from_iter(files),
        "unlisted": survey.unlisted,
    });
    make_fit(&mut values, &material.mask);
    values["album"] = album.into();
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    // A name that ends in `.html` turns escaping on.
    templates.add_template("page.html", include_str!("page.html"))?;
    templates.add_template("page.css", include_str!("page.css"))?;
    Ok(templates.get_template("page.html")?.render(minijinja::value::Serde(values))?)
}

/// The file may be sent to anybody, and printed to a terminal.
fn make_fit(value: &mut Value, mask: &Mask) {
    match value {
        Value::String(text) => *text = mask.hide(&plain(text)),
        Value::Array(items) => items.iter_mut().for_each(|item| make_fit(item, mask)),
        Value::Object(fields) => fields.values_mut().for_each(|field| make_fit(field, mask)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn column(column: &Column, run: &Run, material: &Material) -> Value {
    let route = column.route;
    let routes = column.ids.iter().filter_map(|id| run.route(*id));
    let agents = routes.map(|route| run.plan.agent(route).to_string());
    let evidence = route.current_evidence();
    let outcomes = evidence.iter().flat_map(|evidence| &evidence.measures.gates);
    let gates = run.plan.gates.iter().zip(outcomes).map(|(gate, outcome)| {
        json!({"name": gate.name, "passed": outcome.passed(), "output": outcome.tail})
    });
    let critics = run.plan.reviews(route).map(|(agent, review)| {
        let more = review
            .report
            .iter()
            .flat_map(|it| [("Evidence", &*it.evidence), ("Missing", &*it.missing)]);
        let fields = Vec::from_iter([("Why", review.why())].into_iter().chain(more));
        json!({"agent": agent.to_string(), "decision": review.word(), "fields": fields})
    });
    let (files, notice) = match &material.diffs[&route.id] {
        Ok(diff) => (diff.files.iter().map(|it| file(it)).collect(), diff.notice.clone()),
        Err(problem) => (Vec::new(), Some(problem.to_string())),
    };
    json!({
        "name": column.name(),
        "agents": Vec::from_iter(agents).join(", "),
        "leads": run.leader == Some(route.id),
        "tree": route.snapshot.as_ref().map(|snapshot| snapshot.tree.short()),
        "gates": Vec::from_iter(gates),
        "critics": Vec::from_iter(critics),
        "files": files,
        "notice": notice,
        "said": route.last_output().join("\n"),
    })
}

fn file(file: &FileDiff) -> Value {
    let change = match &file.change {
        Change::Added => "new".into(),
        Change::Deleted => "deleted".into(),
        Change::Renamed { from } => format!("was {from}"),
        Change::Modified => String::new(),
    };
    let (hunks, note) = match &file.body {
        Body::Hunks(hunks) => (&hunks[..], None),
        Body::Note(note) => (&[][..], Some(note)),
    };
    let hunks = hunks.iter().map(|hunk| {
        let (mut old, mut new) = (hunk.old_start.., hunk.new_start..);
        let lines = hunk.lines.iter().map(|line| {
            let (class, number) = match line.kind {
                LineKind::Removed => ("removed", old.next()),
                LineKind::Added => ("added", new.next()),
                LineKind::Context => ("", old.next().and(new.next())),
            };
            json!([class, number, line.text])
        });
        Vec::from_iter(lines)
    });
    json!({
        "path": file.path,
        "change": change,
        "added": file.added,
        "removed": file.removed,
        "note": note,
        "hunks": Vec::from_iter(hunks),
    })
}
