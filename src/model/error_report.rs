//! An error report from telemetry, and what tells one fault from another.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Item, Problem, Source, SourceKind, Spec, fenced, one_line, pattern};

const MAX_FIELD_CHARS: usize = 200;

#[derive(Debug)]
pub struct ErrorReport {
    route: String,
    version: String,
    message: String,
    stack: String,
}

impl ErrorReport {
    /// The reports in one object, a list, or an object a line. `None` if the text is prose.
    pub fn read_all(text: &str) -> Option<Result<Vec<Self>, Problem>> {
        // A report that was cut short must not pass for a person's own words.
        static JSON: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\s*(\[\s*)?\{\s*["}]"#));
        // As it is copied from a chat or an export: in a code fence, or below a comment.
        static WRAPPING: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^\s*(?:(?://|```).*\n\s*)+|\n```\s*$"));
        let text = &WRAPPING.replace_all(text, "");
        JSON.is_match(text).then(|| {
            let mut reports = Vec::new();
            for value in serde_json::Deserializer::from_str(text).into_iter() {
                let value = value.map_err(|error| {
                    Problem::usage(format!("the error report is not valid JSON: {error}"))
                        .hint("if this is a spec, put a title above it")
                })?;
                let values = if let Value::Array(values) = value { values } else { vec![value] };
                for value in &values {
                    reports.push(Self::read(value, reports.len() + 1)?);
                }
            }
            Ok(reports)
        })
    }

    fn read(value: &Value, number: usize) -> Result<Self, Problem> {
        let [route, version, message, stack] =
            ["route", "version", "message", "stack"].map(|name| words(&value[name]));
        if message.trim().is_empty() {
            return Err(Problem::usage(format!("error report {number} has no `message`"))
                .hint("a report is JSON with route, version, message and stack"));
        }
        let [route, version] = [route, version].map(|field| one_line(&field, MAX_FIELD_CHARS));
        Ok(Self { route, version, message, stack })
    }

    pub fn item(&self) -> Result<Item, Problem> {
        let mut body = String::from(
            "Telemetry reported this error. Find its cause, mend it, and add a test that fails \
             without the fix.\n\n",
        );
        for (name, value) in [("Route", &self.route), ("Version", &self.version)] {
            if !value.is_empty() {
                body += &format!("- {name}: {value}\n");
            }
        }
        for (name, value) in [("Message", &self.message), ("Stack", &self.stack)] {
            if !value.trim().is_empty() {
                body += &format!("\n## {name}\n\n{}\n", fenced(value));
            }
        }
        let title = format!("Fix {}", one_line(&self.message, MAX_FIELD_CHARS));
        let mut source = Source::new(SourceKind::Error, self.fingerprint(), "telemetry", None);
        source.versions.extend(Some(self.version.clone()).filter(|version| !version.is_empty()));
        Ok(Item { spec: Spec::from_outside(&title, &body)?, source })
    }

    /// One stack is one fault on whichever route. Without a stack, the route tells faults apart.
    fn fingerprint(&self) -> String {
        let mut place: Vec<_> = self.stack.lines().map(frame).filter(|f| !f.is_empty()).collect();
        place.dedup();
        if place.is_empty() {
            place.push(without_ids(self.route.split(['?', '#']).next().unwrap_or_default()));
        }
        let fault =
            format!("{}\n{}", without_ids(&one_line(&self.message, usize::MAX)), place.join("\n"));
        hex::encode(&Sha256::digest(fault)[..12])
    }
}

/// What stays of a line of a stack from one build to the next.
fn frame(line: &str) -> String {
    // The site's address, a query, and what may be the hash in a bundle's name.
    static BUILD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"https?://[^/\s]+|\?[^\s:)]*|[.-](?<tail>[\w-]{8})\.[cm]?js\b"));
    let line = one_line(line, usize::MAX);
    let line = BUILD.replace_all(&line, |found: &Captures| {
        let is_word =
            |tail: &&str| !tail[1..].contains(|c: char| c.is_uppercase() || c.is_numeric());
        let tail = found.name("tail").map(|tail| tail.as_str()).filter(|tail| tail.is_ascii());
        format!(" {} ", tail.filter(is_word).unwrap_or_default())
    });
    // Names of one or two letters are a minifier's.
    let line = without_ids(&line);
    Vec::from_iter(line.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 2))
        .join(" ")
}

/// A field as text. A stack may be a list of lines or of frames, and a version a number.
fn words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(lines) => Vec::from_iter(lines.iter().map(words)).join("\n"),
        other => other.to_string(),
    }
}

/// Puts `#` for what differs between two occurrences: ids, numbers, versions and addresses.
fn without_ids(text: &str) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)(?<status>\b(?:http|status|code|errno)[ :=]{1,2}\d{1,3}\b)",
            r"|(?<id>[\w.+-]+@[\w-]+\.[a-z]{2,}\b(?:[^:.\w]|$)|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
            r"|\bv?\d+(?:\.\d+)+(?:-(?:alpha|beta|rc)[.\d]*)?)|[a-z0-9]+",
        ))
    });
    let is_id = |word: &str| {
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        // `address2` and `utf8` are names, and `a8Fk2x` is not.
        let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_name = digits <= 2 && digits == word.len() - stem.len() && stem.len() > 1;
        let is_hex = word.len() >= 6 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hex || digits > 0 && !is_name
    };
    let kept = |found: &Captures| {
        let varies = found.name("id").is_some() || is_id(&found[0]);
        if varies && found.name("status").is_none() { "#".into() } else { found[0].to_owned() }
    };
    WORD.replace_all(text, kept).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn key((route, message, stack): (&str, &str, &str)) -> String {
        let report = json!({"route": route, "version": 3, "message": message, "stack": stack});
        ErrorReport::read(&report, 1).unwrap().fingerprint()
    }

    #[test]
    fn ids_versions_and_line_numbers_make_no_new_fault() {
        for (one, other) in [
            (
                ("/u/1", "no user 17", "at load (a.js:1:2)"),
                ("/u/2", "\x1b[31mno\u{a0}user 4\x1b[0m", "at load (a.js:310:44)"),
            ),
            (("/u/17?a=b", "boom", ""), ("/u/8f3k2", "boom", "")),
            (
                ("/", "no order 0b0e7f1c-abcd-4abc-8def-0123456789ab for ann@example.com", ""),
                ("/", "no order ffffffff-1111-4111-8111-aaaaaaaaaaaa for bo.b@example.org", ""),
            ),
            (("/", "ord_8f3k2 took 31.5ms", ""), ("/", "ord_x9aa1 took 7.25ms", "")),
            (
                (
                    "/",
                    "x",
                    "at pay (https://a.example/v1.2.0/main.3f2a1c9b.js?v=1:1:20)\nat t (index-BxKqTzWe.js:1)",
                ),
                (
                    "/",
                    "x",
                    "at pay (https://b.example/v1.10.3/main.abcdefab.js:9:7)\r\nat Qe (index-C_9x-aQ1.js:2)",
                ),
            ),
            (
                ("/", "KeyError", "File \"/releases/20270101/app.py\", line 3, in get"),
                ("/", "KeyError", "File \"/releases/20270104/app.py\", line 141, in get"),
            ),
        ] {
            assert_eq!(key(one), key(other), "{one:?} {other:?}");
        }
    }

    #[test]
    fn another_message_or_place_is_another_fault() {
        let faults = [
            ("/", "cannot read 'address1'", "at pay (cart.js:1)"),
            ("/", "cannot read 'address2'", "at pay (cart.js:1)"),
            ("/", "cannot read 'address1'", "at ship (cart.js:1)"),
            ("/", "cannot read 'address1'", "at pay (user-settings.js:1)"),
            ("/", "cannot read 'address1'", "at pay (user-profiles.js:1)"),
            ("/", "cannot read 'address1'", "pay@cart.js:1"),
            ("/", "cannot read 'address1'", "ship@cart.js:1"),
            ("/cart", "status 404", ""),
            ("/cart", "status 500", ""),
            ("/login", "status 500", ""),
        ];
        let mut keys = faults.map(key).to_vec();
        // The same frame, as two browsers write it.
        assert_eq!(keys.remove(5), keys[0]);
        assert_eq!(keys.remove(5), keys[2]);
        assert_eq!(std::collections::BTreeSet::from_iter(&keys).len(), keys.len());
    }

    #[test]
    fn a_broken_report_is_not_taken_for_prose() {
        assert!(ErrorReport::read_all("{name} is not filled in").is_none());
        for wrapped in ["```json\n{\"message\": \"a\"}\n```\n", "// Monday\n{\"message\": \"a\"}"] {
            assert_eq!(ErrorReport::read_all(wrapped).unwrap().unwrap()[0].message, "a");
        }
        let fault = |text| ErrorReport::read_all(text).unwrap().unwrap_err().what;
        assert!(fault(r#"{"message": "a"#).contains("not valid JSON"));
        assert_eq!(fault("[{\"message\": \"a\"}, {}]"), "error report 2 has no `message`");
    }
}
