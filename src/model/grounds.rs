//! How a route stood when something was decided. The ledger keeps it with the decision.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{CommitId, DiffStat, GateResult, Route, RouteId, RouteState, Run, TreeId, count};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grounds {
    pub route: RouteId,
    pub agent: String,
    pub state: RouteState,
    pub reason: Option<String>,
    pub round: u32,
    pub snapshot: Option<CommitId>,
    pub tree: Option<TreeId>,
    pub diff: Option<DiffStat>,
    pub gates: Vec<GateGrounds>,
    /// Those that had judged this tree.
    pub critics: Vec<CriticGrounds>,
    /// The defects in its shots, if any were taken of this tree.
    pub findings: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GateGrounds {
    pub name: String,
    pub result: GateResult,
    pub required: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CriticGrounds {
    pub agent: String,
    pub decision: String,
    pub why: String,
}

impl Run {
    pub fn grounds(&self, id: RouteId) -> Option<Grounds> {
        self.route(id).map(|route| self.grounds_of(route))
    }

    /// Of every route, with `first` in front.
    pub fn all_grounds(&self, first: Option<RouteId>) -> Vec<Grounds> {
        let mut all: Vec<_> = self.routes.iter().map(|route| self.grounds_of(route)).collect();
        all.sort_by_key(|grounds| Some(grounds.route) != first);
        all
    }

    fn grounds_of(&self, route: &Route) -> Grounds {
        let gates = self.plan.gates.iter().enumerate().map(|(index, gate)| GateGrounds {
            name: gate.name.clone(),
            result: route.gate(index).0,
            required: gate.required,
        });
        let (snapshot, evidence) = (route.snapshot.as_ref(), route.current_evidence());
        let critics = self.plan.reviews(route).map(|(agent, review)| CriticGrounds {
            agent: agent.to_string(),
            decision: review.word(),
            why: review.why().into(),
        });
        let shot = evidence.map(|it| &it.measures).filter(|measures| !measures.shots.is_empty());
        Grounds {
            route: route.id,
            agent: self.plan.agent(route).to_string(),
            state: route.state(),
            reason: route.reason().map(String::from),
            round: route.round,
            snapshot: snapshot.map(|snapshot| snapshot.commit.clone()),
            tree: snapshot.map(|snapshot| snapshot.tree.clone()),
            diff: snapshot.map(|snapshot| snapshot.stat),
            gates: gates.collect(),
            critics: critics.collect(),
            findings: shot.map(|measures| measures.findings().count()),
        }
    }
}

impl fmt::Display for GateGrounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let advisory = if self.required { "" } else { " (advisory)" };
        write!(f, "{} {}{advisory}", self.name, self.result.word())
    }
}

impl fmt::Display for Grounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}, {} in round {}", self.route, self.agent, self.state, self.round)?;
        if let Some(reason) = &self.reason {
            write!(f, " ({reason})")?;
        }
        match self.snapshot.as_ref().zip(self.diff) {
            Some((commit, diff)) => write!(f, " · snapshot {}, {diff}", commit.short())?,
            None => return f.write_str(" · no snapshot yet"),
        }
        if !self.gates.is_empty() {
            let gates: Vec<_> = self.gates.iter().map(ToString::to_string).collect();
            write!(f, " · gates: {}", gates.join(", "))?;
        }
        for critic in &self.critics {
            write!(f, " · critic {}: {}", critic.agent, critic.decision)?;
        }
        self.findings.map_or(Ok(()), |found| write!(f, " · {}", count(found, "visual finding")))
    }
}
