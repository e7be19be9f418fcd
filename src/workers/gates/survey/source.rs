//! A changed file that may declare tests, and the edits that swap those for the other side's.

use std::ops::Range;
use std::path::PathBuf;

use crate::workers::gates::outline::{Outline, graft};
use crate::workers::gates::reports::pattern;
use crate::workers::git::Edit;

/// A version that does not exist is empty.
pub struct Source {
    pub path: PathBuf,
    pub old: Outline,
    pub new: Outline,
    pub is_old: bool,
    pub is_new: bool,
    /// It holds nothing of the product. Otherwise it is Rust, with its tests inline.
    pub is_test_file: bool,
    /// The spec expects it to change, or it belongs to a new package.
    pub is_its_own: bool,
    pub is_rust: bool,
}

/// Pieces of text to put in place of others.
type Pieces<'a> = Vec<(Range<usize>, &'a str)>;

/// What the comparison of declarations found for one file.
#[derive(Clone, Default)]
pub struct Rewrites<'a> {
    /// The changes that the spec names, to be made in the old text.
    pub foreseen: Pieces<'a>,
    /// The others, to be undone in the new text.
    pub undone: Pieces<'a>,
    /// Those of the others that are in doc comments.
    pub docs: Pieces<'a>,
    /// Tests moved into it or out of it, with their code.
    pub has_moves: bool,
}

impl Source {
    /// A test file that a runner finds by itself. No `mod` line has to go or come with it.
    pub fn stands_alone(&self) -> bool {
        self.is_test_file && !(self.is_rust && self.path.iter().any(|part| part == "src"))
    }

    /// Whether it was a test by itself, in a form whose declarations are not read.
    pub fn was_unread_test(&self) -> bool {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_test = pattern!(
            r"\.(?:sh|bash|bats|t)$|(?:test|spec).*\.(?:py|[cm]?[jt]s|rb|exs|java|kt|cs|php|c|cc|cpp)$"
        );
        let helps = pattern!(r"help|util|common|lib|support|setup|conftest");
        self.is_test_file
            && self.old.declared.is_empty()
            && is_test.is_match(&name)
            && !helps.is_match(&name)
    }

    fn has_inline_tests(&self) -> bool {
        self.is_new && (self.old.has_inline_tests() || self.new.has_inline_tests())
    }

    /// What gives the base's version of the file the route's tests.
    pub fn forward(&self) -> Option<Edit> {
        if self.is_test_file {
            return Some(Edit::Take);
        }
        let is_fit = self.is_old && self.has_inline_tests();
        is_fit.then(|| Edit::Write(graft(&self.old, &self.new, false)))
    }

    /// What gives the route's version the base's tests, and all that supports them. `any_moves`
    /// says that some file has tests that moved, which the route's `mod` lines lead to.
    pub fn back(&self, rewrites: Rewrites, any_moves: bool) -> Option<Edit> {
        let Rewrites { foreseen, undone, docs, has_moves } = rewrites;
        let text = if has_moves || self.is_its_own {
            // The base's test module would look for code that has moved away with its tests.
            self.new.replacing([undone, docs].concat())
        } else if self.is_test_file && foreseen.is_empty() {
            return (self.is_old || self.stands_alone()).then_some(Edit::Take);
        } else if self.is_test_file {
            self.old.replacing(foreseen)
        } else if self.has_inline_tests() {
            let texts = [self.new.replacing(docs), self.old.replacing(foreseen)];
            let [host, donor] = texts.map(|text| Outline::new(&self.path, text));
            graft(&host, &donor, any_moves)
        } else {
            self.new.replacing(docs)
        };
        (text != self.new.text).then_some(Edit::Write(text))
    }
}
