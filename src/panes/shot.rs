//! A screenshot, with the defects that were measured in it.

use ratatui::layout::Rect;
use ratatui::style::Color;
use ratatui::text::Line;
use ratatui::widgets::Widget;
use ratatui_image::Image;
use ratatui_image::protocol::Protocol;

use super::canvas::{Canvas, Region, Target, padded, take};
use super::route::Subject;
use super::text::{Text, first_rows, line, paragraphs, span, wrap};
use super::words;
use crate::app::Theme;
use crate::app::open::{Open, Pane, Scene};
use crate::app::picture::{Framing, Graphics};
use crate::model::{Area, Finding, MeasureStep, Measures, Run, Shot, count, one_line, plain};

/// A picture is worth this many rows, where there are any to spare.
const PICTURE_ROWS: usize = 26;
const MAX_DETAIL_CHARS: usize = 300;

pub fn scene_name(scene: &Scene) -> String {
    format!("{} {}×{}", scene.page, scene.viewport.width, scene.viewport.height)
}

/// A count of findings, which is a failure if a new one is of a kind that fails.
fn findings<'a>(
    all: impl Iterator<Item = (&'a Shot, &'a Finding)>,
    run: &Run,
    theme: &Theme,
) -> Text {
    let (old, new): (Vec<_>, Vec<_>) = all.partition(|(s, f)| run.baseline.has_finding(s, f));
    let fails = new.iter().any(|(_, finding)| finding.kind.fails());
    match (old.len(), new.len()) {
        (0, 0) => line("✓ clean", theme.good),
        (old, 0) => line(format!("▲ {}", count(old, "old defect")), theme.warning),
        (_, new) if !fails => line(format!("▲ {}", count(new, "new defect")), theme.warning),
        (_, new) => line(format!("✗ {}", count(new, "new defect")), theme.bad),
    }
}

/// All of a route's shots, in a word or two.
pub fn verdict(subject: Subject) -> Text {
    let Subject { run, route, theme, .. } = subject;
    match route.evidence.as_ref().map(|evidence| &evidence.measures) {
        _ if run.plan.shots.is_none() => line("none", theme.muted),
        Some(_) if subject.is_stale() => line("stale", theme.muted),
        Some(measures) if measures.camera_fault.is_some() => line("▲ camera error", theme.warning),
        Some(measures) if measures.step == Some(MeasureStep::Shots) && !route.is_at_rest() => {
            line("shooting…", theme.busy)
        }
        Some(measures) if measures.complete && !measures.shots.is_empty() => {
            findings(measures.findings(), run, theme)
        }
        _ => line("not taken", theme.muted),
    }
}

pub fn summary(subject: Subject) -> Text {
    let Subject { open, run, route, theme, .. } = subject;
    let shown = route.evidence.as_ref().zip(open.shown_scene());
    let Some((evidence, scene)) = shown else { return verdict(subject) };
    let Some(shot) = scene.shot(&evidence.measures) else { return verdict(subject) };
    let name = line(scene_name(&scene), theme.text);
    if subject.is_stale() {
        return words::joined([verdict(subject), name], " · ", theme);
    }
    let here = findings(shot.findings.iter().map(|finding| (shot, finding)), run, theme);
    let elsewhere = match evidence.measures.findings().count() - shot.findings.len() {
        0 => Line::default(),
        others => line(format!("{others} in other shots"), theme.warning),
    };
    words::joined([here, name, elsewhere], " · ", theme)
}

pub fn wants(subject: Subject, width: usize) -> usize {
    let Some(evidence) = &subject.route.evidence else { return 0 };
    let view = View::of(subject, &evidence.measures);
    view.caption(width).len() + view.shot().map_or(0, |_| PICTURE_ROWS)
}

pub fn draw(canvas: &mut Canvas, area: Rect, subject: Subject) {
    canvas.clickable(area, Target::Body(subject.route.id, Pane::Shot));
    if let Some(evidence) = &subject.route.evidence {
        View::of(subject, &evidence.measures).draw(canvas, area);
    }
}

/// The shown scene in one set of measures: a route's, or the base's.
pub struct View<'a> {
    pub open: &'a Open,
    pub run: &'a Run,
    pub measures: &'a Measures,
    pub stale: bool,
    pub theme: &'a Theme,
}

impl<'a> View<'a> {
    pub fn of(subject: Subject<'a>, measures: &'a Measures) -> Self {
        let Subject { open, run, theme, .. } = subject;
        Self { open, run, measures, stale: subject.is_stale(), theme }
    }

    fn shot(&self) -> Option<&'a Shot> {
        self.open.shown_scene()?.shot(self.measures)
    }

    /// Red for a finding that fails the route.
    fn colour(&self, shot: &Shot, finding: &Finding) -> Color {
        let fails = finding.kind.fails() && !self.run.baseline.has_finding(shot, finding);
        if fails { self.theme.bad } else { self.theme.warning }
    }

    pub fn marks(&self) -> Vec<(Area, Color)> {
        let Some(shot) = self.shot() else { return Vec::new() };
        shot.findings.iter().filter_map(|it| Some((it.area?, self.colour(shot, it)))).collect()
    }

    pub fn caption(&self, width: usize) -> Vec<Text> {
        let theme = self.theme;
        let tone = |colour| if self.stale { theme.muted } else { colour };
        let fault = self.measures.camera_fault.iter();
        let mut rows: Vec<_> = fault
            .flat_map(|fault| paragraphs(&plain(fault.text()), tone(theme.warning), width))
            .collect();
        let Some(shot) = self.shot() else { return rows };
        for finding in &shot.findings {
            let kind = finding.kind.word();
            let kind = match self.run.baseline.has_finding(shot, finding) {
                _ if std::ptr::eq(self.measures, &self.run.baseline) => span(kind, theme.warning),
                true => span(format!("old {kind}"), tone(theme.warning)),
                false => span(format!("new {kind}"), tone(self.colour(shot, finding))),
            };
            let detail =
                span(format!(": {}", one_line(&finding.detail, MAX_DETAIL_CHARS)), theme.muted);
            rows.extend(wrap(&Line::from(vec![kind, detail]), width, 0));
        }
        rows
    }

    /// The rows of text under every column's picture, so that all pictures are framed alike.
    fn caption_rows(&self, width: usize) -> usize {
        let routes = self.run.routes.iter().filter_map(|route| route.evidence.as_ref());
        let all = routes.map(|evidence| &evidence.measures).chain([self.measures]);
        all.map(|measures| View { measures, ..*self }.caption(width).len()).max().unwrap_or(0)
    }

    pub fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        let (width, height) = (usize::from(area.width), usize::from(area.height));
        let Some(shot) = self.shot() else {
            return canvas.lines(area, &first_rows(self.caption(width), height, width));
        };
        // Findings that would crowd the picture are not wrapped, but cut to one row each.
        let most = (height / 5).max(1);
        let wrapped_at = if self.caption_rows(width) <= most { width } else { usize::MAX };
        let caption_rows = self.caption_rows(wrapped_at).min(most);
        let room = take(&mut area, height.saturating_sub(caption_rows));
        canvas.lines(area, &first_rows(self.caption(wrapped_at), caption_rows, width));
        if !room.is_empty() {
            picture(canvas, room, self.framing(shot, room, canvas.app.graphics));
        }
    }

    fn framing(&self, shot: &Shot, room: Rect, graphics: Graphics) -> Framing {
        let alike = |other: &&Shot| other.page == shot.page && other.viewport == shot.viewport;
        let mut findings = self.open.shots().filter(alike).flat_map(|shot| &shot.findings);
        let marks = self.marks();
        let own_new =
            marks.iter().find(|(_, colour)| *colour == self.theme.bad).map(|(area, _)| *area);
        Framing {
            file: shot.file.clone(),
            room: room.as_size(),
            graphics,
            focus: own_new.or_else(|| findings.find_map(|finding| finding.area)),
            marks,
            pan: self.open.pan,
            stale: self.stale,
            background: self.theme.backdrop,
        }
    }
}

fn picture(canvas: &mut Canvas, room: Rect, framing: Framing) {
    let pictures = &canvas.app.pictures;
    // While this framing is being made, an earlier one that fits stands in for it.
    let stands_in = |other: &Framing| {
        let fits = other.room.width <= room.width && other.room.height <= room.height;
        fits && (&other.file, other.stale, other.graphics)
            == (&framing.file, framing.stale, framing.graphics)
    };
    let earlier = || pictures.iter().find(|(other, _)| stands_in(other)).map(|(_, made)| made);
    match pictures.get(&framing).or_else(earlier) {
        None => canvas.pending(room),
        Some(Err(problem)) => canvas.problem(room, problem),
        Some(Ok(picture)) => {
            if !canvas.covered || matches!(picture.cells, Protocol::Halfblocks(_)) {
                let margin = room.width.saturating_sub(picture.cells.size().width) / 2;
                Image::new(&picture.cells).render(padded(room, margin), canvas.buffer);
            }
            let top = framing.pan.unwrap_or(picture.pan).min(picture.max_pan);
            let (target, reach) = (Target::Picture, 0..=picture.max_pan);
            canvas.drawn.regions.push(Region { area: room, target, top, reach });
        }
    }
    canvas.drawn.pictures.push(framing);
}
