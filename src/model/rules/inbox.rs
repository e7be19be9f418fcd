//! What can happen to a task before it is approved, and the approval itself.

use crate::model::{
    Assessment, Brief, Event, Journal, MAX_ROUTES, Measures, Phase, Plan, Problem, Progress, Route,
    RouteId, Run, Spec, Task, TaskId, Triage,
};

pub(super) fn begin_triage(task: &mut Task, brief: Box<Brief>, journal: &mut Journal) {
    if !task.is_in_triage() {
        journal.note(None, "triage", format!("by {}", brief.writer.agent));
        task.triage = Some(Triage::Pending(brief));
    }
}

pub(super) fn observe(task: &mut Task, event: Event, journal: &mut Journal) {
    let outcome = match event {
        Event::Assessed(assessment, draft) => {
            task.spec.with_draft(&draft).map(|it| (it, assessment))
        }
        Event::Broke(problem) => Err(problem),
        _ => return,
    };
    task.triage = Some(match outcome {
        Ok((spec, assessment)) => {
            let triage = Triage::Done(assessment);
            journal.note(None, "triaged", format!("{triage}; the spec is now {}", spec.digest()));
            task.spec = spec;
            triage
        }
        Err(problem) => {
            journal.note(None, "trouble", format!("triage failed: {problem}"));
            Triage::Failed(problem.what)
        }
    });
}

impl Task {
    /// The task that an edit makes of this one once it has left the inbox.
    pub fn reissue(&self, id: TaskId, spec: Spec, journal: &mut Journal) -> Self {
        let task = Self::add(id, spec, journal);
        journal.note(None, "source", format!("an edit of task {}", self.id));
        Self { source: self.source.clone(), triage: self.triage_after_edit(), ..task }
    }

    /// The risks stay, since an edit seldom removes them. What the task lacked, the person has seen.
    fn triage_after_edit(&self) -> Option<Triage> {
        Some(Triage::Done(Assessment { lacks: None, ..self.assessment()?.clone() }))
    }
}

pub(super) fn edit(
    task: &mut Task,
    seen: &str,
    spec: Spec,
    journal: &mut Journal,
) -> Result<(), Problem> {
    // A draft that came while the editor was open is the writer's to lose. Another edit is not.
    let is_seen = |text: &str| Spec::digest_of(text) == seen;
    if !is_seen(&task.spec.text) && !is_seen(task.spec.request()) {
        return Err(Problem::new(format!("the spec of task {} was changed meanwhile", task.id)));
    }
    journal.person(None, "edited", format!("the spec is now {}", spec.digest()));
    (task.spec, task.triage) = (spec, task.triage_after_edit());
    Ok(())
}

pub(super) fn drop_pending_triage(task: &mut Task) {
    task.triage.take_if(|triage| matches!(triage, Triage::Pending(_)));
}

pub(super) fn approve(task: &mut Task, plan: Plan, journal: &mut Journal) -> Result<Run, Problem> {
    if plan.spec != task.spec.digest() {
        return Err(Problem::new(format!(
            "the spec of task {} has changed since it was shown",
            task.id
        ))
        .hint("read it again, and then approve it"));
    }
    if !(1..=MAX_ROUTES).contains(&plan.lanes.len()) {
        return Err(Problem::usage(format!("a task takes 1 to {MAX_ROUTES} agents")));
    }
    let (strategy, base, agents) = (plan.strategy, &plan.origin.base, plan.builders().join(", "));
    let unready = task.lacks().map_or_default(|_| ", though it was marked not ready");
    let what = format!("{strategy} of {agents} on {base}, for the spec {}{unready}", plan.spec);
    match &plan.mandate {
        Some(mandate) => journal.note(None, "approved", format!("{what}, as {mandate}")),
        None => journal.person(None, "approved", what),
    }
    drop_pending_triage(task);

    let parts = vec![Progress::default(); plan.course.parts().len()];
    let ids = (0..).map(|index| RouteId { task: task.id, index });
    let mut routes = Vec::from_iter(ids.take(plan.lanes.len()).map(Route::new));
    if !parts.is_empty() {
        routes[0].phase = Phase::Gathering;
    }
    Ok(Run {
        started: journal.now,
        expected_to_change: task.spec.expected_to_change().into(),
        rested: None,
        routes,
        parts,
        baseline: Measures { complete: !plan.has_measures(), ..Measures::default() },
        next_baseline: None,
        rechecked: None,
        bouts: Vec::new(),
        trials: Vec::new(),
        leader: None,
        nominated: false,
        stopped: false,
        cleaned: false,
        landing: None,
        refusal: None,
        end: None,
        publication: None,
        alerts: Vec::new(),
        unsent: Vec::new(),
        setup_denied: None,
        disturbed: Vec::new(),
        plan,
    })
}
