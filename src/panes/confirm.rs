//! The last look before a route lands: what goes where, and on what evidence.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::canvas::{Canvas, take};
use super::route::Subject;
use super::text::{Text, first_rows, labelled, line, span, wrap};
use super::{dialogs, gates, shot, words};
use crate::app::layer::{Blank, Confirm};
use crate::app::open::Pane;

const LABEL_WIDTH: usize = 9;
/// So that the blanks stay in view in a small window.
const MAX_ROWS_EACH: usize = 3;

pub fn draw(canvas: &mut Canvas, confirm: &Confirm) {
    let (theme, width) = (canvas.theme, dialogs::text_width(canvas));
    let Some(open) = &canvas.app.open else { return };
    let Some((task, run)) = open.task.as_ref().zip(open.run()) else { return };
    let Some(route) = run.route(confirm.route) else { return };
    let mut rows = facts(Subject::new(canvas.app, open, run, route), &task.spec.title, width);
    rows.push(Line::default());

    let target = run.plan.origin.target.as_deref();
    let unnamed = if confirm.pull_request { Some("one named after the task") } else { target };
    let mut blanks =
        vec![(Blank::Branch, "branch", &confirm.branch, unnamed.unwrap_or("name a new branch"))];
    if route.is_judged() && !route.is_ready() {
        blanks.insert(0, (Blank::Reason, "reason", &confirm.reason, "why should it land anyway?"));
    }
    let problem = confirm.problem.iter().map(|problem| words::problem(problem, theme));
    let problem: Vec<_> = problem.flat_map(|text| wrap(&text, width, 2)).collect();

    let title = match (confirm.branch.text().trim(), target) {
        _ if confirm.pull_request => format!("Push {} and open a pull request?", route.id),
        ("", Some(target)) => format!("Land {} on {target}?", route.id),
        _ => format!("Land {} on a new branch?", route.id),
    };
    let tab = if confirm.focus.is_none() { "new branch" } else { "next field" };
    let (enter, other) =
        if confirm.pull_request { ("push", "only land") } else { ("land", "pull request") };
    let keys = [("Enter", enter), ("Tab", tab), ("Ctrl+P", other), ("Esc", "leave")];
    let mut inside =
        dialogs::open(canvas, &title, rows.len() + blanks.len() + problem.len(), &keys);
    canvas.lines(take(&mut inside, rows.len()), &rows);
    for (blank, label, field, placeholder) in blanks {
        let (row, focused) = (take(&mut inside, 1), confirm.focus == Some(blank));
        canvas.line(row, &line(label, if focused { theme.accent } else { theme.muted }));
        let indent = row.width.min(LABEL_WIDTH as u16);
        let row = Rect { x: row.x + indent, width: row.width - indent, ..row };
        canvas.fill(row, theme.selection);
        dialogs::field(canvas, row, field, focused, placeholder);
    }
    canvas.lines(inside, &problem);
}

fn facts(subject: Subject, title: &str, width: usize) -> Vec<Text> {
    let Subject { run, route, theme, .. } = subject;
    let gates = run.plan.gates.iter().enumerate().map(|(index, gate)| {
        let name = span(format!("{} ", gate.name), theme.text);
        Line::from(vec![name, gates::result(route.gate(index).0, gate, theme)])
    });
    let gates = match run.plan.gates.len() {
        0 => subject.summary(Pane::Gates),
        _ => words::joined(gates, "   ", theme),
    };
    let stat = route.snapshot.as_ref().map_or_default(|snapshot| snapshot.stat);
    let lead = run.lead().filter(|_| route.is_ready()).map(|lead| line(lead, theme.leader));
    let facts = [
        ("route", words::joined([subject.name(), subject.state()], "  ", theme)),
        ("", lead.unwrap_or_else(|| words::reason(run, route, theme))),
        ("commit", line(title, theme.text)),
        ("change", words::stat(stat, theme)),
        ("gates", gates),
        ("critic", subject.summary(Pane::Critic)),
        ("shots", shot::verdict(subject)),
    ];
    let rows = |(label, value)| {
        first_rows(
            labelled(span(label, theme.muted), [value], LABEL_WIDTH, width),
            MAX_ROWS_EACH,
            width,
        )
    };
    facts.into_iter().flat_map(rows).collect()
}
