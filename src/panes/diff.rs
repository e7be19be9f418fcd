//! A route's live diff, with syntax colours and changed words once those are ready.

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, Region, Target, last_top, take, tinted};
use super::route::Subject;
use super::text::{Text, first_rows, line, span, wrap};
use super::words;
use crate::app::Theme;
use crate::app::open::Pane;
use crate::app::syntax::{Excerpt, LineColours, Token};
use crate::model::{Body, Change, Diff, DiffLine, FileDiff, Hunk, LineKind};

/// A changed line wraps over at most this many rows, and a longer one is cut.
const MAX_ROWS_PER_LINE: usize = 8;
/// No column is taller, so counting rows stops here.
const MAX_WANTED_ROWS: usize = 100;
/// The line's number and its sign.
const GUTTER: usize = 6;

#[derive(Clone, Copy)]
pub enum Row<'a> {
    Notice(&'a str),
    File(&'a FileDiff),
    Note(&'a str),
    /// Lines are left out between two hunks.
    Gap,
    Line {
        file: &'a Arc<FileDiff>,
        hunk: (usize, &'a Hunk),
        index: usize,
    },
}

impl<'a> Row<'a> {
    /// What a search looks at.
    pub fn text(self) -> &'a str {
        match self {
            Self::Notice(text) | Self::Note(text) => text,
            Self::File(file) => &file.path,
            Self::Gap => "",
            Self::Line { hunk: (_, hunk), index, .. } => &hunk.lines[index].text,
        }
    }

    pub fn kind(self) -> Option<LineKind> {
        let Self::Line { hunk: (_, hunk), index, .. } = self else { return None };
        Some(hunk.lines[index].kind)
    }

    /// A line's number in the old file or the new one. A removed line has only its old number.
    pub fn number(self, old: bool) -> Option<usize> {
        let Self::Line { hunk: (_, hunk), index, .. } = self else { return None };
        let (start, other_side) = match old || self.kind() == Some(LineKind::Removed) {
            true => (hunk.old_start, LineKind::Added),
            false => (hunk.new_start, LineKind::Removed),
        };
        let before = hunk.lines[..index].iter().filter(|line| line.kind != other_side);
        Some(start as usize + before.count())
    }

    /// Whether it shows this line of the file as it is now, or as it was if it is deleted.
    pub fn is_line(self, path: &str, line: u32) -> bool {
        matches!(self, Self::Line { file, .. }
            if file.path == path
                && (self.kind() != Some(LineKind::Removed) || file.change == Change::Deleted)
                && self.number(false) == Some(line as usize))
    }

    pub fn is_change(self) -> bool {
        self.kind().is_some_and(|kind| kind != LineKind::Context)
    }
}

pub fn rows(diff: &Diff) -> impl DoubleEndedIterator<Item = Row<'_>> {
    let files = diff.files.iter().flat_map(|file| {
        let (hunks, note) = match &file.body {
            Body::Hunks(hunks) => (&hunks[..], None),
            Body::Note(note) => (&[][..], Some(Row::Note(note))),
        };
        let lines = hunks.iter().enumerate().flat_map(move |hunk| {
            let lines = (0..hunk.1.lines.len()).map(move |index| Row::Line { file, hunk, index });
            (hunk.0 > 0).then_some(Row::Gap).into_iter().chain(lines)
        });
        [Row::File(file)].into_iter().chain(note).chain(lines)
    });
    diff.notice.as_deref().map(Row::Notice).into_iter().chain(files)
}

pub fn summary(subject: Subject) -> Text {
    let live = subject.open.diffs.get(&subject.route.id).map(|diff| diff.stat);
    let saved = subject.route.snapshot.as_ref().map(|snapshot| snapshot.stat);
    words::stat(live.or(saved).unwrap_or_default(), subject.theme)
}

pub fn wants(subject: Subject, width: usize) -> usize {
    let shown = subject.open.diffs.get(&subject.route.id).into_iter().flat_map(|diff| rows(diff));
    shown.take(MAX_WANTED_ROWS).map(|row| height(row, width as u16, subject.theme)).sum()
}

pub fn draw(canvas: &mut Canvas, area: Rect, subject: Subject) {
    let Subject { open, route, theme, .. } = subject;
    let target = Target::Body(route.id, Pane::Diff);
    let Some(diff) = open.diffs.get(&route.id) else { return canvas.clickable(area, target) };
    let heights = rows(diff).rev().map(|row| height(row, area.width, theme));
    let last = last_top(rows(diff).count(), heights, area.height);
    // Until it is scrolled, a short pane spends its rows on the change and not on what precedes it.
    let first_change =
        || rows(diff).take(6).position(Row::is_change).filter(|_| diff.notice.is_none());
    let top = open.top(route.id, Pane::Diff).or_else(|| Some(first_change()?.saturating_sub(2)));
    let top = top.unwrap_or(0).min(last);

    let mut rest = area;
    for (place, mut row) in rows(diff).skip(top).enumerate() {
        if rest.is_empty() {
            break;
        }
        // The file's name stays in view.
        if let Row::Line { file, .. } = row
            && place == 0
            && area.height > 2
        {
            row = Row::File(file);
        }
        let cells = take(&mut rest, height(row, area.width, theme));
        paint(canvas, cells, row, false);
        if subject.is_selected() && open.cited_row == Some(top + place) {
            let gutter = Rect { width: GUTTER as u16, height: 1, ..cells }.intersection(cells);
            canvas.invert(gutter, theme.leader);
        }
    }
    canvas.scrollable(Region { area, target, top, reach: 0..=last });
}

pub fn height(row: Row, width: u16, theme: &Theme) -> usize {
    text(row, None, false, width.into(), theme).len()
}

/// Draws one row, and asks for its colours. With `old`, a line has its old number.
pub fn paint(canvas: &mut Canvas, cells: Rect, row: Row, old: bool) {
    let (theme, mut colours) = (canvas.theme, None);
    if let Row::Line { file, hunk, index } = row {
        let (excerpt, place) = Excerpt::around(file, hunk.0, index);
        colours = canvas.app.colours.get(&excerpt).and_then(|lines| lines.get(place));
        if !canvas.drawn.excerpts.contains(&excerpt) {
            canvas.drawn.excerpts.push(excerpt);
        }
    }
    match (row, row.kind()) {
        (Row::File(_), _) => canvas.fill(cells, theme.dialog),
        (_, Some(LineKind::Added)) => canvas.fill(cells, theme.added_line),
        (_, Some(LineKind::Removed)) => canvas.fill(cells, theme.removed_line),
        _ => {}
    }
    canvas.lines(cells, &text(row, colours, old, cells.width.into(), theme));
}

fn text(
    row: Row,
    colours: Option<&LineColours>,
    old: bool,
    width: usize,
    theme: &Theme,
) -> Vec<Text> {
    match row {
        Row::Notice(notice) => wrap(&line(format!("▲ {notice}"), theme.warning), width, 2),
        Row::Note(note) => vec![line(format!("{:GUTTER$}{note}", ""), theme.muted)],
        Row::Gap => vec![line("   ⋮", theme.muted)],
        Row::File(file) => {
            let change = match &file.change {
                Change::Added => span("  new", theme.good),
                Change::Deleted => span("  deleted", theme.bad),
                Change::Renamed { from } => span(format!("  was {from}"), theme.muted),
                Change::Modified => Span::default(),
            };
            let title = Line::from(vec![span(&file.path, theme.strong).bold(), change]);
            first_rows(wrap(&title, width, 2), MAX_ROWS_PER_LINE, width)
        }
        Row::Line { hunk: (_, hunk), index, .. } => {
            let own = &hunk.lines[index];
            let (sign, colour) = match own.kind {
                LineKind::Context => (' ', theme.muted),
                LineKind::Added => ('+', theme.good),
                LineKind::Removed => ('-', theme.bad),
            };
            let mut text =
                line(format!("{:>3} {sign} ", row.number(old).unwrap_or_default()), colour);
            text.extend(code(own, colours, width * MAX_ROWS_PER_LINE, theme));
            match own.kind {
                LineKind::Context => vec![text],
                _ => first_rows(wrap(&text, width, GUTTER), MAX_ROWS_PER_LINE, width),
            }
        }
    }
}

/// The first `most` characters of the line, in their colours.
fn code(
    line: &DiffLine,
    colours: Option<&LineColours>,
    most: usize,
    theme: &Theme,
) -> Vec<Span<'static>> {
    let mut spans: Vec<Span> = Vec::new();
    for (at, character) in line.text.char_indices().take(most) {
        let token = colours.and_then(|c| c.tokens.iter().find(|(range, _)| range.contains(&at)));
        let mut style = Style::new().fg(match token.map(|(_, token)| token) {
            // With no tint behind it, a changed line is told by its own colour.
            _ if line.kind == LineKind::Added && theme.added_line == theme.background => theme.good,
            _ if line.kind == LineKind::Removed && theme.removed_line == theme.background => {
                theme.bad
            }
            None => theme.text,
            Some(Token::Comment) => theme.comment,
            Some(Token::String) => theme.string,
            Some(Token::Constant) => theme.constant,
            Some(Token::Keyword) => theme.keyword,
            Some(Token::Function) => theme.function,
            Some(Token::Name) => theme.name,
        });
        if colours.is_some_and(|colours| colours.changed.iter().any(|range| range.contains(&at))) {
            let is_added = line.kind == LineKind::Added;
            let tint = if is_added { theme.added_word } else { theme.removed_word };
            style = style.patch(tinted(tint, theme));
        }
        match spans.last_mut() {
            Some(last) if last.style == style => last.content.to_mut().push(character),
            _ => spans.push(Span::styled(character.to_string(), style)),
        }
    }
    spans
}
