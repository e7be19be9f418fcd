//! Remembers the cells that the person's terminal shows, and sends it those that differ.
//!
//! ratatui's own terminal compares whole frames only, which costs ten times what a few rows do.

use ratatui::backend::Backend;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

#[derive(Default)]
pub struct Painter {
    shown: Buffer,
    next: Buffer,
}

impl Painter {
    pub fn whole<B: Backend, T>(
        &mut self,
        backend: &mut B,
        draw: impl FnOnce(&mut Buffer) -> T,
    ) -> Result<T, B::Error> {
        let area = Rect::from((Position::ORIGIN, backend.size()?));
        if area != self.shown.area {
            backend.clear()?;
            (self.shown, self.next) = (Buffer::empty(area), Buffer::empty(area));
        }
        self.next.reset();
        let drawn = draw(&mut self.next);
        backend.draw(self.shown.diff_iter(&self.next))?;
        std::mem::swap(&mut self.shown, &mut self.next);
        Ok(drawn)
    }

    /// Each buffer is a part of one row of the last whole frame.
    pub fn rows<B: Backend>(&mut self, backend: &mut B, rows: &[Buffer]) -> Result<(), B::Error> {
        let mut replace = |row: &Buffer| {
            let start = self.shown.index_of(row.area.x, row.area.y);
            let cells = self.shown.content[start..].iter_mut().zip(&row.content);
            let content = cells.map(|(old, new)| std::mem::replace(old, new.clone())).collect();
            Buffer { area: row.area, content }
        };
        let old: Vec<_> = rows.iter().map(&mut replace).collect();
        backend.draw(old.iter().zip(rows).flat_map(|(old, new)| old.diff_iter(new)))
    }
}
