//! Moves about the compare screen: its views, its columns and its pictures.

use ratatui::layout::Position;

use crate::app::App;
use crate::app::commands::{Look, Scope};
use crate::app::compare::{Lens, Stage, View};
use crate::panes::{Region, Target};

/// Each step encodes every picture again, so a key goes further than in text.
const LINES_PER_STEP: isize = 3;

impl App {
    pub(super) fn look(&mut self, look: Look) {
        match look {
            Look::NextView => self.turn_view(1),
            Look::PreviousView => self.turn_view(-1),
            Look::Closer => self.with_lens(|lens, stage| lens.zoom(stage, true)),
            Look::Further => self.with_lens(|lens, stage| lens.zoom(stage, false)),
            Look::PanLeft => self.with_lens(|lens, stage| lens.pan(stage, -stride(stage), 0)),
            Look::PanRight => self.with_lens(|lens, stage| lens.pan(stage, stride(stage), 0)),
            Look::Blink => self.switch(|lens| &mut lens.blink),
            Look::Marks => self.switch(|lens| &mut lens.bare),
            Look::Pair => {
                if let Some(compare) = self.open.as_mut().map(|open| &mut open.compare) {
                    compare.lens.pair = !compare.lens.pair || compare.view != View::Pictures;
                    compare.view = View::Pictures;
                }
            }
            Look::PreviousFile => self.turn_file(false),
            Look::NextFile => self.turn_file(true),
            Look::Against => self.turn_against(),
            Look::Split => self.toggle_split(),
            Look::Comment => self.begin_comment(),
            Look::Take => self.begin_graft(),
        }
    }

    fn turn_view(&mut self, step: isize) {
        let Some(open) = &mut self.open else { return };
        let Some(views) = open.run().map(View::all) else { return };
        let now = views.iter().position(|view| *view == open.compare.view).unwrap_or(0);
        open.compare.view = views[(now + views.len()).saturating_add_signed(step) % views.len()];
    }

    /// Steps over routes that share a column.
    pub(super) fn turn_column(&mut self, step: isize) {
        let Some((run, route)) = self.route() else { return };
        let columns = run.columns();
        let now = columns.iter().position(|column| column.ids.contains(&route.id)).unwrap_or(0);
        let next = (now + columns.len()).saturating_add_signed(step) % columns.len();
        self.select(columns[next].route.id.index.into());
    }

    /// Where the pictures have no room beside the evidence, their keys lead to their own view.
    fn with_lens(&mut self, change: impl FnOnce(&mut Lens, &Stage)) {
        let Some(open) = &mut self.open else { return };
        match &self.drawn.wanted.stage {
            Some(stage) => change(&mut open.compare.lens, stage),
            None if self.drawn.wanted.plates.is_none() => open.compare.view = View::Pictures,
            None => {}
        }
    }

    fn switch(&mut self, setting: fn(&mut Lens) -> &mut bool) {
        let Some(compare) = self.open.as_mut().map(|open| &mut open.compare) else { return };
        *setting(&mut compare.lens) ^= true;
        if self.drawn.wanted.plates.is_none() {
            compare.view = View::Pictures;
        }
    }

    /// False if the target is none of this screen's own.
    pub(super) fn scroll_comparison(&mut self, target: Target, lines: isize) -> bool {
        match target {
            Target::Lens => {
                let lines = if lines.unsigned_abs() == 1 { lines * LINES_PER_STEP } else { lines };
                self.with_lens(|lens, stage| lens.pan(stage, 0, lines));
            }
            Target::Code | Target::Band(_) => {
                self.move_cursor(|at| at.saturating_add_signed(lines))
            }
            Target::File(_) => self.turn_file(lines > 0),
            _ => return false,
        }
        true
    }

    pub(super) fn click_comparison(&mut self, region: &Region, point: Position) {
        let (column, line) = (point.x - region.area.x, point.y - region.area.y);
        match (region.target, &mut self.open) {
            (Target::View(view), Some(open)) => open.compare.view = view,
            (Target::Lens, _) => self.with_lens(|lens, stage| lens.point(stage, column, line)),
            (Target::Band(band), _) => self.move_cursor(|_| band),
            (Target::File(place), _) => self.open_file(place),
            _ => {}
        }
    }

    /// Whether the pictures are taking turns with the base's.
    pub fn is_blinking(&self) -> bool {
        let blinks = self.open.as_ref().is_some_and(|open| open.compare.lens.blink);
        blinks && self.drawn.wanted.stage.is_some() && self.scope().contains(Scope::PICTURES)
    }
}

fn stride(stage: &Stage) -> isize {
    stage.room.width.div_ceil(4) as isize
}
