//! How each agent, gate and critic has done, over all the tasks of a repository.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{
    Check, Cost, Decision, End, Entry, Outcome, Review, Route, Tally, Task, clock, count, one_line,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stats {
    /// Those that were approved.
    pub tasks: u32,
    pub landed: u32,
    /// A route counts for the agent that it started with.
    pub agents: BTreeMap<String, AgentStats>,
    pub gates: BTreeMap<String, CheckStats>,
    pub critics: BTreeMap<String, CheckStats>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentStats {
    pub routes: u32,
    /// Of its routes in tasks that landed.
    pub wins: Rate,
    /// Of its routes that the checks have judged, as are the next three.
    pub first_round_passes: Rate,
    pub flags: Rate,
    pub rounds: Sum,
    pub seconds: Sum,
    /// Of those judged routes that reported a cost.
    pub micro_usd: Sum,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckStats {
    /// The routes whose plan had it.
    pub planned: u32,
    /// The times that it gave a verdict on a route.
    pub ran: u32,
    pub failed: u32,
    /// The times that its program was missing, or its report unreadable.
    pub no_verdict: u32,
    /// The times that it was waived, or that a route landed against it.
    pub overridden: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rate {
    pub count: u32,
    pub of: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sum {
    pub total: u64,
    pub routes: u32,
}

impl Rate {
    fn add(&mut self, holds: bool) {
        (self.count, self.of) = (self.count + u32::from(holds), self.of + 1);
    }

    fn text(self) -> String {
        match f64::from(self.count) / f64::from(self.of) {
            _ if self.of == 0 => "–".into(),
            share => format!("{}/{} {:>3.0}%", self.count, self.of, share * 100.0),
        }
    }
}

impl Sum {
    fn add(&mut self, value: Option<u64>) {
        if let Some(value) = value {
            (self.total, self.routes) = (self.total.saturating_add(value), self.routes + 1);
        }
    }

    fn mean(self, word: impl Fn(f64) -> String) -> String {
        if self.routes == 0 {
            "–".into()
        } else {
            word(self.total as f64 / f64::from(self.routes))
        }
    }
}

impl Stats {
    pub fn add(&mut self, task: &Task, entries: &[Entry]) {
        let Some(run) = task.run() else { return };
        let winner = match run.end {
            Some(End::Landed { route, .. }) => Some(route),
            _ => None,
        };
        self.tasks += 1;
        self.landed += u32::from(winner.is_some());
        for (route, opening) in run.routes.iter().zip(&run.plan.lanes) {
            let lane = run.plan.lane(route);
            let agent = self.agents.entry(opening.first.agent.to_string()).or_default();
            agent.add(route, entries);
            if let Some(winner) = winner {
                agent.wins.add(winner == route.id);
            }
            let evidence = route.evidence.as_ref().filter(|_| winner == Some(route.id));
            for (at, gate) in run.plan.gates.iter().enumerate() {
                let outcome = evidence.and_then(|evidence| evidence.measures.gates.get(at));
                let objected = gate.required && outcome.is_some_and(|outcome| !outcome.passed());
                self.of(Check::Gate(gate.name.clone())).plan(objected);
            }
            for (at, critic) in lane.critics.iter().enumerate() {
                let review = evidence.and_then(|evidence| evidence.reviews.get(at));
                let objected = review.is_some_and(|review| review.tally() != Tally::Passed);
                self.of(Check::Critic(critic.agent.to_string())).plan(objected);
            }
        }
        for (check, tally) in entries.iter().filter_map(|entry| entry.tally.clone()) {
            let stats = self.of(check);
            match tally {
                Tally::Passed => stats.ran += 1,
                Tally::Failed => (stats.ran, stats.failed) = (stats.ran + 1, stats.failed + 1),
                Tally::NoVerdict => stats.no_verdict += 1,
                Tally::Waived => stats.overridden += 1,
            }
        }
    }

    fn of(&mut self, check: Check) -> &mut CheckStats {
        match check {
            Check::Gate(name) => self.gates.entry(name).or_default(),
            Check::Critic(name) => self.critics.entry(name).or_default(),
        }
    }

    pub fn headline(&self) -> String {
        match self.tasks {
            0 => "No task has run yet".into(),
            tasks => format!("{}, {} landed", count(tasks as usize, "task"), self.landed),
        }
    }

    /// Each table that has rows, with its heading as the first of them.
    pub fn tables(&self) -> Vec<Vec<Vec<String>>> {
        let heading = |words: &[&str]| Vec::from_iter(words.iter().map(|&word| word.into()));
        let mut agents =
            vec![heading(&["agent", "won", "first round", "flagged", "rounds", "time", "cost"])];
        agents.extend(self.agents.iter().map(|(name, agent)| {
            vec![
                name.clone(),
                agent.wins.text(),
                agent.first_round_passes.text(),
                agent.flags.text(),
                agent.rounds.mean(|rounds| format!("{rounds:.1}")),
                agent.seconds.mean(|seconds| clock(Duration::from_secs_f64(seconds))),
                agent.micro_usd.mean(|cost| Cost(cost as u64).to_string()),
            ]
        }));
        let checks = |kind, checks: &BTreeMap<String, CheckStats>| {
            let rows = checks.iter().map(|(name, check)| {
                vec![
                    name.clone(),
                    check.planned.to_string(),
                    check.ran.to_string(),
                    Rate { count: check.failed, of: check.ran }.text(),
                    check.no_verdict.to_string(),
                    check.overridden.to_string(),
                ]
            });
            let heading = heading(&[kind, "routes", "ran", "failed", "no verdict", "overridden"]);
            Vec::from_iter([heading].into_iter().chain(rows))
        };
        let tables = [agents, checks("gate", &self.gates), checks("critic", &self.critics)];
        tables.into_iter().filter(|rows| rows.len() > 1).collect()
    }
}

impl AgentStats {
    fn add(&mut self, route: &Route, entries: &[Entry]) {
        self.routes += 1;
        let own = entries.iter().filter(|entry| entry.route == Some(route.id));
        let mut kinds = own.map(|entry| entry.kind.as_str());
        let is_verdict = |kind: &&str| matches!(*kind, "ready" | "red" | "flagged" | "failed");
        let Some(first) = kinds.clone().find(is_verdict) else { return };
        self.first_round_passes.add(first == "ready");
        self.flags.add(kinds.any(|kind| kind == "flagged"));
        self.rounds.add(Some(route.round.into()));
        self.seconds.add(Some(route.talk.worked.as_secs()));
        self.micro_usd.add(route.usage().cost.map(|cost| cost.0));
    }
}

impl CheckStats {
    fn plan(&mut self, overridden: bool) {
        self.planned += 1;
        self.overridden += u32::from(overridden);
    }
}

impl Outcome {
    pub fn tally(&self) -> Tally {
        match self.passed() {
            true => Tally::Passed,
            false if self.could_not_run() => Tally::NoVerdict,
            false => Tally::Failed,
        }
    }
}

impl Review {
    pub fn tally(&self) -> Tally {
        match &self.report {
            Err(_) => Tally::NoVerdict,
            Ok(report) if report.costs_a_round() || report.decision == Decision::Escalate => {
                Tally::Failed
            }
            Ok(_) => Tally::Passed,
        }
    }
}

/// The table's rows as text: names to the left, and figures to the right.
pub fn aligned(table: &[Vec<String>]) -> Vec<String> {
    const MAX_NAME_CHARS: usize = 24;
    let text = |row: &[String], column: usize| match column {
        0 => one_line(&row[0], MAX_NAME_CHARS),
        _ => row[column].clone(),
    };
    let width = |column| table.iter().map(|row| text(row, column).chars().count()).max();
    let line = |row: &Vec<String>| {
        let cells = (0..row.len()).map(|column| match (text(row, column), width(column)) {
            (name, width) if column == 0 => format!("{name:0$}", width.unwrap_or(0)),
            (figure, width) => format!("{figure:>0$}", width.unwrap_or(0)),
        });
        Vec::from_iter(cells).join("  ")
    };
    table.iter().map(line).collect()
}
