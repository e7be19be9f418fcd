//! The columns that the table and the pictures share.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use crate::app::open::Open;
use crate::model::{Column, Run};
use crate::panes::canvas::{Canvas, Target, padded};
use crate::panes::text::{line, span};

const GAP: u16 = 2;
/// Wider columns put the cells of a row too far apart to compare.
const MAX_LABELLED_WIDTH: u16 = 72;

/// The base stays, and the routes that do not fit come into view as they are selected.
pub struct Grid<'a> {
    pub open: &'a Open,
    pub run: &'a Run,
    pub base: Rect,
    pub slots: Vec<Slot<'a>>,
    columns: &'a [Column<'a>],
    selected: usize,
}

pub struct Slot<'a> {
    pub column: &'a Column<'a>,
    /// Among all the columns.
    pub place: usize,
    area: Rect,
}

impl Slot<'_> {
    /// Its part of these rows.
    pub fn within(&self, rows: Rect) -> Rect {
        Rect { y: rows.y, height: rows.height, ..self.area }
    }
}

impl<'a> Grid<'a> {
    /// `labels` is the width to leave on the left, and `least` that of a column.
    pub fn new(
        area: Rect,
        labels: u16,
        least: u16,
        open: &'a Open,
        run: &'a Run,
        columns: &'a [Column<'a>],
    ) -> Self {
        let room = (area.width + GAP).saturating_sub(labels);
        let fitting = usize::from(room / least.saturating_add(GAP));
        let shown = fitting.saturating_sub(1).clamp(1, columns.len());
        let most = if labels > 0 { MAX_LABELLED_WIDTH } else { u16::MAX };
        let pitch = (room / (shown as u16 + 1)).min(most);
        let nth = |nth: usize| Rect {
            x: area.x + labels + nth as u16 * pitch,
            width: pitch.saturating_sub(GAP),
            ..area
        };
        let selected = columns.iter().position(|it| it.ids.contains(&open.selected)).unwrap_or(0);
        let places = ((selected + 1).saturating_sub(shown)..).zip(1..=shown);
        let slots =
            places.map(|(place, at)| Slot { column: &columns[place], place, area: nth(at) });
        Self { open, run, base: nth(0), slots: slots.collect(), columns, selected }
    }

    pub fn selected(&self) -> &Column<'a> {
        &self.columns[self.selected]
    }

    pub fn is_selected(&self, slot: &Slot) -> bool {
        slot.place == self.selected
    }

    /// The base's part of these rows, then each slot's.
    pub fn across(&self, rows: Rect) -> impl Iterator<Item = Rect> {
        let base = Rect { y: rows.y, height: rows.height, ..self.base };
        [base].into_iter().chain(self.slots.iter().map(move |slot| slot.within(rows)))
    }

    /// The row, as far as the columns reach.
    pub fn spanned(&self, row: Rect) -> Rect {
        let end = self.across(row).last().map_or(row.right(), Rect::right);
        Rect { width: end.saturating_sub(row.x), ..row }
    }

    pub fn heads(&self, canvas: &mut Canvas, row: Rect) {
        let (theme, run) = (canvas.theme, self.run);
        let base = Rect { y: row.y, height: row.height, ..self.base };
        canvas.fill(base, theme.selection);
        let commit = span(format!(" {}", run.plan.origin.base.short()), theme.muted);
        canvas.line(padded(base, 1), &Line::from(vec![span("base", theme.strong).bold(), commit]));
        for (at, slot) in self.slots.iter().enumerate() {
            let (route, head) = (slot.column.route, slot.within(row));
            let [back, name, agent, star] = match self.is_selected(slot) {
                true => [theme.background, theme.accent, theme.accent, theme.accent],
                false => [theme.selection, theme.strong, theme.text, theme.leader],
            };
            let routes = slot.column.ids.iter().filter_map(|id| run.route(*id));
            let agents = Vec::from_iter(routes.map(|route| run.plan.agent(route).to_string()));
            let title = Line::from(vec![
                span(if at == 0 && slot.place > 0 { "← " } else { "" }, name),
                span(slot.column.name(), name).bold(),
                span(if run.leader == Some(route.id) { " ★" } else { "" }, star),
                span(format!(" {}", agents.join(", ")), agent),
            ]);
            let has_more = at + 1 == self.slots.len() && slot.place + 1 < self.columns.len();
            canvas.fill(head, back);
            canvas.ends(padded(head, 1), &title, &line(if has_more { "→" } else { "" }, name));
            if self.is_selected(slot) {
                canvas.invert(head, theme.accent);
            }
            canvas.clickable(slot.area, Target::Route(route.id));
        }
    }
}
