//! Where a route stands with its tests, for the verdict, the panes and the prompts.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Audit, Doubt, Few, NewTest, TestChange, TestSummary};
use crate::model::{Measurement, Outcome, Phase, Route, Run, TreeId, count};

/// Far more than the rounds of one route produce; only a person's many edits reach it.
const MAX_ROLLS: usize = 200;

/// That a gate has passed, or has failed, on a tree. It outlasts the evidence of that run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roll {
    tree: TreeId,
    gate: usize,
    with_bases_tests: bool,
    passed: bool,
}

/// What stands against a route's green gates until a person accepts it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubts<'a> {
    /// A sentence each.
    pub reasons: Few<String>,
    pub changes: &'a Few<TestChange>,
    /// Stands for exactly this content.
    pub digest: String,
}

impl Route {
    /// The tests of the gate at `index`. Like [`Route::gate`], it may be stale.
    pub fn tests(&self, index: usize) -> Option<&TestSummary> {
        self.gate(index).1?.tests.as_ref()
    }

    /// Of the present tree.
    pub fn audit(&self) -> Option<&Audit> {
        self.current_evidence()?.measures.audit.as_ref()
    }

    /// The gate at `index` with the base's tests and settings, if the route changed any.
    pub fn bases_tests(&self, index: usize) -> Option<&Outcome> {
        self.audit()?.gates.get(index)?.bases_tests.as_ref()
    }

    /// The tests that it added or changed, and how each does on the base's code.
    pub fn new_tests(&self) -> Option<&Few<NewTest>> {
        self.audit().map(|audit| &audit.new_tests).filter(|tests| tests.total > 0)
    }

    /// Whether a new test fails on the base's code. `None` if there is no new test.
    pub fn red_before_green(&self) -> Option<bool> {
        Some(self.new_tests()?.shown.iter().any(|test| test.on_base.is_red()))
    }

    /// The gate at `index` has both passed and failed on the tree of the latest evidence.
    pub fn is_flaky(&self, index: usize) -> bool {
        let Some(evidence) = &self.evidence else { return false };
        let mut rolls = self.rolls.iter().filter(|it| it.tree == evidence.tree && it.gate == index);
        rolls.any(|roll| self.rolls.contains(&Roll { passed: !roll.passed, ..roll.clone() }))
    }

    /// What the gates from `first` on did in the sandbox says nothing of what they do outside it.
    pub(in crate::model) fn forget_rolls(&mut self, first: usize) {
        self.rolls.retain(|roll| roll.gate < first);
    }

    /// Remembers the results in a measurement that is about to join the evidence.
    pub(in crate::model) fn remember_rolls(&mut self, measurement: &Measurement) {
        let Some(evidence) = &self.evidence else { return };
        let outcomes = match measurement {
            Measurement::Gate(outcome) => vec![(evidence.measures.gates.len(), false, outcome)],
            Measurement::Audit(audit) => (audit.gates.iter().enumerate())
                .filter_map(|(index, gate)| Some((index, true, gate.bases_tests.as_ref()?)))
                .collect(),
            _ => return,
        };
        for (gate, with_bases_tests, outcome) in outcomes {
            let (tree, passed) = (evidence.tree.clone(), outcome.passed());
            let roll = Roll { tree, gate, with_bases_tests, passed };
            // A program that was missing and is then installed is no flake.
            if !outcome.could_not_run() && !self.rolls.contains(&roll) {
                self.rolls.push(roll);
            }
        }
        self.rolls.drain(..self.rolls.len().saturating_sub(MAX_ROLLS));
    }
}

impl Run {
    /// What a person has yet to accept, if anything.
    pub fn awaiting_acceptance<'a>(&self, route: &'a Route) -> Option<Doubts<'a>> {
        self.test_doubts(route).filter(|doubts| !route.accepted.contains(&doubts.digest))
    }

    /// Accepted or not. Advisory gates raise none.
    pub fn test_doubts<'a>(&self, route: &'a Route) -> Option<Doubts<'a>> {
        let (evidence, audit) = (route.current_evidence()?, route.audit()?);
        let mut digest = Sha256::new_with_prefix(&audit.digest);
        let mut reasons: Vec<_> = audit.doubts.shown.iter().map(Doubt::to_string).collect();
        let mut more = audit.doubts.more();
        let gates = self.plan.gates.iter().zip(&audit.gates).enumerate();
        for (index, (gate, found)) in gates.filter(|(_, (gate, _))| gate.required) {
            let name = &gate.name;
            reasons.extend(found.doubts.shown.iter().map(|it| format!("gate {name}: {it}")));
            more += found.doubts.more();
            if route.is_flaky(index) && evidence.measures.gates.get(index)?.passed() {
                reasons.push(format!("gate {name} is flaky: it has also failed on this same tree"));
                digest.update(format!("{index} {}", evidence.tree));
            }
        }
        let mut reasons = Few::from_iter(reasons);
        reasons.total += more;
        let digest = hex::encode(digest.finalize());
        (reasons.total > 0).then_some(Doubts { reasons, changes: &audit.changes, digest })
    }

    /// What the tests hold against a route, as Markdown for a critic's or a builder's prompt.
    pub fn test_objections(&self, route: &Route) -> Option<String> {
        // While the agent has the files again, it is the last round's evidence that it needs.
        let judged = Route { phase: Phase::Ready, ..route.clone() };
        let doubts = self.awaiting_acceptance(&judged)?;
        let mut lines: Vec<_> = doubts.reasons.shown.iter().map(|it| format!("- {it}")).collect();
        if doubts.reasons.more() > 0 {
            lines.push(format!("- and {} more", doubts.reasons.more()));
        }
        for change in &doubts.changes.shown {
            lines.push(format!("\nChanged: {}\n", change.title()));
            lines.extend(change.old.lines().map(|line| format!("    old | {line}")));
            lines.extend(change.new.lines().map(|line| format!("    new | {line}")));
        }
        if doubts.changes.more() > 0 {
            lines.push(format!("\nAnd {}.", count(doubts.changes.more(), "more change")));
        }
        Some(lines.join("\n"))
    }
}
