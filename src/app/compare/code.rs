//! One route's code against another's: the two sides, the rows, and the cursor among them.

use crate::app::open::Open;
use crate::model::{CommitId, Diff, FileDiff, LineKind, RouteId, Spot};
use crate::panes::{DiffRow, diff_rows};

#[derive(Default)]
pub struct Code {
    /// With none, or with the selected route, the other side is the base.
    pub against: Option<RouteId>,
    pub split: bool,
    /// A path and a row of that file, so that the cursor stays on it from route to route.
    pub cursor: (String, usize),
    /// The first band in view.
    pub top: usize,
}

/// The two sides of a diff, each with its snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pair {
    pub against: Option<(RouteId, CommitId)>,
    pub route: (RouteId, CommitId),
}

impl Open {
    /// `None` while the selected route has no snapshot.
    pub fn pair(&self) -> Option<Pair> {
        let side = |id| Some((id, self.run()?.route(id)?.snapshot.as_ref()?.commit.clone()));
        let against = self.compare.code.against.filter(|id| *id != self.selected);
        Some(Pair { against: against.and_then(side), route: side(self.selected)? })
    }
}

/// The rows that are drawn side by side, by their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Band {
    Whole(usize),
    Split(Option<usize>, Option<usize>),
}

impl Band {
    /// The one that a comment is about.
    pub fn row(self) -> usize {
        match self {
            Self::Whole(row) => row,
            Self::Split(left, right) => right.or(left).unwrap_or_default(),
        }
    }

    pub fn rows(self) -> impl Iterator<Item = usize> {
        let left = if let Self::Split(left, _) = self { left } else { None };
        left.filter(|left| *left != self.row()).into_iter().chain([self.row()])
    }
}

/// A diff, laid out.
pub struct Reading<'a> {
    pub rows: Vec<DiffRow<'a>>,
    pub bands: Vec<Band>,
    /// The band under the cursor.
    pub cursor: usize,
}

impl<'a> Reading<'a> {
    pub fn new(diff: &'a Diff, code: &Code) -> Self {
        let rows = Vec::from_iter(diff_rows(diff));
        let bands =
            if code.split { split(&rows) } else { (0..rows.len()).map(Band::Whole).collect() };
        let (path, offset) = &code.cursor;
        let is_file = |row: &DiffRow| matches!(row, DiffRow::File(_));
        let row = match rows.iter().position(|row| is_file(row) && row.text() == path) {
            Some(at) => {
                at + rows[at + 1..].iter().take(*offset).take_while(|it| !is_file(it)).count()
            }
            None => rows.iter().position(|row| row.is_change()).unwrap_or(0),
        };
        let cursor = bands.iter().position(|band| band.rows().any(|own| own == row)).unwrap_or(0);
        Self { rows, bands, cursor }
    }

    /// The file that a band belongs to, and the band's row within it.
    pub fn file(&self, band: usize) -> Option<(&'a FileDiff, usize)> {
        let above = self.rows[..=self.bands.get(band)?.row()].iter().rev();
        above.enumerate().find_map(|(offset, row)| match row {
            DiffRow::File(file) => Some((*file, offset)),
            _ => None,
        })
    }

    pub fn paths(&self) -> impl Iterator<Item = &'a str> {
        self.rows.iter().filter(|row| matches!(row, DiffRow::File(_))).map(|row| row.text())
    }

    pub fn spot(&self, route: RouteId, row: usize) -> Option<Spot> {
        let row @ DiffRow::Line { file, .. } = self.rows[row] else { return None };
        let absent = row.kind() == Some(LineKind::Removed);
        let (path, code) = (file.path.clone(), row.text().into());
        Some(Spot { route, path, line: row.number(absent)?, absent, code })
    }
}

/// Puts each removed line beside the added one that stands in its place.
fn split(rows: &[DiffRow]) -> Vec<Band> {
    let mut bands = Vec::new();
    let mut unpaired = 0..0;
    for (at, row) in rows.iter().enumerate() {
        match row.kind() {
            Some(LineKind::Removed) => {
                bands.push(Band::Split(Some(at), None));
                let first = if unpaired.is_empty() { bands.len() - 1 } else { unpaired.start };
                unpaired = first..bands.len();
            }
            Some(LineKind::Added) => match unpaired.next().map(|band| &mut bands[band]) {
                Some(Band::Split(_, right)) => *right = Some(at),
                _ => bands.push(Band::Split(None, Some(at))),
            },
            kind => {
                bands.push(kind.map_or(Band::Whole(at), |_| Band::Split(Some(at), Some(at))));
                unpaired = 0..0;
            }
        }
    }
    bands
}
