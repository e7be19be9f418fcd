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
    /// A pattern of the JUnit XML files that it writes, from the top of the checkout.
    pub junit: Option<String>,
}

/// The `[tests]` settings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestRules {
    /// Patterns of files that count as tests, besides those with the usual names.
    pub paths: Vec<String>,
    /// A route needs a test that fails on the base's code.
    pub red_before_green: bool,
}
