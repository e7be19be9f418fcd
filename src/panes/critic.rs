//! What a route's critics said.

use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};

use super::route::Subject;
use super::text::{Text, labelled, line, span};
use crate::app::Theme;
use crate::model::{
    CheckStep, Claim, Concern, Decision, Earlier, Meeting, Phase, Review, Standing, Verdict,
};

/// From this width on, every value starts beyond the longest label.
const ROOMY: usize = 72;

fn decision(review: &Review, theme: &Theme) -> Span<'static> {
    let overruled = review
        .report
        .as_ref()
        .is_ok_and(|report| report.costs_a_round() != (report.decision == Decision::Reject));
    match review.report.as_ref().map(|report| report.decision) {
        Ok(Decision::Approve) if overruled => {
            span("✗ approve, but with a serious finding", theme.bad)
        }
        Ok(Decision::Reject) if overruled => span("✓ reject, for minor findings only", theme.good),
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
    let approves = |r: &Review| {
        r.report.as_ref().is_ok_and(|r| r.decision != Decision::Escalate && !r.costs_a_round())
    };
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
    for (agent, review) in run.plan.reviewers(route).zip(&evidence.reviews) {
        if critics.len() > 1 || width >= ROOMY {
            let said = if subject.is_stale() {
                span("stale", theme.muted)
            } else {
                decision(review, theme)
            };
            let by = span(format!(" · {agent}"), theme.muted);
            let label = span("DECISION", theme.muted);
            rows.extend(labelled(label, [Line::from(vec![said.bold(), by])], indent, width));
        }
        let prose = |text: &str| Vec::from_iter(text.lines().map(|text| line(text.trim(), colour)));
        let tint = |own: Color| if subject.is_stale() { theme.muted } else { own };
        let marked = |mark: String, own: Color, text: &str| {
            Line::from(vec![span(format!("{mark} "), tint(own)), span(text, colour)])
        };
        let claim =
            |claim: &Claim| {
                let own = match claim.standing() {
                    Standing::Confirmed => theme.good,
                    Standing::Inferred => theme.busy,
                    Standing::Unverified => theme.warning,
                };
                let mut text = marked(claim.standing().to_string(), own, claim.statement());
                let lost = claim.citations.iter().filter(|citation| !citation.found);
                text.extend(lost.map(|c| {
                    span(format!(" ✗ there is no {}:{}", c.path, c.line), tint(theme.bad))
                }));
                text
            };
        let concern = |concern: &Concern| {
            let own = if concern.is_serious() { theme.bad } else { theme.muted };
            marked(concern.severity.to_string(), own, &concern.text)
        };
        let earlier = |earlier: &Earlier| {
            let own = if earlier.resolved == Some(true) { theme.good } else { theme.warning };
            marked(earlier.word().into(), own, &earlier.concern.text)
        };
        let fields = match &review.report {
            Err(why) => vec![("WHY", prose(why))],
            Ok(report) => {
                // Findings that were read from MISSING are shown there already.
                let listed = report.concerns.iter().filter(|c| !report.missing.contains(&c.text));
                vec![
                    ("WHY", prose(&report.why)),
                    ("FINDINGS", listed.map(concern).collect()),
                    ("EVIDENCE", report.claims.iter().map(claim).collect()),
                    ("MISSING", prose(&report.missing)),
                    ("EARLIER", report.earlier.iter().map(earlier).collect()),
                    ("NEXT COMMAND", prose(report.next_command.as_deref().unwrap_or_default())),
                    ("STOP RULE", prose(report.stop_rule.as_deref().unwrap_or_default())),
                ]
            }
        };
        for (label, values) in fields {
            rows.extend(labelled(span(label, theme.muted), values, indent, width));
        }
    }
    if !subject.is_stale() {
        let score = run
            .plan
            .rubric
            .score(evidence)
            .map(|score| line(format!("{score}, for its worst shot"), colour));
        rows.extend(labelled(span("RUBRIC", theme.muted), score, indent, width));
        let meetings = run.meetings(route).into_iter().map(|(other, meeting)| match meeting {
            Meeting::Won(why) => line(format!("preferred to {}: {why}", other.id), theme.good),
            Meeting::Lost => line(format!("{} was preferred", other.id), colour),
            Meeting::Drawn => line(format!("as good as {}", other.id), colour),
            Meeting::Disputed => line(
                format!("against {}, the answer changed with the order", other.id),
                theme.warning,
            ),
            Meeting::Unanswered(why) => {
                line(format!("against {}, no answer: {why}", other.id), theme.muted)
            }
        });
        rows.extend(labelled(span("COMPARED", theme.muted), meetings, indent, width));
    }
    rows
}
