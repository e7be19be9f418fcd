//! How far a landed route has come on its way to a pull request.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{End, Journal, Problem, Run, pattern};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Publication {
    pub remote: String,
    /// Its name on the remote.
    pub branch: String,
    pub step: PublicationStep,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PublicationStep {
    /// Stored before anything leaves the machine.
    Asked,
    Pushed,
    /// With the address of the pull request.
    Opened(String),
    Failed(String),
}

impl Publication {
    pub fn url(&self) -> Option<&str> {
        match &self.step {
            PublicationStep::Opened(url) => Some(url),
            _ => None,
        }
    }
}

impl fmt::Display for Publication {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.step {
            PublicationStep::Opened(url) => write!(f, "pull request {url}"),
            PublicationStep::Failed(why) => write!(f, "no pull request yet: {why}"),
            PublicationStep::Asked | PublicationStep::Pushed => f.write_str("no pull request yet"),
        }
    }
}

impl Run {
    /// The command that the person typed does the work, and reports each step.
    pub(super) fn publish(
        &mut self,
        new: Publication,
        journal: &mut Journal,
    ) -> Result<(), Problem> {
        let Some(End::Landed { route, commit, .. }) = &self.end else {
            return Err(Problem::new("no route has landed"));
        };
        // Of two commands at once, the slower must not take back what the faster has done.
        if self.publication.as_ref().is_some_and(|known| known.url().is_some()) {
            return Ok(());
        }
        let place = format!("{} on {}", new.branch, new.remote);
        match &new.step {
            PublicationStep::Asked => {
                journal.person(*route, "publish", format!("asked for a pull request from {place}"));
            }
            PublicationStep::Pushed => {
                journal.note(*route, "pushed", format!("{commit} to {place}"))
            }
            PublicationStep::Opened(url) => journal.note(*route, "opened", url),
            PublicationStep::Failed(why) => journal.note(*route, "trouble", why),
        }
        self.publication = Some(new);
        Ok(())
    }
}

/// Turns `fixes #3` into `fixes issue #3`. In a commit's message, even in code, the first would
/// close that issue when it is merged.
pub fn closing_nothing(text: &str) -> String {
    static CLOSER: LazyLock<Regex> = LazyLock::new(|| {
        let keyword = r"\b(?:clos(?:e[sd]?)|fix(?:e[sd])?|resolve[sd]?)(?::\s*|\s+)";
        let issue = r"(?:[\w.-]+/[\w.-]+)?#\d|GH-\d|<?https?://\S+/(?:issues|pull)/\d";
        pattern(&format!("(?i)({keyword})({issue})"))
    });
    CLOSER.replace_all(text, "${1}issue $2").into_owned()
}
