//! From a verdict to a resting state, or to another round.

use sha2::{Digest, Sha256};

use super::legs;
use crate::model::{
    Attempt, Cause, CheckStep, Failure, Journal, Lane, Phase, Report, Route, Run, Verdict, count,
};

/// An agent that fails the same way this many times running is going nowhere.
const SAME_FAILURES: usize = 3;

pub(super) fn judge(run: &mut Run, index: usize, journal: &mut Journal) {
    let route = &run.routes[index];
    let (Phase::Checking(cause, CheckStep::Judge), None) = (&route.phase, &route.ending) else {
        return;
    };
    // The verdict may turn on the base, which a person has asked to be measured again.
    if run.next_baseline.is_some() {
        return;
    }
    let (id, cause, verdict) = (route.id, *cause, run.verdict(route));
    if legs::hand_over(run, id, &verdict, cause, journal) {
        return;
    }
    let lane = run.plan.lane(&run.routes[index]);
    let route = &mut run.routes[index];
    let phase = match verdict {
        Verdict::Pending | Verdict::Ask { .. } => return,
        Verdict::Pass => Phase::Ready,
        Verdict::Flag(reason) => Phase::Flagged(reason),
        Verdict::Fail(failure) if cause == Cause::Person => give_up(failure, ""),
        Verdict::Fail(failure) => {
            journal.note(route.id, "red", format!("round {}: {}", route.round, failure.summary));
            if try_again(route, lane, &failure, journal) {
                return;
            }
            let rounds = count(route.round as usize, "round");
            give_up(failure, &format!(", after {rounds}"))
        }
    };
    route.enter(phase);
    let snapshot = route.snapshot.as_ref().map_or("", |snapshot| snapshot.commit.as_str());
    let detail = [snapshot, route.reason().unwrap_or_default()].join(" ");
    journal.note(route.id, &route.state().to_string(), detail.trim());
}

/// What code has measured matters more to a person than what a model thinks.
fn give_up(failure: Failure, when: &str) -> Phase {
    let summary = failure.summary.trim_end_matches('.');
    match failure.flag {
        Some(flag) => Phase::Flagged(format!("{flag}; {summary}{when}")),
        None => Phase::Failed(format!("{summary}{when}")),
    }
}

/// Starts the next round, on this rung or the one above, unless there is none left.
fn try_again(route: &mut Route, lane: &Lane, failure: &Failure, journal: &mut Journal) -> bool {
    let Some(snapshot) = &route.snapshot else { return false };
    let reviews = route.current_evidence().map_or(&[][..], |evidence| &evidence.reviews);
    let reports = reviews.iter().map(|review| review.report.as_ref().ok());
    let attempt = Attempt {
        concerns: reports.map(|report| report.map_or_default(Report::open_concerns)).collect(),
        round: route.round,
        tree: snapshot.tree.clone(),
        summary: failure.summary.clone(),
        signature: signature(failure),
    };
    let unchanged = snapshot.stat.files == 0
        || route.attempts.last().is_some_and(|last| last.tree == attempt.tree);
    let repeats = route.attempts.iter().rev().take_while(|earlier| {
        earlier.round >= route.rung_began && earlier.signature == attempt.signature
    });
    let stuck = unchanged || repeats.count() + 1 >= SAME_FAILURES;
    route.attempts.push(attempt);

    let used = route.round - route.rung_began + 1;
    if stuck || lane.rung(route.rung).is_none_or(|rung| used >= rung.rounds) {
        let Some(above) = lane.rung(route.rung + 1) else { return false };
        journal.note(route.id, "escalated", format!("to {}, afresh", above.agent));
        route.rung += 1;
        route.rung_began = route.round + 1;
    }
    route.round += 1;
    route.work();
    true
}

fn signature(failure: &Failure) -> String {
    let mut digest = Sha256::new();
    let words = failure.summary.split_whitespace().chain(failure.output.split_whitespace());
    let mut words = words.peekable();
    while let Some(word) = words.next() {
        let is_time = words.peek().is_some_and(|next| is_time_unit(next));
        if !is_time && !varies_by_itself(word) {
            digest.update(word);
        }
    }
    hex::encode(digest.finalize())
}

/// Paths, addresses, clock times and durations. A plain count is kept: fewer failures is progress.
fn varies_by_itself(word: &str) -> bool {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric() && c != '/');
    let unit = word.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_number = unit.len() < word.len();
    word.contains('/')
        || word.contains("0x")
        || is_number && (unit.contains([':', '.']) || is_time_unit(unit))
}

fn is_time_unit(word: &str) -> bool {
    matches!(word.trim_matches(|c: char| !c.is_alphabetic()), "s" | "ms" | "µs" | "ns" | "seconds")
}
