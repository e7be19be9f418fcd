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
}

impl Spec {
    pub fn new(text: &str) -> Result<Self, Problem> {
        let text = instruction(text, "the spec")?;
        let title = body(&text)
            .lines()
            .map(|line| one_line(without_heading_marks(line), MAX_TITLE_CHARS))
            .find(|line| !line.is_empty())
            .unwrap_or_else(|| "Untitled".into());
        Ok(Self { title, text })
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

/// The text after any front matter.
fn body(text: &str) -> &str {
    text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n")).map_or(text, |(_, b)| b)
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
    fn empty_and_oversized_specs_are_refused() {
        assert_eq!(Spec::new(" \n").unwrap_err().what, "the spec is empty");
        assert!(Spec::new(&"x".repeat(MAX_SPEC_BYTES + 1)).is_err());
    }
}
