//! A route's terminal. Where the pane is shorter than the PTY, it shows where the agent is writing.

use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Line;

use super::canvas::{Canvas, Region, Target, inverted};
use super::route::Subject;
use super::text::{Text, line};
use crate::app::Theme;
use crate::app::open::Pane;
use crate::protocol::screen::{Attributes, Colour, LineNumber, Run, Screen};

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

pub fn draw(canvas: &mut Canvas, area: Rect, subject: Subject) {
    let Subject { open, route, theme, .. } = subject;
    canvas.drawn.terminals.push(route.id);
    let target = Target::Body(route.id, Pane::Terminal);
    let Some(screen) = open.screens.get(&route.id) else { return canvas.clickable(area, target) };
    let (height, first) = (usize::from(area.height), screen.top.0 as usize);
    let is_typed_to = open.typing && subject.is_selected();

    let live = live_offset(screen, height, is_typed_to || route.session.is_some());
    let lowest = screen.rows.len().saturating_sub(height);
    let asked = open.top(route.id, Pane::Terminal);
    let offset = asked.map_or(live, |top| top.saturating_sub(first).min(lowest));
    for (row, cells) in area.rows().zip(screen.rows.iter().skip(offset)) {
        for run in cells.runs.iter().filter(|run| run.col < row.width) {
            let room = usize::from(row.width - run.col);
            canvas.buffer.set_stringn(row.x + run.col, row.y, &run.text, room, style(run, theme));
        }
    }
    if let Some(selection) = open.selection.filter(|s| s.route == route.id && s.from != s.to) {
        let selected = selection.from.min(selection.to)..=selection.from.max(selection.to);
        for point in area.positions() {
            let number = LineNumber((first + offset) as u64 + u64::from(point.y - area.y));
            if selected.contains(&(number, point.x - area.x)) {
                canvas.buffer[point].set_style(inverted(theme.accent, theme));
            }
        }
    }
    if let Some(cursor) = screen.cursor.filter(|_| is_typed_to)
        && let Some(row) = cursor.row.checked_sub(offset as u16)
    {
        let point = Position::new(area.x + cursor.col, area.y + row);
        canvas.drawn.cursor = area.contains(point).then_some((point, cursor.shape));
    }

    let end =
        screen.live_top.0 as usize + if screen.top == screen.live_top { live } else { lowest };
    let reach = screen.oldest.0 as usize..=end;
    match asked {
        // The rows that were asked for may still be on their way.
        Some(top) => {
            let top =
                if top < first || screen.top < screen.live_top { top } else { first + offset };
            canvas.scrollable(Region { area, target, top, reach });
        }
        None => canvas.drawn.regions.push(Region { area, target, top: first + offset, reach }),
    }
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
