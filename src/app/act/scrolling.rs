//! Scrolls whatever has the focus.

use crate::app::App;
use crate::app::commands::Scope;
use crate::app::layer::Layer;
use crate::app::open::Pane;
use crate::panes::Target;

impl App {
    pub(super) fn focused(&self) -> Target {
        match &self.open {
            Some(open) if self.scope().contains(Scope::ROUTES) => match open.pane {
                Pane::Shot => Target::Picture,
                pane => Target::Body(open.selected, pane),
            },
            _ if self.scope().contains(Scope::COMPARE) => self.drawn.focus.unwrap_or(Target::Table),
            _ => Target::Page,
        }
    }

    /// `lines` turns the height of a page into the distance.
    pub(super) fn scroll_focused(&mut self, lines: fn(isize) -> isize) {
        let target = self.focused();
        let height = self.drawn.region(target).map_or(0, |region| region.area.height);
        self.scroll(target, lines((height as isize - 1).max(1)));
    }

    pub(super) fn scroll(&mut self, target: Target, lines: isize) {
        if self.scroll_comparison(target, lines) {
            return;
        }
        if self.scope() == Scope::LIST && !self.is_welcoming() {
            let last = self.listed().len().saturating_sub(1);
            let place = self.list_position().saturating_add_signed(lines).min(last);
            self.cursor = self.listed().get(place).map(|task| task.id);
        } else if let (true, Some(open)) = (self.scope().contains(Scope::PARTS), &mut self.open) {
            let last = open.run().map_or(0, |run| run.parts.len().saturating_sub(1));
            open.part = open.part.saturating_add_signed(lines).min(last);
        } else if let Some(region) = self.drawn.region(target) {
            let reach = &region.reach;
            let top = region.top.saturating_add_signed(lines).min(*reach.end()).max(*reach.start());
            let at_end = top == *reach.end();
            self.scroll_to(target, top, at_end);
        }
    }

    /// At their end, terminals and pagers go on following what is added.
    pub(super) fn scroll_to(&mut self, target: Target, top: usize, at_end: bool) {
        // Several keys may come before the next frame.
        for region in self.drawn.regions.iter_mut().filter(|region| region.target == target) {
            region.top = top;
        }
        if let Some(pager) = self.pager() {
            pager.top = (!at_end).then_some(top);
            return;
        }
        if let Some(Layer::Stats { top: first, .. }) = self.layers.last_mut() {
            return *first = top;
        }
        let Some(open) = &mut self.open else { return self.welcome.top = top };
        match target {
            Target::Body(route, Pane::Terminal) if at_end => {
                open.scrolled.remove(&(route, Pane::Terminal));
            }
            Target::Body(route, pane) => drop(open.scrolled.insert((route, pane), top)),
            Target::Picture => open.pan = Some(top),
            Target::Table => open.compare.top = top,
            _ => open.approval.top = top,
        }
    }
}
