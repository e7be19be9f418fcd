//! Taking a file from one route into another.

use crate::model::{Cause, CommitId, Graft, Journal, Phase, Problem, Route, RouteId, Run};

impl Run {
    /// Refuses a graft that the state of either route rules out.
    pub fn allows(&self, graft: &Graft) -> Result<(), Problem> {
        let Graft { from, into, .. } = *graft;
        let route = |id: RouteId| {
            self.route(id).ok_or_else(|| Problem::usage(format!("this task has no route {id}")))
        };
        let (source, receiver) = (route(from)?, route(into)?);
        if from == into {
            return Err(Problem::usage(format!("the file is in {from}")).hint("name another route"));
        }
        if source.snapshot.as_ref().is_none_or(|snapshot| snapshot.commit != graft.commit) {
            return Err(Problem::new(format!("{from} has changed")).hint("look at its file again"));
        }
        // A failure after a turn goes back to the agent, so those checks are still its round.
        let is_checked_by_hand =
            matches!(receiver.phase, Phase::Checking(Cause::Person, _)) && receiver.graft.is_none();
        if receiver.is_over() || receiver.place.is_none() {
            Err(Problem::new(format!("{into} is {}, and takes no files", receiver.state())))
        } else if receiver.is_judged() || is_checked_by_hand {
            Ok(())
        } else {
            Err(Problem::new(format!("{into} is still at work")).hint("wait until it is at rest"))
        }
    }
}

/// The file is copied by the job that takes the next snapshot.
pub(super) fn begin(run: &mut Run, graft: Graft, journal: &mut Journal) -> Result<(), Problem> {
    run.open_route(graft.into)?;
    run.allows(&graft)?;
    let what = format!("{} from {} at {}", graft.paths.join(", "), graft.from, graft.commit);
    journal.person(graft.into, "take", what);
    let route = run.route_mut(graft.into);
    route.check(Cause::Person);
    route.graft = Some(graft);
    Ok(())
}

pub(super) fn finish(route: &mut Route, before: &CommitId, journal: &mut Journal) {
    journal.note(route.id, "taken", format!("its files before that are in {before}"));
    route.graft = None;
}
