//! A task in the inbox: its spec, and exactly what will run if a person approves it.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::canvas::{Canvas, GUTTER, Target, padded, take};
use super::text::{Text, labelled, line, paragraphs, span, wrap};
use super::words::offer;
use crate::app::commands::Action;
use crate::app::open::Open;
use crate::app::{App, Theme};
use crate::config::Untrusted;
use crate::model::{Agent, Lane, Plan, RouteId, ShotSource, Stage, Strategy, Task, TaskId, count};

/// Prose is hard to read in longer lines.
const MAX_WIDTH: u16 = 104;
const LABEL_WIDTH: usize = 10;
const MAX_NAME_WIDTH: usize = 20;

pub fn draw(canvas: &mut Canvas, area: Rect, open: &Open) {
    let (theme, Some(task)) = (canvas.theme, &open.task) else { return };
    let mut area = padded(area, area.width.saturating_sub(MAX_WIDTH) / 2);
    let width = usize::from(padded(area, GUTTER).width);
    let (rows, ask) =
        contents(task, open, width, usize::from(area.height).saturating_sub(4), canvas.app);

    let spare = usize::from(area.height).saturating_sub(rows.len() + 4);
    take(&mut area, spare / 3);
    let area = take(&mut area, rows.len() + 4);
    let title = if task.stage == Stage::Inbox { "Approve this task?" } else { "Declined" };
    let mut inside =
        canvas.frame(area, theme.accent, span(title, theme.strong).bold().into(), Line::default());
    let height = usize::from(inside.height.saturating_sub(2));
    canvas.scrolled(take(&mut inside, height), Target::Page, open.approval.top, &rows);
    let more = match rows.len().saturating_sub(open.approval.top + height) {
        0 => Line::default(),
        hidden => line(format!("↓ {}", count(hidden, "more line")), theme.warning),
    };
    canvas.rule(take(&mut inside, 1), theme.accent, Line::default(), more);
    canvas.line(inside, &ask);
}

/// The text, and the line under it that says what to do.
fn contents(task: &Task, open: &Open, width: usize, height: usize, app: &App) -> (Vec<Text>, Text) {
    let theme = app.theme();
    let heading = |text: &str| Line::from(span(text, theme.accent).bold());
    let spec = task.spec.text.lines().flat_map(|text| {
        let is_heading = text.starts_with('#');
        wrap(
            &if is_heading {
                span(text, theme.strong).bold().into()
            } else {
                line(text, theme.text)
            },
            width,
            0,
        )
    });
    let mut rows: Vec<_> = spec.collect();
    rows.push(Line::default());
    let ask = match &open.approval.proposal {
        _ if task.stage != Stage::Inbox => line("Nothing was run", theme.muted),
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
            let mut planned = vec![heading("What will run")];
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
                let starts =
                    format!("approves, and starts {}", count(proposal.plan.lanes.len(), "route"));
                offer(line("Nothing has run yet", theme.text), Action::Approve, &starts, app)
            }
        }
    };
    (rows, ask)
}

fn untrusted(file: &Untrusted, width: usize, theme: &Theme) -> Vec<Text> {
    let name = file.path.file_name().unwrap_or_default().display();
    let warning = format!("▲ This repository's {name} is new or has changed. It would run:");
    let mut rows = wrap(&span(warning, theme.warning).bold().into(), width, 2);
    let indent = file.commands.iter().map(|(setting, _)| setting.len() + 4).max().unwrap_or(0);
    for (setting, command) in &file.commands {
        let label = span(format!("  {setting}"), theme.muted);
        rows.extend(labelled(label, [line(command, theme.text)], indent.min(width / 3), width));
    }
    rows.push(Line::default());
    rows
}

fn plan(task: TaskId, plan: &Plan, width: usize, theme: &Theme) -> Vec<Text> {
    let names = plan.lanes.iter().map(|lane| lane.first.agent.to_string().len()).max().unwrap_or(0);
    let names = (names + format!("{task}a ").len()).clamp(LABEL_WIDTH, MAX_NAME_WIDTH);
    let told = |what: &str, detail: &str| {
        Line::from(vec![span(format!("{what:names$}  "), theme.text), span(detail, theme.muted)])
    };
    let runs = |name: &str, agent: &Agent| told(name, &agent.command_line());
    let or_none = |rows: Vec<Text>, none: &str| {
        if rows.is_empty() { vec![line(none, theme.muted)] } else { rows }
    };
    let distinct = |of: &dyn Fn(&Lane) -> Vec<Text>| {
        let mut rows = Vec::new();
        for row in plan.lanes.iter().flat_map(of) {
            if !rows.contains(&row) {
                rows.push(row);
            }
        }
        rows
    };

    let agents = (0..).zip(&plan.lanes).map(|(index, lane)| {
        runs(&format!("{} {}", RouteId { task, index }, lane.first.agent), &lane.first.agent)
    });
    let rule = match plan.strategy {
        Strategy::Consensus => "ranks the ready routes once all are at rest",
        Strategy::Race => "the first ready route leads; the rest are killed",
    };
    let lands = match &plan.origin.target {
        Some(branch) => format!("the winner lands on {branch}"),
        None => "no branch: the winner needs a new one".into(),
    };
    let mut base = vec![told(plan.origin.base.short(), &lands)];
    if plan.origin.uncommitted {
        base.push(line("▲ your uncommitted edits are left out", theme.warning));
    }
    let gates = plan.gates.iter().map(|gate| {
        told(&format!("{}{}", gate.name, if gate.required { "" } else { " (advisory)" }), &gate.run)
    });
    let critics = distinct(&|lane| {
        lane.critics.iter().map(|critic| runs(&critic.agent.to_string(), &critic.agent)).collect()
    });
    let shots = plan.shots.iter().map(|shots| {
        let viewports: Vec<_> = shots.viewports.iter().map(ToString::to_string).collect();
        let mut pages: Vec<_> = shots.takes().iter().map(|take| take.label()).collect();
        pages.dedup();
        let what = format!("{} at {}", pages.join(", "), viewports.join(", "));
        match &shots.source {
            ShotSource::Serve(command) => told(&what, command),
            ShotSource::Dir(folder) => told(&what, &format!("from the folder {folder}")),
            ShotSource::Run(command) => told("your own tool", command),
        }
    });
    let rounds = distinct(&|lane| {
        let mut text = format!("up to {}", lane.first.rounds);
        for rung in &lane.escalate {
            let by = if rung.agent == lane.first.agent {
                "afresh".into()
            } else {
                format!("by {}", rung.agent)
            };
            text += &format!(", then {} {by}", rung.rounds);
        }
        vec![line(text, theme.text)]
    });
    let limits = [
        plan.limits
            .time
            .map(|time| format!("{} of work for each route", humantime::format_duration(time))),
        plan.limits.cost.map(|cost| format!("{cost} for the task")),
    ];
    let facts = [
        ("agents", agents.collect()),
        ("strategy", vec![told(&plan.strategy.to_string(), rule)]),
        ("base", base),
        ("copied", plan.copy.iter().map(|path| line(path, theme.text)).collect()),
        (
            "setup",
            or_none(plan.setup.iter().map(|setup| line(setup, theme.text)).collect(), "none"),
        ),
        ("gates", or_none(gates.collect(), "none")),
        (
            "tests",
            Vec::from_iter(
                plan.tests
                    .red_before_green
                    .then(|| line("a new test must fail on the base", theme.text)),
            ),
        ),
        ("critics", or_none(critics, "no critic")),
        ("shots", or_none(shots.collect(), "none")),
        ("rounds", rounds),
        ("limits", limits.into_iter().flatten().map(|limit| line(limit, theme.text)).collect()),
        (
            "prompts",
            plan.prompts.included.iter().map(|(path, _)| told(path, "is included")).collect(),
        ),
        ("alerts", plan.alerts.command.iter().map(|command| line(command, theme.text)).collect()),
    ];
    let rows =
        facts.map(|(label, values)| labelled(span(label, theme.muted), values, LABEL_WIDTH, width));
    rows.concat()
}
