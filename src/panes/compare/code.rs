//! The selected route's code against the base's or another route's, with the comments on it.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::{divide, files};
use crate::app::Theme;
use crate::app::commands::{Action, Look};
use crate::app::compare::{Band, Reading};
use crate::app::open::Open;
use crate::model::{RouteId, Run, Survey};
use crate::panes::canvas::{Canvas, Region, Target, last_top, padded, take};
use crate::panes::diff::{self, Row};
use crate::panes::text::{Text, bold, first_rows, line, span, wrap};
use crate::panes::words;

/// From this width on, the files are beside the diff instead of above it.
const ROOMY: u16 = 130;
const FILES_WIDTH: u16 = 42;
/// Bands kept in view beyond the cursor.
const MARGIN: usize = 2;
const MAX_COMMENT_LINES: usize = 6;

pub fn draw(canvas: &mut Canvas, mut area: Rect, open: &Open, run: &Run, survey: &Survey) {
    let (theme, pair) = (canvas.theme, open.pair());
    let diff = pair.as_ref().and_then(|pair| canvas.app.stock.diffs.get(pair));
    let found = diff.and_then(|diff| diff.as_ref().ok());
    let reading = found.map(|diff| Reading::new(diff, &open.compare.code));
    if area.width >= ROOMY {
        let widths = [Constraint::Length(FILES_WIDTH), Constraint::Fill(1)];
        let [mut list, rest] = Layout::horizontal(widths).spacing(2).areas(area);
        divide(canvas, take(&mut list, 1), line("files of every route", theme.muted));
        files::draw(canvas, list, survey, reading.as_ref());
        area = rest;
    } else {
        let height = files::height(survey).min(usize::from(area.height) / 4);
        files::draw(canvas, take(&mut area, height), survey, reading.as_ref());
    }
    let against = pair.as_ref().and_then(|pair| pair.against.as_ref()).map(|(id, _)| *id);
    let stat = found.map(|diff| words::stat(diff.stat, theme));
    let title = [sides(run, against, open.selected, theme), stat.unwrap_or_default()];
    let title = words::joined(title, " · ", theme);
    divide(
        canvas,
        take(&mut area, 1),
        words::offer(title, Action::Look(Look::Against), "against", canvas.app),
    );

    let app = canvas.app;
    let empty =
        |text: &str, action, what| [words::offer(line(text, theme.muted), action, what, app)];
    match (diff, reading) {
        _ if pair.is_none() => {
            let text = format!("{} has handed in no files yet", open.selected);
            canvas.centred(area, &empty(&text, Action::Back, "shows it at work"));
        }
        (Some(Err(problem)), _) => canvas.problem(area, problem),
        (_, Some(reading)) if reading.bands.is_empty() => {
            let (text, against) = ("Their files are the same", Action::Look(Look::Against));
            canvas.centred(area, &empty(text, against, "holds it against another"));
        }
        (_, Some(reading)) => bands(canvas, area, open, &reading),
        _ => canvas.pending(area),
    }
    (canvas.drawn.wanted.pair, canvas.drawn.focus) = (pair, Some(Target::Code));
}

fn sides(run: &Run, against: Option<RouteId>, selected: RouteId, theme: &Theme) -> Text {
    let name = |id| run.route(id).map(|route| words::name(run, route, id == selected, theme));
    let mut text = line("− ", theme.bad);
    text.extend(against.and_then(name).unwrap_or_else(|| bold("base", theme.text)));
    text.push_span(span("  + ", theme.good));
    text.extend(name(selected).unwrap_or_default());
    text
}

fn bands(canvas: &mut Canvas, area: Rect, open: &Open, reading: &Reading) {
    let (app, theme, Reading { rows, bands, cursor }) = (canvas.app, canvas.theme, reading);
    // The cursor has the first column, and the scroll bar the last.
    let inside = padded(area, 1);
    let halves: [Rect; 2] = Layout::horizontal([Constraint::Fill(1); 2]).spacing(1).areas(inside);
    let parts = |band| match band {
        Band::Whole(row) => vec![(rows[row], inside, false)],
        Band::Split(old, new) => {
            let sides = [(old, halves[0], true), (new, halves[1], false)].into_iter();
            sides.filter_map(|(row, area, is_old)| Some((rows[row?], area, is_old))).collect()
        }
    };
    let code_height = |band| {
        let heights =
            parts(band).into_iter().map(|(row, area, _)| diff::height(row, area.width, theme));
        heights.max().unwrap_or(1)
    };
    let comments = |band: Band| -> Vec<Text> {
        let said =
            band.rows().filter_map(|row| app.comments.get(&reading.spot(open.selected, row)?));
        said.flat_map(|text| comment(text, inside.width.into(), theme)).collect()
    };
    let top_to_end_at = |end: usize| {
        let heights =
            bands[..end].iter().rev().map(|band| code_height(*band) + comments(*band).len());
        last_top(end, heights, area.height)
    };
    let last = top_to_end_at(bands.len());
    let least = top_to_end_at(bands.len().min(cursor + 1 + MARGIN)).min(*cursor);
    let margin = if matches!(rows[bands[*cursor].row()], Row::File(_)) { 0 } else { MARGIN };
    let top = open.compare.code.top.min(cursor.saturating_sub(margin)).min(last).max(least);
    let bar = Rect { width: area.width.saturating_sub(1), ..area };
    canvas.scrollable(Region { area: bar, target: Target::Code, top, reach: 0..=last });

    let mut rest = area;
    for (at, &band) in bands.iter().enumerate().skip(top).take(area.height.into()) {
        let lines = take(&mut rest, code_height(band));
        for (row, area, is_old) in parts(band) {
            diff::paint(canvas, Rect { y: lines.y, height: lines.height, ..area }, row, is_old);
        }
        if at == *cursor {
            canvas.lines(lines, &vec![line("▌", theme.accent); lines.height.into()]);
        }
        canvas.clickable(lines, Target::Band(at));
        let said = comments(band);
        let below = padded(take(&mut rest, said.len()), 1);
        canvas.fill(below, theme.selection);
        canvas.lines(below, &said);
    }
}

fn comment(text: &str, width: usize, theme: &Theme) -> Vec<Text> {
    let mut signs = ["    » "].into_iter().chain(std::iter::repeat("      "));
    let rows = text.lines().flat_map(|text| {
        let sign = span(signs.next().unwrap_or_default(), theme.asking);
        wrap(&Line::from(vec![sign, span(text, theme.strong)]), width, 6)
    });
    first_rows(rows.collect(), MAX_COMMENT_LINES, width)
}
