//! The keys that the footer offers on each screen.

use ratatui::style::Stylize;

use super::text::{Text, line, span};
use super::words;
use crate::app::App;
use crate::app::commands::{self, Action, Look, Scope};
use crate::app::compare::View;
use crate::app::layer::{Content, Layer};
use crate::app::open::{Open, Pane};
use crate::model::{Phase, Stage, Steer};

/// As many hints as fit, and always the one for help.
pub fn fitting(app: &App, width: usize) -> Text {
    let (scope, theme) = (app.scope(), app.theme());
    let hint = |action: Action| {
        let command = commands::within(scope).find(|command| command.action == action)?;
        let opposite = match action {
            Action::Right => [Action::Left, action],
            Action::Down => [Action::Up, action],
            Action::Look(Look::Closer) => [action, Action::Look(Look::Further)],
            Action::Look(Look::PanRight) => [Action::Look(Look::PanLeft), action],
            Action::Look(Look::NextFile) => [Action::Look(Look::PreviousFile), action],
            Action::Steer(Steer::SeekOn) => [Action::Steer(Steer::SeekBack), action],
            Action::Steer(Steer::Faster) => [Action::Steer(Steer::Slower), action],
            _ => [action; 2],
        };
        let keys = app.keys.pair(opposite)?;
        let word = match action {
            Action::Down if scope.contains(Scope::LIST) => "task",
            Action::Down if scope.contains(Scope::PARTS) => "part",
            _ => command.word,
        };
        Some(words::hint(&keys, word, theme))
    };
    if let Some(open) = app.open.as_ref().filter(|open| open.typing) {
        let label = span(format!(" TYPING TO {} ", open.selected), theme.leader);
        let rest = line("every other key goes to its terminal", theme.muted);
        let parts = [Some(label.reversed().bold().into()), hint(Action::StopTyping), Some(rest)];
        return words::joined(parts.into_iter().flatten(), "  ", theme);
    }
    let help = hint(Action::Help).unwrap_or_default();
    let mut used = help.width();
    let steering = [Steer::Pause, Steer::SeekOn, Steer::Faster].map(Action::Steer);
    let fitting = steering.into_iter().chain(offered(app)).filter_map(hint).take_while(|hint| {
        used += hint.width() + 2;
        used <= width
    });
    words::joined(fitting.chain([help]), "  ", theme)
}

/// The actions worth a hint, the most useful first.
fn offered(app: &App) -> Vec<Action> {
    use Action::*;
    if app.search.is_some() {
        return vec![NextMatch, PreviousMatch, Search, Back];
    }
    match (app.layers.last(), &app.open) {
        (Some(Layer::Pager(pager)), _) => match &pager.content {
            Content::Logs { logs, .. } if logs.len() > 1 => vec![Down, Right, Search, Back],
            Content::TestChanges(..) => vec![Accept, Down, Back],
            Content::Matrix => vec![Down, Back],
            Content::Logs { .. } | Content::Ledger(_) => vec![Down, Search, Back],
        },
        (Some(_), Some(open)) => on_comparison(open),
        (Some(_), None) => vec![Down, Back],
        (None, None) if app.listed().is_empty() => vec![NewTask, Reread, Themes, Quit],
        (None, None) => vec![Down, Open, NewTask, Attend, Stats, Quit, Ledger],
        (None, Some(open)) => on_task(open),
    }
}

fn on_comparison(open: &Open) -> Vec<Action> {
    use Action::{Back, Editor, Feedback, Page, Pick, Preview, Report, Right, Shell, Viewport};
    let [view, closer, blink, marks, pan, pair] =
        [Look::NextView, Look::Closer, Look::Blink, Look::Marks, Look::PanRight, Look::Pair]
            .map(Action::Look);
    let [file, split, comment, take] =
        [Look::NextFile, Look::Split, Look::Comment, Look::Take].map(Action::Look);
    let own = match open.compare.view {
        View::Evidence => {
            vec![Pick, Report, Back, Viewport, Page, closer, blink, Feedback, Preview]
        }
        View::Pictures => {
            vec![closer, blink, Viewport, Page, Pick, pan, marks, pair, Preview, Back]
        }
        View::Code => vec![file, split, comment, take, Pick, Editor, Shell, Back],
    };
    [Right, view].into_iter().chain(own).collect()
}

fn on_task(open: &Open) -> Vec<Action> {
    use Action::*;
    let Some((run, route)) = open.route() else {
        return match &open.approval.proposal {
            _ if open.task.as_ref().is_none_or(|task| task.stage != Stage::Inbox) => {
                vec![Back, Quit]
            }
            Some(Err(_)) => vec![EditSpec, Agents, Reread, Decline, Back, Quit],
            Some(Ok(proposal)) if proposal.untrusted.is_some() => {
                vec![Trust, Down, Decline, Back, Quit]
            }
            _ => vec![Approve, EditSpec, Agents, Strategy, Decline, Down, Back, Quit],
        };
    };
    if run.is_gathering() {
        return vec![Down, Open, Kill, Undo, CloseTask, Ledger, Back, Quit];
    }
    if run.end.is_some() {
        return vec![Right, NextPane, Zoom, Compare, Ledger, Back, Quit, NewTask];
    }
    let of_pane = match open.pane {
        Pane::Terminal if open.top(route.id, Pane::Terminal).is_some() => Bottom,
        Pane::Terminal if route.is_at_rest() && route.session.is_none() => Feedback,
        Pane::Terminal => Type,
        Pane::Diff => Search,
        Pane::Gates => Logs,
        Pane::Critic => Cite,
        Pane::Shot => Viewport,
    };
    let (first, second, third) = match route.phase {
        Phase::Paused(_) => (Proceed, Kill, Undo),
        Phase::Killed { .. } => (Undo, Kill, Pick),
        _ if route.is_judged() => (Pick, Kill, Undo),
        _ => (Kill, Undo, Pick),
    };
    let mut actions = vec![Right, NextPane, of_pane, first, Zoom, Compare, second, third];
    actions
        .extend([Feedback, Check, Viewport, Ledger, Back, Quit].iter().filter(|a| **a != of_pane));
    actions
}
