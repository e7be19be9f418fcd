//! What panes draw on, and the record of what they drew.

use std::ops::RangeInclusive;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Widget};

use super::terminal::Showing;
use super::text::{Text, bold, cut, line, wrap};
use super::words;
use crate::app::compare::{View, Wanted};
use crate::app::open::Pane;
use crate::app::picture::Framing;
use crate::app::syntax::Excerpt;
use crate::app::{App, Theme};
use crate::model::{Problem, RouteId, TaskId, count};
use crate::protocol::screen::{CursorShape, Size};

#[derive(Default)]
pub struct Drawn {
    /// Later ones lie above earlier ones.
    pub regions: Vec<Region>,
    pub cursor: Option<(Position, CursorShape)>,
    /// The terminals and diffs that are in view.
    pub terminals: Vec<RouteId>,
    pub diffs: Vec<RouteId>,
    /// What a patch can draw again.
    pub(super) showings: Vec<Showing>,
    pub(super) header: Rect,
    /// The size that each PTY should have.
    pub sizes: Vec<(RouteId, Size)>,
    pub pictures: Vec<Framing>,
    pub excerpts: Vec<Excerpt>,
    pub wanted: Wanted,
    /// What the keys scroll on the compare screen.
    pub focus: Option<Target>,
}

#[derive(Clone, Debug)]
pub struct Region {
    pub area: Rect,
    pub target: Target,
    /// The first line in view, and the lines that can be first.
    pub top: usize,
    pub reach: RangeInclusive<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Task(TaskId),
    /// Of a plan, by its place.
    Part(usize),
    Route(RouteId),
    Title(RouteId, Pane),
    Body(RouteId, Pane),
    /// Any picture: they all move together.
    Picture,
    /// The body of a screen that has only one.
    Page,
    Help,
    /// On the compare screen: a tab, the rows, any picture, the diff, a band of it, a listed file.
    View(View),
    Table,
    Lens,
    Code,
    Band(usize),
    File(usize),
}

impl Drawn {
    pub fn region(&self, target: Target) -> Option<&Region> {
        self.regions.iter().rfind(|region| region.target == target)
    }
}

pub struct Canvas<'a> {
    pub app: &'a App,
    pub theme: &'a Theme,
    pub buffer: &'a mut Buffer,
    /// A dialog will be drawn on top, through which graphics would show.
    pub covered: bool,
    pub drawn: Drawn,
}

/// Takes up to `height` rows off the top of `area`.
pub fn take(area: &mut Rect, height: usize) -> Rect {
    let height = height.min(area.height.into()) as u16;
    let taken = Rect { height, ..*area };
    (area.y, area.height) = (area.y + height, area.height - height);
    taken
}

/// The area without so many columns on each side.
pub fn padded(area: Rect, columns: u16) -> Rect {
    Rect { x: area.x + columns, width: area.width.saturating_sub(2 * columns), ..area }
}

/// The middle of the area, at most so wide.
pub fn narrowed(area: Rect, width: u16) -> Rect {
    padded(area, area.width.saturating_sub(width) / 2)
}

pub fn tinted(tint: Color, theme: &Theme) -> Style {
    if tint == theme.background { Style::new().bold().underlined() } else { Style::new().bg(tint) }
}

pub fn inverted(colour: Color, theme: &Theme) -> Style {
    Style::new().fg(colour).bg(theme.background).reversed()
}

/// A frame's border and a blank column, on each side.
pub const GUTTER: u16 = 2;
/// Two borders, and the last line with its rule.
pub const CARD_ROWS: usize = 4;

impl Canvas<'_> {
    pub fn line(&mut self, area: Rect, line: &Line) {
        let area = area.intersection(self.buffer.area);
        if !area.is_empty() {
            self.buffer.set_line(area.x, area.y, &cut(line, area.width.into()), area.width);
        }
    }

    pub fn lines(&mut self, area: Rect, lines: &[Text]) {
        for (row, line) in area.rows().zip(lines) {
            self.line(row, line);
        }
    }

    /// One line at each end of the row. The left one gives way.
    pub fn ends(&mut self, row: Rect, left: &Line, right: &Line) {
        let width = right.width().min(row.width.into()) as u16;
        let gap = u16::from(width > 0);
        self.line(Rect { width: row.width.saturating_sub(width + gap), ..row }, left);
        self.line(Rect { x: row.right() - width, width, ..row }, right);
    }

    pub fn centred(&mut self, mut area: Rect, lines: &[Text]) {
        let above = usize::from(area.height).saturating_sub(lines.len()) / 2;
        take(&mut area, above);
        for (row, line) in area.rows().zip(lines) {
            let margin = usize::from(row.width).saturating_sub(line.width()) / 2;
            self.line(padded(row, margin as u16), line);
        }
    }

    /// Stands in for what is still being fetched or made.
    pub fn pending(&mut self, area: Rect) {
        self.centred(area, &[line("…", self.theme.muted)]);
    }

    pub fn problem(&mut self, area: Rect, problem: &Problem) {
        self.lines(area, &wrap(&words::problem(problem, self.theme), area.width.into(), 2));
    }

    pub fn fill(&mut self, area: Rect, colour: Color) {
        self.buffer.set_style(area, Style::new().bg(colour));
    }

    /// Marks the row that is selected, by a line where the theme has no tint for that.
    pub fn highlight(&mut self, row: Rect) {
        self.buffer.set_style(row, tinted(self.theme.selection, self.theme));
    }

    /// Turns what is drawn there into a label of this colour, which shows without colours too.
    pub fn invert(&mut self, area: Rect, colour: Color) {
        self.buffer.set_style(area, inverted(colour, self.theme));
    }

    /// Draws a border with titles in its top, and returns the room for text inside it.
    pub fn frame(&mut self, area: Rect, colour: Color, left: Text, right: Text) -> Rect {
        let border = Block::bordered().border_type(BorderType::Rounded).border_style(colour);
        border.render(area, self.buffer);
        self.titles(area, left, right);
        area.inner(Margin::new(GUTTER, 1))
    }

    /// Divides a frame. `row` is as wide as the text inside it.
    pub fn rule(&mut self, row: Rect, colour: Color, left: Text, right: Text) {
        if row.is_empty() {
            return;
        }
        let row = Rect { x: row.x - GUTTER, width: row.width + 2 * GUTTER, ..row };
        let rule = format!("├{}┤", "─".repeat(usize::from(row.width) - 2));
        self.line(row, &Line::styled(rule, colour));
        self.titles(row, left, right);
    }

    /// Writes over the border in the area's first row.
    pub fn titles(&mut self, area: Rect, left: Text, right: Text) {
        let spaced = |mut title: Text| {
            if !title.spans.is_empty() {
                title.spans.insert(0, " ".into());
                title.push_span(" ");
            }
            title
        };
        self.ends(padded(area, 1), &spaced(left), &spaced(right));
    }

    pub fn clickable(&mut self, area: Rect, target: Target) {
        self.drawn.regions.push(Region { area, target, top: 0, reach: 0..=0 });
    }

    /// Records a body inside a frame, and marks on the border how far it is scrolled.
    pub fn scrollable(&mut self, region: Region) {
        let (area, first, last) = (region.area, *region.reach.start(), *region.reach.end());
        if last > first && !area.is_empty() {
            let along = (region.top.clamp(first, last) - first) * usize::from(area.height - 1);
            let thumb = (area.right() + GUTTER - 1, area.y + (along / (last - first)) as u16);
            if let Some(cell) = self.buffer.cell_mut(thumb) {
                cell.set_symbol("┃").set_fg(self.theme.muted);
            }
        }
        self.drawn.regions.push(region);
    }

    pub fn scrolled(&mut self, area: Rect, target: Target, top: usize, lines: &[Text]) {
        let last = lines.len().saturating_sub(area.height.into());
        self.lines(area, &lines[top.min(last)..]);
        self.scrollable(Region { area, target, top: top.min(last), reach: 0..=last });
    }

    /// A framed page, a little above the middle. The line under it says what to do.
    pub fn card(&mut self, mut area: Rect, title: &str, top: usize, rows: &[Text], ask: &Text) {
        let (theme, whole) = (self.theme, rows.len() + CARD_ROWS);
        let spare = usize::from(area.height).saturating_sub(whole);
        take(&mut area, spare / 3);
        let title = bold(title, theme.strong);
        let mut inside = self.frame(take(&mut area, whole), theme.accent, title, Line::default());
        let height = usize::from(inside.height.saturating_sub(2));
        self.scrolled(take(&mut inside, height), Target::Page, top, rows);
        let more = match rows.len().saturating_sub(top + height) {
            0 => Line::default(),
            hidden => line(format!("↓ {}", count(hidden, "more line")), theme.warning),
        };
        self.rule(take(&mut inside, 1), theme.accent, Line::default(), more);
        self.line(inside, ask);
    }

    /// Marks what the search finds among the cells of the area.
    pub fn mark_matches(&mut self, area: Rect) {
        let Some(search) = &self.app.search else { return };
        let marked = inverted(self.theme.leader, self.theme);
        for row in area.intersection(self.buffer.area).rows() {
            let (mut text, mut starts, mut x) = (String::new(), Vec::new(), row.x);
            while x < row.right() {
                let symbol = self.buffer[(x, row.y)].symbol();
                starts.push((text.len(), x));
                text += &search.fold(symbol);
                x += Line::from(symbol).width().max(1) as u16;
            }
            for (at, found) in text.match_indices(&search.needle) {
                for (_, x) in
                    starts.iter().filter(|(byte, _)| (at..at + found.len()).contains(byte))
                {
                    self.buffer[(*x, row.y)].set_style(marked);
                }
            }
        }
    }
}

/// The last of `heights`' items that can be first in view while the view stays full.
pub fn last_top(count: usize, heights_from_end: impl Iterator<Item = usize>, room: u16) -> usize {
    let mut used = 0;
    let fitting = heights_from_end.take_while(|height| {
        used += height;
        used <= usize::from(room)
    });
    count.saturating_sub(fitting.count().max(1))
}
