//! A critic's comparisons of ready routes: blind, and in both orders.

use serde::{Deserialize, Serialize};

use super::{Critic, Route, Run, Strategy, TreeId};

/// Each pair costs two calls of a model, so only the best few routes meet.
const MAX_CONTENDERS: usize = 4;

/// One question to the critic: which of these two trees, shown in this order?
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bout {
    pub first: TreeId,
    pub second: TreeId,
    /// Or why there is no answer.
    pub answer: Result<Answer, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    pub prefers: Preference,
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Preference {
    First,
    Second,
    Neither,
}

/// What the two orders of one pair come to, for one of its routes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meeting<'a> {
    /// With the critic's reason.
    Won(&'a str),
    Lost,
    Drawn,
    /// The answer changed with the order, so it counts for nothing.
    Disputed,
    Unanswered(&'a str),
}

impl Meeting<'_> {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Won(_) => "won",
            Self::Lost => "lost",
            Self::Drawn => "drawn",
            Self::Disputed => "disputed",
            Self::Unanswered(_) => "unanswered",
        }
    }
}

impl Run {
    /// One critic judges every pair, so that the answers can be compared.
    pub fn referee(&self) -> Option<&Critic> {
        self.plan.lanes.iter().find_map(|lane| lane.critics.first())
    }

    /// The ordered pairs that the ranking still waits for.
    pub fn pending_bouts(&self) -> Vec<(&Route, &Route)> {
        let is_due = self.plan.strategy == Strategy::Consensus
            && self.end.is_none()
            && !self.stopped
            && self.referee().is_some()
            && self.is_at_rest();
        if !is_due {
            return Vec::new();
        }
        let contenders = self.contenders();
        let pairs = contenders.iter().flat_map(|a| contenders.iter().map(move |b| (*a, *b)));
        pairs.filter(|(a, b)| a.id != b.id && self.bout(a, b).is_none()).collect()
    }

    /// How the route fared against each of the other contenders.
    pub fn meetings(&self, route: &Route) -> Vec<(&Route, Meeting<'_>)> {
        let meet = |other: &Route| {
            Some(match (&self.bout(route, other)?.answer, &self.bout(other, route)?.answer) {
                (Err(why), _) | (_, Err(why)) => Meeting::Unanswered(why),
                (Ok(ahead), Ok(behind)) => match (ahead.prefers, behind.prefers) {
                    (Preference::First, Preference::Second) => Meeting::Won(&ahead.why),
                    (Preference::Second, Preference::First) => Meeting::Lost,
                    (Preference::Neither, Preference::Neither) => Meeting::Drawn,
                    _ => Meeting::Disputed,
                },
            })
        };
        self.contenders().into_iter().filter_map(|other| Some((other, meet(other)?))).collect()
    }

    /// The best ready routes by all but the comparisons, one for each tree.
    fn contenders(&self) -> Vec<&Route> {
        let mut contenders: Vec<&Route> = Vec::new();
        for route in self.seeding().into_iter().filter(|route| route.is_ready()) {
            if contenders.len() < MAX_CONTENDERS
                && contenders.iter().all(|c| c.tree() != route.tree())
            {
                contenders.push(route);
            }
        }
        contenders
    }

    fn bout(&self, first: &Route, second: &Route) -> Option<&Bout> {
        let trees = (first.tree()?, second.tree()?);
        self.bouts.iter().find(|bout| (&bout.first, &bout.second) == trees)
    }
}
