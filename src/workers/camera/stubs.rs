//! Answers chosen requests in the server's place, to show a page loading, empty or failing.

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::fetch;
use regex::Regex;
use serde::de::IgnoredAny;

use super::devtools::Request;
use crate::model::{RequestStub, StubAnswer};

pub struct Stubs {
    origin: String,
    stubs: Vec<(Regex, StubAnswer)>,
}

/// What to do with a request that the browser has paused.
pub enum Answer {
    Pass(fetch::ContinueRequestParams),
    Reply(fetch::FulfillRequestParams),
    Hold,
}

impl Stubs {
    /// A path matches on any host, since an app's API often has another, and with any query.
    pub fn new(origin: &str, stubs: &[RequestStub]) -> Result<Self> {
        let compile = |stub: &RequestStub| {
            let host = if stub.url.starts_with('/') { "https?://[^/]+" } else { "" };
            let url = regex::escape(&stub.url).replace(r"\*", ".*");
            Ok((Regex::new(&format!(r"^{host}{url}(\?.*)?$"))?, stub.answer.clone()))
        };
        Ok(Self { origin: origin.into(), stubs: stubs.iter().map(compile).collect::<Result<_>>()? })
    }

    /// The command that has the browser pause every request, if that is needed.
    pub fn interception(&self) -> Option<fetch::EnableParams> {
        (!self.stubs.is_empty()).then(fetch::EnableParams::default)
    }

    pub fn stage_a_failure(&self) -> bool {
        self.stubs
            .iter()
            .any(|(_, answer)| matches!(answer, StubAnswer::Reply { status: 400.., .. }))
    }

    /// The page itself always comes from the server, though its data may have the same path.
    pub fn find(&self, kind: &str, url: &str) -> Option<&StubAnswer> {
        let stub =
            self.stubs.iter().find(|(pattern, _)| kind != "Document" && pattern.is_match(url));
        stub.map(|(_, answer)| answer)
    }

    pub fn answer(&self, id: String, kind: &str, request: &Request) -> Answer {
        let (status, body) = match self.find(kind, &request.url) {
            None => return Answer::Pass(fetch::ContinueRequestParams::new(id)),
            // The browser asks another origin for leave before it sends the request itself.
            Some(_) if request.method == "OPTIONS" => (204, ""),
            Some(StubAnswer::Hold) => return Answer::Hold,
            Some(StubAnswer::Reply { status, body }) => (*status, body.as_str()),
        };
        let is_json = serde_json::from_str::<IgnoredAny>(body).is_ok();
        let headers = [
            (
                "content-type",
                if is_json { "application/json" } else { "text/plain; charset=utf-8" },
            ),
            ("access-control-allow-origin", &self.origin),
            ("access-control-allow-credentials", "true"),
            ("access-control-allow-methods", "PUT, PATCH, DELETE"),
            ("access-control-allow-headers", "*, authorization, content-type"),
        ];
        let mut reply = fetch::FulfillRequestParams::new(id, status);
        reply.response_headers =
            Some(headers.map(|(name, value)| fetch::HeaderEntry::new(name, value)).into());
        reply.body = Some(STANDARD.encode(body).into());
        Answer::Reply(reply)
    }
}
