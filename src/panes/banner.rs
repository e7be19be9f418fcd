//! The lines above the routes that say how the task stands, and what to do about it.

use ratatui::layout::Rect;

use super::canvas::{Canvas, padded, take};
use super::text::{Text, bold, first_rows, line, wrap};
use super::words::{self, offer};
use crate::app::App;
use crate::app::commands::Action;
use crate::model::{End, Phase, Route, Run, Strategy, one_line};

const MAX_ROWS_EACH: usize = 3;
const MAX_QUOTED_CHARS: usize = 140;

/// Returns the room below them.
pub fn draw(canvas: &mut Canvas, mut area: Rect, run: &Run) -> Rect {
    let width = usize::from(padded(area, 1).width);
    let fitted = |text: Text| first_rows(wrap(&text, width, 2), MAX_ROWS_EACH, width);
    let rows: Vec<_> = sentences(run, canvas.app).into_iter().flat_map(fitted).collect();
    let banner = take(&mut area, rows.len());
    if let Some(End::Landed { .. }) = run.end {
        canvas.fill(banner, canvas.theme.added_word);
    }
    canvas.lines(padded(banner, 1), &rows);
    area
}

fn sentences(run: &Run, app: &App) -> Vec<Text> {
    let theme = app.theme();
    let publishing = app.publishing.filter(|route| run.route(*route).is_some());
    match (&run.end, &run.landing, publishing) {
        (Some(End::Landed { route, commit, branch }), ..) => {
            let text = format!("✓ Landed {route} on {branch} as {}", commit.short());
            let publication = match &run.publication {
                Some(opened) if opened.url().is_some() => Some(line(opened, theme.strong)),
                _ if publishing.is_some() => {
                    Some(line("Pushing it, and opening the pull request…", theme.strong))
                }
                unopened => unopened.as_ref().map(|it| {
                    let text = one_line(&it.to_string(), MAX_QUOTED_CHARS);
                    line(format!("{text} · `photofinish pick {route} --pr` goes on"), theme.warning)
                }),
            };
            return [bold(text, theme.strong)].into_iter().chain(publication).collect();
        }
        (Some(End::Closed), ..) => return vec![closed(run, app)],
        (None, Some(landing), _) => {
            let text = format!("Landing {} on {}…", landing.route, landing.destination.branch());
            return vec![line(text, theme.busy)];
        }
        (None, None, Some(route)) => {
            let text = format!("Asking GitHub whether {route} can become a pull request…");
            return vec![line(text, theme.busy)];
        }
        (None, None, None) => {}
    }
    let mut sentences = vec![standing(run, app)];
    if let Some(refusal) = &run.refusal {
        let mut refusal = refusal.clone();
        refusal.what = format!("Not landed: {}", refusal.what);
        let text = words::problem(&refusal, theme);
        // Hints are written for the command line.
        let names_flag = refusal.hint.is_some_and(|hint| hint.contains("--branch"));
        sentences.push(if names_flag {
            offer(text, Action::Pick, "then Tab names a branch", app)
        } else {
            text
        });
    }
    if let Some(error) = run.sandbox_error() {
        let text = line(format!("▲ A {error}"), theme.warning);
        sentences.push(offer(text, Action::Free, "runs it unconfined", app));
    }
    if !run.disturbed.is_empty() {
        let changes = Vec::from_iter(run.disturbed.iter().rev().map(String::as_str)).join("; ");
        let text = line(format!("▲ While agents were at work, {changes}"), theme.warning);
        sentences.push(offer(text, Action::Ledger, "lists it", app));
    }
    if let Some(setup) = run.baseline.failed_setup.as_ref().filter(|it| it.denials.is_empty()) {
        let text = format!("▲ The setup fails on the base: {}", setup.last_line());
        sentences.push(offer(line(text, theme.warning), Action::Logs, "shows its log", app));
    }
    // Once a route passes it, mending the gate was evidently part of the task.
    let is_mended = run.routes.iter().any(Route::is_ready);
    if let Some((gate, base)) = run.red_on_base().next().filter(|_| !is_mended) {
        let text = match base.obstacle() {
            Some(why) => format!("▲ The {} gate cannot run on the base: {why}", gate.name),
            None => format!("▲ The {} gate already fails on the base", gate.name),
        };
        let text = line(text, theme.warning);
        sentences.push(offer(text, Action::Waive, "makes it advisory", app));
    }
    sentences
}

fn closed(run: &Run, app: &App) -> Text {
    match named(run, |route| route.ending.is_some()) {
        none if none.is_empty() => {
            let text = line("This task is closed", app.theme().muted);
            offer(text, Action::Undo, "restores the selected route", app)
        }
        ending => line(format!("Closing the task: saving the work of {ending}…"), app.theme().busy),
    }
}

fn named(run: &Run, holds: impl Fn(&Route) -> bool) -> String {
    Vec::from_iter(run.routes.iter().filter(|it| holds(it)).map(|it| it.id.to_string())).join(", ")
}

fn standing(run: &Run, app: &App) -> Text {
    let theme = app.theme();
    if let Some(lead) = run.lead() {
        return line(format!("★ {lead}"), theme.leader);
    }
    if !run.pending_bouts().is_empty() {
        return line(
            "The critic is comparing the ready routes, blind and in both orders",
            theme.busy,
        );
    }
    if let Some((route, next)) = run.routes.first().and_then(|it| Some((it, run.next_leg(it)?)))
        && matches!(route.phase, Phase::Paused(_) | Phase::Flagged(_))
    {
        let (agent, told) = (&next.lane.first.agent, one_line(&next.instruction, MAX_QUOTED_CHARS));
        let text =
            line(format!("▲ Stage {} waits for you. {agent}: {told}", route.leg + 2), theme.asking);
        return offer(text, Action::Proceed, "starts it", app);
    }
    if run.is_at_rest() {
        let text = line("No route is ready", theme.warning);
        // A kill would be undone first.
        let selected = app.open.as_ref().filter(|open| open.kills.is_empty());
        let text = match selected.and_then(|open| open.route()?.1.fault()) {
            Some(_) => offer(text, Action::Undo, "restores the selected route", app),
            None => offer(text, Action::Feedback, "sends feedback", app),
        };
        let is_flagged = run.routes.iter().any(|route| matches!(route.phase, Phase::Flagged(_)));
        return if is_flagged { offer(text, Action::Pick, "lands one anyway", app) } else { text };
    }
    let busy = named(run, |route| !route.is_at_rest());
    let text = match run.plan.strategy {
        Strategy::Pipeline => {
            format!("The pipeline is at {}", run.stage(&run.routes[0]).unwrap_or_default())
        }
        Strategy::Plan => "Every part is merged, and the whole is being checked".into(),
        Strategy::Race => "The first route to pass every check leads".into(),
        Strategy::Consensus if run.routes.iter().any(Route::is_ready) => {
            format!("The ranking waits for {busy} to finish, or to be killed")
        }
        Strategy::Consensus => format!("The ranking waits for {busy}"),
    };
    line(text, theme.muted)
}
