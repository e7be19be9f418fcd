//! Reads figures and ids from the JSON that agents' programs print and keep.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde_json::Value;

use crate::model::{Cost, Meter, Pointer, Usage};

/// A line with figures is one reply at most. A longer one holds a prompt or a picture.
const MAX_LINE_BYTES: u64 = 4 << 20;

/// The lines of a file that are JSON. A file that cannot be read has reported nothing.
pub fn lines(path: &Path) -> impl Iterator<Item = Value> + use<> {
    let mut reader = File::open(path).ok().map(BufReader::new);
    let next = move || {
        let mut line = Vec::new();
        let read = reader.as_mut()?.take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok()?;
        (read > 0).then_some(line)
    };
    std::iter::from_fn(next).filter_map(|line| serde_json::from_slice(&line).ok())
}

/// A program's output: one document, or one on each line.
pub fn printed(text: &str) -> Vec<Value> {
    let by_line = |_| text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    serde_json::from_str(text).map_or_else(by_line, |whole| vec![whole])
}

/// The values at a pointer, nulls aside.
pub fn select<'a>(document: &'a Value, pointer: &str) -> Vec<&'a Value> {
    let step = |values: Vec<&'a Value>, key: &str| {
        let fields = values.into_iter().filter_map(Value::as_object).flatten();
        let wanted =
            fields.filter(|(name, value)| (key == "*" || key == *name) && !value.is_null());
        wanted.map(|(_, value)| value).collect()
    };
    pointer.split('/').skip(1).fold(vec![document], step)
}

/// The value at a pointer: a string as it is, and anything else as JSON.
pub fn text(document: &Value, pointer: &str) -> Option<String> {
    let value = select(document, pointer).pop()?;
    Some(value.as_str().map_or_else(|| value.to_string(), String::from))
}

pub fn measure(meter: &Meter, documents: impl Iterator<Item = Value>) -> Usage {
    let mut counted = BTreeMap::new();
    for document in documents {
        let total = |pointers: &[Pointer]| {
            let values = pointers.iter().flat_map(|pointer| select(&document, pointer));
            values.filter_map(Value::as_f64).reduce(|a, b| a + b)
        };
        let usage = Usage {
            input: total(&meter.input).map(|tokens| tokens as u64),
            output: total(&meter.output).map(|tokens| tokens as u64),
            cost: total(&meter.cost).map(Cost::from_dollars),
            unpriced: false,
        };
        if usage != Usage::default() {
            counted.insert(meter.each.as_ref().and_then(|each| text(&document, each)), usage);
        }
    }
    counted.into_values().sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_that_is_recorded_twice_counts_once() {
        let output = r#"{"id": 1, "in": {"new": 10, "cached": 5}}
            not JSON
            {"id": 1, "in": {"new": 20, "cached": 5}}
            {"id": 2, "in": {"new": 100}}
            {"id": 3}"#;
        let total = Meter { input: vec!["/in/*".into()], ..Meter::default() };
        let each = Meter { each: Some("/id".into()), ..total.clone() };
        let read = |meter| measure(meter, printed(output).into_iter());
        assert_eq!(read(&each), Usage { input: Some(125), ..Usage::default() });
        assert_eq!(read(&total).input, Some(100));
    }
}
