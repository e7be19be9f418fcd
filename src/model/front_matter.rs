//! The YAML at the top of a spec, in which a person says how the task should run.

use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize};

use super::{Problem, Strategy};

/// It chooses among what the settings define, and never holds a command. Other tools put keys of
/// their own here, so unknown ones are passed over.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FrontMatter {
    pub agents: Option<Names>,
    pub strategy: Option<Strategy>,
    pub profile: Option<String>,
    pub gates: Option<Names>,
    pub pages: Option<Names>,
    pub skills: Option<Names>,
    /// Patterns of the paths that a route may change.
    pub scope: Option<Names>,
    /// Names of tests, and patterns of test files and their data, that the task is meant to change.
    #[serde(alias = "expected-to-change")]
    pub expected_to_change: Option<Names>,
}

/// A list, which a person may write as its one item.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Names(pub Vec<String>);

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a name or a list of names")]
        enum Written {
            One(String),
            Many(Vec<String>),
        }
        // The protocol's format does not say what comes next, so it cannot offer a choice.
        if !deserializer.is_human_readable() {
            return Vec::deserialize(deserializer).map(Self);
        }
        Ok(match Written::deserialize(deserializer)? {
            Written::One(name) => Self(vec![name]),
            Written::Many(names) => Self(names),
        })
    }
}

/// The items of a list that may be absent.
pub fn names(list: Option<&Names>) -> &[String] {
    list.map_or(&[], |names| &names.0)
}

const KEYS: [&str; 9] = [
    "agents",
    "strategy",
    "profile",
    "gates",
    "pages",
    "skills",
    "scope",
    "expected_to_change",
    "expected-to-change",
];

impl FrontMatter {
    pub(super) fn read(text: &str) -> Result<Self, Problem> {
        let Some(place) = Self::place(text) else { return Ok(Self::default()) };
        // The lines above are kept as empty ones, so that an error names the right line.
        let above = "\n".repeat(text[..place.start].matches('\n').count());
        let block = text[place].trim_end().trim_end_matches('-');
        let front: Option<_> = serde_norway::from_str(&(above + block)).map_err(|error| {
            Problem::usage(format!("the spec's front matter cannot be read: {error}"))
        })?;
        Ok(front.unwrap_or_default())
    }

    /// Where it stands, with its two rules: at the top, or under a title. There, two rules may
    /// also frame prose, so it has to use one of our keys.
    pub(super) fn place(text: &str) -> Option<Range<usize>> {
        let lines = text.split_inclusive('\n').scan(0, |at, line| {
            *at += line.len();
            Some((*at - line.len()..*at, line.trim_end()))
        });
        let mut lines = lines.filter(|(_, line)| !line.chars().all(|c| c == '=')).peekable();
        let is_rule = |(_, line): &(Range<usize>, &str)| *line == "---";
        let (mut opening, _) = lines.by_ref().take(2).find(is_rule)?;
        // The first of two rules in a row only underlines the title.
        if let Some((second, _)) = lines.next_if(|next| opening.start > 0 && is_rule(next)) {
            opening = second;
        }
        let place = opening.start..lines.find(is_rule)?.0.end;
        let has_key = |line: &str| line.split_once(':').is_some_and(|(key, _)| KEYS.contains(&key));
        (place.start == 0 || text[place.clone()].lines().any(has_key)).then_some(place)
    }
}
