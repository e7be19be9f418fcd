//! The mouse: it selects, scrolls and copies, unless the agent under it has asked for it.

use ratatui::layout::Position;
use terminput::{MouseButton, MouseEvent, MouseEventKind, ScrollDirection};

use crate::app::open::{Pane, Selection};
use crate::app::{App, Call, Effect};
use crate::model::RouteId;
use crate::panes::{Region, Target};
use crate::protocol::Notice;
use crate::protocol::screen::{Input, LineNumber};

const WHEEL_LINES: isize = 3;

impl App {
    pub(super) fn mouse(&mut self, event: MouseEvent) {
        let point = Position::new(event.column, event.row);
        let region = self.drawn.regions.iter().rfind(|region| region.area.contains(point)).cloned();
        if let Some(notice) = region.as_ref().and_then(|region| self.for_agent(region, event)) {
            return self.effects.push(Effect::Tell(notice));
        }
        match (event.kind, region) {
            (MouseEventKind::Down(MouseButton::Left), Some(region)) => self.click(&region, point),
            (MouseEventKind::Drag(MouseButton::Left), _) => self.drag(point),
            (MouseEventKind::Up(MouseButton::Left), _) => {
                let selection = self.open.as_ref().and_then(|open| open.selection);
                if let Some(Selection { route, from, to }) = selection.filter(|s| s.from != s.to) {
                    self.call(Call::Selection(route, from, to));
                }
            }
            (MouseEventKind::Scroll(ScrollDirection::Up), Some(region)) => {
                self.scroll(region.target, -WHEEL_LINES);
            }
            (MouseEventKind::Scroll(ScrollDirection::Down), Some(region)) => {
                self.scroll(region.target, WHEEL_LINES);
            }
            _ => {}
        }
    }

    /// The event in the agent's own cells, if it is the agent's.
    fn for_agent(&self, region: &Region, event: MouseEvent) -> Option<Notice> {
        let Target::Body(route, Pane::Terminal) = region.target else { return None };
        let open = self.open.as_ref().filter(|open| open.typing && open.selected == route)?;
        let screen = open.screens.get(&route)?;
        let is_wheel = matches!(event.kind, MouseEventKind::Scroll(_));
        let (line, column) = cell(region, Position::new(event.column, event.row));
        let row = line.0.checked_sub(screen.live_top.0)?.try_into().ok()?;
        (screen.wants_mouse || is_wheel && screen.alternate)
            .then_some(Notice::Input(route, Input::Mouse(MouseEvent { column, row, ..event })))
    }

    fn click(&mut self, region: &Region, point: Position) {
        self.toast = None;
        let under = self.drawn.regions.iter().rev().filter(|region| region.area.contains(point));
        let place = under
            .map(|region| region.target)
            .find(|target| !matches!(target, Target::Picture | Target::Lens | Target::Table));
        match place {
            Some(Target::Task(task)) => self.open_task(task),
            Some(Target::Part(place)) if self.playhead.is_none() => {
                self.open.iter_mut().for_each(|open| open.part = place);
                self.open_listed();
            }
            Some(Target::Route(route)) => self.focus(route, None),
            Some(Target::Title(route, pane) | Target::Body(route, pane)) => {
                self.focus(route, Some(pane));
            }
            _ => {}
        }
        self.click_comparison(region, point);
        let Some(open) = &mut self.open else { return };
        let at = cell(region, point);
        open.selection = match region.target {
            Target::Body(route, Pane::Terminal) => Some(Selection { route, from: at, to: at }),
            _ => None,
        };
    }

    fn focus(&mut self, route: RouteId, pane: Option<Pane>) {
        let Some(open) = &self.open else { return };
        let pane = pane.unwrap_or(open.pane);
        if (route, pane) != (open.selected, open.pane) {
            self.set_typing(false);
        }
        if let Some(open) = &mut self.open {
            (open.selected, open.chosen, open.pane) = (route, true, pane);
        }
    }

    /// Dragging past the pane's edge scrolls it.
    fn drag(&mut self, point: Position) {
        let Some(selection) = self.open.as_ref().and_then(|open| open.selection) else { return };
        let target = Target::Body(selection.route, Pane::Terminal);
        let Some(area) = self.drawn.region(target).map(|region| region.area) else { return };
        if !(area.top()..area.bottom()).contains(&point.y) {
            self.scroll(target, if point.y < area.top() { -1 } else { 1 });
        }
        if let (Some(open), Some(region)) = (&mut self.open, self.drawn.region(target)) {
            open.selection = Some(Selection { to: cell(region, point), ..selection });
        }
    }
}

/// The terminal's cell that is nearest to the point.
fn cell(region: &Region, point: Position) -> (LineNumber, u16) {
    let area = region.area;
    let row = point.y.saturating_sub(area.y).min(area.height.saturating_sub(1));
    let column = point.x.saturating_sub(area.x).min(area.width.saturating_sub(1));
    (LineNumber(region.top as u64 + u64::from(row)), column)
}
