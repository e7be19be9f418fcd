//! Why an agent could not work. A fault is never a result, and costs no round.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Exit, one_line};

/// Enough of an error for its cause; the terminal or the log has the rest.
const MAX_DETAIL_CHARS: usize = 200;

const LOGIN: [&str; 15] = [
    "default credentials",
    "401",
    "unauthorized",
    "unauthenticated",
    "authentication_error",
    "authentication failed",
    "provider.auth_error",
    "auth method",
    "not logged in",
    "/login",
    "log in",
    "sign in",
    "api key",
    "api_key",
    "missing environment variable",
];
const RATE_LIMIT: [&str; 9] = [
    "429",
    "too many requests",
    "rate limit",
    "rate limited",
    "rate_limit_error",
    "provider.rate_limit",
    "usage limit",
    "hit your limit",
    "quota",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    MissingProgram,
    Login,
    RateLimit,
    /// Any other error that the agent reported, or a crash.
    Error,
    TimeLimit,
    CostLimit,
}

impl Fault {
    pub fn new(kind: FaultKind, detail: &str) -> Self {
        Self { kind, detail: one_line(detail, MAX_DETAIL_CHARS) }
    }

    /// Names the cause of a failure that is already certain, from the last line that tells one.
    pub fn from_error(said: &str) -> Self {
        let named = said.lines().rev().find_map(|line| Some(Self::new(cause(line)?, line)));
        named.unwrap_or_else(|| Self::new(FaultKind::Error, said))
    }

    /// The cause, if a program that ended in this way, with these last words, could not work at all.
    pub fn from_exit(exit: Exit, said: &str) -> Option<Self> {
        let fault = match exit {
            Exit::Code(0) => None,
            Exit::Code(126 | 127) => {
                Some(Self::new(FaultKind::MissingProgram, said.lines().last().unwrap_or_default()))
            }
            _ => Some(Self::from_error(said)).filter(|fault| fault.kind != FaultKind::Error),
        };
        fault.map(|fault| fault.ending_with(exit))
    }

    /// Adds how the program ended: first, since a long reason is cut at its end.
    #[must_use]
    pub fn ending_with(self, exit: Exit) -> Self {
        Self { detail: format!("it ended with {exit}: {}", self.detail), ..self }
    }
}

/// Whole words only, so that `index.js:401:7` is no status code.
fn cause(line: &str) -> Option<FaultKind> {
    let line = line.to_lowercase();
    let words = line.split(|c: char| !c.is_alphanumeric() && !"_.:/".contains(c));
    let words = words.map(|word| word.trim_matches(['.', ':'])).filter(|word| !word.is_empty());
    let line = format!(" {} ", Vec::from_iter(words).join(" "));
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| line.contains(&format!(" {phrase} ")));
    has(&RATE_LIMIT).then_some(FaultKind::RateLimit).or(has(&LOGIN).then_some(FaultKind::Login))
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::MissingProgram => "missing program",
            Self::Login => "login problem",
            Self::RateLimit => "rate limit",
            Self::Error => "agent error",
            Self::TimeLimit => "time limit",
            Self::CostLimit => "cost limit",
        })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind, self.detail)
    }
}

#[cfg(test)]
mod tests {
    use super::FaultKind::{Error, Login, RateLimit};
    use super::*;

    #[test]
    fn causes_are_named_from_whole_words() {
        for (said, kind) in [
            ("Not logged in · Please run /login", Login),
            (r#"[API Error: {"error":{"code":401,"message":"no"}}]"#, Login),
            ("API Error: Request rejected (429)", RateLimit),
            ("Error: [provider.rate_limit] slow down\n  at main", RateLimit),
            ("Quota exceeded for this API key", RateLimit),
            ("TypeError at file:///app/index.js:401:7 after 4290 ms", Error),
            ("API Error: 500", Error),
        ] {
            assert_eq!(Fault::from_error(said).kind, kind, "{said}");
        }
    }
}
