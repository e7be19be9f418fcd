//! What `status` says of the steps around a task's routes: its triage, its stages and its parts.

use serde_json::{Value, json};

use crate::model::{PartState, Run, Task, TaskState, Triage};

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
        let task = progress.state.task().map(|task| format!(", task {task}")).unwrap_or_default();
        lines.push(match &progress.state {
            PartState::Stuck(_, why) => format!("part {part}: stuck: {why}"),
            state => format!("part {part}: {}{task}", state.word()),
        });
    }
    lines
}

pub fn parts_json(run: &Run) -> Vec<Value> {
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
