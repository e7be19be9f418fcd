//! Gates, and what is asked of the tests that they run.

use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gate {
    pub name: String,
    pub run: String,
    pub timeout: Duration,
    /// An advisory gate is run and shown, but fails no route.
    pub required: bool,
}

/// The `[tests]` settings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestRules {}
