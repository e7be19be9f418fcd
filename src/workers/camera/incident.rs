//! A finding from the console or the network, before the page has told which element it is about.

use serde::Serialize;

use crate::model::{FindingKind, one_line};

const MAX_DETAIL_CHARS: usize = 400;

#[derive(Clone, Debug, Serialize)]
pub struct Incident {
    kind: FindingKind,
    /// What was requested, by which the element is found.
    url: Option<String>,
    detail: String,
    pub cause: String,
}

impl Incident {
    pub fn new(kind: FindingKind, url: Option<&str>, detail: &str, cause: &str) -> Self {
        let (detail, cause) =
            (one_line(detail, MAX_DETAIL_CHARS), one_line(cause, MAX_DETAIL_CHARS));
        Self { kind, url: url.map(Into::into), detail, cause }
    }
}
