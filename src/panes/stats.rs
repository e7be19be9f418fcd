//! How each agent, gate and critic has done.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::canvas::{Canvas, Target};
use super::text::{bold, line, wrap};
use super::words;
use crate::app::commands::Action;
use crate::model::{Problem, Stats, aligned};

pub fn draw(canvas: &mut Canvas, area: Rect, stats: Option<&Result<Stats, Problem>>, top: usize) {
    let theme = canvas.theme;
    let title = bold("Statistics", theme.strong);
    let inside = canvas.frame(area, theme.accent, title, Line::default());
    let lines = match stats {
        None => vec![line("…", theme.muted)],
        Some(Err(problem)) => wrap(&words::problem(problem, theme), inside.width.into(), 2),
        Some(Ok(stats)) => {
            let mut lines = vec![line(stats.headline(), theme.strong)];
            if stats.tasks == 0 {
                let headline = lines.remove(0);
                lines.push(words::offer(headline, Action::NewTask, "writes one", canvas.app));
            }
            for table in stats.tables() {
                let mut rows = aligned(&table).into_iter();
                let heading = rows.next().map(|heading| bold(heading, theme.accent));
                lines.extend([Line::default()].into_iter().chain(heading));
                lines.extend(rows.map(|row| line(row, theme.text)));
            }
            lines
        }
    };
    canvas.scrolled(inside, Target::Page, top, &lines);
}
