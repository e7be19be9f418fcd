//! Tests as evidence: those that a route changed, those that it added, and their matrix.

use ratatui::style::{Color, Stylize};
use ratatui::text::Line;

use super::route::Subject;
use super::text::{Text, bold, cell, line, span, wrap};
use super::words::offer;
use crate::app::commands::Action;
use crate::app::{App, Theme};
use crate::model::{Crossed, Few, OnBase, RouteId, Run, TestChange, TreeId, count};

/// Of a list, in a column. A pane of its own shows all that the task keeps.
const COLUMN_ITEMS: usize = 3;
const MATRIX_CELL: usize = 18;
const MAX_TEST_WIDTH: usize = 60;

/// A row for each of the first items, and one that counts the rest.
pub fn listed<T>(
    items: &Few<T>,
    whole: bool,
    theme: &Theme,
    row: impl Fn(&T) -> Vec<Text>,
) -> Vec<Text> {
    let shown = if whole { items.shown.len() } else { items.shown.len().min(COLUMN_ITEMS) };
    let more = (items.total > shown)
        .then(|| line(format!("  and {} more", items.total - shown), theme.muted));
    items.shown[..shown].iter().flat_map(row).chain(more).collect()
}

/// What stands against the route's green gates, and how its new tests do on the base.
pub fn standing(subject: Subject, width: usize, whole: bool) -> Vec<Text> {
    let Subject { run, route, theme, .. } = subject;
    let mut rows = Vec::new();
    if let Some(doubts) = run.test_doubts(route) {
        let awaits = run.awaiting_acceptance(route).is_some();
        let (mark, colour) =
            if awaits { ("▲", theme.warning) } else { ("accepted:", theme.muted) };
        rows.extend(listed(&doubts.reasons, whole, theme, |reason| {
            wrap(&line(format!("{mark} {reason}"), colour), width, 2)
        }));
        if awaits && run.end.is_none() {
            let changes = line(format!("  {}", count(doubts.changes.total, "change")), theme.muted);
            rows.push(offer(changes, Action::Accept, "shows old beside new", subject.app));
        }
    }
    if let Some(tests) = route.new_tests() {
        rows.extend(listed(tests, whole, theme, |test| {
            let colour = match test.on_base {
                OnBase::Fails | OnBase::DoesNotBuild => theme.good,
                OnBase::Passes | OnBase::Unknown => theme.muted,
            };
            let name = span(format!("+ {} ", test.name), theme.text);
            wrap(&Line::from(vec![name, span(test.on_base, colour)]), width, 2)
        }));
    }
    rows
}

/// Old beside new, for as long as the route still has `tree`.
pub fn changes(run: &Run, id: RouteId, tree: &TreeId, width: usize, app: &App) -> Vec<Text> {
    let theme = app.theme();
    let route = run.route(id).filter(|route| route.tree() == Some(tree));
    let Some(doubts) = route.and_then(|route| run.test_doubts(route)) else {
        return vec![line(format!("{id} has changed since this was opened"), theme.warning)];
    };
    let reason = |reason: &String| wrap(&line(format!("▲ {reason}"), theme.warning), width, 2);
    let mut rows = listed(&doubts.reasons, true, theme, reason);
    rows.extend(listed(doubts.changes, true, theme, |change| side_by_side(change, width, theme)));
    if doubts.changes.more() + doubts.reasons.more() > 0 {
        rows.push(offer(
            line("Accepting covers those too", theme.warning),
            Action::Logs,
            "on the route lists all",
            app,
        ));
    }
    rows
}

fn side_by_side(change: &TestChange, width: usize, theme: &Theme) -> Vec<Text> {
    let half = width.saturating_sub(2) / 2;
    let side = |text: &str, other: &str, colour: Color| -> Vec<Text> {
        let row = |own: &str| {
            line(own, if other.lines().any(|it| it == own) { theme.text } else { colour })
        };
        match text {
            "" => vec![line("nothing", theme.muted)],
            _ => text.lines().flat_map(|own| wrap(&row(own), half.saturating_sub(1), 2)).collect(),
        }
    };
    let (mut old, mut new) =
        (side(&change.old, &change.new, theme.bad), side(&change.new, &change.old, theme.good));
    old.insert(0, line("on the base", theme.muted));
    new.insert(0, line("now", theme.muted));
    let mut rows = vec![Line::default()];
    rows.extend(wrap(&bold(change.title(), theme.strong), width, 2));
    rows.extend((0..old.len().max(new.len())).map(|at| {
        let left = cell(old.get(at).cloned().unwrap_or_default(), half);
        let right = new.get(at).cloned().unwrap_or_default().spans;
        Line::from([left, vec![span("│ ", theme.border)], right].concat())
    }));
    rows
}

pub fn matrix(run: &Run, width: usize, theme: &Theme) -> Vec<Text> {
    let (routes, tests) = (run.tried(), run.matrix());
    if tests.is_empty() {
        return wrap(
            &line(
                "This needs two checked routes, one with a new test. Ask for one in feedback.",
                theme.muted,
            ),
            width,
            0,
        );
    }
    let longest = tests.iter().map(|row| row.test.chars().count()).max().unwrap_or(0);
    let names = (longest + 3).min(MAX_TEST_WIDTH).min(width * 2 / 5);
    let each = (width.saturating_sub(names) / routes.len().max(1)).min(MATRIX_CELL);
    let mut head = Line::from(cell(span("test", theme.muted), names));
    for route in &routes {
        let name = format!("{} {}", route.id, run.plan.agent(route));
        head.extend(cell(span(name, theme.strong).bold(), each));
    }
    let mut rows = vec![head];
    for test in tests {
        let mut row = Line::from(cell(span(test.test, theme.text), names));
        row.extend(test.cells.into_iter().flat_map(|result| {
            let text = match result {
                None => span("its own", theme.muted),
                Some(Crossed::Pass) => span("✓ pass", theme.good),
                Some(Crossed::Fail) => span("✗ fail", theme.bad).bold(),
                Some(Crossed::Running) => span("● running", theme.busy),
                Some(other) => span(other.words(), theme.muted),
            };
            cell(text, each)
        }));
        rows.push(row);
    }
    for trial in &run.trials {
        if let Some(Err(why)) = &trial.results {
            let text = format!(
                "▲ The tests of {} could not be run on {}: {why}",
                trial.author, trial.subject
            );
            rows.extend(wrap(&line(text, theme.warning), width, 2));
        }
    }
    rows
}
