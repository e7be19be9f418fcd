//! A recorded task as it stood at one place of its recording.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crate::model::{Diff, Entry, Happening, MAX_ROUTES, Problem, RouteId, Survey, Task, Timestamp};
use crate::protocol::screen::Size;
use crate::protocol::{Reply, Request};
use crate::workers::pty::{TapeEvent, Terminal};
use crate::workers::recording::Exported;

/// A task may have waited for its pick overnight.
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Stage {
    recording: Exported,
    /// Of each moment. All up to the task's first state are at the start.
    places: Vec<Duration>,
    played: usize,
    pub task: Option<Arc<Task>>,
    diffs: BTreeMap<RouteId, Arc<Diff>>,
    /// By the route's index, which bounds their number.
    terminals: BTreeMap<usize, Terminal>,
    entries: Vec<Entry>,
    survey: Survey,
    no_diff: Arc<Diff>,
}

impl Stage {
    pub fn new(recording: Exported) -> Self {
        let first = recording.moments.iter().find(|it| matches!(it.what, Happening::Task(_)));
        let start = (first.map_or_default(|it| it.at), Duration::ZERO);
        let places = recording.moments.iter().scan(start, |(last, place), moment| {
            *place += moment.at.since(*last).min(LONGEST_PAUSE);
            *last = moment.at.max(*last);
            Some(*place)
        });
        Self { places: places.collect(), recording, ..Self::default() }
    }

    pub fn length(&self) -> Duration {
        self.places.last().copied().unwrap_or_default()
    }

    pub fn time(&self, place: Duration) -> Timestamp {
        let last = self.places.partition_point(|own| *own <= place).saturating_sub(1);
        let (Some(moment), Some(own)) = (self.recording.moments.get(last), self.places.get(last))
        else {
            return Timestamp::default();
        };
        let since = i64::try_from(place.saturating_sub(*own).as_millis()).unwrap_or(0);
        Timestamp(moment.at.0.saturating_add(since))
    }

    pub fn go_to(&mut self, place: Duration) {
        let due = self.places.partition_point(|own| *own <= place);
        // A terminal cannot run backwards.
        if due < self.played {
            *self = Self::new(std::mem::take(&mut self.recording));
        }
        for index in std::mem::replace(&mut self.played, due)..due {
            match self.recording.moments[index].what.clone() {
                Happening::Task(task) => self.task = Some(task),
                Happening::Entry(entry) => self.entries.push(*entry),
                Happening::Diff(route, diff) => drop(self.diffs.insert(route, diff)),
                Happening::Survey(survey) => self.survey = survey,
                Happening::Output(route, text) => {
                    self.terminal(route).play(TapeEvent::Output(text.as_str().into()))
                }
                Happening::Resize(route, cols, rows) => {
                    self.terminal(route).resize(Size { cols, rows })
                }
                Happening::Banner(route, text) => self.terminal(route).banner(&text),
            }
        }
    }

    pub fn terminal(&mut self, route: RouteId) -> &Terminal {
        let index = usize::from(route.index).min(MAX_ROUTES);
        self.terminals.entry(index).or_insert_with(|| Terminal::unrecorded(Size::default()))
    }

    pub fn diff(&self, route: RouteId) -> Arc<Diff> {
        Arc::clone(self.diffs.get(&route).unwrap_or(&self.no_diff))
    }

    pub fn answer(&mut self, request: Request) -> Result<Reply, Problem> {
        let absent = || Problem::new("the recording does not hold that");
        Ok(match request {
            Request::File(path) => {
                let file = path.to_str().and_then(|name| self.recording.files.get(name));
                Reply::Bytes(file.ok_or_else(absent)?.clone())
            }
            Request::Ledger { skip, .. } => {
                Reply::Entries(self.entries.iter().skip(skip).cloned().collect())
            }
            Request::Between(None, route) => Reply::Diff(self.diff(route)),
            Request::Survey(_) => Reply::Survey(self.survey.clone()),
            Request::Search { route, needle, from, older } => {
                Reply::Line(self.terminal(route).search(&needle, from, older))
            }
            Request::Selection { route, from, to } => {
                Reply::Text(self.terminal(route).text(from, to))
            }
            _ => return Err(absent()),
        })
    }
}
