//! Every file that any route changed, and which routes agree on it.

use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::app::compare::Reading;
use crate::model::Survey;
use crate::panes::canvas::{Canvas, Target};
use crate::panes::text::line;

pub fn height(survey: &Survey) -> usize {
    survey.files.len() + usize::from(survey.unlisted > 0)
}

/// Those that the diff in view lacks are dimmed.
pub fn draw(canvas: &mut Canvas, area: Rect, survey: &Survey, reading: Option<&Reading>) {
    let (theme, room) = (canvas.theme, usize::from(area.height));
    let shown = Vec::from_iter(reading.into_iter().flat_map(Reading::paths));
    let current = reading.and_then(|reading| reading.file(reading.cursor));
    let current =
        current.and_then(|(now, _)| survey.files.iter().position(|it| it.path == now.path));
    let top =
        current.unwrap_or(0).saturating_sub(room / 2).min(height(survey).saturating_sub(room));
    for (row, place) in area.rows().zip(top..height(survey)) {
        let Some(file) = survey.files.get(place) else {
            return canvas.line(row, &line(format!("and {} more", survey.unlisted), theme.muted));
        };
        let tone = if survey.all_agree(file) { theme.good } else { theme.muted };
        let agreement = line(survey.agreement(file), tone);
        let colour = if shown.contains(&file.path.as_str()) { theme.strong } else { theme.muted };
        if current == Some(place) {
            canvas.highlight(row);
        }
        let width = usize::from(row.width).saturating_sub(agreement.width() + 1);
        canvas.ends(row, &line(ending(&file.path, width), colour), &agreement);
        canvas.clickable(row, Target::File(place));
    }
}

/// A path's end says more than its start.
fn ending(path: &str, width: usize) -> String {
    let fits = |text: &str, width| Line::from(text).width() <= width;
    let mut ends = path.match_indices('/').map(|(at, _)| &path[at..]);
    match ends.clone().find(|end| fits(end, width.saturating_sub(1))).or(ends.next_back()) {
        Some(end) if !fits(path, width) => format!("…{end}"),
        _ => path.into(),
    }
}
