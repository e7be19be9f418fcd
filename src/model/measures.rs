//! What the supervisor measured on one tree.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Audit, Denial, Finding, Shot, TestSummary, Unread, one_line};

const MAX_COMPLAINT_CHARS: usize = 160;

/// The results of one pass over a proving checkout.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Measures {
    /// The step under way. `None` before a proving checkout is free, and at the end.
    pub step: Option<MeasureStep>,
    pub failed_setup: Option<Outcome>,
    /// In the order of the plan's gates, as far as they have run.
    pub gates: Vec<Outcome>,
    /// How its tests compare with the base's. The base itself has none.
    pub audit: Option<Audit>,
    pub shots: Vec<Shot>,
    pub camera_fault: Option<CameraFault>,
    pub complete: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MeasureStep {
    Setup,
    Gate(usize),
    Shots,
    /// The base's tests run on the route's code, or the route's new tests on the base's.
    Audit,
}

/// One more fact for [`Measures`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Measurement {
    /// Forgets all so far: a pass that was cut short starts over.
    Begun,
    Step(MeasureStep),
    SetupFailed(Outcome),
    Gate(Outcome),
    Audit(Audit),
    Shot(Shot),
    CameraFault(CameraFault),
    Complete,
}

impl Measures {
    pub fn record(&mut self, measurement: Measurement) {
        match measurement {
            Measurement::Begun => *self = Self::default(),
            Measurement::Step(step) => self.step = Some(step),
            Measurement::SetupFailed(outcome) => self.failed_setup = Some(outcome),
            Measurement::Gate(outcome) => {
                self.gates.push(outcome);
                self.step = None;
            }
            Measurement::Audit(audit) => self.audit = Some(audit),
            Measurement::Shot(shot) => self.shots.push(shot),
            Measurement::CameraFault(fault) => self.camera_fault = Some(fault),
            Measurement::Complete => (self.step, self.complete) = (None, true),
        }
    }

    pub fn findings(&self) -> impl Iterator<Item = (&Shot, &Finding)> {
        self.shots.iter().flat_map(|shot| shot.findings.iter().map(move |finding| (shot, finding)))
    }
}

/// How a command that the supervisor ran came out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    pub exit: Exit,
    pub took: Duration,
    /// Its output, with the checkout's path cut out.
    pub log: PathBuf,
    /// The last lines of the log, as plain text.
    pub tail: String,
    /// Files that it wrote which nothing ignores. They were discarded.
    pub wrote: Vec<String>,
    /// `None` if it reported no tests in a form that is known.
    pub tests: Option<TestSummary>,
    /// What it complained of that the sandbox explains, whether or not it passed.
    #[serde(default)]
    pub denials: Vec<Denial>,
    /// Where a failing test may have gone unseen.
    #[serde(default)]
    pub unread: Option<Unread>,
}

impl Outcome {
    pub fn passed(&self) -> bool {
        self.exit == Exit::Code(0)
    }

    /// The shell found no such program, or could not start it.
    pub fn could_not_run(&self) -> bool {
        matches!(self.exit, Exit::Code(126 | 127))
    }

    /// If it could not run: why, with the shell's complaint, which names the program.
    pub fn obstacle(&self) -> Option<String> {
        const COMPLAINTS: [&str; 3] = ["not found", "No such file", "Permission denied"];
        let what = match self.exit {
            Exit::Code(126) => "cannot be started",
            Exit::Code(127) => "is missing",
            _ => return None,
        };
        // A package manager has more to say after it.
        let said = self.tail.lines().rfind(|line| COMPLAINTS.iter().any(|it| line.contains(it)));
        Some(format!(
            "a program {what}: {}",
            one_line(said.unwrap_or(self.last_line()), MAX_COMPLAINT_CHARS)
        ))
    }

    pub fn result(&self) -> GateResult {
        if self.passed() { GateResult::Pass } else { GateResult::Fail }
    }

    pub fn last_line(&self) -> &str {
        self.tail.lines().map(str::trim).rfind(|line| !line.is_empty()).unwrap_or("no output")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit status {code}"),
            Self::Signal(signal) => write!(f, "signal {signal}"),
            Self::TimedOut => f.write_str("timed out"),
        }
    }
}

/// Why pictures are missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CameraFault {
    /// The browser is missing or failed. The text says what to do.
    Browser(String),
    /// The site did not start, or a page did not load.
    Site(String),
    /// The same, for a reason that lies with the sandbox.
    Sandbox(String, Denial),
}

impl CameraFault {
    pub fn text(&self) -> &str {
        let (Self::Browser(text) | Self::Site(text) | Self::Sandbox(text, _)) = self;
        text
    }
}

/// A gate's result as scripts and panes show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GateResult {
    Pass,
    Fail,
    Running,
    Stale,
    NotRun,
}

impl GateResult {
    pub fn word(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "FAIL",
            Self::Running => "running",
            Self::Stale => "stale",
            Self::NotRun => "not run",
        }
    }
}
