//! One route's panes, as both layouts use them.

use ratatui::layout::Rect;
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;

use super::canvas::{Canvas, Target};
use super::fuse::fused;
use super::text::{Text, first_rows, line, span, wrap};
use super::{critic, diff, gates, shot, terminal, words};
use crate::app::open::{Open, Pane};
use crate::app::{App, Theme};
use crate::model::{Route, Run};

const MAX_REASON_ROWS: usize = 3;

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub open: &'a Open,
    pub run: &'a Run,
    pub route: &'a Route,
    pub app: &'a App,
    pub theme: &'a Theme,
}

impl<'a> Subject<'a> {
    pub fn new(app: &'a App, open: &'a Open, run: &'a Run, route: &'a Route) -> Self {
        Self { open, run, route, app, theme: app.theme() }
    }

    pub fn all(app: &'a App, open: &'a Open, run: &'a Run) -> Vec<Self> {
        run.routes.iter().map(|route| Self::new(app, open, run, route)).collect()
    }

    pub fn is_selected(self) -> bool {
        self.open.selected == self.route.id
    }

    /// There is evidence, but it is not about the files as they are now.
    pub fn is_stale(self) -> bool {
        self.route.evidence.is_some() && self.route.current_evidence().is_none()
    }

    pub fn border(self) -> Color {
        match (self.is_selected(), self.open.typing) {
            (true, true) => self.theme.leader,
            (true, false) => self.theme.accent,
            (false, _) => self.theme.border,
        }
    }

    pub fn name(self) -> Text {
        words::name(self.run, self.route, self.is_selected(), self.theme)
    }

    pub fn state(self) -> Text {
        words::state(self.run, self.route, self.theme)
    }

    pub fn round(self) -> Text {
        let spent = words::spent(self.route.usage()).map_or_default(|spent| spent + " · ");
        line(format!("{spent}round {}", self.route.round), self.theme.muted)
    }

    pub fn reason(self, width: usize) -> Vec<Text> {
        let reason = words::reason(self.run, self.route, self.theme);
        first_rows(wrap(&reason, width, 0), MAX_REASON_ROWS, width)
    }

    /// The pane's name, which stands out while it has the focus.
    pub fn label(self, pane: Pane) -> Text {
        if self.is_selected() && self.open.pane == pane {
            let label = span(format!(" {} ", pane.name()), self.border());
            Line::from(label.reversed().bold())
        } else {
            line(pane.name(), self.theme.muted)
        }
    }

    /// What the pane holds, in a few words. It is all that a folded pane shows.
    pub fn summary(self, pane: Pane) -> Text {
        let summary = fused(|| match pane {
            Pane::Terminal => terminal::summary(self),
            Pane::Diff => diff::summary(self),
            Pane::Gates => gates::summary(self),
            Pane::Critic => critic::summary(self),
            Pane::Shot => shot::summary(self),
        });
        summary.unwrap_or_default()
    }

    /// The rows that the pane could fill in a column.
    pub fn wants(self, pane: Pane, width: usize) -> usize {
        let wanted = fused(|| match pane {
            Pane::Terminal => terminal::wants(self),
            Pane::Diff => diff::wants(self, width),
            Pane::Gates => gates::lines(self, width, false).len(),
            Pane::Critic => critic::lines(self, width).len(),
            Pane::Shot => shot::wants(self, width),
        });
        wanted.unwrap_or(MAX_REASON_ROWS)
    }

    /// `alone` when the pane has the screen's whole width.
    pub fn draw(self, canvas: &mut Canvas, pane: Pane, area: Rect, alone: bool) {
        if !area.is_empty() {
            canvas.fused(area, |canvas| self.fill(canvas, pane, area, alone));
        }
    }

    fn fill(self, canvas: &mut Canvas, pane: Pane, area: Rect, alone: bool) {
        if pane == Pane::Diff {
            crate::trip::wire("pane");
        }
        let (width, target) = (area.width.into(), Target::Body(self.route.id, pane));
        let top = self.open.top(self.route.id, pane).unwrap_or(0);
        match pane {
            Pane::Terminal => terminal::draw(canvas, area, self),
            Pane::Diff => diff::draw(canvas, area, self),
            Pane::Gates => canvas.scrolled(area, target, top, &gates::lines(self, width, alone)),
            Pane::Critic => canvas.scrolled(area, target, top, &critic::lines(self, width)),
            Pane::Shot => shot::draw(canvas, area, self),
        }
        if self.is_selected()
            && self.open.pane == pane
            && matches!(pane, Pane::Terminal | Pane::Diff)
        {
            canvas.mark_matches(area);
        }
    }
}
