//! A run as rows of cells, which the compare screen and the HTML report both draw.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    Decision, Evidence, Gate, GateResult, Measures, Meeting, Outcome, Review, Route, RouteId,
    RouteState, Run, clock, count, one_line,
};

/// More of a note than a column or a table cell is worth.
const MAX_NOTE_CHARS: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison<'a> {
    pub columns: Vec<Column<'a>>,
    /// Those in which the routes differ come first.
    pub rows: Vec<Row>,
}

/// The routes that hold one tree. Never empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column<'a> {
    /// The one that the cells describe: the best ranked.
    pub route: &'a Route,
    pub ids: Vec<RouteId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Row {
    pub label: String,
    pub base: Cell,
    /// One for each column.
    pub cells: Vec<Cell>,
    pub differs: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Cell {
    pub text: String,
    pub tone: Tone,
    /// Shown where there is room. It does not make a row differ.
    pub note: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Good,
    Bad,
    Warning,
    Plain,
    /// There is nothing to say: not run, stale, none.
    Muted,
}

/// What would come of merging a route into its target as that is now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Merge {
    Clean,
    Conflicts(Vec<String>),
    /// With the reason.
    Unknown(String),
}

impl Cell {
    pub fn new(text: impl ToString, tone: Tone) -> Self {
        Self { text: text.to_string(), tone, note: String::new() }
    }

    pub fn none() -> Self {
        Self::new("–", Tone::Muted)
    }

    #[must_use]
    pub fn note(self, note: &str) -> Self {
        Self { note: one_line(note, MAX_NOTE_CHARS), ..self }
    }
}

impl Column<'_> {
    /// `1a`, or `1a = 1c`.
    pub fn name(&self) -> String {
        Vec::from_iter(self.ids.iter().map(RouteId::to_string)).join(" = ")
    }
}

impl Run {
    /// In the order of their first ids. Routes that are under way or killed stand alone.
    pub fn columns(&self) -> Vec<Column<'_>> {
        let ranking = self.ranking();
        let place = |route: &Route| {
            let rank = ranking.iter().position(|ranked| ranked.id == route.id);
            (self.leader != Some(route.id), rank.unwrap_or(usize::MAX))
        };
        let verdict = |route| {
            let evidence = Route::current_evidence(route).filter(|_| route.is_judged());
            evidence.map(|evidence| (&evidence.tree, route.state()))
        };
        let mut columns: Vec<Column> = Vec::new();
        for route in &self.routes {
            let own = verdict(route);
            match columns.iter_mut().find(|twin| own.is_some() && verdict(twin.route) == own) {
                Some(twin) => {
                    twin.ids.push(route.id);
                    twin.route = std::cmp::min_by_key(twin.route, route, |route| place(route));
                }
                None => columns.push(Column { route, ids: vec![route.id] }),
            }
        }
        columns
    }

    pub fn comparison(&self, merges: &BTreeMap<RouteId, Merge>) -> Comparison<'_> {
        let (columns, ranking) = (self.columns(), self.ranking());
        let mut rows = Vec::new();
        // A row in which no route has anything to say is left out.
        let mut row = |label: &str, base: Cell, of: &dyn Fn(&Route) -> Cell| {
            let cells: Vec<_> = columns.iter().map(|column| of(column.route)).collect();
            let differs =
                cells.iter().any(|c| (&c.text, c.tone) != (&cells[0].text, cells[0].tone));
            if cells.iter().any(|cell| *cell != Cell::none()) {
                rows.push(Row { label: label.into(), base, cells, differs });
            }
        };
        row("state", Cell::none(), &state);
        row("rank", Cell::none(), &|route| {
            let ranked = |ranked: &&&Route| columns.iter().any(|c| c.route.id == ranked.id);
            let ids: Vec<_> = ranking.iter().filter(ranked).map(|route| route.id).collect();
            let place = ids.iter().position(|id| *id == route.id);
            place.map_or_else(Cell::none, |at| {
                Cell::new(format!("{} of {}", at + 1, ids.len()), Tone::Plain)
            })
        });
        for (index, gate) in self.plan.gates.iter().enumerate() {
            let on_base =
                self.baseline.gates.get(index).map_or(GateResult::NotRun, Outcome::result);
            row(&gate.name, result(on_base, gate), &|route| result(route.gate(index).0, gate));
        }
        row("tests", tests(&self.baseline), &|route| {
            let doubts =
                self.awaiting_acceptance(route).map(|doubts| doubts.reasons.shown.join("; "));
            let cell = route.current_evidence().map_or_else(Cell::none, |e| tests(&e.measures));
            match doubts {
                Some(doubts) => {
                    Cell::new(format!("▲ {} in doubt", cell.text), Tone::Warning).note(&doubts)
                }
                None => cell,
            }
        });
        row("new tests", Cell::none(), &|route| {
            let Some(new) = route.new_tests() else { return Cell::none() };
            let names = Vec::from_iter(new.shown.iter().map(|test| test.name.as_str())).join(", ");
            let (text, tone) = match route.red_before_green() {
                Some(true) => ("red before green", Tone::Good),
                _ => ("none red on the base", Tone::Plain),
            };
            Cell::new(format!("{}, {text}", new.total), tone).note(&names)
        });
        if self.plan.shots.is_some() {
            row("findings", self.findings_cell(&self.baseline), &|route| {
                measured(route, |evidence| self.findings_cell(&evidence.measures))
            });
        }
        row("rubric", Cell::none(), &|route| {
            let score = route.current_evidence().and_then(|e| self.plan.rubric.score(e));
            score.map_or_else(Cell::none, |score| Cell::new(score, Tone::Plain))
        });
        let critics =
            self.routes.iter().map(|route| self.plan.lane(route).critics.len()).max().unwrap_or(0);
        for critic in 0..critics {
            let label =
                if critics == 1 { "critic".into() } else { format!("critic {}", critic + 1) };
            row(&label, Cell::none(), &|route| {
                measured(route, |evidence| review(evidence.reviews.get(critic)))
            });
        }
        row("compared", Cell::none(), &|route| self.compared_cell(route));
        row("others' tests", Cell::none(), &|route| match self.exposed(route.id) {
            None => Cell::none(),
            Some(0) => Cell::new("✓ none fails", Tone::Good),
            Some(failures) => Cell::new(format!("✗ {}", count(failures, "failure")), Tone::Bad),
        });
        row("change", Cell::none(), &|route| {
            route.snapshot.as_ref().map_or_else(Cell::none, |s| Cell::new(s.stat, Tone::Plain))
        });
        row("rounds", Cell::none(), &|route| Cell::new(route.round, Tone::Plain));
        row("time", Cell::none(), &|route| {
            let time = route.talk.working_since.is_none().then_some(route.talk.worked);
            time.map_or_else(Cell::none, |time| Cell::new(clock(time), Tone::Plain))
        });
        row("cost", Cell::none(), &|route| {
            route.usage().price().map_or_else(Cell::none, |price| Cell::new(price, Tone::Plain))
        });
        row("merges", Cell::none(), &|route| merges.get(&route.id).map_or_else(Cell::none, merge));
        rows.sort_by_key(|row| !row.differs);
        Comparison { columns, rows }
    }

    fn compared_cell(&self, route: &Route) -> Cell {
        let meetings = self.meetings(route);
        let said =
            meetings.iter().map(|(other, meeting)| format!("{} v {}", meeting.word(), other.id));
        let text = Vec::from_iter(said).join(", ");
        let won = meetings.iter().find_map(|(_, meeting)| match meeting {
            Meeting::Won(why) => Some(*why),
            _ => None,
        });
        match won {
            _ if meetings.is_empty() => Cell::none(),
            Some(why) => Cell::new(text, Tone::Good).note(why),
            None if meetings.iter().any(|(_, meeting)| *meeting == Meeting::Disputed) => {
                Cell::new(text, Tone::Warning).note("the answer changed with the order")
            }
            None => Cell::new(text, Tone::Plain),
        }
    }

    fn findings_cell(&self, measures: &Measures) -> Cell {
        if let Some(fault) = &measures.camera_fault {
            return Cell::new("▲ camera error", Tone::Warning).note(fault.text());
        }
        if !measures.complete || measures.shots.is_empty() {
            return Cell::new("· not taken", Tone::Muted);
        }
        let (old, new): (Vec<_>, Vec<_>) =
            measures.findings().partition(|(shot, found)| self.baseline.has_finding(shot, found));
        let cell = match (old.len(), new.len()) {
            (0, 0) => Cell::new("✓ clean", Tone::Good),
            (old, _) if std::ptr::eq(measures, &self.baseline) => {
                return Cell::new(format!("▲ {}", count(old, "defect")), Tone::Warning);
            }
            (old, 0) => Cell::new(format!("▲ {}", count(old, "old defect")), Tone::Warning),
            (_, number) if !new.iter().any(|(_, finding)| finding.kind.fails()) => {
                Cell::new(format!("▲ {}", count(number, "new defect")), Tone::Warning)
            }
            (_, new) => Cell::new(format!("✗ {}", count(new, "new defect")), Tone::Bad),
        };
        cell.note(new.iter().chain(&old).next().map_or("", |(_, finding)| &finding.detail))
    }
}

/// A cell that rests on evidence, and so says nothing once that is stale.
fn measured(route: &Route, of: impl Fn(&Evidence) -> Cell) -> Cell {
    match (route.current_evidence(), &route.evidence) {
        (Some(evidence), _) => of(evidence),
        (None, Some(_)) => Cell::new("○ stale", Tone::Muted),
        (None, None) => Cell::new("· not run", Tone::Muted),
    }
}

/// Over all gates.
fn tests(measures: &Measures) -> Cell {
    let counts = || measures.gates.iter().flat_map(|gate| &gate.tests).map(|tests| tests.counts);
    let (passed, ran): (usize, usize) =
        (counts().map(|c| c.passed).sum(), counts().map(|c| c.ran()).sum());
    match counts().next() {
        None => Cell::none(),
        Some(_) => {
            Cell::new(format!("{passed}/{ran}"), if passed == ran { Tone::Good } else { Tone::Bad })
        }
    }
}

fn state(route: &Route) -> Cell {
    let tone = match route.state() {
        RouteState::Ready | RouteState::Landed => Tone::Good,
        RouteState::Flagged | RouteState::Asking => Tone::Warning,
        RouteState::Failed => Tone::Bad,
        RouteState::Preparing | RouteState::Working | RouteState::Checking => Tone::Plain,
        RouteState::Queued | RouteState::Killed | RouteState::Archived => Tone::Muted,
    };
    Cell::new(route.state(), tone).note(route.reason().unwrap_or_default())
}

fn result(result: GateResult, gate: &Gate) -> Cell {
    match result {
        GateResult::Pass => Cell::new("✓ pass", Tone::Good),
        GateResult::Fail if gate.required => Cell::new("✗ fail", Tone::Bad),
        GateResult::Fail => Cell::new("✗ fail", Tone::Warning).note("advisory"),
        GateResult::Running => Cell::new("● running", Tone::Plain),
        GateResult::Stale => Cell::new("○ stale", Tone::Muted),
        GateResult::NotRun => Cell::new("· not run", Tone::Muted),
    }
}

fn review(review: Option<&Review>) -> Cell {
    let report = match review.map(|review| &review.report) {
        None => return Cell::new("· not asked", Tone::Muted),
        Some(Err(why)) => return Cell::new("▲ unreadable", Tone::Warning).note(why),
        Some(Ok(report)) => report,
    };
    let cell = match (report.decision, report.costs_a_round()) {
        (Decision::Escalate, _) => Cell::new("▲ escalate", Tone::Warning),
        (Decision::Approve, false) => Cell::new("✓ approve", Tone::Good),
        (Decision::Approve, true) => Cell::new("✗ serious finding", Tone::Bad),
        (Decision::Reject, false) => Cell::new("✓ minor findings", Tone::Good),
        (Decision::Reject, true) => Cell::new("✗ reject", Tone::Bad),
    };
    cell.note(&report.why)
}

fn merge(merge: &Merge) -> Cell {
    match merge {
        Merge::Clean => Cell::new("✓ cleanly", Tone::Good),
        Merge::Conflicts(paths) => {
            Cell::new(format!("✗ {}", count(paths.len(), "conflict")), Tone::Bad)
                .note(&paths.join(", "))
        }
        Merge::Unknown(why) => Cell::new("▲ unknown", Tone::Warning).note(why),
    }
}
