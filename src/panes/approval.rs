//! A task in the inbox: its spec, and exactly what will run if a person approves it.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::canvas::{CARD_ROWS, Canvas, GUTTER, narrowed, padded};
use super::text::{Text, bold, labelled, line, paragraphs, span, wrap};
use super::words::offer;
use crate::app::commands::Action;
use crate::app::open::Open;
use crate::app::{App, Theme};
use crate::config::Untrusted;
use crate::model::{Assessment, Course, Fact, Facts, Plan, Stage, Task, TaskId, Triage, count};

/// Prose is hard to read in longer lines.
const MAX_WIDTH: u16 = 104;
const LABEL_WIDTH: usize = 10;
const MAX_NAME_WIDTH: usize = 20;

pub fn draw(canvas: &mut Canvas, area: Rect, open: &Open) {
    let Some(task) = &open.task else { return };
    let area = narrowed(area, MAX_WIDTH);
    let width = usize::from(padded(area, GUTTER).width);
    let height = usize::from(area.height).saturating_sub(CARD_ROWS);
    let (rows, ask) = contents(task, open, width, height, canvas.app);
    let title = if task.stage == Stage::Inbox { "Approve this task?" } else { "Declined" };
    canvas.card(area, title, open.approval.top, &rows, &ask);
}

/// The text, and the line under it that says what to do.
fn contents(task: &Task, open: &Open, width: usize, height: usize, app: &App) -> (Vec<Text>, Text) {
    let theme = app.theme();
    let heading = |text: &str| bold(text, theme.accent);
    let spec = task.spec.text.lines().flat_map(|text| {
        let text =
            if text.starts_with('#') { bold(text, theme.strong) } else { line(text, theme.text) };
        wrap(&text, width, 0)
    });
    let mut rows: Vec<_> = spec.collect();
    rows.push(Line::default());
    let ask = match &open.approval.proposal {
        _ if task.stage != Stage::Inbox => {
            offer(line("Nothing was run", theme.muted), Action::NewTask, "writes another task", app)
        }
        _ if open.approval.typed_ahead.is_some() => line("Starting…", theme.busy),
        None => line("Reading the settings…", theme.muted),
        Some(Err(problem)) => {
            let mut said = paragraphs(&format!("✗ {}", problem.what), theme.bad, width);
            said.extend(problem.hint.iter().flat_map(|hint| paragraphs(hint, theme.text, width)));
            rows.splice(..0, said.into_iter().chain([Line::default()]));
            let text =
                offer(line("It cannot start", theme.bad), Action::Agents, "chooses agents", app);
            offer(text, Action::Reread, "reads the settings again", app)
        }
        Some(Ok(proposal)) => {
            let mut planned = triage(task, width, app);
            planned.extend((!planned.is_empty()).then(Line::default));
            planned.push(heading("What will run"));
            planned.extend(plan(task.id, &proposal.plan, width, theme));
            // A long spec must not push the commands out of view.
            if rows.len() + planned.len() > height {
                rows.pop();
                planned.extend([Line::default(), heading("The spec")]);
                rows.splice(..0, planned);
            } else {
                rows.extend(planned);
            }
            if let Some(file) = &proposal.untrusted {
                rows.splice(..0, untrusted(file, width, theme));
                let text = line("The settings are not trusted", theme.warning);
                offer(text, Action::Trust, "trusts these commands", app)
            } else {
                let starts = match &proposal.plan.course {
                    Course::Direct => count(proposal.plan.lanes.len(), "route"),
                    Course::Pipeline(legs) => count(legs.len(), "stage"),
                    Course::Parts(split) => count(split.outline.parts.len(), "part"),
                };
                let starts = format!("approves, and starts {starts}");
                offer(line("No builder has started", theme.text), Action::Approve, &starts, app)
            }
        }
    };
    (rows, ask)
}

fn untrusted(file: &Untrusted, width: usize, theme: &Theme) -> Vec<Text> {
    let name = file.path.file_name().unwrap_or_default().display();
    let warning = format!("▲ This repository's {name} is new or has changed. It would run:");
    let mut rows = wrap(&bold(warning, theme.warning), width, 2);
    let indent = file.commands.iter().map(|(setting, _)| setting.len() + 4).max().unwrap_or(0);
    for (setting, command) in &file.commands {
        let label = span(format!("  {setting}"), theme.muted);
        rows.extend(labelled(label, [line(command, theme.text)], indent.min(width / 3), width));
    }
    rows.push(Line::default());
    rows
}

/// What the writer made of it. It is a model's opinion, and is kept apart from the spec.
fn triage(task: &Task, width: usize, app: &App) -> Vec<Text> {
    let theme = app.theme();
    let told = |label: &str, texts: Vec<Text>| {
        labelled(span(label, theme.muted), texts, LABEL_WIDTH, width)
    };
    match &task.triage {
        None => Vec::new(),
        Some(Triage::Pending(brief)) => told(
            "triage",
            vec![line(format!("{} is drafting a spec…", brief.writer.agent), theme.busy)],
        ),
        Some(Triage::Failed(why)) => {
            let text = line(format!("✗ {why}"), theme.bad);
            told("triage", vec![offer(text, Action::Triage, "tries again", app)])
        }
        Some(Triage::Done(Assessment { kind, risks, lacks, .. })) => {
            let kind = kind.as_deref().unwrap_or("of no known kind");
            let verdict = match lacks {
                None => line(format!("✓ ready · {kind}"), theme.good),
                Some(lacks) => line(format!("✗ not ready. It lacks: {lacks}"), theme.bad),
            };
            let risks =
                risks.iter().map(|it| line(format!("▲ {}: {}", it.area, it.why), theme.warning));
            let none = (risks.len() == 0).then(|| line("none named", theme.muted));
            [told("triage", vec![verdict]), told("risks", risks.chain(none).collect())].concat()
        }
    }
}

fn plan(task: TaskId, plan: &Plan, width: usize, theme: &Theme) -> Vec<Text> {
    let names = plan.builders().iter().map(String::len).max().unwrap_or(0);
    let names = (names + format!("{task}a ").len()).clamp(LABEL_WIDTH, MAX_NAME_WIDTH);
    let row = |fact: Fact| match fact {
        Fact::Named(name, detail) => Line::from(vec![
            span(format!("{name:names$}  "), theme.text),
            span(detail, theme.muted),
        ]),
        Fact::Plain(text) => line(text, theme.text),
        Fact::Absent(text) => line(text, theme.muted),
        Fact::Warning(text) => line(format!("▲ {text}"), theme.warning),
    };
    let rows = plan.facts(task).into_iter().flat_map(|Facts { label, rows }| {
        labelled(span(label, theme.muted), rows.into_iter().map(row), LABEL_WIDTH, width)
    });
    rows.collect()
}
