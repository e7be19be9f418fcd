//! The screen of a repository that has no task yet: what a task would run with, and how to start.

use std::path::PathBuf;

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::canvas::{Canvas, GUTTER, narrowed, padded};
use super::text::{Text, bold, labelled, line, span, wrap};
use super::words;
use crate::app::commands::Action;
use crate::app::{App, Theme};
use crate::config::Findings;
use crate::model::{Lane, Problem, REPOSITORY_FILE, ShotSource, Shots};

const MAX_WIDTH: u16 = 96;
const LABEL_WIDTH: usize = 10;
const MAX_PATHS: usize = 6;
const PITCH: &str = "Several agents try your task at once, and you pick the winner on evidence.";

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let (app, theme) = (canvas.app, canvas.theme);
    let area = narrowed(area, MAX_WIDTH);
    let width = usize::from(padded(area, GUTTER).width);
    let mut rows = wrap(&line(PITCH, theme.text), width, 0);
    rows.push(Line::default());
    rows.extend(match &app.welcome.findings {
        None => vec![line("Looking at the repository…", theme.muted)],
        Some(Err(problem)) => wrap(&words::problem(problem, theme), width, 2),
        Some(Ok(findings)) => found(findings, width, theme),
    });

    canvas.card(area, "No tasks yet", app.welcome.top, &rows, &next_step(app));
}

fn next_step(app: &App) -> Text {
    let theme = app.theme();
    let (action, what, otherwise) = match &app.welcome.findings {
        Some(Err(_)) => (Action::Reread, "looks again", "once that is mended"),
        Some(Ok(found)) if found.lanes.is_err() => {
            (Action::Reread, "looks again", "`photofinish demo` needs no agent, key or network")
        }
        Some(Ok(found)) if !found.files.iter().any(|file| file.ends_with(REPOSITORY_FILE)) => {
            (Action::Open, "writes a task", "`photofinish init` saves this as a file to edit")
        }
        _ => (Action::Open, "writes a task", "nothing is built until you approve it"),
    };
    words::joined([words::key(action, what, app), line(otherwise, theme.muted)], " · ", theme)
}

fn found(findings: &Findings, width: usize, theme: &Theme) -> Vec<Text> {
    let names = findings.files.iter().filter_map(|file| file.file_name()?.to_str());
    let heading = match Vec::from_iter(names).join(" and ") {
        none if none.is_empty() => "Found here, with no settings".into(),
        files => format!("Found here, and in {files}"),
    };
    let mut heading = bold(heading, theme.accent);
    if !findings.is_trusted {
        heading.push_span(span("  ▲ you will be asked to trust it", theme.warning));
    }
    let told = |what: &str, note: &str| {
        words::joined([line(what, theme.text), line(note, theme.muted)], "  ", theme)
    };
    let names = findings.gates.iter().map(|gate| gate.name.len()).max().unwrap_or(0);
    let mut gates = Vec::from_iter(
        findings.gates.iter().map(|it| told(&format!("{:names$}", it.name), &it.run)),
    );
    if gates.is_empty() {
        gates.push(line("▲ none; name your tests under [[gates]] in the settings", theme.warning));
    }
    let (server, pages) = findings.shots.as_ref().map(site).unzip();
    let no_site = || line("none; for screenshots, name one under [shots]", theme.muted);
    let ignored = [
        (&findings.copied, "copied into each checkout"),
        (&findings.left_out, "kept from agents, unless [worktree] copy lists it"),
    ];
    let ignored = ignored.into_iter().filter(|(paths, _)| !paths.is_empty());
    let facts = [
        ("agents", agents(&findings.lanes, theme)),
        ("setup", Vec::from_iter(findings.setup.iter().map(|setup| line(setup, theme.text)))),
        ("gates", gates),
        ("server", vec![server.map_or_else(no_site, |server| line(server, theme.text))]),
        ("pages", Vec::from_iter(pages.map(|(pages, note)| told(&pages, &note)))),
        ("ignored", ignored.map(|(paths, note)| told(&some_of(paths), note)).collect()),
    ];
    let rows =
        facts.map(|(label, values)| labelled(span(label, theme.muted), values, LABEL_WIDTH, width));
    [wrap(&heading, width, 0), rows.concat()].concat()
}

fn agents(lanes: &Result<Vec<Lane>, Problem>, theme: &Theme) -> Vec<Text> {
    let lanes = match lanes {
        Ok(lanes) => lanes,
        Err(problem) => return vec![words::problem(problem, theme)],
    };
    let names = lanes.iter().map(|lane| lane.first.agent.to_string().len()).max().unwrap_or(0);
    let row = |lane: &Lane| {
        let critics = Vec::from_iter(lane.critics.iter().map(|critic| critic.agent.to_string()));
        let judged = match critics.join(", ") {
            none if none.is_empty() => "with no critic".into(),
            critics => format!("reviewed by {critics}"),
        };
        let name = format!("{:names$}  ", lane.first.agent.to_string());
        Line::from(vec![span(name, theme.text), span(judged, theme.muted)])
    };
    lanes.iter().map(row).collect()
}

/// What serves it, and its pages with a note on them.
fn site(shots: &Shots) -> (String, (String, String)) {
    let server = match &shots.source {
        ShotSource::Serve(command) | ShotSource::Run(command) => command.clone(),
        ShotSource::Dir(folder) => format!("the files in {folder}/"),
    };
    let viewports = Vec::from_iter(shots.viewports.iter().map(ToString::to_string)).join(" and ");
    let weight = if shots.required { "" } else { ", advisory" };
    (server, (shots.pages.join("  "), format!("at {viewports}{weight}")))
}

fn some_of(paths: &[PathBuf]) -> String {
    let mut names = Vec::from_iter(paths.iter().take(MAX_PATHS).map(|it| it.display().to_string()));
    names.extend((paths.len() > MAX_PATHS).then(|| format!("{} more", paths.len() - MAX_PATHS)));
    names.join(", ")
}
