//! Each route's new tests, run against the other routes' code.

use serde::{Deserialize, Serialize};

use super::{OnBase, Route, RouteId, Run, Ticket, TreeId};

/// One route's tests on another's code. It is dropped as soon as either's files change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    pub author: RouteId,
    pub subject: RouteId,
    /// The author's and the subject's.
    pub trees: [TreeId; 2],
    pub ticket: Ticket,
    /// In the order of the author's new tests, or why they could not be run. `None` until then.
    pub results: Option<Result<Vec<Crossed>, String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Crossed {
    Pass,
    Fail,
    /// It does not build there.
    NotApplicable,
    Unknown,
    Running,
}

impl Crossed {
    pub fn words(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "FAIL",
            Self::NotApplicable => "not applicable",
            Self::Unknown => "no result",
            Self::Running => "running",
        }
    }
}

impl From<OnBase> for Crossed {
    fn from(result: OnBase) -> Self {
        match result {
            OnBase::Passes => Self::Pass,
            OnBase::Fails => Self::Fail,
            OnBase::DoesNotBuild => Self::NotApplicable,
            OnBase::Unknown => Self::Unknown,
        }
    }
}

/// One test, on every route that took part.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MatrixRow<'a> {
    pub author: RouteId,
    pub test: &'a str,
    /// In the order of [`Run::tried`]. `None` for the author itself.
    pub cells: Vec<Option<Crossed>>,
}

impl Run {
    /// Those that take part in a trial, on either side.
    pub fn tried(&self) -> Vec<&Route> {
        let takes_part = |id| self.trials.iter().any(|t| t.author == id || t.subject == id);
        self.routes.iter().filter(|route| takes_part(route.id)).collect()
    }

    /// Tests that fail somewhere come first.
    pub fn matrix(&self) -> Vec<MatrixRow<'_>> {
        let (tried, mut rows) = (self.tried(), Vec::new());
        for author in &tried {
            let tests = author.new_tests().into_iter().flat_map(|tests| &tests.shown);
            for (index, test) in tests.enumerate() {
                let cell = |subject: &&Route| {
                    let pair = (author.id, subject.id);
                    let trial = self.trials.iter().find(|t| (t.author, t.subject) == pair)?;
                    Some(match &trial.results {
                        None => Crossed::Running,
                        Some(Ok(results)) => {
                            results.get(index).copied().unwrap_or(Crossed::Unknown)
                        }
                        Some(Err(_)) => Crossed::Unknown,
                    })
                };
                rows.push(MatrixRow {
                    author: author.id,
                    test: &test.name,
                    cells: tried.iter().map(cell).collect(),
                });
            }
        }
        rows.sort_by_key(|row| !row.cells.contains(&Some(Crossed::Fail)));
        rows
    }

    /// How many of the others' tests fail on this route, once any has been run there.
    pub fn exposed(&self, route: RouteId) -> Option<usize> {
        let trials = self.trials.iter().filter(|trial| trial.subject == route);
        let results = trials.filter_map(|trial| trial.results.as_ref()?.as_ref().ok());
        results
            .map(|all| all.iter().filter(|it| **it == Crossed::Fail).count())
            .reduce(|a, b| a + b)
    }
}
