//! How states, times and sizes are worded and coloured, the same on every screen.

use std::time::Duration;

use ratatui::style::{Color, Stylize};
use ratatui::text::Line;

use super::text::{Text, line, span};
use crate::app::commands::Action;
use crate::app::{App, Theme};
use crate::model::{
    CheckStep, DiffStat, MeasureStep, Phase, Problem, Route, RouteState, Run, TaskState, Usage,
    Verdict, clock, count, one_line,
};

/// More of a reason than any pane shows.
const MAX_REASON_CHARS: usize = 1000;

pub fn route_colour(state: RouteState, theme: &Theme) -> Color {
    match state {
        RouteState::Preparing | RouteState::Working | RouteState::Checking => theme.busy,
        RouteState::Asking => theme.asking,
        RouteState::Ready | RouteState::Landed => theme.good,
        RouteState::Flagged => theme.warning,
        RouteState::Failed => theme.bad,
        RouteState::Queued | RouteState::Killed | RouteState::Archived => theme.muted,
    }
}

pub fn task_colour(state: TaskState, theme: &Theme) -> Color {
    match state {
        TaskState::Inbox => theme.asking,
        TaskState::Running => theme.busy,
        TaskState::Deciding => theme.leader,
        TaskState::Landed => theme.good,
        TaskState::Closed => theme.muted,
    }
}

fn is_landing(run: &Run, route: &Route) -> bool {
    run.landing.as_ref().is_some_and(|landing| landing.route == route.id)
}

/// The route's state in capitals, with the leader's star.
pub fn state(run: &Run, route: &Route, theme: &Theme) -> Text {
    let (word, colour) = match &route.ending {
        _ if is_landing(run, route) => ("landing".into(), theme.busy),
        Some(ending) if ending.into == Phase::Landed => ("landed".into(), theme.good),
        Some(_) => ("stopping".into(), theme.muted),
        None if route.is_stalled() => ("working, stalled".into(), theme.warning),
        None => (route.state().to_string(), route_colour(route.state(), theme)),
    };
    let star = (run.leader == Some(route.id)).then(|| span(" ★", theme.leader));
    [span(word.to_uppercase(), colour).bold()].into_iter().chain(star).collect()
}

/// The route's id and its agent.
pub fn name(run: &Run, route: &Route, selected: bool, theme: &Theme) -> Text {
    let id = span(route.id, if selected { theme.accent } else { theme.muted }).bold();
    let agent = span(run.plan.agent(route), if selected { theme.strong } else { theme.text });
    Line::from(vec![id, " ".into(), if selected { agent.bold() } else { agent }])
}

/// Why the route is in its state, or what it is doing.
pub fn reason(run: &Run, route: &Route, theme: &Theme) -> Text {
    let said = |text: &str, colour| line(one_line(text, MAX_REASON_CHARS), colour);
    if let Some(trouble) = &route.trouble {
        return said(&format!("trouble: {trouble}"), theme.bad);
    }
    let doing = match &route.phase {
        _ if is_landing(run, route) => "committing; a hook may ask something below".into(),
        _ if route.ending.is_some() => "saving its work and ending its processes".into(),
        Phase::Asking(why) | Phase::Blocked(why) | Phase::Flagged(why) | Phase::Failed(why) => {
            return said(why, route_colour(route.state(), theme));
        }
        Phase::Paused(_) => "this stage has passed".into(),
        Phase::Gathering => "waiting for the parts of its plan".into(),
        Phase::Killed { reason, .. } => reason.clone(),
        Phase::Queued(_) => "waiting for a free place".into(),
        Phase::Preparing(_) => match (&run.plan.setup, &route.place) {
            (Some(setup), Some(place)) if !place.set_up => format!("running the setup: {setup}"),
            _ => "preparing its worktree".into(),
        },
        Phase::Working if route.is_stalled() => {
            let quiet = humantime::format_duration(run.plan.limits.stall);
            return said(&format!("it has changed no file for {quiet}"), theme.warning);
        }
        Phase::Working => match route.last_failure() {
            _ if route.has_waiting_follow_up() => "your feedback waits for this turn to end".into(),
            _ if route.has_new_instructions() => "working on your feedback".into(),
            Some(attempt) => format!("after round {}: {}", attempt.round, attempt.summary),
            None => "the agent is at work".into(),
        },
        Phase::Checking(_, CheckStep::Snapshot) => "taking a snapshot".into(),
        Phase::Checking(_, CheckStep::Share) => {
            "another route has the same files, and is being checked".into()
        }
        Phase::Checking(_, CheckStep::Measure) => {
            match route.evidence.as_ref().and_then(|evidence| evidence.measures.step) {
                None => "waiting for a checkout to measure in".into(),
                Some(MeasureStep::Setup) => "running the setup".into(),
                Some(MeasureStep::Gate(at)) => format!("running gate {}", run.plan.gates[at].name),
                Some(MeasureStep::Audit) => "comparing its tests with the base's".into(),
                Some(MeasureStep::Shots) => "taking screenshots".into(),
            }
        }
        Phase::Checking(_, CheckStep::Judge) => match run.verdict(route) {
            Verdict::Ask { .. } => "the critic is reviewing".into(),
            _ if route.current_evidence().is_some_and(|e| e.inspection.is_none()) => {
                "running the guards".into()
            }
            _ => "waiting for the base's results".into(),
        },
        Phase::Ready => "passed every required check".into(),
        Phase::Landed => "the winner".into(),
        Phase::Archived => "another route landed; this one's work is kept".into(),
    };
    said(&doing, theme.muted)
}

pub fn stat(stat: DiffStat, theme: &Theme) -> Text {
    if stat.files == 0 {
        return line(stat, theme.muted);
    }
    Line::from(vec![
        span(count(stat.files, "file"), theme.text),
        span(format!(" +{}", stat.added), theme.good),
        span(format!(" −{}", stat.removed), theme.bad),
    ])
}

/// The price, or else the tokens. `None` if the agents reported neither.
pub fn spent(usage: Usage) -> Option<String> {
    let tokens = usage.input.zip(usage.output).map(|(input, output)| match input + output {
        few @ ..10_000 => format!("{few} tokens"),
        many => format!("{}k tokens", many / 1000),
    });
    usage.price().or(tokens)
}

pub fn took(time: Duration) -> String {
    match time.as_secs() {
        0 => format!("{} ms", time.as_millis()),
        1..60 => format!("{:.1} s", time.as_secs_f64()),
        _ => clock(time),
    }
}

pub fn problem(problem: &Problem, theme: &Theme) -> Text {
    let what = span(format!("✗ {}", one_line(&problem.what, MAX_REASON_CHARS)), theme.bad);
    let hint = problem.hint.iter().map(|hint| span(format!(" · {hint}"), theme.text));
    [what].into_iter().chain(hint).collect()
}

/// A key, and what it does.
pub fn hint(key: &str, what: &str, theme: &Theme) -> Text {
    Line::from(vec![span(key, theme.accent).bold(), span(format!(" {what}"), theme.muted)])
}

/// The same, with the key that is in force for an action.
pub fn key(action: Action, what: &str, app: &App) -> Text {
    hint(&app.keys.hint(action), what, app.theme())
}

/// The text, then the key that answers it.
pub fn offer(mut text: Text, action: Action, what: &str, app: &App) -> Text {
    if app.playhead.is_some() {
        return text;
    }
    text.push_span(span(" · ", app.theme().muted));
    text.extend(key(action, what, app));
    text
}

/// The parts that are not empty, with a separator between them.
pub fn joined(parts: impl IntoIterator<Item = Text>, separator: &str, theme: &Theme) -> Text {
    let mut all = Line::default();
    for part in parts.into_iter().filter(|part| !part.spans.is_empty()) {
        if !all.spans.is_empty() {
            all.push_span(span(separator, theme.muted));
        }
        all.extend(part.spans);
    }
    all
}
