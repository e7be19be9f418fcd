//! How a plan's parts are started, merged one at a time, and summed up in its one route.

use super::landing;
use crate::model::{
    Cause, CommitId, Course, End, Journal, Next, Order, Origin, PartOf, PartState, Phase, Pick,
    Plan, Problem, Run, Spec, Strategy, Task, TaskId,
};

/// The next thing to do for a plan.
#[derive(Debug, PartialEq, Eq)]
pub enum Cue {
    /// Start the part at this place, from the tip of the plan's branch.
    Start(usize),
    /// Give an order to the task of a part.
    Order(TaskId, Order),
    /// Report the part at this place to the plan.
    Report(usize, PartState),
}

impl Task {
    /// `started` holds the tasks of this plan's parts: at least those that it names, and all open ones.
    pub fn cue(&self, started: &[&Task]) -> Option<Cue> {
        let run = self.run()?;
        let of_part = |index: usize, redone| {
            let wanted = Some(PartOf { plan: self.id, index, redone });
            started.iter().find(|task| task.part == wanted).and_then(|it| Some((it.id, it.run()?)))
        };
        let is_merging =
            started.iter().filter_map(|task| task.run()).any(|it| it.landing.is_some());
        run.parts.iter().enumerate().find_map(|(index, progress)| {
            if let Some((first, _)) =
                of_part(index, false).filter(|it| progress.redone && it.1.end.is_none())
            {
                return Some(Cue::Order(first, Order::Supersede));
            }
            let Some((id, own)) = of_part(index, progress.redone) else {
                return run.is_part_due(index).then_some(Cue::Start(index));
            };
            let state = state_of(id, own);
            let was_refused = own.refusal.is_some() && matches!(state, PartState::Stuck(..));
            // It did not fit what was merged meanwhile. A fresh agent on the new tip usually can.
            if was_refused && progress.overtaken && !progress.redone && own.end.is_none() {
                return Some(Cue::Report(index, PartState::Waiting));
            }
            if state != progress.state {
                return Some(Cue::Report(index, state));
            }
            let is_due = !is_merging && state == PartState::Running(id);
            own.leader.filter(|_| is_due).map(|route| Cue::Order(id, Order::Merge(route)))
        })
    }

    /// What an order to this plan means for the task of one of its parts.
    pub fn passed_on(&self, order: &Order, to: &Self) -> Option<Order> {
        let (part, run) = (to.part?, to.run()?);
        let is_current = self.run()?.parts.get(part.index)?.redone == part.redone;
        let route = run.routes.first()?;
        let is_halted = matches!(route.phase, Phase::Killed { .. }) || route.fault().is_some();
        match order {
            Order::Close(reason) if run.end.is_none() => Some(Order::Close(reason.clone())),
            Order::Kill(_, reason) if !route.is_at_rest() => {
                Some(Order::Kill(route.id, reason.clone()))
            }
            Order::Waive(gate) if run.end.is_none() => Some(Order::Waive(gate.clone())),
            Order::Free(step) if run.end.is_none() && run.plan.sandbox.confines(step) => {
                Some(Order::Free(step.clone()))
            }
            Order::Restore(_) if is_halted && is_current => Some(Order::Restore(route.id)),
            _ => None,
        }
    }

    /// The task for one part of this plan, approved with it and starting from `tip`.
    pub fn start_part(
        &self,
        index: usize,
        id: TaskId,
        tip: CommitId,
        journal: &mut Journal,
    ) -> Result<Self, Problem> {
        let found = self.run().and_then(|run| Some((run, run.plan.course.split()?)));
        let (run, split) =
            found.ok_or_else(|| Problem::new(format!("task {} is no plan", self.id)))?;
        let part = &split.outline.parts[index];
        let spec = Spec::part_of(&self.spec, &part.title, &split.outline.brief(index))?;
        let target = Some(self.id.plan_branch());
        let plan = Plan {
            spec: spec.digest(),
            mandate: Some(format!("part {} of the plan in task {}", part.label, self.id)),
            origin: Origin { base: tip, target, uncommitted: false, ..run.plan.origin.clone() },
            strategy: Strategy::Race,
            lanes: vec![split.lane(part.complexity).clone()],
            course: Course::Direct,
            land: false,
            ..run.plan.clone()
        };
        let part = Some(PartOf { plan: self.id, index, redone: run.parts[index].redone });
        let mut task = Self { part, ..Self::new(id, spec, journal.now) };
        task.obey(Order::Approve(Box::new(plan)), journal)?;
        Ok(task)
    }
}

fn state_of(id: TaskId, run: &Run) -> PartState {
    let route = &run.routes[0];
    let why = match (&run.end, &run.refusal) {
        (Some(End::Landed { commit, .. }), _) => return PartState::Merged(id, commit.clone()),
        (Some(End::Closed), _) => format!("task {id} was closed"),
        _ if run.landing.is_some() || !route.is_at_rest() => return PartState::Running(id),
        (None, Some(refusal)) if route.is_ready() => {
            format!("{} could not be merged: {}", route.id, refusal.what)
        }
        _ if route.is_ready() => return PartState::Running(id),
        _ => format!("{} is {}: {}", route.id, route.state(), route.reason().unwrap_or_default()),
    };
    PartState::Stuck(id, why)
}

pub(super) fn record(run: &mut Run, index: usize, state: PartState, journal: &mut Journal) {
    let said = match &state {
        PartState::Waiting => "does not fit the parts merged meanwhile, and is begun again".into(),
        PartState::Running(task) => format!("runs as task {task}"),
        PartState::Stuck(_, why) => format!("needs a person: {why}"),
        PartState::Merged(_, commit) => format!("is merged as {commit}"),
    };
    journal.note(None, "part", format!("{} {said}", run.plan.course.parts()[index]));
    for other in run.parts.iter_mut().filter(|other| other.state != PartState::Waiting) {
        other.overtaken |= state.is_merged();
    }
    let progress = &mut run.parts[index];
    progress.redone |= state == PartState::Waiting;
    progress.state = state;

    let phase = if !run.is_gathering() {
        Phase::Queued(Next::Check(Cause::Turn))
    } else {
        deadlock(run).map_or(Phase::Gathering, Phase::Failed)
    };
    if run.routes[0].phase != phase {
        run.routes[0].enter(phase);
    }
}

/// Its job begins again with each new phase, so the same failure must leave the phase alone.
pub(super) fn broke(run: &mut Run, problem: &Problem, journal: &mut Journal) {
    let (route, phase) = (&mut run.routes[0], Phase::Failed(problem.what.clone()));
    if route.phase != phase {
        journal.note(route.id, "failed", problem);
        route.enter(phase);
    }
}

/// Why the plan cannot go on without a person.
fn deadlock(run: &Run) -> Option<String> {
    let mut reasons = Vec::new();
    for (index, part) in run.plan.course.parts().iter().enumerate() {
        match &run.parts[index].state {
            PartState::Running(_) => return None,
            PartState::Waiting if run.is_part_due(index) => return None,
            PartState::Stuck(_, why) => reasons.push(format!("part {part} needs you: {why}")),
            PartState::Waiting | PartState::Merged(..) => {}
        }
    }
    Some(reasons.join("; "))
}

/// A part lands only on its plan's branch. One that had nothing to change is done once a person says so.
pub(super) fn pick(run: &mut Run, pick: Pick, journal: &mut Journal) -> Result<(), Problem> {
    let (id, Origin { base, target, .. }) = (pick.route, run.plan.origin.clone());
    let branch = target.unwrap_or_default();
    if pick.branch.is_some() {
        return Err(Problem::new(format!("{id} is a part of a plan, and lands only on {branch}"))
            .hint("name a branch when you pick the plan's own route"));
    }
    let route = run.open_route(id)?;
    let why = pick.overridden.clone().filter(|why| !why.trim().is_empty());
    if why.is_none() || !route.is_judged() || route.has_changes() {
        return landing::begin(run, pick, journal);
    }
    journal.person(id, "override", "it counts as done, with no changes");
    journal.because(why);
    route.end(Phase::Landed, true);
    run.end = Some(End::Landed { route: id, commit: base, branch });
    Ok(())
}

/// Until every part is merged, the plan's own route has no files: it can be killed and restored.
pub(super) fn obey_while_gathering(
    run: &mut Run,
    order: &Order,
    journal: &mut Journal,
) -> Result<(), Problem> {
    let id = run.routes[0].id;
    if !matches!(order, Order::Restore(_)) {
        return Err(Problem::new(format!(
            "{id} has no files until every part of its plan is merged"
        ))
        .hint(format!("`photofinish status {}` names the task of each part", id.task)));
    }
    journal.person(id, "restored", "");
    run.end = None;
    let phase = deadlock(run).map_or(Phase::Gathering, Phase::Failed);
    run.route_mut(id).enter(phase);
    Ok(())
}
