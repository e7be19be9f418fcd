//! Records a page's requests, and tells which of them failed and which were sent twice.

use std::collections::{BTreeMap, HashMap};

use url::{Position, Url};

use super::cause::{is_dev_traffic, lasting, without_origin};
use super::devtools::{Event, Head, Request};
use super::incident::Incident;
use crate::model::{FindingKind, MAX_FINDINGS};

/// A dev server sends a large app as a few thousand modules.
const MAX_REQUESTS: usize = 10_000;
/// Longer URLs hold their own data, and longer bodies are uploads. Neither is recorded.
const MAX_REQUEST_BYTES: usize = 8 << 10;
/// Seconds. Copies that are further apart are polling.
const BURST: f64 = 0.4;
/// How a server turns down what a visitor entered, which is what an error state is made of.
const REFUSALS: [u16; 6] = [400, 401, 403, 409, 422, 429];
/// These speak of the machine, and not of the page.
const NETWORK_LOST: [&str; 2] = ["net::ERR_INTERNET_DISCONNECTED", "net::ERR_NETWORK_CHANGED"];

#[derive(Default)]
pub struct Requests {
    sent: HashMap<String, Sent>,
    actions: usize,
}

struct Sent {
    request: Request,
    /// Sent by a script, for data.
    is_call: bool,
    at: f64,
    /// How many clicks and typings came before it.
    actions: usize,
    fate: Fate,
}

#[derive(PartialEq)]
enum Fate {
    Fine,
    Cancelled,
    /// With what, in words.
    Answered(String),
    /// The browser's name for the cause.
    Unanswered(String),
}

impl Requests {
    pub fn note_action(&mut self) {
        self.actions += 1;
    }

    pub fn note(&mut self, event: Event) {
        match event {
            Event::Request { request_id, r#type, mut request, timestamp: at, .. }
                if self.sent.len() < MAX_REQUESTS
                    && request.url.len() <= MAX_REQUEST_BYTES
                    && request.url.starts_with("http")
                    && !is_dev_traffic(&request.url) =>
            {
                let upload = request.post_data.take_if(|body| body.len() > MAX_REQUEST_BYTES);
                let is_call =
                    matches!(r#type.as_deref(), Some("Fetch" | "XHR")) && upload.is_none();
                let sent = Sent { request, is_call, at, actions: self.actions, fate: Fate::Fine };
                self.sent.insert(request_id, sent);
            }
            Event::Response { request_id, r#type, response, .. } => {
                if let Some(sent) = self.sent.get_mut(&request_id) {
                    sent.fate = sent.fate_of(&r#type, &response);
                }
            }
            Event::Failed { request_id, error_text, canceled } => {
                if let Some(sent) = self.sent.get_mut(&request_id).filter(|s| s.fate == Fate::Fine)
                {
                    let cancelled =
                        canceled == Some(true) || NETWORK_LOST.contains(&error_text.as_str());
                    sent.fate =
                        if cancelled { Fate::Cancelled } else { Fate::Unanswered(error_text) };
                }
            }
            _ => {}
        }
    }

    pub fn failures(&self) -> Vec<Incident> {
        // Sorted, so that the order of arrival decides nothing.
        let mut all: Vec<_> = self.sent.values().collect();
        all.sort_by_key(|sent| &sent.request);
        let mut failures = BTreeMap::new();
        for sent in all {
            let (url, name) = (&sent.request.url, sent.name());
            let path = name.split('?').next().unwrap_or_default().to_owned();
            let (detail, cause, path) = match &sent.fate {
                Fate::Fine | Fate::Cancelled => continue,
                Fate::Answered(with) => (
                    format!("{name} was answered with {with}"),
                    format!("{} {with}", lasting(&name)),
                    path,
                ),
                Fate::Unanswered(why) => {
                    let detail = format!("{name} failed: {why}");
                    match foreign_host(url) {
                        // Offline, it makes no difference what is asked of another host.
                        Some(host) => (detail, format!("{host} unanswered"), String::new()),
                        None => (detail, format!("{} unanswered", lasting(&name)), path),
                    }
                }
            };
            let failure = Incident::new(FindingKind::FailedRequest, Some(url), &detail, &cause);
            failures.entry((cause, path)).or_insert(failure);
        }
        failures.into_values().take(MAX_FINDINGS).collect()
    }

    /// In development React runs each effect twice, on purpose.
    pub fn duplicates(&self, effects_run_twice: bool) -> Vec<Incident> {
        let mut copies = BTreeMap::<_, Vec<_>>::new();
        for sent in self.sent.values().filter(|sent| sent.is_call && sent.fate == Fate::Fine) {
            copies.entry((&sent.request, sent.actions)).or_default().push(sent);
        }
        let duplicate = |mut copies: Vec<&Sent>| {
            copies.sort_by(|a, b| a.at.total_cmp(&b.at));
            let burst =
                copies.chunk_by(|a, b| b.at - a.at < BURST).max_by_key(|burst| burst.len())?;
            let name = burst[0].name();
            let detail = format!("{name} was sent {} times at once", burst.len());
            let incident =
                Incident::new(FindingKind::DuplicateRequest, None, &detail, &lasting(&name));
            (burst.len() > 1 + usize::from(effects_run_twice)).then_some(incident)
        };
        copies.into_values().filter_map(duplicate).take(MAX_FINDINGS).collect()
    }
}

impl Sent {
    fn name(&self) -> String {
        format!("{} {}", self.request.method, without_origin(&self.request.url))
    }

    fn fate_of(&self, kind: &str, &Head { status, ref mime_type }: &Head) -> Fate {
        if self.is_call && self.actions > 0 && REFUSALS.contains(&status) {
            Fate::Fine
        } else if status >= 400 {
            Fate::Answered(format!("HTTP {status}"))
        } else if status == 200
            && mime_type == "text/html"
            && matches!(kind, "Image" | "Font" | "Stylesheet")
        {
            // The server of a single-page app sends that page for any file that it lacks.
            Fate::Answered("a web page, so the file is missing".into())
        } else {
            Fate::Fine
        }
    }
}

fn foreign_host(url: &str) -> Option<String> {
    let parsed = Url::parse(url).ok().filter(|_| !without_origin(url).starts_with('/'))?;
    Some(parsed[Position::BeforeHost..Position::AfterPort].into())
}
