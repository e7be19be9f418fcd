//! What the ledger keeps of orders and events.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Grounds, RouteId, TaskId, Timestamp};

/// A line of the ledger. It records an outcome, and is never run through the rules again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    pub route: Option<RouteId>,
    pub by: Actor,
    /// One word, such as `approved`, `gate` or `killed`.
    pub kind: String,
    pub detail: String,
    /// What it adds to the statistics, which never read `detail`.
    pub tally: Option<(Check, Tally)>,
    /// Filled in when it is read. Trust in the settings belongs to no task.
    #[serde(default)]
    pub task: Option<TaskId>,
    /// The person's, if it was a person.
    #[serde(default)]
    pub name: Option<String>,
    #[serde(default)]
    pub why: Option<String>,
    /// How the routes concerned stood at that moment.
    #[serde(default)]
    pub grounds: Vec<Grounds>,
}

impl Entry {
    pub fn who(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.by.to_string())
    }

    /// The id of its route, or else of its task.
    pub fn subject(&self) -> String {
        let task = || self.task.map(|task| task.to_string());
        self.route.map(|route| route.to_string()).or_else(task).unwrap_or_default()
    }

    /// The lines below a decision: its reason, and the evidence that it was taken on.
    pub fn notes(&self) -> impl Iterator<Item = (&'static str, String)> {
        let why = self.why.iter().map(|why| ("why", why.clone()));
        why.chain(self.grounds.iter().map(|grounds| ("on", grounds.to_string())))
    }
}

/// A gate or a critic, by name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Check {
    Gate(String),
    Critic(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tally {
    Passed,
    Failed,
    NoVerdict,
    Waived,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Actor {
    Person,
    Supervisor,
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Collects the ledger entries of one change.
#[derive(Debug)]
pub struct Journal {
    pub now: Timestamp,
    pub entries: Vec<Entry>,
    /// The name of the person whose order this is.
    pub name: Option<String>,
}

impl Journal {
    pub fn new(now: Timestamp) -> Self {
        Self { now, entries: Vec::new(), name: None }
    }

    /// Records what the rules or a measurement decided.
    pub fn note(&mut self, route: impl Into<Option<RouteId>>, kind: &str, detail: impl ToString) {
        self.record(Actor::Supervisor, route.into(), kind, detail.to_string());
    }

    /// Records what a person decided.
    pub fn person(&mut self, route: impl Into<Option<RouteId>>, kind: &str, detail: impl ToString) {
        self.record(Actor::Person, route.into(), kind, detail.to_string());
    }

    /// Runs a rule that is written for a person's order, and records its entries as the supervisor's.
    pub fn unattended<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.entries.len();
        let outcome = rule(self);
        for entry in &mut self.entries[first..] {
            (entry.by, entry.name) = (Actor::Supervisor, None);
        }
        outcome
    }

    /// Counts the last entry for a gate or a critic.
    pub fn tally(&mut self, check: Check, tally: Tally) {
        if let Some(entry) = self.entries.last_mut() {
            entry.tally = Some((check, tally));
        }
    }

    /// Gives the last entry its reason.
    pub fn because(&mut self, why: Option<String>) {
        if let Some(entry) = self.entries.last_mut() {
            entry.why = why.filter(|why| !why.trim().is_empty());
        }
    }

    /// Gives the last entry the evidence that it was decided on.
    pub fn on(&mut self, grounds: impl IntoIterator<Item = Grounds>) {
        if let Some(entry) = self.entries.last_mut() {
            entry.grounds.extend(grounds);
        }
    }

    fn record(&mut self, by: Actor, route: Option<RouteId>, kind: &str, detail: String) {
        self.entries.push(Entry {
            at: self.now,
            route,
            by,
            kind: kind.into(),
            detail,
            tally: None,
            task: None,
            name: self.name.clone().filter(|_| by == Actor::Person),
            why: None,
            grounds: Vec::new(),
        });
    }
}
