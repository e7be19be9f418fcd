//! Hides the values of a task's environment, and token-shaped strings, in text that is kept or shared.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;
use regex::bytes::Regex;

use super::secrets;
use super::stumps::{self, Pieces};
use crate::workers::process::{Env, Environment};

/// A shorter value turns up by chance, and hiding it there would garble the text.
const MIN_BYTES: usize = 8;
const MIN_SECRET_BYTES: usize = 6;
/// Up to this length, small letters alone are taken for a word such as `development`.
const MAX_WORD_BYTES: usize = 12;
/// What may stand between a name and its value: `A=b`, `A="b"`, `"A": "b"`, `A => 'b'`.
const JOINERS: &[u8] = b"=:>\"'\\ ";
const MAX_JOINER_BYTES: usize = 8;

/// Passwords of development setups, which are also words of every project's code and tests.
const STOCK_WORDS: [&str; 11] = [
    "hidden",
    "password",
    "postgres",
    "secret",
    "example",
    "changeme",
    "testing",
    "development",
    "mongodb",
    "mariadb",
    "localhost",
];

pub(super) static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i-u)secret|token|pass|key|auth(?:[^o]|$)|credential|cookie")
        .expect("the pattern is valid")
});
/// They describe the desk or the project, and their values are part of ordinary paths and messages.
static PUBLIC_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        "^(USER|LOGNAME|HOSTNAME|LANG|LANGUAGE|LC_[A-Z]*|TZ|TERM|TERM_PROGRAM.*|EDITOR|VISUAL|PAGER\
         |CONDA_DEFAULT_ENV|VIRTUAL_ENV_PROMPT|COMPOSE_PROJECT_NAME|npm_package_(name|version)\
         |GH_HOST|GH_REPO|GITHUB_(SERVER_URL|SHA|REF|REF_NAME|REPOSITORY)|CI_COMMIT_(SHA|BRANCH))$",
    )
    .expect("the pattern is valid")
});

/// Every value is hidden where it follows its name, as in the output of `env`. Elsewhere it is
/// hidden unless it is short, a plain word or a path. The default hides token shapes alone.
#[derive(Clone, Default)]
pub struct Mask {
    /// One for each pattern of `finder`.
    clues: Vec<Clue>,
    finder: Option<AhoCorasick>,
    /// Made at the first cut that is met.
    pieces: OnceLock<Pieces>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Clue {
    /// A value, or a telling part of one, with its variable's name.
    Value { text: Vec<u8>, name: Vec<u8> },
    /// A name, which this value may follow.
    Name { name: Vec<u8>, value: Vec<u8> },
}

impl Mask {
    pub fn of(environment: &Environment) -> Self {
        Self::default().with(environment.all())
    }

    /// The same, hiding the values of `more` too.
    #[must_use]
    pub fn with<'a>(mut self, more: impl IntoIterator<Item = &'a Env>) -> Self {
        let new = Vec::from_iter(self.unknown(more));
        if new.is_empty() {
            return self;
        }
        for (name, value) in new {
            let clue = |text| Clue::Value { text, name: name.into() };
            self.clues.extend(telling_parts(name, value).into_iter().map(clue));
            self.clues.push(Clue::Name { name: name.into(), value: value.into() });
        }
        self.pieces.take();
        self.clues.sort();
        self.clues.dedup();
        let patterns = self
            .clues
            .iter()
            .map(|(Clue::Value { text, .. } | Clue::Name { name: text, .. })| text);
        self.finder = Some(AhoCorasick::new(patterns).expect("an environment is far below 2 GiB"));
        self
    }

    /// Whether [`Self::with`] would change nothing.
    pub fn knows<'a>(&self, variables: impl IntoIterator<Item = &'a Env>) -> bool {
        self.unknown(variables).next().is_none()
    }

    fn unknown<'a>(
        &self,
        variables: impl IntoIterator<Item = &'a Env>,
    ) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        let all = variables.into_iter().flat_map(Env::iter);
        all.map(|(name, value)| (name.as_bytes(), value.as_bytes().trim())).filter(
            |&(name, value)| {
                let variable = Clue::Name { name: name.into(), value: value.into() };
                !name.is_empty()
                    && !value.is_empty()
                    && self.clues.binary_search(&variable).is_err()
            },
        )
    }

    /// One for each variable that it was made with.
    pub fn variables(&self) -> Vec<Env> {
        let variable = |clue: &Clue| match clue {
            Clue::Name { name, value } => {
                Some(Env::default().with(OsStr::from_bytes(name), OsStr::from_bytes(value)))
            }
            Clue::Value { .. } => None,
        };
        self.clues.iter().filter_map(variable).collect()
    }

    /// What is hidden wherever it stands, each with its variable's name.
    fn values(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.clues.iter().filter_map(|clue| match clue {
            Clue::Value { text, name } => Some((&text[..], &name[..])),
            Clue::Name { .. } => None,
        })
    }

    /// The text with `[hidden $NAME]` for each value, and `[hidden]` for each token.
    pub fn hide(&self, text: &str) -> String {
        String::from_utf8(self.hide_bytes(text.as_bytes()))
            .unwrap_or_else(|split| String::from_utf8_lossy(split.as_bytes()).into_owned())
    }

    pub fn hide_bytes(&self, text: &[u8]) -> Vec<u8> {
        let (mut shown, mut done) = (Vec::with_capacity(text.len()), 0);
        for (place, name) in self.find(text) {
            shown.extend(&text[done..place.start]);
            shown.extend(
                name.map_or(b"[hidden]".into(), |name| [b"[hidden $", name, b"]"].concat()),
            );
            done = place.end;
        }
        shown.extend(&text[done..]);
        shown
    }

    /// What is to be hidden, in order and apart, each with its variable's name if it has one.
    pub fn find(&self, text: &[u8]) -> Vec<(Range<usize>, Option<&[u8]>)> {
        let hits = self.finder.iter().flat_map(|finder| finder.find_overlapping_iter(text));
        let values = hits.filter_map(|hit| match &self.clues[hit.pattern().as_usize()] {
            Clue::Value { .. } if is_part_of_a_name(text, hit.range()) => None,
            Clue::Value { name, .. } => Some((hit.range(), Some(&name[..]))),
            Clue::Name { name, value } => {
                Some((value_after(text, hit.range(), value)?, Some(&name[..])))
            }
        });
        let mut found: Vec<_> = values.chain(secrets::tokens(text).map(|at| (at, None))).collect();
        for cut in stumps::cuts(text) {
            let pieces = self.pieces.get_or_init(|| Pieces::of(self.values().map(|it| it.0)));
            if pieces.touch(text, &cut) {
                for (value, name) in self.values() {
                    let places = stumps::of_value(text, &cut, value).into_iter().flatten();
                    found.extend(places.map(|at| (at, Some(name))));
                }
            }
            found.extend(stumps::of_token(text, &cut).map(|at| (at, None)));
        }
        found.sort_by_key(|(place, _)| (place.start, std::cmp::Reverse(place.end)));
        found.dedup_by(|(next, _), (kept, _)| {
            let overlaps = next.start < kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        found
    }
}

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// As a password `postgres` is of `test_postgres_connects`.
fn is_part_of_a_name(text: &[u8], at: Range<usize>) -> bool {
    at.len() <= MAX_WORD_BYTES
        && text[at.clone()].iter().all(u8::is_ascii_lowercase)
        && [text[..at.start].last(), text.get(at.end)]
            .into_iter()
            .flatten()
            .any(|next| *next == b'_')
}

/// Where `value` stands, if it is assigned to the name at `name`.
fn value_after(text: &[u8], name: Range<usize>, value: &[u8]) -> Option<Range<usize>> {
    if text[..name.start].last().is_some_and(is_word) {
        return None;
    }
    let rest = &text[name.end..];
    let joiner = rest.iter().take(MAX_JOINER_BYTES).take_while(|byte| JOINERS.contains(byte));
    let gap = (1..=joiner.count()).find(|&gap| {
        rest[..gap].find_byteset("=:").is_some()
            && rest[gap..].starts_with(value)
            && !rest.get(gap + value.len()).is_some_and(is_word)
    })?;
    Some(name.end + gap..name.end + gap + value.len())
}

/// The forms of a value that give it away wherever they stand: itself, each line of it, its
/// spelling in JSON, and the password if it is an address.
fn telling_parts(name: &[u8], value: &[u8]) -> Vec<Vec<u8>> {
    let text = value.to_str_lossy();
    let is_path = text.starts_with('/')
        && Path::new(&*text).iter().nth(1).is_some_and(|top| Path::new("/").join(top).is_dir());
    if is_path || PUBLIC_NAME.is_match(name) {
        return Vec::new();
    }
    let is_secret = SECRET_NAME.is_match(name);
    let is_telling = |part: &&[u8]| {
        let is_word = part.len() <= MAX_WORD_BYTES && part.iter().all(u8::is_ascii_lowercase);
        let is_stock = STOCK_WORDS.iter().any(|word| word.as_bytes() == *part);
        if is_secret {
            part.len() >= MIN_SECRET_BYTES && !is_stock
        } else {
            part.len() >= MIN_BYTES && !is_word
        }
    };
    let json = serde_json::Value::from(&*text).to_string();
    let escaped = is_telling(&value).then_some(&json.as_bytes()[1..json.len() - 1]);
    let address = url::Url::parse(&text).ok();
    let password = address.as_ref().and_then(url::Url::password).map(str::as_bytes);
    let parts = value.lines().map(ByteSlice::trim).chain([value]).chain(escaped).chain(password);
    parts.filter(is_telling).map(Vec::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask() -> Mask {
        let variables = [
            ("DEPLOY", "made-up \"value\" 77"),
            ("DB_PASS", "tulips"),
            ("DATABASE_URL", "postgres://app:made-up-pw@db/app"),
            ("CERTIFICATE", "first-made-up-line\nsecond-made-up-line"),
            ("NODE_ENV", "development"),
            ("PIN", "42"),
            ("POSTGRES_PASSWORD", "postgres"),
            ("HOME", "/tmp/somebody"),
            ("EMPTY", ""),
        ];
        let env = variables.iter().fold(Env::default(), |env, (name, value)| env.with(name, value));
        Mask::default().with([&env])
    }

    #[test]
    fn values_and_tokens_are_hidden_whole() {
        let token = ["sk-ant-", "made-up-0123456789-abcdefghijklmnop-qrstuvwxyz"].concat();
        let key =
            ["-----BEGIN ", "PRIVATE KEY-----\r\nMadeUpMadeUpMadeUpMadeUp\r\nYQ==\r\n"].concat();
        for (text, shown) in [
            ("é made-up \"value\" 77!", "é [hidden $DEPLOY]!"),
            (r#"{"said":"made-up \"value\" 77"}"#, r#"{"said":"[hidden $DEPLOY]"}"#),
            ("no tulips, no made-up-pw", "no [hidden $DB_PASS], no [hidden $DATABASE_URL]"),
            ("> second-made-up-line\r\n", "> [hidden $CERTIFICATE]\r\n"),
            ("PIN=42\nHOME=/tmp/somebody", "PIN=[hidden $PIN]\nHOME=[hidden $HOME]"),
            ("{ NODE_ENV: 'development' }", "{ NODE_ENV: '[hidden $NODE_ENV]' }"),
            (&format!("key {token}."), "key [hidden]."),
            (&format!("{key}-----END PRIVATE KEY-----\nok"), "[hidden]\nok"),
            ("https://me:other-pw@example.com/", "https://me:[hidden]@example.com/"),
            ("https://madeUpTokenAsTheUser01@example.com/", "https://[hidden]@example.com/"),
            ("Authorization: Bearer made.up.0123456789", "Authorization: Bearer [hidden]"),
        ] {
            assert_eq!(mask().hide(text), shown);
            assert_eq!(mask().hide(shown), shown);
        }
    }

    #[test]
    fn wherever_a_text_is_cut_no_telling_part_of_a_secret_is_left() {
        let token = ["ghp_", "a1B2c3D4e5F6g7H8i9J0a1B2c3D4e5F6g7H8"].concat();
        let text = format!("see first-made-up-line or {token} or https://me:other-pw-123@host");
        for limit in 1..text.len() {
            let shown = mask().hide(&crate::model::one_line(&text, limit));
            assert!(["first-", "ghp_a1", "other-"].iter().all(|it| !shown.contains(it)), "{shown}");
        }
        let text = "second-made-up-line, and then first-made-up-line";
        for limit in 1..text.len() {
            let shown = mask().hide(&crate::workers::process::excerpt(text, limit));
            assert!(["second", "p-line"].iter().all(|it| !shown.contains(it)), "{shown}");
        }
    }

    #[test]
    fn ordinary_output_is_left_alone() {
        let text = "42 tests in development, on postgres, test_tulips, SPIN=42, PIN=421, EMPTY=\n/tmp/somebody/a.rs:1 \
                    Thinking… http://localhost:30… https://docs.example.com… ssh://git@example.com \
                    http://localhost:3000/@vite at 3f786850e387550fdab836ed7e6dc881de23001b";
        assert_eq!(mask().hide(text), text);
    }
}
