//! A Markdown plan: one spec, and the tasks that it is cut into.

mod graph;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{Problem, one_line};

/// Each is an agent's run and a review that a person pays for.
pub const MAX_PARTS: usize = 100;
const MAX_TITLE_CHARS: usize = 72;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    /// All that stands outside the tasks.
    pub spec: String,
    pub parts: Vec<Part>,
}

/// One task of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// What the plan calls it, such as `3` or `2.1`.
    pub label: String,
    pub title: String,
    pub text: String,
    /// The places of the parts that must be merged first.
    pub after: Vec<usize>,
    pub complexity: Complexity,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Complexity {
    Low,
    #[default]
    Medium,
    High,
}

impl fmt::Display for Complexity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.label, self.title)
    }
}

struct Heading {
    level: HeadingLevel,
    text: String,
    place: Range<usize>,
}

/// `Task 3: Title`, or `3. Title`.
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(task\s+)?#?([a-z]?[0-9]+(?:\.[0-9]+)*[a-z]?)(?:\s*[:.)–—-]\s*|\s+|$)(.*)$")
        .expect("the pattern is valid")
});
/// `Depends on: 1, 2`, also as an item of a list or in bold.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^[\s*_+-]*(depends[ _-]on|depends|dependencies|blocked by|complexity)[\s*_]*:[\s*_]*(.*?)[\s*_.]*$")
        .expect("the pattern is valid")
});

impl Outline {
    /// The tasks are the sections headed `Task N`, or else all those of the second level.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let (headings, code) = structure(text);
        let is_named = |heading: &Heading| {
            NUMBERED.captures(&heading.text).is_some_and(|found| found.get(1).is_some())
        };
        let any_named = headings.iter().any(is_named);
        let is_task =
            |it: &Heading| if any_named { is_named(it) } else { it.level == HeadingLevel::H2 };

        let (mut spec, mut read) = (String::new(), 0);
        let (mut parts, mut needs) = (Vec::new(), Vec::new());
        for (at, heading) in headings.iter().enumerate().filter(|(_, heading)| is_task(heading)) {
            if parts.len() == MAX_PARTS {
                return Err(Problem::usage(format!("a plan has at most {MAX_PARTS} tasks")));
            }
            let next =
                headings[at + 1..].iter().find(|it| it.level <= heading.level || is_task(it));
            let end = next.map_or(text.len(), |next| next.place.start).max(heading.place.end);
            spec += text.get(read..heading.place.start).unwrap_or_default();
            read = end;
            let (part, named) = part(heading, parts.len(), text, heading.place.end..end, &code)?;
            parts.push(part);
            needs.push(named);
        }
        if parts.is_empty() {
            return Err(Problem::usage("the plan has no tasks")
                .hint("give each a heading, such as `## Task 1: Add the API`"));
        }
        graph::link(&mut parts, &needs)?;
        Ok(Self { spec: (spec + &text[read..]).trim().into(), parts })
    }

    /// The labels of the parts that `part` waits for, if there are any.
    pub fn after(&self, part: &Part) -> Option<String> {
        let labels = Vec::from_iter(part.after.iter().map(|&need| self.parts[need].label.as_str()));
        (!labels.is_empty()).then(|| labels.join(", "))
    }

    /// All that the agent of one part is told, below its title.
    pub fn brief(&self, index: usize) -> String {
        let own = &self.parts[index].text;
        if self.spec.is_empty() {
            return own.clone();
        }
        let note =
            "The task above is all that is asked here. It is one part of the following work.";
        format!("{own}\n\n## Background\n\n{note}\n\n{}", self.spec)
    }
}

/// The headings, and the places of the code blocks, whose lines are no fields.
fn structure(text: &str) -> (Vec<Heading>, Vec<Range<usize>>) {
    let (mut headings, mut code, mut open) = (Vec::new(), Vec::new(), None);
    for (event, place) in Parser::new(text).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                open = Some(Heading { level, text: String::new(), place });
            }
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            (Event::Text(words) | Event::Code(words), Some(heading)) => heading.text += &words,
            (Event::Start(Tag::CodeBlock(_)), _) => code.push(place),
            _ => {}
        }
    }
    (headings, code)
}

/// The part, and what it says that it depends on.
fn part(
    heading: &Heading,
    index: usize,
    plan: &str,
    body: Range<usize>,
    code: &[Range<usize>],
) -> Result<(Part, Vec<String>), Problem> {
    let (label, title) = match NUMBERED.captures(&heading.text) {
        Some(found) if found[3].trim().is_empty() => (found[2].into(), heading.text.clone()),
        Some(found) => (found[2].into(), found[3].into()),
        None => ((index + 1).to_string(), heading.text.clone()),
    };
    let title = Some(one_line(&title, MAX_TITLE_CHARS)).filter(|title| !title.is_empty());
    let title = title.unwrap_or_else(|| format!("Task {label}"));
    let (mut text, mut needs, mut complexity) = (String::new(), Vec::new(), Complexity::default());
    let mut at = body.start;
    for line in plan[body].split_inclusive('\n') {
        at += line.len();
        let is_code =
            code.get(code.partition_point(|it| it.end < at)).is_some_and(|it| it.start < at);
        match FIELD.captures(line.trim_end()).filter(|_| !is_code) {
            Some(field) if field[1].eq_ignore_ascii_case("complexity") => {
                complexity = rated(&field[2]).ok_or_else(|| {
                    Problem::usage(format!("task {label} has the complexity `{}`", &field[2]))
                        .hint("write low, medium or high")
                })?;
            }
            Some(field) if field[2].is_empty() => {
                return Err(Problem::usage(format!(
                    "task {label} does not say what it depends on"
                ))
                .hint("name the tasks on the same line, or write `Depends on: none`"));
            }
            Some(field) => needs.push(field[2].into()),
            None => text += line,
        }
    }
    Ok((Part { label, title, text: text.trim().into(), after: Vec::new(), complexity }, needs))
}

fn rated(value: &str) -> Option<Complexity> {
    let word = value.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty())?;
    Some(match word.to_lowercase().as_str() {
        "low" | "trivial" | "simple" | "small" | "easy" => Complexity::Low,
        "medium" | "moderate" | "standard" | "normal" => Complexity::Medium,
        "high" | "complex" | "large" | "hard" => Complexity::High,
        _ => return None,
    })
}
