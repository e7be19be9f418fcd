//! One scene in every column: the same part of each page, at the same scale.

use std::sync::Arc;

use ratatui::layout::{Rect, Size};
use ratatui::text::Line;
use ratatui::widgets::Widget;
use ratatui_image::Image;
use ratatui_image::protocol::Protocol;

use super::divide;
use super::grid::Grid;
use crate::app::Theme;
use crate::app::commands::Action;
use crate::app::compare::{Lineup, Mark, Plates, Stage};
use crate::app::open::Scene;
use crate::model::{Area, Shot, count};
use crate::panes::canvas::{Canvas, Target, take};
use crate::panes::shot::{self, View};
use crate::panes::text::{Text, first_rows, line};
use crate::panes::words;

/// One column's shot. `view` is `None` where there is no evidence about the present files.
struct Panel<'a> {
    view: Option<View<'a>>,
    shot: Option<&'a Shot>,
}

/// `rule` is the row that names the scene.
pub fn draw(canvas: &mut Canvas, rule: Rect, mut area: Rect, grid: &Grid) {
    let (app, theme, Grid { open, run, .. }) = (canvas.app, canvas.theme, grid);
    let Some(scene) = open.shown_scene() else {
        let text = line("There is no shot yet; they are taken after the gates", theme.muted);
        return canvas.centred(area, &[words::offer(text, Action::Back, "goes back", app)]);
    };
    let evidence = grid.slots.iter().map(|slot| slot.column.route.current_evidence());
    let measures =
        [Some(&run.baseline)].into_iter().chain(evidence.map(|it| it.map(|it| &it.measures)));
    let panels = Vec::from_iter(measures.map(|measures| Panel {
        view: measures.map(|measures| View { open, run, measures, stale: false, theme }),
        shot: measures.and_then(|measures| scene.shot(measures)),
    }));
    let files = Vec::from_iter(panels.iter().map(|panel| Some(panel.shot?.file.clone())));
    let plates = app.stock.plates.get(&files);
    canvas.drawn.wanted.plates = Some(files);
    canvas.drawn.focus = Some(Target::Lens);

    let decoded = plates.and_then(|plates| plates.as_ref().ok());
    captions(canvas, &mut area, grid, &panels, decoded.map(Arc::as_ref));
    let mut facts = vec![title(grid, &scene, theme)];
    match plates {
        _ if area.is_empty() || grid.base.width == 0 => {}
        None => canvas.pending(area),
        Some(Err(problem)) => canvas.problem(area, problem),
        Some(Ok(plates)) => facts.extend(line_up(canvas, area, grid, &panels, plates)),
    }
    divide(canvas, grid.spanned(rule), words::joined(facts, " · ", theme));
}

fn title(grid: &Grid, scene: &Scene, theme: &Theme) -> Text {
    let scenes = grid.open.scenes();
    let place = scenes.iter().position(|other| other == scene).unwrap_or(0) + 1;
    let parts = [
        line(shot::scene_name(scene), theme.strong),
        line(format!("{place} of {}", scenes.len()), theme.muted),
    ];
    words::joined(parts, " · ", theme)
}

/// Above the pictures, and as tall in every column, so that those start on one line.
fn captions(
    canvas: &mut Canvas,
    area: &mut Rect,
    grid: &Grid,
    panels: &[Panel],
    plates: Option<&Plates>,
) {
    let (theme, width) = (canvas.theme, usize::from(grid.base.width));
    let findings =
        |panel: &Panel| panel.view.iter().flat_map(|view| view.caption(usize::MAX)).collect();
    let findings: Vec<Vec<Text>> = panels.iter().map(findings).collect();
    let most = (usize::from(area.height) / 6).max(1);
    let height = findings.iter().map(|rows| rows.len() + 1).max().unwrap_or(1).min(most);
    let rows = take(area, height);
    for (place, (area, mut lines)) in grid.across(rows).zip(findings).enumerate() {
        lines.extend(match plates.and_then(|plates| plates.changes[place].as_deref()) {
            _ if panels[place].shot.is_none() => Some(line("no shot of these files", theme.muted)),
            Some([]) => Some(line("the same pixels as the base", theme.muted)),
            Some(regions) => Some(line(count(regions.len(), "changed region"), theme.accent)),
            None => None,
        });
        canvas.lines(area, &first_rows(lines, height, width));
    }
}

/// Returns what there is to say about the way that they are shown.
fn line_up(
    canvas: &mut Canvas,
    area: Rect,
    grid: &Grid,
    panels: &[Panel],
    plates: &Arc<Plates>,
) -> Vec<Text> {
    let (app, theme, lens) = (canvas.app, canvas.theme, grid.open.compare.lens);
    let marks = Vec::from_iter(panels.iter().zip(&plates.changes).map(|(panel, changes)| {
        let changes = changes.iter().flatten().map(|&area| (area, theme.accent));
        Vec::from_iter(changes.chain(panel.view.iter().flat_map(View::marks)))
    }));
    let (room, graphics) = (Size::new(grid.base.width, area.height), app.graphics);
    let stage = Stage { plates: Arc::clone(plates), room, graphics, focus: focus(&marks, theme) };
    // A mark that came and went would hide what the blinking is to show.
    let marks = if lens.bare || lens.blink { vec![Vec::new(); panels.len()] } else { marks };
    let lineup = Lineup {
        plates: Arc::clone(plates),
        aim: lens.aim(&stage),
        graphics,
        marks,
        background: theme.backdrop,
    };

    // While this lineup is being made, an earlier one that fits stands in for it.
    let fits = |picture: &Protocol| {
        picture.size().width <= room.width && picture.size().height <= room.height
    };
    let made = app.stock.lineups.get(&lineup).or_else(|| {
        let mut earlier = app.stock.lineups.iter().filter(|(other, made)| {
            Arc::ptr_eq(&other.plates, plates)
                && other.graphics == graphics
                && made.iter().flatten().flatten().all(fits)
        });
        earlier.next().map(|(_, made)| made)
    });
    let shows_base = lens.blink && app.is_off_beat() && panels[0].shot.is_some();
    match made {
        None => canvas.pending(area),
        Some(Err(problem)) => canvas.problem(area, problem),
        Some(Ok(pictures)) => {
            for (room, own) in grid.across(area).zip(pictures) {
                let base = pictures[0].as_ref().filter(|_| shows_base);
                let Some(picture) = own.as_ref().map(|own| base.unwrap_or(own)) else { continue };
                if !canvas.covered || matches!(picture, Protocol::Halfblocks(_)) {
                    Image::new(picture).render(room, canvas.buffer);
                }
                canvas.clickable(room, Target::Lens);
            }
        }
    }
    let scale = line(format!("{:.0}%", lineup.aim.scale * 100.0), theme.muted);
    let beat = if shows_base { "blinking: the base " } else { "blinking: the route" };
    (canvas.drawn.wanted.lineup, canvas.drawn.wanted.stage) = (Some(lineup), Some(stage));
    vec![scale, if lens.blink { line(beat, theme.leader) } else { Line::default() }]
}

/// A defect that fails a route, or else any defect, or else a change.
fn focus(marks: &[Vec<Mark>], theme: &Theme) -> Option<Area> {
    let first = |wanted| marks.iter().flatten().find(|(_, colour)| *colour == wanted);
    [theme.bad, theme.warning, theme.accent].into_iter().find_map(first).map(|(area, _)| *area)
}
