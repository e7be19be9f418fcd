//! Which route is ahead, and why.

use super::{Phase, Route, Run};

/// Compared field by field, and less is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Standing {
    flagged: bool,
    failed_gates: usize,
    findings: usize,
    changed_lines: usize,
    rounds: u32,
}

impl Standing {
    fn of(route: &Route) -> Option<Self> {
        let measures = &route.current_evidence()?.measures;
        let stat = route.snapshot.as_ref()?.stat;
        let ranked =
            route.ending.is_none() && matches!(route.phase, Phase::Ready | Phase::Flagged(_));
        ranked.then(|| Self {
            flagged: route.phase != Phase::Ready,
            failed_gates: measures.gates.iter().filter(|outcome| !outcome.passed()).count(),
            findings: measures.findings().count(),
            changed_lines: stat.added + stat.removed,
            rounds: route.round,
        })
    }
}

impl Run {
    /// The ready and flagged routes, best first. Equals keep the order of their ids.
    pub fn ranking(&self) -> Vec<&Route> {
        let mut routes: Vec<_> = self.routes.iter().filter(|r| Standing::of(r).is_some()).collect();
        routes.sort_by_key(|route| Standing::of(route));
        routes
    }

    /// A sentence on why the leader leads.
    pub fn lead(&self) -> Option<String> {
        let leader = self.route(self.leader?)?;
        let own = Standing::of(leader)?;
        let rival = self.ranking().into_iter().find(|r| r.id != leader.id && r.is_ready());
        let why = match rival.and_then(|rival| Some((rival.id, Standing::of(rival)?))) {
            None => "it is the only route that passed every check".into(),
            Some((_, other)) if other < own => "it was the first to pass every check".into(),
            Some((id, other)) if own.failed_gates < other.failed_gates => {
                format!("it passes more advisory gates than {id}")
            }
            Some((id, other)) if own.findings < other.findings => {
                format!("its pages have fewer defects than those of {id}")
            }
            Some((id, other)) if own.changed_lines < other.changed_lines => {
                format!("its checks equal those of {id}, and its change is smaller")
            }
            Some((id, other)) if own.rounds < other.rounds => {
                format!("it equals {id}, in fewer rounds")
            }
            Some((id, _)) => format!("it ties with {id}, and was named first"),
        };
        Some(format!("{} leads: {why}", leader.id))
    }
}
