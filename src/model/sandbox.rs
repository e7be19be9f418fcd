//! What is confined, and what it means when the sandbox refuses a write.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{CameraFault, Measures, Outcome, Route, Run, TaskId};

/// The names by which the setup command, and the server or tool of `[shots]`, are freed.
pub const SETUP: &str = "setup";
pub const SHOTS: &str = "shots";

/// The `[sandbox]` settings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SandboxRules {
    /// Paths that begin with `/` or `~/`.
    pub writable: Vec<String>,
    /// Gates by name, [`SETUP`] and [`SHOTS`].
    pub free: Vec<String>,
    /// The `command` agents that have opted in.
    pub agents: Vec<String>,
}

impl SandboxRules {
    pub fn confines(&self, step: &str) -> bool {
        !self.free.iter().any(|free| free == step)
    }
}

/// A refusal that a confined command complained of, and that the sandbox explains.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Denial {
    /// The path that it named, or else its complaint.
    pub what: String,
    /// As much of the path as exists, which is the same in every run. `None` if it named none.
    pub place: Option<String>,
}

impl fmt::Display for Denial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            Some(_) => write!(f, "may not write to {}", self.what),
            None => write!(f, "was refused: {}", self.what),
        }
    }
}

/// A step that seems to fail only because it is confined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SandboxError<'a> {
    pub step: &'a str,
    pub denial: &'a Denial,
    /// The base passes in the sandbox, so it is the route's change that reaches outside.
    pub is_new: bool,
}

impl fmt::Display for SandboxError<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let new = if self.is_new { ", which the base has no need of" } else { "" };
        write!(f, "sandbox error: {} {}{new}", self.step, self.denial)
    }
}

impl SandboxError<'_> {
    pub fn hint(&self, task: TaskId) -> String {
        let step = shlex::try_quote(self.step).unwrap_or_default();
        format!(
            "`photofinish free {task} {step}` runs it unconfined; \
             `[sandbox] writable` allows a path in later tasks"
        )
    }
}

impl Run {
    /// A complaint that the base makes too, and passes with, is not why the gate fails.
    pub fn gate_sandbox_error<'a>(
        &'a self,
        index: usize,
        outcome: &'a Outcome,
    ) -> Option<SandboxError<'a>> {
        let base = self.baseline.gates.get(index).filter(|base| base.passed());
        let is_harmless = |denial: &Denial| {
            base.is_some_and(|base| base.denials.iter().any(|known| known.place == denial.place))
        };
        let denial = outcome.denials.iter().find(|it| !outcome.passed() && !is_harmless(it))?;
        let step = &self.plan.gates.get(index)?.name;
        Some(SandboxError { step, denial, is_new: base.is_some() })
    }

    pub fn sandbox_errors<'a>(&'a self, measures: &'a Measures) -> Vec<SandboxError<'a>> {
        let of = |step, denial| SandboxError { step, denial, is_new: false };
        let setup = measures.failed_setup.as_ref().and_then(|setup| setup.denials.first());
        let gates = measures.gates.iter().enumerate();
        let shots = match &measures.camera_fault {
            Some(CameraFault::Sandbox(_, denial)) => Some(of(SHOTS, denial)),
            _ => None,
        };
        (setup.map(|denial| of(SETUP, denial)).into_iter())
            .chain(gates.filter_map(|(index, outcome)| self.gate_sandbox_error(index, outcome)))
            .chain(shots)
            .collect()
    }

    /// The first that a person could put right by freeing its step: the base's, or else a route's.
    pub fn sandbox_error(&self) -> Option<SandboxError<'_>> {
        let in_worktree = self.setup_denied.iter();
        let evidence = self.routes.iter().filter(|route| !route.is_over());
        let measures = evidence.filter_map(Route::current_evidence).map(|it| &it.measures);
        in_worktree
            .map(|denial| SandboxError { step: SETUP, denial, is_new: false })
            .chain(
                [&self.baseline].into_iter().chain(measures).flat_map(|m| self.sandbox_errors(m)),
            )
            .find(|error| self.end.is_none() && self.plan.sandbox.confines(error.step))
    }
}
