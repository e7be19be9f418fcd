//! How a task changes: a person's orders and jobs' events go in, and ledger entries come out.

mod accept;
mod alerts;
mod bouts;
mod confinement;
mod events;
mod fix_loop;
mod graft;
mod inbox;
mod landing;
mod legs;
mod moves;
mod notes;
mod orders;
mod parts;
mod trials;
mod turns;
mod twins;

pub use self::parts::Cue;
use super::{
    Event, Job, Journal, Order, Phase, Problem, Route, RouteId, RouteState, Run, Spec, Stage,
    Strategy, Task, TaskId, Timestamp,
};

impl Task {
    pub fn add(id: TaskId, spec: Spec, journal: &mut Journal) -> Self {
        journal.person(None, "added", &spec.title);
        Self::new(id, spec, journal.now)
    }

    pub fn new(id: TaskId, spec: Spec, added: Timestamp) -> Self {
        Self { id, spec, added, stage: Stage::Inbox, source: None, triage: None, part: None }
    }

    /// Carries out an order. A refusal changes nothing.
    pub fn obey(&mut self, order: Order, journal: &mut Journal) -> Result<(), Problem> {
        orders::obey(self, order, journal)?;
        self.settle(journal);
        Ok(())
    }

    /// Takes a job's report, unless the job has been overtaken.
    pub fn observe(&mut self, job: Job, event: Event, journal: &mut Journal) {
        if !self.jobs().contains(&job) {
            return;
        }
        match &mut self.stage {
            Stage::Approved(run) => events::observe(run, job, event, journal),
            Stage::Inbox | Stage::Declined => inbox::observe(self, event, journal),
        }
        self.settle(journal);
    }

    /// Lets a queued route go on. See [`admissions`].
    pub fn admit(&mut self, id: RouteId) {
        if let Stage::Approved(run) = &mut self.stage
            && let Some(route) = run.routes.iter_mut().find(|route| route.id == id)
            && let Phase::Queued(next) = route.phase
        {
            route.enter(Phase::Preparing(next));
        }
    }

    /// Draws every conclusion that the new state allows.
    fn settle(&mut self, journal: &mut Journal) {
        let Stage::Approved(run) = &mut self.stage else { return };
        // Twice, since one route's verdict may be what a route with the same files waits for.
        for index in (0..run.routes.len()).cycle().take(2 * run.routes.len()) {
            twins::share(run, index, journal);
            fix_loop::judge(run, index, journal);
        }
        turns::keep_limits(run, journal);
        landing::drop_if_overtaken(run, journal);
        if run.end.is_none() {
            nominate(run, journal);
        }
        trials::drop_overtaken(run);
        alerts::raise(run, self.id, self.part.is_some());
        run.rested = run.is_ranked().then(|| run.rested.unwrap_or(journal.now));
    }
}

fn nominate(run: &mut Run, journal: &mut Journal) {
    let best = run.ranking().into_iter().find(|route| route.is_ready()).map(|route| route.id);
    let still_ready = run.leader.filter(|id| run.route(*id).is_some_and(Route::is_ready));
    let leader = match run.plan.strategy {
        Strategy::Race | Strategy::Pipeline | Strategy::Plan => still_ready.or(best),
        Strategy::Consensus => best.filter(|_| run.is_ranked()),
    };
    // A run that ends with no winner has had its `--land`; what a person mends later is theirs to pick.
    run.plan.land &= leader.is_some() || !run.is_ranked();
    if std::mem::replace(&mut run.leader, leader) == leader {
        return;
    }
    let Some(leader) = leader else { return };
    journal.note(leader, "leads", run.lead().unwrap_or_default());
    journal.on(run.grounds(leader));
    if std::mem::replace(&mut run.nominated, true) {
        return;
    }
    if run.plan.strategy == Strategy::Race {
        for route in run.routes.iter_mut().filter(|route| route.id != leader) {
            route.kill(format!("{leader} won the race"));
        }
    }
    if run.plan.land && run.landing.is_none() {
        landing::begin_for_leader(run, leader, journal);
    }
}

/// The queued routes that `[limits] agents` now has room for, oldest first.
pub fn admissions<'a>(tasks: impl Iterator<Item = &'a Task> + Clone) -> Vec<RouteId> {
    let is_queued = |route: &Route| matches!(route.phase, Phase::Queued(_));
    let routes = tasks.clone().flat_map(Task::routes);
    // A plan's own route must not take the place that its parts wait for.
    let has_a_place = |route: &&Route| !route.is_at_rest() && route.state() != RouteState::Queued;
    let under_way = routes.filter(has_a_place).count();
    let mut admitted = Vec::new();
    for run in tasks.filter_map(Task::run) {
        let room = run.plan.limits.agents.saturating_sub(under_way + admitted.len());
        let waiting = run.routes.iter().filter(|route| is_queued(route) && route.ending.is_none());
        admitted.extend(waiting.take(room).map(|route| route.id));
    }
    admitted
}
