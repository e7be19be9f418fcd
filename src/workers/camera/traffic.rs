//! Follows a tab's events to tell whether its page has loaded, gone quiet or broken.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;

use super::BrokenPage;
use super::devtools::Event;

/// Long enough for a script to follow one answer with the next request.
const QUIET: Duration = Duration::from_millis(400);
/// A page with more open requests than this is busy whether or not the rest are counted.
const MAX_OPEN_REQUESTS: usize = 10_000;
/// Kinds of request that stay open by design.
const STREAMS: [&str; 3] = ["EventSource", "Media", "Ping"];

pub struct Traffic {
    main_frame: String,
    /// The frame of each open request.
    open: HashMap<String, Option<String>>,
    document_request: Option<String>,
    last_activity: Instant,
    documents: u64,
    parsed: bool,
}

impl Traffic {
    pub fn new(main_frame: String) -> Self {
        Self {
            main_frame,
            open: HashMap::new(),
            document_request: None,
            last_activity: Instant::now(),
            documents: 0,
            parsed: false,
        }
    }

    /// How many documents the tab has shown. A redirect or reload by the page adds one.
    pub fn documents(&self) -> u64 {
        self.documents
    }

    /// Something was done to the page, which may answer with a request.
    pub fn stir(&mut self) {
        self.last_activity = Instant::now();
    }

    pub fn is_parsed(&self) -> bool {
        self.documents > 0 && self.parsed
    }

    /// When the network counts as quiet if nothing else happens. `None` while a request is open.
    pub fn quiet_at(&self) -> Option<Instant> {
        self.open.is_empty().then(|| self.last_activity + QUIET)
    }

    pub fn note(&mut self, event: &Event) -> Result<(), BrokenPage> {
        match event {
            Event::Request { request_id, r#type, frame_id, .. } => {
                let kind = r#type.as_deref().unwrap_or_default();
                if self.is_main_document(kind, frame_id.as_deref()) {
                    self.document_request = Some(request_id.clone());
                }
                if STREAMS.contains(&kind) || self.open.len() >= MAX_OPEN_REQUESTS {
                    return Ok(());
                }
                self.open.insert(request_id.clone(), frame_id.clone());
            }
            Event::Response { r#type, frame_id, response, .. }
                if response.status >= 400 && self.is_main_document(r#type, frame_id.as_deref()) =>
            {
                return Err(BrokenPage::Status(response.status));
            }
            Event::Failed { request_id, error_text, canceled }
                if *canceled != Some(true)
                    && self.document_request.as_ref() == Some(request_id) =>
            {
                return Err(BrokenPage::Unreachable(error_text.clone()));
            }
            Event::Finished { request_id } | Event::Failed { request_id, .. } => {
                self.open.remove(request_id);
            }
            Event::Navigated { frame } if frame.id == self.main_frame => {
                // The old document's requests end without an event.
                self.open.retain(|id, _| Some(id) == self.document_request.as_ref());
                self.documents += 1;
                self.parsed = false;
            }
            // So do those of a frame that moves to another process.
            Event::Detached { frame_id } => {
                self.open.retain(|_, frame| frame.as_ref() != Some(frame_id));
            }
            Event::Parsed {} => self.parsed = true,
            Event::Stopped { frame_id } if *frame_id == self.main_frame => self.parsed = true,
            Event::Crashed {} => return Err(BrokenPage::Crashed),
            _ => return Ok(()),
        }
        self.last_activity = Instant::now();
        Ok(())
    }

    fn is_main_document(&self, kind: &str, frame: Option<&str>) -> bool {
        kind == "Document" && frame == Some(&self.main_frame)
    }
}
