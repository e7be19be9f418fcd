//! Dialogs: the box that they share, and prompts.

use ratatui::layout::{Constraint, Rect};
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};

use super::canvas::{Canvas, GUTTER, take};
use super::text::{bold, line, wrap};
use super::{confirm, help, palette, words};
use crate::app::layer::{Field, Layer, Prompt, Purpose};

const WIDTH: u16 = 80;
const EDITOR_ROWS: usize = 8;

pub fn draw(canvas: &mut Canvas, layer: &Layer) {
    // A theme is judged by the screen behind the palette.
    if !canvas.app.themes.is_trying_on() {
        fade(canvas);
    }
    match layer {
        Layer::Prompt(asked) => prompt(canvas, asked),
        Layer::Confirm(form) => confirm::draw(canvas, form),
        Layer::Palette(state) => palette::draw(canvas, state),
        Layer::Help { top } => help::draw(canvas, *top),
        Layer::Compare | Layer::Pager(_) | Layer::Stats { .. } => {}
    }
}

/// Moves all that is drawn most of the way towards the background.
fn fade(canvas: &mut Canvas) {
    let theme = canvas.theme;
    let faded = |colour, otherwise| match (colour, theme.background) {
        (Color::Rgb(r, g, b), Color::Rgb(back_r, back_g, back_b)) => {
            let mix = |own: u8, back: u8| ((u16::from(own) * 2 + u16::from(back) * 3) / 5) as u8;
            Color::Rgb(mix(r, back_r), mix(g, back_g), mix(b, back_b))
        }
        _ => otherwise,
    };
    for cell in &mut canvas.buffer.content {
        (cell.fg, cell.bg) = (faded(cell.fg, theme.border), faded(cell.bg, theme.background));
        if theme.background == Color::Reset {
            cell.modifier = Modifier::DIM;
        }
    }
}

/// The cells that a dialog has for a line of text.
pub fn text_width(canvas: &Canvas) -> usize {
    usize::from(WIDTH.min(canvas.buffer.area.width).saturating_sub(2 * GUTTER))
}

/// Opens a box for so many rows, with keys on its lower border, and returns those rows.
pub fn open(canvas: &mut Canvas, title: &str, rows: usize, keys: &[(&str, &str)]) -> Rect {
    open_sized(canvas, title, (WIDTH, rows), keys)
}

pub fn open_sized(
    canvas: &mut Canvas,
    title: &str,
    (width, rows): (u16, usize),
    keys: &[(&str, &str)],
) -> Rect {
    let (theme, mut window) = (canvas.theme, canvas.buffer.area);
    let spare = usize::from(window.height).saturating_sub(rows + 2);
    // A blank row above and below, where there is room.
    let margin = usize::from(spare >= 2);
    take(&mut window, (spare - 2 * margin) * 2 / 5);
    let area = take(&mut window, rows + 2 + 2 * margin);
    let area = area.centered_horizontally(Constraint::Length(width));
    Clear.render(area, canvas.buffer);
    canvas.buffer.set_style(area, Style::new().fg(theme.text).bg(theme.dialog));
    let mut inside = canvas.frame(area, theme.accent, bold(title, theme.strong), Line::default());
    let keys = keys.iter().map(|(key, what)| words::hint(key, what, theme));
    let bottom = Rect { y: area.bottom().saturating_sub(1), height: 1, ..area };
    canvas.titles(bottom, Line::default(), words::joined(keys, "  ", theme));
    take(&mut inside, margin);
    take(&mut inside, rows)
}

pub fn field(canvas: &mut Canvas, area: Rect, field: &Field, focused: bool, placeholder: &str) {
    let area = area.intersection(canvas.buffer.area);
    if area.is_empty() {
        return;
    }
    canvas.buffer.set_style(area, Style::new().fg(canvas.theme.strong));
    field.editor.render(area, canvas.buffer);
    if field.editor.is_empty() {
        canvas.line(area, &line(placeholder, canvas.theme.muted));
    }
    if !focused {
        canvas.buffer.set_style(area, Style::new().remove_modifier(Modifier::REVERSED));
    }
}

fn prompt(canvas: &mut Canvas, prompt: &Prompt) {
    let (title, placeholder, rows, accept) = match &prompt.purpose {
        Purpose::NewTask => (
            "New task".into(),
            "What should change? The first line is the title.",
            EDITOR_ROWS,
            "review",
        ),
        Purpose::Feedback(route) => {
            (format!("Feedback for {route}"), "What should the agent do next?", EDITOR_ROWS, "send")
        }
        Purpose::Comment(spot) => {
            (format!("Comment on {}:{}", spot.path, spot.line), "Empty: no comment", 3, "keep")
        }
        Purpose::Comments(route) => (format!("Comments for {route}"), "", 2 * EDITOR_ROWS, "send"),
        Purpose::Graft(graft) => {
            (format!("Take {} from {} into", graft.paths[0], graft.from), "A route", 1, "take")
        }
        Purpose::Decline => {
            ("Decline this task".into(), "Why? It goes into the ledger", 1, "decline")
        }
        Purpose::Agents | Purpose::Search => {
            ("Agents, one for each route".into(), "Empty: those of the settings", 1, "accept")
        }
    };
    let problem = prompt.problem.iter().map(|problem| words::problem(problem, canvas.theme));
    let problem: Vec<_> = problem.flat_map(|text| wrap(&text, text_width(canvas), 2)).collect();
    let mut keys = vec![("Enter", if prompt.sent { "sending…" } else { accept }), ("Esc", "leave")];
    if rows > 1 {
        keys.insert(1, ("Ctrl+J", "new line"));
    }
    let mut inside = open(canvas, &title, rows + problem.len(), &keys);
    field(canvas, take(&mut inside, rows), &prompt.field, !prompt.sent, placeholder);
    canvas.lines(inside, &problem);
}
