//! How the person is looking at a comparison, and what has been fetched or made for it.

mod code;
mod lens;
mod lineup;

use std::path::PathBuf;
use std::sync::Arc;

use ratatui_image::protocol::Protocol;

pub use self::code::{Band, Code, Pair, Reading};
pub use self::lens::{Aim, Lens, Stage};
pub use self::lineup::{Lineup, Mark, Plates};
use super::Call;
use super::cache::Cache;
use crate::model::{CommitId, Diff, Problem, Run, Survey, TaskId};

/// The two that may be under way, and two finished ones that stand in for them meanwhile.
const SPARE_LINEUPS: usize = 3;
/// Enough to go back and forth among a few routes without asking again.
const SPARE_DIFFS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Evidence,
    Pictures,
    Code,
}

impl View {
    /// Those that this run has something for.
    pub fn all(run: &Run) -> &'static [Self] {
        match run.plan.shots {
            Some(_) => &[Self::Evidence, Self::Pictures, Self::Code],
            None => &[Self::Evidence, Self::Code],
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Evidence => "Evidence",
            Self::Pictures => "Pictures",
            Self::Code => "Code",
        }
    }
}

#[derive(Default)]
pub struct Compare {
    pub view: View,
    /// The first line of a table that is too long for the window.
    pub top: usize,
    pub lens: Lens,
    pub code: Code,
}

/// A survey is of these snapshots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Surveyed(pub TaskId, pub Vec<CommitId>);

/// The base's file, then that of each column in view.
pub type PlateFiles = Vec<Option<PathBuf>>;

/// What a frame showed or lacked.
#[derive(Default)]
pub struct Wanted {
    pub survey: Option<Surveyed>,
    pub pair: Option<Pair>,
    pub plates: Option<PlateFiles>,
    pub lineup: Option<Lineup>,
    pub stage: Option<Stage>,
}

pub enum Fetch {
    Survey(Surveyed),
    Pair(Pair),
    Plates(PlateFiles),
    Lineup(Lineup),
}

pub enum Fetched {
    Survey(Surveyed, Result<Survey, Problem>),
    Pair(Pair, Result<Arc<Diff>, Problem>),
    Plates(PlateFiles, Result<Arc<Plates>, Problem>),
    Lineup(Lineup, Result<Vec<Option<Protocol>>, Problem>),
}

pub struct Stock {
    /// Forgotten with the screen, so that each visit sees the target as it is then.
    pub surveys: Cache<Surveyed, Result<Survey, Problem>>,
    pub diffs: Cache<Pair, Result<Arc<Diff>, Problem>>,
    pub plates: Cache<PlateFiles, Result<Arc<Plates>, Problem>>,
    pub lineups: Cache<Lineup, Result<Vec<Option<Protocol>>, Problem>>,
}

impl Default for Stock {
    fn default() -> Self {
        Self {
            surveys: Cache::new(0),
            diffs: Cache::new(SPARE_DIFFS),
            plates: Cache::new(0),
            lineups: Cache::new(SPARE_LINEUPS),
        }
    }
}

impl Stock {
    pub fn want(&mut self, wanted: &Wanted) -> impl Iterator<Item = Call> + use<> {
        // A lineup holds decoded pages, which are tens of megabytes.
        if wanted.plates.is_none() {
            self.lineups.clear();
        }
        let surveys = self.surveys.want(wanted.survey.as_slice()).into_iter().map(Fetch::Survey);
        let diffs = self.diffs.want(wanted.pair.as_slice()).into_iter().map(Fetch::Pair);
        let plates = self.plates.want(wanted.plates.as_slice()).into_iter().map(Fetch::Plates);
        let lineups = self.lineups.want(wanted.lineup.as_slice()).into_iter().map(Fetch::Lineup);
        surveys.chain(diffs).chain(plates).chain(lineups).map(Call::Fetch)
    }

    pub fn fill(&mut self, fetched: Fetched) {
        match fetched {
            Fetched::Survey(key, survey) => self.surveys.fill(&key, survey),
            Fetched::Pair(key, diff) => self.diffs.fill(&key, diff),
            Fetched::Plates(key, plates) => self.plates.fill(&key, plates),
            Fetched::Lineup(key, pictures) => self.lineups.fill(&key, pictures),
        }
    }
}
