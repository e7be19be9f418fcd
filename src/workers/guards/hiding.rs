//! Applies a mask to structures: to what a job reports, before any of it is stored.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Mask;
use crate::model::{AgentEvent, Body, Diff, Entry, Event, Finding, Hunk, Measurement, Shot};

/// These fields are compared or opened, and no command's output reaches them.
const EXACT: [&str; 7] = ["log", "list", "record", "file", "digest", "page", "place"];

impl Mask {
    /// Answers are masked as text too, but decoding them may bring a value to light.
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
                Measurement::Shot(it) => Measurement::Shot(self.hide_shot(it)),
                Measurement::CameraFault(it) => Measurement::CameraFault(self.hide_within(it)),
                Measurement::Begun | Measurement::Step(_) | Measurement::Complete => measurement,
            }),
            Event::Reviewed(it) => Event::Reviewed(self.hide_within(it)),
            Event::Compared(it, usage) => Event::Compared(self.hide_within(it), usage),
            Event::Assessed(it, draft) => Event::Assessed(self.hide_within(it), self.hide(&draft)),
            // These hold no text, text that is masked already, or names by which files are found.
            Event::Agent(_)
            | Event::Part(..)
            | Event::Placed { .. }
            | Event::Prepared
            | Event::Grafted(_)
            | Event::Snapped(_)
            | Event::Deleted
            | Event::Crossed(_)
            | Event::Retired { .. }
            | Event::Committed(_)
            | Event::Advanced
            | Event::Alerted => event,
        }
    }

    pub fn hide_shot(&self, mut shot: Shot) -> Shot {
        for Finding { detail, traits, .. } in &mut shot.findings {
            // The cause has lost its numbers, so a value may no longer be known in it.
            if !self.find(detail.as_bytes()).is_empty() {
                traits.cause = self.hide(&traits.cause);
                traits.cause = traits.sealed_cause();
            }
        }
        self.hide_within(shot)
    }

    /// Hides what is known only by the lines above it, as the body of a private key is.
    pub fn hide_across_lines(&self, diff: &mut Diff) {
        for file in &mut diff.files {
            if let Body::Hunks(hunks) = &mut Arc::make_mut(file).body {
                hunks.iter_mut().for_each(|hunk| self.hide_in_hunk(hunk));
            }
        }
    }

    fn hide_in_hunk(&self, hunk: &mut Hunk) {
        let text = Vec::from_iter(hunk.lines.iter().map(|line| &*line.text)).join("\n");
        let (mut shown, mut done) = (Vec::new(), 0);
        for (place, _) in self.find(text.as_bytes()) {
            let breaks = memchr::memchr_iter(b'\n', &text.as_bytes()[place.clone()]).count();
            if breaks > 0 {
                shown.extend(&text.as_bytes()[done..place.start]);
                shown.extend(vec!["[hidden]"; breaks + 1].join("\n").bytes());
                done = place.end;
            }
        }
        shown.extend(&text.as_bytes()[done..]);
        for (line, shown) in hunk.lines.iter_mut().zip(shown.split(|byte| *byte == b'\n')) {
            line.text = String::from_utf8_lossy(shown).into();
        }
    }

    /// For the entries that quote a person.
    pub fn hide_entries(&self, entries: &mut [Entry]) {
        let texts = entries.iter_mut().flat_map(|it| it.why.iter_mut().chain([&mut it.detail]));
        texts.for_each(|text| *text = self.hide(text));
    }

    /// Hides in every string of a value, but not in the name of a variant that is spelt like a secret.
    pub fn hide_within<T: Serialize + DeserializeOwned>(&self, value: T) -> T {
        let Ok(mut json) = serde_json::to_value(&value) else { return value };
        let mut changes = Vec::new();
        self.find_changes(&json, "", &mut changes);
        changes.into_iter().fold(value, |value, (pointer, hidden)| {
            let mut changed = json.clone();
            if let Some(text) = changed.pointer_mut(&pointer) {
                *text = hidden.into();
            }
            T::deserialize(&changed).inspect(|_| json = changed).unwrap_or(value)
        })
    }

    /// The strings under `pointer` that hold something to hide, each with what it becomes.
    fn find_changes(&self, json: &Value, pointer: &str, changes: &mut Vec<(String, String)>) {
        match json {
            Value::String(text) => {
                let hidden = Some(self.hide(text)).filter(|hidden| hidden != text);
                changes.extend(hidden.map(|hidden| (pointer.into(), hidden)));
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.find_changes(item, &format!("{pointer}/{index}"), changes);
                }
            }
            Value::Object(fields) => {
                for (name, field) in fields.iter().filter(|it| !EXACT.contains(&it.0.as_str())) {
                    let name = name.replace('~', "~0").replace('/', "~1");
                    self.find_changes(field, &format!("{pointer}/{name}"), changes);
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{DiffLine, LineKind, NewTest, OnBase};
    use crate::workers::process::Env;

    #[test]
    fn a_key_is_hidden_across_lines_and_the_code_around_it_is_not() {
        let line = |text: &str| DiffLine { kind: LineKind::Added, text: text.into() };
        let begin = ["one(); /* -----BEGIN ", "PRIVATE KEY-----"].concat();
        let lines = [&*begin, "MadeUpMadeUpMadeUp", "MadeUpMadeUpMadeUp */ two();", ""];
        let mut hunk = Hunk { old_start: 1, new_start: 1, lines: lines.map(line).into() };
        Mask::default().hide_in_hunk(&mut hunk);
        assert_eq!(
            hunk.lines,
            ["one(); /* [hidden]", "[hidden]", "[hidden] */ two();", ""].map(line)
        );
    }

    #[test]
    fn a_secret_that_is_spelt_like_a_variant_is_hidden_all_the_same() {
        let mask = Mask::default().with([&Env::default().with("DB_PASS", "passes")]);
        let test = |name: &str| NewTest { name: name.into(), on_base: OnBase::Passes };
        assert_eq!(
            mask.hide_within([test("it passes"), test("passes too")]),
            [test("it [hidden $DB_PASS]"), test("[hidden $DB_PASS] too")]
        );
    }
}
