//! The written rubric that the visual critic scores each screenshot on.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Decision, Evidence, Plan, Question, Report, Route};

/// For each criterion: 0 fails it, 1 meets it in part, 2 meets it.
const MAX_POINTS: u8 = 2;

const DEFAULT_CRITERIA: [&str; 15] = [
    "Nothing runs out of its container or off the screen",
    "No text is cut off or covered",
    "Lines break well: no stray characters, and no word split without need",
    "Text is large enough to read at this viewport",
    "Text and controls contrast enough with their background",
    "Headings, body text and details form a clear hierarchy",
    "Edges and baselines align",
    "Spacing is even, and groups what belongs together",
    "The layout suits this viewport: neither cramped nor adrift",
    "Controls look like controls, and are large enough to hit",
    "Images and icons are sharp, whole and in proportion",
    "Colours, type and shapes agree with the rest of the page",
    "The state that is shown (loading, empty, error or filled) explains itself",
    "What the spec asks for is visibly there",
    "Nothing else looks worse than on the base",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rubric {
    pub criteria: Vec<String>,
    /// The points that every shot needs.
    pub minimum: Option<u32>,
}

impl Default for Rubric {
    fn default() -> Self {
        Self { criteria: DEFAULT_CRITERIA.map(String::from).into(), minimum: None }
    }
}

/// The points that a critic gave one shot, criterion by criterion.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marks {
    /// From 1, as the prompt numbered them.
    pub shot: usize,
    pub points: Vec<u8>,
}

/// That of a route's worst shot: one broken viewport is not made up for by a good one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Score {
    pub points: u32,
    pub of: u32,
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.points, self.of)
    }
}

impl Question {
    pub fn is_visual(self) -> bool {
        matches!(self, Self::Visual | Self::All)
    }
}

impl Marks {
    /// Reads `2: 2 1 0 …`, with or without a total or a remark after the points.
    pub(super) fn read(line: &str) -> Option<Self> {
        let (label, rest) = line.split_once(':')?;
        let digits =
            label.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?;
        let words = rest.split([' ', ',', '[', ']', '*', '`']).filter(|word| !word.is_empty());
        let points = words.map_while(|word| word.trim_end_matches('.').parse().ok()).collect();
        Some(Self { shot: digits.parse().ok()?, points })
    }

    pub fn total(&self) -> u32 {
        self.points.iter().copied().map(u32::from).sum()
    }
}

impl Rubric {
    pub fn full_marks(&self) -> u32 {
        self.criteria.len() as u32 * u32::from(MAX_POINTS)
    }

    /// The marks of the worst of so many shots, if each was scored once and on every criterion.
    pub fn worst<'a>(&self, report: &'a Report, shots: usize) -> Option<&'a Marks> {
        let is_sound = |marks: &&Marks| {
            marks.points.len() == self.criteria.len()
                && marks.points.iter().all(|p| *p <= MAX_POINTS)
        };
        let of_shot = |shot| {
            let mut given = report.marks.iter().filter(|marks| marks.shot == shot);
            given.next().filter(is_sound).filter(|_| given.next().is_none())
        };
        let all: Option<Vec<_>> = (1..=shots).map(of_shot).collect();
        all?.into_iter().min_by_key(|marks| marks.total())
    }

    /// The lowest that any critic gave.
    pub fn score(&self, evidence: &Evidence) -> Option<Score> {
        let reports = evidence.reviews.iter().flat_map(|review| &review.report);
        let worst = reports.filter_map(|report| self.worst(report, evidence.measures.shots.len()));
        Some(Score { points: worst.map(Marks::total).min()?, of: self.full_marks() })
    }

    /// The criteria on which these marks fall short, the worst first.
    pub fn shortfalls(&self, marks: &Marks) -> Vec<&str> {
        let mut scored: Vec<_> = marks.points.iter().zip(&self.criteria).collect();
        scored.sort_by_key(|(points, _)| **points);
        let short = scored.into_iter().filter(|(points, _)| **points < MAX_POINTS);
        short.map(|(_, criterion)| criterion.as_str()).collect()
    }
}

impl Plan {
    /// Whether the rubric has a minimum, and this critic left it impossible to apply.
    pub(super) fn lacks_marks(&self, route: &Route, critic: usize, report: &Report) -> bool {
        let shots = route.evidence.as_ref().map_or(0, |evidence| evidence.measures.shots.len());
        let is_visual = self.lane(route).critics.get(critic).is_some_and(|c| c.asks.is_visual());
        let is_due = self.rubric.minimum.is_some() && is_visual && shots > 0;
        is_due && report.decision == Decision::Approve && self.rubric.worst(report, shots).is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_and_sound_marks_count() {
        let rubric = Rubric { criteria: vec!["a".into(), "b".into()], minimum: None };
        let worst = |scores: &str| {
            let text =
                format!("DECISION: approve\nWHY: a\nEVIDENCE: b\nMISSING: c\nSCORES:\n{scores}");
            rubric.worst(&Report::parse(&text).unwrap(), 2).map(|marks| (marks.shot, marks.total()))
        };
        assert_eq!(worst("1: 2 2\n2: 0 1"), Some((2, 1)));
        assert_eq!(
            worst("- **Shot 1** (/ at 390x844): [1, 2] = 3/4\n- Shot 2: 2, 2."),
            Some((1, 3))
        );
        for unsound in ["1: 2 2", "1: 2 2\n2: 2", "1: 2 2\n2: 2 9", "1: 2 2\n2: 2 2\n2: 0 0"] {
            assert_eq!(worst(unsound), None, "{unsound}");
        }
    }
}
