//! What a route's critics said.

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::route::Subject;
use super::text::{Text, labelled, line, span};
use crate::app::Theme;
use crate::model::{CheckStep, Decision, Phase, Review, Verdict};

/// From this width on, every value starts beyond the longest label.
const ROOMY: usize = 72;

fn decision(review: &Review, theme: &Theme) -> Span<'static> {
    match review.report.as_ref().map(|report| report.decision) {
        Ok(Decision::Approve) => span("✓ approve", theme.good),
        Ok(Decision::Reject) => span("✗ reject", theme.bad),
        Ok(Decision::Escalate) => span("▲ escalate", theme.warning),
        Err(_) => span("▲ unreadable", theme.warning),
    }
}

pub fn summary(subject: Subject) -> Text {
    let Subject { run, route, theme, .. } = subject;
    let critics = run.plan.lane(route).critics.len();
    let reviews = route.evidence.as_ref().map_or(&[][..], |evidence| &evidence.reviews);
    let is_reviewing = matches!(route.phase, Phase::Checking(_, CheckStep::Judge))
        && route.ending.is_none()
        && matches!(run.verdict(route), Verdict::Ask { .. });
    let approves = |r: &Review| r.report.as_ref().is_ok_and(|r| r.decision == Decision::Approve);
    match reviews.last() {
        _ if critics == 0 => line("no critic", theme.muted),
        _ if is_reviewing => line("reviewing…", theme.busy),
        Some(_) if subject.is_stale() => line("stale", theme.muted),
        // One approval says nothing while another critic has yet to speak.
        Some(last) if !approves(last) || reviews.len() == critics => decision(last, theme).into(),
        _ if route.is_at_rest() => line("not asked", theme.muted),
        _ => line("waiting", theme.muted),
    }
}

pub fn lines(subject: Subject, width: usize) -> Vec<Text> {
    let Subject { run, route, theme, .. } = subject;
    let Some(evidence) = &route.evidence else { return Vec::new() };
    let critics = &run.plan.lane(route).critics;
    let colour = if subject.is_stale() { theme.muted } else { theme.text };
    let indent = if width >= ROOMY { 14 } else { 9 };
    let mut rows = Vec::new();
    for (critic, review) in critics.iter().zip(&evidence.reviews) {
        if critics.len() > 1 || width >= ROOMY {
            let said = if subject.is_stale() {
                span("stale", theme.muted)
            } else {
                decision(review, theme)
            };
            let by = span(format!(" · {}", critic.agent), theme.muted);
            let label = span("DECISION", theme.muted);
            rows.extend(labelled(label, [Line::from(vec![said.bold(), by])], indent, width));
        }
        let fields = match &review.report {
            Err(why) => vec![("WHY", Some(why))],
            Ok(report) => vec![
                ("WHY", Some(&report.why)),
                ("EVIDENCE", Some(&report.evidence)),
                ("MISSING", Some(&report.missing)),
                ("NEXT COMMAND", report.next_command.as_ref()),
                ("STOP RULE", report.stop_rule.as_ref()),
            ],
        };
        for (label, value) in fields {
            let values = value.into_iter().flat_map(|value| value.lines());
            let values = values.map(|text| line(text.trim(), colour));
            rows.extend(labelled(span(label, theme.muted), values, indent, width));
        }
    }
    rows
}
