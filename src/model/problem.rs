//! An error as a person reads it: what happened, and what to do next.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub what: String,
    pub hint: Option<String>,
    pub kind: ProblemKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProblemKind {
    /// A sound request that could not be carried out. Exit status 1.
    Refusal,
    /// Bad usage or settings. Exit status 2.
    Usage,
}

impl Problem {
    pub fn new(what: impl Into<String>) -> Self {
        Self { what: what.into(), hint: None, kind: ProblemKind::Refusal }
    }

    pub fn usage(what: impl Into<String>) -> Self {
        Self { kind: ProblemKind::Usage, ..Self::new(what) }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.what)
    }
}

impl std::error::Error for Problem {}

impl From<anyhow::Error> for Problem {
    /// Keeps the whole chain of causes, and the hint of a `Problem` within it.
    fn from(error: anyhow::Error) -> Self {
        let what = format!("{error:#}");
        match error.downcast::<Self>() {
            Ok(inner) => Self { what, ..inner },
            Err(_) => Self::new(what),
        }
    }
}
