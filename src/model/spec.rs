//! What a person asked for.

use serde::{Deserialize, Serialize};

use super::{Problem, one_line};

/// The most that a spec or a follow-up may hold: agent CLIs refuse longer prompts.
pub const MAX_SPEC_BYTES: usize = 1_000_000;
/// A title is also the subject of the landed commit.
const MAX_TITLE_CHARS: usize = 72;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spec {
    pub title: String,
    pub text: String,
    /// Patterns of the paths that a route may change. Empty: any.
    pub scope: Vec<String>,
    /// Names of tests, and patterns of test files and their data, that the task is meant to change.
    pub expected_to_change: Vec<String>,
}

/// Other tools put keys of their own here, so unknown ones are passed over.
#[derive(Default, Deserialize)]
#[serde(default)]
struct FrontMatter {
    scope: Option<List>,
    #[serde(alias = "expected-to-change")]
    expected_to_change: Option<List>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a name or a list of names")]
enum List {
    One(String),
    Many(Vec<String>),
}

fn items(list: Option<List>) -> Vec<String> {
    match list {
        None => Vec::new(),
        Some(List::One(item)) => vec![item],
        Some(List::Many(items)) => items,
    }
}

impl Spec {
    pub fn new(text: &str) -> Result<Self, Problem> {
        let text = instruction(text, "the spec")?;
        let (front, body) = split(&text)?;
        let title = body
            .lines()
            .map(|line| one_line(without_heading_marks(line), MAX_TITLE_CHARS))
            .find(|line| !line.is_empty())
            .unwrap_or_else(|| "Untitled".into());
        let (scope, expected_to_change) = (items(front.scope), items(front.expected_to_change));
        Ok(Self { title, text, scope, expected_to_change })
    }

    /// Text that the person did not write. Below a title, front matter is prose and sets nothing.
    pub fn from_outside(title: &str, body: &str) -> Result<Self, Problem> {
        let (title, body) = (one_line(&super::visible(title), 500), super::visible(body));
        if body.trim().is_empty() {
            return Err(Problem::new("it is empty: it has no text below its title").hint(
                "describe the task there, or write it yourself with `photofinish add TEXT`",
            ));
        }
        let title = if title.is_empty() { "Untitled" } else { &title };
        Self::new(&format!("# {title}\n\n{}", body.trim_start_matches('\n')))
    }

    /// The prose, without the front matter or a first line that only repeats the title.
    pub fn description(&self) -> &str {
        let body = split(&self.text).map_or(self.text.as_str(), |(_, body)| body).trim();
        let (first, rest) = body.split_once('\n').unwrap_or((body, ""));
        if without_heading_marks(first).trim() == self.title { rest.trim() } else { body }
    }
}

/// Checks a person's words for an agent, and reads them the same whichever editor saved them.
pub fn instruction(text: &str, noun: &str) -> Result<String, Problem> {
    if text.len() > MAX_SPEC_BYTES {
        return Err(Problem::usage(format!("{noun} is longer than {MAX_SPEC_BYTES} bytes"))
            .hint("commit the long parts to the repository, and name those files"));
    }
    if text.contains('\0') {
        return Err(Problem::usage(format!("{noun} is not text")).hint("save it as UTF-8"));
    }
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    match text.trim() {
        "" => Err(Problem::usage(format!("{noun} is empty")).hint("say what should change")),
        text => Ok(text.into()),
    }
}

/// The front matter, and the text after it.
fn split(text: &str) -> Result<(FrontMatter, &str), Problem> {
    let ends = text.split_inclusive('\n').scan(0, |at, line| {
        *at += line.len();
        Some((*at - line.len()..*at, line.trim_end() == "---"))
    });
    let mut rules = ends.filter_map(|(line, is_rule)| is_rule.then_some(line));
    let Some(closing) = rules.next().filter(|opening| opening.start == 0).and(rules.next()) else {
        return Ok((FrontMatter::default(), text));
    };
    let front = &text[..closing.start];
    let front: Option<_> = serde_norway::from_str(front).map_err(|error| {
        Problem::usage(format!("the spec's front matter cannot be read: {error}"))
    })?;
    Ok((front.unwrap_or_default(), &text[closing.end..]))
}

/// `# Title` is a heading; `#12 is broken` is not.
fn without_heading_marks(line: &str) -> &str {
    line.trim_start().trim_start_matches('#').strip_prefix(' ').unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spec_reads_the_same_however_it_was_saved() {
        let clean = Spec::new("# Café menu\n\nWrap it.\n").unwrap();
        assert_eq!(clean.title, "Café menu");
        assert_eq!(Spec::new("\u{feff}\r\n# Café menu\r\n\r\nWrap it.\r\n"), Ok(clean));
    }

    #[test]
    fn the_title_is_the_first_line_of_prose() {
        assert_eq!(Spec::new("---\na: b\n---\n## Fix\n").unwrap().title, "Fix");
        assert_eq!(Spec::new("#12 is \x1b[2Jbroken").unwrap().title, "#12 is broken");
    }

    #[test]
    fn front_matter_names_the_scope_and_the_tests_that_will_change() {
        let spec =
            Spec::new("--- \nscope: src/\nexpected_to_change: [adds, b.snap]\n---\t\nGo").unwrap();
        assert_eq!(
            (spec.scope, spec.expected_to_change),
            (vec!["src/".into()], vec!["adds".into(), "b.snap".into()])
        );
        let broken = Spec::new("---\ntags: a\nscope: [src\n---\nGo").unwrap_err();
        assert!(broken.what.contains("line 3"), "{broken}");
    }

    #[test]
    fn the_description_repeats_neither_front_matter_nor_title() {
        assert_eq!(
            Spec::new("---\nscope: a\n---\n# Fix\n\nWrap it.").unwrap().description(),
            "Wrap it."
        );
        let long = "word ".repeat(30) + "end";
        assert_eq!(Spec::new(&long).unwrap().description(), long);
    }

    #[test]
    fn empty_and_oversized_specs_are_refused() {
        assert_eq!(Spec::new(" \n").unwrap_err().what, "the spec is empty");
        assert!(Spec::new(&"x".repeat(MAX_SPEC_BYTES + 1)).is_err());
    }
}
