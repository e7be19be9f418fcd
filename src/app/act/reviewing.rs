//! Reads code on the compare screen, comments on it, and takes it from route to route.

use crate::app::App;

use crate::app::compare::{Code, Reading};
use crate::app::layer::{Field, Purpose};
use crate::model::{Change, Graft, Problem, RouteId, Spot, review_follow_up};

impl App {
    pub(super) fn reading(&self) -> Option<Reading<'_>> {
        let open = self.open.as_ref()?;
        let diff = self.stock.diffs.get(&open.pair()?)?.as_ref().ok()?;
        Some(Reading::new(diff, &open.compare.code))
    }

    fn code(&mut self) -> Option<&mut Code> {
        self.open.as_mut().map(|open| &mut open.compare.code)
    }

    pub(super) fn move_cursor(&mut self, to: impl FnOnce(usize) -> usize) {
        let Some(reading) = self.reading() else { return };
        let band = to(reading.cursor).min(reading.bands.len().saturating_sub(1));
        let cursor = reading.file(band).map(|(file, row)| (file.path.clone(), row));
        if let Some((code, cursor)) = self.code().zip(cursor) {
            code.cursor = cursor;
        }
    }

    pub(super) fn turn_file(&mut self, onwards: bool) {
        let Some(reading) = self.reading() else { return };
        let Some((now, _)) = reading.file(reading.cursor) else { return };
        let paths = Vec::from_iter(reading.paths());
        let at = paths.iter().position(|path| *path == now.path).unwrap_or(0);
        let next = paths[(at + if onwards { 1 } else { paths.len() - 1 }) % paths.len()];
        self.show_file(next.into());
    }

    /// The file at this place in the list of all routes' files.
    pub(super) fn open_file(&mut self, place: usize) {
        let survey = self.stock.surveys.iter().find_map(|(_, survey)| survey.as_ref().ok());
        let Some(file) = survey.and_then(|survey| survey.files.get(place)).cloned() else { return };
        let is_shown = self.reading().is_some_and(|it| it.paths().any(|path| path == file.path));
        if !is_shown && let Some(author) = file.groups.iter().flatten().next() {
            self.select(author.index.into());
            self.code().into_iter().for_each(|code| code.against = None);
        }
        self.show_file(file.path);
    }

    fn show_file(&mut self, path: String) {
        if let Some(code) = self.code() {
            (code.cursor, code.top) = ((path, 0), usize::MAX);
        }
    }

    /// Goes through the other columns, and then back to the base.
    pub(super) fn turn_against(&mut self) {
        let Some(open) = &mut self.open else { return };
        let (Some(run), Some(pair)) = (open.run(), open.pair()) else { return };
        let mut others = run.columns();
        others
            .retain(|other| !other.ids.contains(&open.selected) && other.route.snapshot.is_some());
        let now =
            pair.against.and_then(|(id, _)| others.iter().position(|it| it.ids.contains(&id)));
        if others.is_empty() {
            return self.note("No other route has different files");
        }
        open.compare.code.against = others.get(now.map_or(0, |at| at + 1)).map(|it| it.route.id);
    }

    pub(super) fn toggle_split(&mut self) {
        if let Some(code) = self.code() {
            code.split ^= true;
        }
    }

    pub(super) fn begin_comment(&mut self) {
        let spot = self.open.as_ref().zip(self.reading()).and_then(|(open, reading)| {
            reading.spot(open.selected, reading.bands.get(reading.cursor)?.row())
        });
        let Some(spot) = spot else { return self.note("Move to a line of code to comment on it") };
        let field = Field::written(self.comments.get(&spot).map_or("", String::as_str));
        self.prompt(Purpose::Comment(spot), field);
    }

    /// An empty comment removes the one that was there.
    pub(super) fn keep_comment(&mut self, spot: &Spot, text: String) {
        self.warned = false;
        if text.trim().is_empty() {
            self.comments.remove(spot);
        } else {
            self.comments.insert(spot.clone(), text);
        }
    }

    pub fn comments_on(&self, route: RouteId) -> impl Iterator<Item = (&Spot, &String)> {
        self.comments.iter().filter(move |(spot, _)| spot.route == route)
    }

    /// Offers the route's comments as one follow-up. False if it has none.
    pub(super) fn send_comments(&mut self, route: RouteId) -> bool {
        let has_comments = self.comments_on(route).next().is_some();
        if has_comments {
            let field = Field::written(&review_follow_up(self.comments_on(route)));
            self.prompt(Purpose::Comments(route), field);
        }
        has_comments
    }

    pub(super) fn begin_graft(&mut self) {
        let Some((open, reading)) = self.open.as_ref().zip(self.reading()) else { return };
        let (Some(run), Some(pair)) = (open.run(), open.pair()) else { return };
        let Some((file, _)) = reading.file(reading.cursor) else { return };
        let (from, commit) = pair.route;
        let mut paths = vec![file.path.clone()];
        if let Change::Renamed { from } = &file.change {
            paths.push(from.clone());
        }
        let by_rank = run.ranking().into_iter().chain(&run.routes).map(|route| route.id);
        let mut likely = pair.against.map(|(id, _)| id).into_iter().chain(by_rank);
        let Some(into) = likely.find(|id| *id != from) else {
            return self.complain(Problem::new("there is no other route to take it into"));
        };
        let field = Field::line(&into.to_string());
        self.prompt(Purpose::Graft(Graft { from, commit, paths, into }), field);
    }
}
