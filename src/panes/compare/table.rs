//! The rows of a comparison: those that differ, and under a line those that do not.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::grid::Grid;
use super::{colour, divide};
use crate::app::Theme;
use crate::model::{Cell, Row};
use crate::panes::canvas::{Canvas, Region, Target, padded, take};
use crate::panes::text::{Text, first_rows, labelled, line, span, wrap};

const MAX_LABEL_WIDTH: usize = 14;
/// The most lines that a cell with a note takes, where there is room.
const MAX_CELL_LINES: usize = 3;

/// Narrower columns have no notes, and the selected route's stand under the table.
const MIN_NOTE_WIDTH: usize = 26;

/// One line of the table.
enum Strip {
    Cells { label: Text, cells: Vec<Text> },
    Divider,
}

pub fn label_width(rows: &[Row]) -> u16 {
    let widest = rows.iter().map(|row| Line::from(&*row.label).width()).max().unwrap_or(0);
    widest.min(MAX_LABEL_WIDTH) as u16 + 2
}

/// Notes are cut short to leave `spare` lines. Returns the room under the table.
pub fn draw(canvas: &mut Canvas, mut area: Rect, grid: &Grid, rows: &[Row], spare: u16) -> Rect {
    let theme = canvas.theme;
    let room = usize::from(area.height.saturating_sub(spare));
    let mut layouts = (2..=MAX_CELL_LINES).rev().map(|lines| strips(grid, rows, lines, theme));
    let strips =
        layouts.find(|strips| strips.len() <= room).unwrap_or_else(|| strips(grid, rows, 1, theme));
    let table = take(&mut area, strips.len());
    let last = strips.len() - usize::from(table.height);
    let top = grid.open.compare.top.min(last);
    for (row, strip) in table.rows().zip(&strips[top..]) {
        let Strip::Cells { label, cells } = strip else {
            divide(canvas, grid.spanned(row), line("the same for every route", theme.muted));
            continue;
        };
        canvas.line(Rect { width: (grid.base.x - row.x).saturating_sub(1), ..row }, label);
        let selected = grid.slots.iter().filter(|slot| grid.is_selected(slot));
        selected.for_each(|slot| canvas.fill(slot.within(row), theme.dialog));
        for (area, cell) in grid.across(row).zip(cells) {
            canvas.line(text_area(area), cell);
        }
    }
    if usize::from(grid.base.width) < MIN_NOTE_WIDTH {
        notes(canvas, &mut area, grid, rows);
    }
    if last > 0 {
        canvas.drawn.focus = Some(Target::Table);
        let area = Rect { width: table.width.saturating_sub(1), ..table };
        canvas.scrollable(Region { area, target: Target::Table, top, reach: 0..=last });
    }
    area
}

fn notes(canvas: &mut Canvas, area: &mut Rect, grid: &Grid, rows: &[Row]) {
    let (theme, width) = (canvas.theme, usize::from(area.width));
    let Some(slot) = grid.slots.iter().find(|slot| grid.is_selected(slot)) else { return };
    let noted = rows.iter().filter(|row| !row.cells[slot.place].note.is_empty());
    let lines = Vec::from_iter(noted.flat_map(|row| {
        let (label, note) = (span(&row.label, theme.muted), &row.cells[slot.place].note);
        let indent = usize::from(grid.base.x - area.x) + 1;
        first_rows(labelled(label, [line(note, theme.text)], indent, width), MAX_CELL_LINES, width)
    }));
    if !lines.is_empty() && area.height > 1 {
        divide(canvas, grid.spanned(take(area, 1)), line(slot.column.name(), theme.accent));
        canvas.lines(take(area, lines.len()), &lines);
    }
}

/// In line with the column's head. The gap is margin enough on the right.
fn text_area(column: Rect) -> Rect {
    Rect { width: column.width.saturating_sub(1), ..padded(column, 1) }
}

fn strips(grid: &Grid, rows: &[Row], most: usize, theme: &Theme) -> Vec<Strip> {
    let width = usize::from(text_area(grid.base).width);
    let mut strips = Vec::new();
    for (at, row) in rows.iter().enumerate() {
        if !row.differs && at > 0 && rows[at - 1].differs {
            strips.push(Strip::Divider);
        }
        let cells =
            [&row.base].into_iter().chain(grid.slots.iter().map(|slot| &row.cells[slot.place]));
        let cells = Vec::from_iter(cells.map(|cell| lines(cell, width, most, theme)));
        let mut label = Some(match row.differs {
            true => span(&row.label, theme.strong).bold().into(),
            false => line(&row.label, theme.muted),
        });
        for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let cells = cells.iter().map(|lines| lines.get(line).cloned().unwrap_or_default());
            strips.push(Strip::Cells {
                label: label.take().unwrap_or_default(),
                cells: cells.collect(),
            });
        }
    }
    strips
}

fn lines(cell: &Cell, width: usize, most: usize, theme: &Theme) -> Vec<Text> {
    let mut text = line(&cell.text, colour(cell.tone, theme));
    if !cell.note.is_empty() && width + 1 >= MIN_NOTE_WIDTH {
        text.push_span(span(format!("  {}", cell.note), theme.muted));
    }
    if most == 1 { vec![text] } else { first_rows(wrap(&text, width, 0), most, width) }
}
