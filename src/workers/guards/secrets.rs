//! Knows a secret by its shape, or because the task was handed it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::{Regex, RegexSet};

use crate::workers::process::Env;

const SHAPES: [(&str, &str); 10] = [
    (
        "a private key",
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----(\s*$|\\n|\s*[A-Za-z0-9+/]{20})",
    ),
    ("an AWS key", r"\b(AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("a GitHub token", r"\b(gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{40})"),
    ("a GitLab token", r"\bglpat-[\w-]{20}"),
    ("a Slack token", r"\bxox[abeprs]-[0-9]+-[A-Za-z0-9-]{10}"),
    ("a model provider's key", r"\bsk-((ant|proj|svcacct|or)-[\w-]{24}|[A-Za-z0-9]{32})"),
    ("a Stripe key", r"\b[sr]k_live_[A-Za-z0-9]{16}"),
    ("a Google key", r"\bAIza[\w-]{35}"),
    ("an npm token", r"\bnpm_[A-Za-z0-9]{36}"),
    ("a PyPI token", r"\bpypi-AgE[\w-]{40}"),
];
/// A value that is given to a name such as `API_KEY`, in code or in a `.env` file.
const ASSIGNMENT: &str = r#"(?i-u)(?:secret|token|passw(?:or)?d|(?:api|access|private|secret)[_-]?key)["']?\s*[:=]\s*["']?([\w+/=.-]{12,})"#;
/// A private key with its body, whose line breaks may be escaped.
const KEY_BLOCK: &str = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----((\s|\\[nr])*[A-Za-z0-9+/=]{16,})+((\s|\\[nr]|[A-Za-z0-9+/=]){0,40}-----END [A-Z0-9 ]*-----)?";
const WEB_TOKEN: &str = r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}";
/// The password or the token in an address, or the value of an `Authorization` header. Code has too many
/// harmless ones for a guard to object to.
const CREDENTIAL: &str = r#"(?i-u)://[^\s:/@]*:([^\s/@\[\]"']+)@|://([\w.~%-]{20,})@|authorization["']?\s*[:=]\s*["']?(?:bearer|basic|token) ([\w.+/=~-]{12,})"#;
/// A shorter value is as likely to be an ordinary word.
const MIN_KNOWN_BYTES: usize = 12;
/// A random string is told from a name by its length, and by how often it changes between
/// capitals, small letters and digits.
const MIN_RANDOM_BYTES: usize = 24;

static SHAPE_SET: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new(SHAPES.map(|(_, pattern)| format!("(?-u){pattern}")))
        .expect("the patterns are valid")
});
static ASSIGNED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(ASSIGNMENT).expect("the pattern is valid"));

/// Values that the task's children can read.
#[derive(Default)]
pub struct Secrets(BTreeSet<Vec<u8>>);

impl Secrets {
    pub fn learn_from_env(&mut self, env: &Env) {
        for (name, value) in env.iter() {
            self.learn_from_text(&[name.as_bytes(), b"=", value.as_bytes()].concat());
        }
    }

    /// Paths and words such as `change-me` are no secrets.
    fn learn_from_text(&mut self, text: &[u8]) {
        static NAMED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r#"(?im-u)(?:secret|token|passw(?:or)?d|key)\s*=\s*["']?([^\s"'/~][^\s"']*)"#,
            )
            .expect("the pattern is valid")
        });
        let values = NAMED.captures_iter(text).map(|parts| parts[1].to_vec());
        self.0.extend(
            values.filter(|v| v.len() >= MIN_KNOWN_BYTES && v.iter().any(u8::is_ascii_digit)),
        );
    }

    /// What kind of secret the line holds.
    pub fn find(&self, line: &[u8]) -> Option<&'static str> {
        if self.0.iter().any(|value| line.contains_str(value)) {
            return Some("a value from your environment or seeded files");
        }
        if SHAPE_SET.is_match(line) {
            return SHAPE_SET.matches(line).iter().next().map(|index| SHAPES[index].0);
        }
        ASSIGNED
            .captures_iter(line)
            .any(|parts| looks_random(&parts[1]))
            .then_some("a key or password")
    }
}

/// Where the text holds something in the shape of a secret. The places may overlap.
pub fn tokens(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    // A shape is only as long as it takes to know it, and the token may go on.
    static WHOLE: LazyLock<Regex> = LazyLock::new(|| {
        let shapes = Vec::from_iter(SHAPES[1..].iter().map(|(_, shape)| *shape)).join("|");
        Regex::new(&format!(r"(?-u){KEY_BLOCK}|{WEB_TOKEN}|(?:{shapes})[\w-]*"))
            .expect("the patterns are valid")
    });
    static SENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(CREDENTIAL).expect("the pattern is valid"));
    let inner = |pattern: &'static Regex| {
        pattern.captures_iter(text).filter_map(|parts| parts.iter().flatten().nth(1))
    };
    let assigned = inner(&ASSIGNED).filter(|value| looks_random(value.as_bytes()));
    WHOLE.find_iter(text).chain(inner(&SENT)).chain(assigned).map(|found| found.range())
}

fn looks_random(value: &[u8]) -> bool {
    let class = |byte: &u8| (byte.is_ascii_uppercase(), byte.is_ascii_digit());
    let changes = value.windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    value.len() >= MIN_RANDOM_BYTES
        && value.iter().any(u8::is_ascii_digit)
        && changes * 5 >= value.len() * 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_found_and_ordinary_code_is_not() {
        let mut secrets = Secrets::default();
        secrets.learn_from_text(b"export DB_PASSWORD='made-up-value-77'\nSSH_KEY=/home/a1/.ssh/id\nKEY=change-me-please");
        // In pieces, so that no scanner takes this file for a leak.
        for pieces in [
            ["key = 'AKIA", "MADEUPMADEUP1234'"],
            ["-----BEGIN OPENSSH ", "PRIVATE KEY-----"],
            ["ghp_", "a1B2c3D4e5F6g7H8i9J0a1B2c3D4e5F6g7H8"],
            ["const apiKey = \"", "q8Zr2LmX0vB7nT4kWc9YhJ3s\";"],
            ["connect('made-up-", "value-77')"],
        ] {
            assert!(secrets.find(pieces.concat().as_bytes()).is_some(), "{pieces:?}");
        }
        for line in [
            "const token = process.env.GITHUB_ACCESS_TOKEN_V2;",
            "password = hashPasswordWithArgon2AndSalt(input)",
            "API_KEY=your-api-key-goes-here-123456",
            "\"integrity\": \"sha512-q8Zr2LmX0vB7nT4kWc9YhJ3sq8Zr2LmX0vB7nT4kWc9YhJ3s\"",
            "class=\"task-list-item-with-a-very-long-name-indeed\"",
            "if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) {",
            "path = '/home/a1/.ssh/id' # change-me-please",
        ] {
            assert_eq!(secrets.find(line.as_bytes()), None, "{line}");
        }
    }
}
