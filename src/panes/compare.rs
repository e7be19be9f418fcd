//! The base and the routes in aligned columns: their facts, and under those their pictures.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::canvas::{Canvas, Target, take};
use super::route::Subject;
use super::shot::{self, View};
use super::text::{Text, cell, line, span};
use super::{gates, words};
use crate::app::Theme;
use crate::app::open::{Open, Pane};
use crate::model::{GateResult, Run, count};

const MIN_COLUMN_WIDTH: u16 = 26;
const MAX_LABEL_WIDTH: usize = 14;

/// A row of the comparison.
struct Fact {
    label: String,
    base: Text,
    routes: Vec<Text>,
}

pub fn draw(canvas: &mut Canvas, area: Rect, open: &Open, run: &Run) {
    let theme = canvas.theme;
    let subjects: Vec<_> =
        run.routes.iter().map(|route| Subject { open, run, route, theme }).collect();
    let facts = facts(run, &subjects, theme);
    let labels = facts.iter().map(|fact| Line::from(&*fact.label).width()).max().unwrap_or(0);
    let labels = labels.min(MAX_LABEL_WIDTH) + 2;

    // The base stays, and the routes that do not fit come into view as they are selected.
    let shown =
        usize::from(area.width / MIN_COLUMN_WIDTH).saturating_sub(1).clamp(1, subjects.len());
    let first = (usize::from(open.selected.index) + 1).saturating_sub(shown);
    let columns = Layout::horizontal(vec![Constraint::Fill(1); shown + 1]).split(area);
    let scene = open.shown_scene().map(|scene| line(shot::scene_name(&scene), theme.text));

    for (place, &column) in columns.iter().enumerate() {
        let route = place.checked_sub(1).map(|place| first + place);
        let subject = route.map(|route| subjects[route]);
        let border = subject.map_or(theme.border, Subject::border);
        let title = subject.map_or(span("base", theme.text).bold().into(), Subject::name);
        let more = match route {
            Some(route) if place == shown && route + 1 < subjects.len() => line("→", theme.accent),
            Some(_) if place == 1 && first > 0 => line("←", theme.accent),
            _ => Line::default(),
        };
        let mut inside = canvas.frame(column, border, title, more);
        for fact in &facts {
            // The labels of the rows in which routes differ stand out.
            let differs = fact.routes.iter().any(|value| *value != fact.routes[0]);
            let label = span(&fact.label, if differs { theme.strong } else { theme.muted });
            let is_labelled = route.is_none() || column.width >= 2 * MIN_COLUMN_WIDTH - 8;
            let mut row = Line::from(if is_labelled { cell(label, labels) } else { Vec::new() });
            row.extend(route.map_or(&fact.base, |route| &fact.routes[route]).clone());
            canvas.line(take(&mut inside, 1), &row);
        }
        let view = match subject {
            None => Some(View { open, run, measures: &run.baseline, stale: false, theme }),
            Some(subject) => {
                canvas.clickable(column, Target::Route(subject.route.id));
                subject.route.evidence.as_ref().map(|e| View::of(subject, &e.measures))
            }
        };
        if run.plan.shots.is_some() {
            canvas.rule(
                take(&mut inside, 1),
                border,
                scene.clone().unwrap_or_default(),
                Line::default(),
            );
            match view {
                Some(view) => view.draw(canvas, inside),
                None => canvas.centred(inside, &[line("no shot", theme.muted)]),
            }
        }
    }
}

fn facts(run: &Run, subjects: &[Subject], theme: &Theme) -> Vec<Fact> {
    let fact = |label: &str, base: Text, of: &dyn Fn(Subject) -> Text| Fact {
        label: label.into(),
        base,
        routes: subjects.iter().map(|subject| of(*subject)).collect(),
    };
    let (ranking, none) = (run.ranking(), || line("–", theme.muted));
    let mut facts = vec![
        fact("state", line(run.plan.origin.base.short(), theme.muted), &|subject| subject.state()),
        fact("rank", none(), &|subject| {
            let place = ranking.iter().position(|route| route.id == subject.route.id);
            place.map_or_else(none, |at| {
                line(format!("{} of {}", at + 1, ranking.len()), theme.text)
            })
        }),
    ];
    for (index, gate) in run.plan.gates.iter().enumerate() {
        let on_base = match run.baseline.gates.get(index) {
            Some(outcome) if outcome.passed() => GateResult::Pass,
            Some(_) => GateResult::Fail,
            None => GateResult::NotRun,
        };
        let result = |result| Line::from(gates::result(result, gate, theme));
        facts.push(fact(&gate.name, result(on_base), &|subject| {
            result(subject.route.gate(index).0)
        }));
    }
    if run.plan.shots.is_some() {
        let on_base = match run.baseline.findings().count() {
            _ if run.baseline.camera_fault.is_some() => line("▲ camera error", theme.warning),
            0 if run.baseline.shots.is_empty() || !run.baseline.complete => {
                line("not taken", theme.muted)
            }
            0 => line("✓ clean", theme.good),
            found => line(format!("▲ {}", count(found, "defect")), theme.warning),
        };
        facts.push(fact("shots", on_base, &|subject| shot::verdict(subject)));
    }
    facts.extend([
        fact("critic", none(), &|subject| subject.summary(Pane::Critic)),
        fact("change", none(), &|subject| {
            subject
                .route
                .snapshot
                .as_ref()
                .map_or_else(none, |saved| words::stat(saved.stat, theme))
        }),
        fact("rounds", none(), &|subject| {
            line(count(subject.route.round as usize, "round"), theme.text)
        }),
    ]);
    facts
}
