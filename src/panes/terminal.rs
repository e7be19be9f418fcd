//! A route's terminal. Where the pane is shorter than the PTY, it shows where the agent is writing.

use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Line;

use super::canvas::{Canvas, Region, Target, inverted};
use super::route::Subject;
use super::text::{Text, line};
use crate::app::Theme;
use crate::app::open::Pane;
use crate::model::RouteId;
use crate::protocol::screen::{Attributes, Colour, CursorShape, LineNumber, Row, Run, Screen};

pub fn summary(subject: Subject) -> Text {
    match subject.open.top(subject.route.id, Pane::Terminal) {
        Some(_) => line("scrolled back", subject.theme.warning),
        None => Line::default(),
    }
}

/// All there is while it may grow, so that the rows below do not jump with every line.
pub fn wants(subject: Subject) -> usize {
    match subject.open.screens.get(&subject.route.id) {
        Some(screen) if subject.route.is_at_rest() && screen.live_top == screen.oldest => {
            written_rows(screen).max(1)
        }
        _ => usize::MAX,
    }
}

fn written_rows(screen: &Screen) -> usize {
    screen.rows.iter().rposition(|row| !row.runs.is_empty()).map_or(0, |last| last + 1)
}

/// The rows to leave out above, to show the last output and above all the cursor.
fn live_offset(screen: &Screen, height: usize, follow_cursor: bool) -> usize {
    let written = written_rows(screen).saturating_sub(height);
    match screen.cursor.filter(|_| follow_cursor).map(|cursor| usize::from(cursor.row)) {
        Some(row) => written.max((row + 1).saturating_sub(height)).min(row),
        None => written,
    }
}

/// The part of a screen that a pane shows.
pub struct Showing {
    pub route: RouteId,
    pub region: Region,
    pub wants: usize,
    pub cursor: Option<(Position, CursorShape)>,
    /// The number of the first row.
    first: LineNumber,
    rows: Vec<Arc<Row>>,
}

impl Showing {
    /// `None` until the screen has come.
    pub fn of(subject: Subject, area: Rect) -> Option<Self> {
        let Subject { open, route, .. } = subject;
        let screen = open.screens.get(&route.id)?;
        let (height, first) = (usize::from(area.height), screen.top.0 as usize);
        let is_typed_to = open.typing && subject.is_selected();

        let live = live_offset(screen, height, is_typed_to || route.session.is_some());
        let lowest = screen.rows.len().saturating_sub(height);
        let asked = open.top(route.id, Pane::Terminal);
        let offset = asked.map_or(live, |top| top.saturating_sub(first).min(lowest));
        let cursor = screen.cursor.filter(|_| is_typed_to).and_then(|cursor| {
            let row = cursor.row.checked_sub(offset as u16)?;
            let point = Position::new(area.x + cursor.col, area.y + row);
            area.contains(point).then_some((point, cursor.shape))
        });
        let end =
            screen.live_top.0 as usize + if screen.top == screen.live_top { live } else { lowest };
        // The rows that were asked for may still be on their way.
        let top = asked.filter(|top| *top < first || screen.top < screen.live_top);
        let region = Region {
            area,
            target: Target::Body(route.id, Pane::Terminal),
            top: top.unwrap_or(first + offset),
            reach: screen.oldest.0 as usize..=end,
        };
        Some(Self {
            route: route.id,
            wants: wants(subject),
            first: LineNumber((first + offset) as u64),
            rows: screen.rows.iter().skip(offset).take(height).cloned().collect(),
            region,
            cursor,
        })
    }

    pub fn has_same_row(&self, other: &Self, at: usize) -> bool {
        self.rows.get(at).map(Arc::as_ptr) == other.rows.get(at).map(Arc::as_ptr)
    }

    pub fn paint_row(&self, buffer: &mut Buffer, at: usize, theme: &Theme) {
        let Rect { x, y, width, .. } = self.region.area;
        let runs = self.rows.get(at).into_iter().flat_map(|row| &row.runs);
        for run in runs.filter(|run| run.col < width) {
            let (x, y, room) = (x + run.col, y + at as u16, usize::from(width - run.col));
            let style = style(run, theme);
            if run.text.is_ascii() {
                // Finding the graphemes of plain text would take most of a frame's time.
                let start = buffer.index_of(x, y);
                for (cell, byte) in buffer.content[start..][..room].iter_mut().zip(run.text.bytes())
                {
                    cell.set_char(byte.into()).set_style(style);
                }
            } else {
                buffer.set_stringn(x, y, &run.text, room, style);
            }
        }
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, subject: Subject) {
    let Subject { open, route, theme, .. } = subject;
    canvas.drawn.terminals.push(route.id);
    let Some(showing) = Showing::of(subject, area) else {
        return canvas.clickable(area, Target::Body(route.id, Pane::Terminal));
    };
    (0..showing.rows.len()).for_each(|at| showing.paint_row(canvas.buffer, at, theme));
    if let Some(selection) = open.selection.filter(|s| s.route == route.id && s.from != s.to) {
        let selected = selection.from.min(selection.to)..=selection.from.max(selection.to);
        for point in area.positions() {
            let number = LineNumber(showing.first.0 + u64::from(point.y - area.y));
            if selected.contains(&(number, point.x - area.x)) {
                canvas.buffer[point].set_style(inverted(theme.accent, theme));
            }
        }
    }
    canvas.drawn.cursor = showing.cursor.or(canvas.drawn.cursor);
    match open.top(route.id, Pane::Terminal) {
        Some(_) => canvas.scrollable(showing.region.clone()),
        None => canvas.drawn.regions.push(showing.region.clone()),
    }
    canvas.drawn.showings.push(showing);
}

fn style(run: &Run, theme: &Theme) -> Style {
    let colour = |colour, default| match colour {
        Colour::Default => default,
        Colour::Indexed(index) => {
            *theme.ansi.get(usize::from(index)).unwrap_or(&Color::Indexed(index))
        }
        Colour::Rgb(red, green, blue) => Color::Rgb(red, green, blue),
    };
    let modifiers = [
        (Attributes::BOLD, Modifier::BOLD),
        (Attributes::DIM, Modifier::DIM),
        (Attributes::ITALIC, Modifier::ITALIC),
        (Attributes::UNDERLINE, Modifier::UNDERLINED),
        (Attributes::REVERSE, Modifier::REVERSED),
        (Attributes::HIDDEN, Modifier::HIDDEN),
        (Attributes::STRIKE, Modifier::CROSSED_OUT),
    ];
    let set = modifiers.into_iter().filter(|(attribute, _)| run.attributes.contains(*attribute));
    Style::new()
        .fg(colour(run.fg, theme.text))
        .bg(colour(run.bg, theme.background))
        .add_modifier(set.map(|(_, modifier)| modifier).collect())
}
