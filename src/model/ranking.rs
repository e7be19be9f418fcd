//! Which route is ahead, and why. It depends on the evidence alone.

use std::cmp::Reverse;

use super::{Meeting, Phase, Route, Run, count};

/// Compared field by field, and less is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    flagged: bool,
    failed_gates: usize,
    findings: usize,
    /// Comparisons lost, less those won.
    defeats: isize,
    concerns: usize,
    rubric: Reverse<Option<u32>>,
    changed_lines: usize,
    rounds: u32,
}

impl Run {
    /// The ready and flagged routes, best first. Equals keep the order of their ids.
    pub fn ranking(&self) -> Vec<&Route> {
        self.sorted_by(|route| self.place(route))
    }

    /// The same, before the critic has compared any.
    pub(super) fn seeding(&self) -> Vec<&Route> {
        self.sorted_by(|route| self.seed(route))
    }

    /// A sentence on why the leader leads.
    pub fn lead(&self) -> Option<String> {
        let leader = self.route(self.leader?)?;
        let mut others = self.ranking().into_iter().filter(|r| r.id != leader.id && r.is_ready());
        let why = match (others.clone().find(|other| other.tree() != leader.tree()), others.next())
        {
            (Some(rival), _) => self.advantage(leader, rival)?,
            (None, Some(twin)) => {
                format!("it passed every check, and {} has the same files", twin.id)
            }
            (None, None) => "it is the only route that passed every check".into(),
        };
        Some(format!("{} leads: {why}", leader.id))
    }

    fn advantage(&self, leader: &Route, rival: &Route) -> Option<String> {
        let (own, other, id) = (self.place(leader)?, self.place(rival)?, rival.id);
        Some(if other < own {
            "it was the first to pass every check".into()
        } else if own.failed_gates < other.failed_gates {
            format!("it passes more advisory gates than {id}")
        } else if own.findings < other.findings {
            format!("its pages have fewer defects than those of {id}")
        } else if own.defeats < other.defeats {
            format!("the critic, comparing blind and in both orders, puts it above {id}")
        } else if own.concerns < other.concerns {
            format!("the critic found less to mend in it than in {id}")
        } else if own.rubric < other.rubric {
            format!("its pages score higher on the rubric than those of {id}")
        } else if own.changed_lines < other.changed_lines {
            let lines = count(other.changed_lines - own.changed_lines, "line");
            format!("its evidence equals that of {id}, and its change is smaller by {lines}")
        } else if own.rounds < other.rounds {
            format!("it equals {id}, in fewer rounds")
        } else {
            format!("it ties with {id}, and was named first")
        })
    }

    fn sorted_by(&self, place: impl Fn(&Route) -> Option<Place>) -> Vec<&Route> {
        let mut placed: Vec<_> = self.routes.iter().filter_map(|r| Some((place(r)?, r))).collect();
        placed.sort_by_key(|(place, _)| *place);
        placed.into_iter().map(|(_, route)| route).collect()
    }

    fn place(&self, route: &Route) -> Option<Place> {
        let defeats = self.meetings(route).into_iter().map(|(_, meeting)| match meeting {
            Meeting::Won(_) => -1,
            Meeting::Lost => 1,
            Meeting::Drawn | Meeting::Disputed | Meeting::Unanswered(_) => 0,
        });
        Some(Place { defeats: defeats.sum(), ..self.seed(route)? })
    }

    fn seed(&self, route: &Route) -> Option<Place> {
        let (evidence, stat) = (route.current_evidence()?, route.snapshot.as_ref()?.stat);
        let reports = evidence.reviews.iter().flat_map(|review| &review.report);
        let is_ranked = matches!(route.phase, Phase::Ready | Phase::Flagged(_));
        (is_ranked && route.ending.is_none()).then(|| Place {
            flagged: route.phase != Phase::Ready,
            failed_gates: evidence.measures.gates.iter().filter(|gate| !gate.passed()).count(),
            findings: evidence.measures.findings().count(),
            defeats: 0,
            concerns: reports.map(|report| report.open_concerns().len()).sum(),
            rubric: Reverse(self.plan.rubric.score(evidence).map(|score| score.points)),
            changed_lines: stat.added + stat.removed,
            rounds: route.round,
        })
    }
}
