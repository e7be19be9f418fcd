//! Applies a mask to structures: to what a job reports, before any of it is stored.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Mask;
use crate::model::{AgentEvent, Entry, Event, Measurement};

/// These fields are compared or opened, and no command's output reaches them.
const EXACT: [&str; 7] = ["log", "list", "record", "file", "digest", "page", "place"];

impl Mask {
    /// Critics' answers are missing here: they are masked before they are parsed.
    pub fn hide_event(&self, event: Event) -> Event {
        match event {
            Event::Broke(it) => Event::Broke(self.hide_within(it)),
            Event::Blocked(it) => Event::Blocked(self.hide(&it)),
            Event::SetupDenied(it) => Event::SetupDenied(self.hide_within(it)),
            Event::Disturbed(it) => Event::Disturbed(self.hide_within(it)),
            Event::Inspected(it) => Event::Inspected(self.hide_within(it)),
            Event::Agent(AgentEvent::Asks(it)) => Event::Agent(AgentEvent::Asks(self.hide(&it))),
            Event::Agent(AgentEvent::Fault(it)) => {
                Event::Agent(AgentEvent::Fault(self.hide_within(it)))
            }
            Event::Measured(measurement) => Event::Measured(match measurement {
                Measurement::SetupFailed(it) => Measurement::SetupFailed(self.hide_within(it)),
                Measurement::Gate(it) => Measurement::Gate(self.hide_within(it)),
                Measurement::Audit(it) => Measurement::Audit(self.hide_within(it)),
                Measurement::Shot(it) => Measurement::Shot(self.hide_within(it)),
                Measurement::CameraFault(it) => Measurement::CameraFault(self.hide_within(it)),
                Measurement::Begun | Measurement::Step(_) | Measurement::Complete => measurement,
            }),
            event => event,
        }
    }

    /// For the entries that quote a person.
    pub fn hide_entries(&self, entries: &mut [Entry]) {
        let texts = entries.iter_mut().flat_map(|it| it.why.iter_mut().chain([&mut it.detail]));
        texts.for_each(|text| *text = self.hide(text));
    }

    /// Hides in every string of a value.
    pub fn hide_within<T: Serialize + DeserializeOwned>(&self, value: T) -> T {
        let hidden = serde_json::to_value(&value).and_then(|mut json| {
            self.hide_json(&mut json);
            serde_json::from_value(json)
        });
        hidden.unwrap_or(value)
    }

    fn hide_json(&self, json: &mut Value) {
        match json {
            Value::String(text) => *text = self.hide(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_json(item)),
            Value::Object(fields) => {
                let open = fields.iter_mut().filter(|(name, _)| !EXACT.contains(&name.as_str()));
                open.for_each(|(_, field)| self.hide_json(field));
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}
