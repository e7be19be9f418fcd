//! Finds the syntax and the changed words in a few lines of a diff. It is slow, so it runs aside.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use similar::{ChangeTag, TextDiff};
use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use crate::model::{Body, DiffLine, FileDiff, LineKind};

/// About a screenful, so that little is coloured that nobody sees.
const EXCERPT_LINES: usize = 64;
/// Longer lines are minified or generated, and grammars can take seconds over them.
const MAX_LINE_BYTES: usize = 1000;
/// Lines that have less than this in common are different lines, not an edit of one.
const MIN_LIKENESS: f32 = 0.4;

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_no_newlines);
static TOKENS: LazyLock<Vec<(Scope, Token)>> = LazyLock::new(|| {
    let scopes = [
        ("comment", Token::Comment),
        ("string", Token::String),
        ("constant", Token::Constant),
        ("support.constant", Token::Constant),
        ("keyword", Token::Keyword),
        ("storage", Token::Keyword),
        ("entity.name.function", Token::Function),
        ("entity.name.tag", Token::Function),
        ("support.function", Token::Function),
        ("variable.function", Token::Function),
        ("markup.heading", Token::Function),
        ("entity", Token::Name),
        ("support", Token::Name),
    ];
    scopes.into_iter().filter_map(|(name, token)| Some((Scope::new(name).ok()?, token))).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Comment,
    String,
    Constant,
    Keyword,
    Function,
    Name,
}

/// Ranges of a line's bytes.
#[derive(Clone, Debug, Default)]
pub struct LineColours {
    pub tokens: Vec<(Range<usize>, Token)>,
    pub changed: Vec<Range<usize>>,
}

/// Neighbouring lines of one hunk.
#[derive(Clone)]
pub struct Excerpt {
    file: Arc<FileDiff>,
    hunk: usize,
    start: usize,
}

/// By content, so that an edit elsewhere in the file does not take its colours away.
impl PartialEq for Excerpt {
    fn eq(&self, other: &Self) -> bool {
        let (own, others) = (self.lines(), other.lines());
        std::ptr::eq(own, others) || self.file.path == other.file.path && own == others
    }
}

impl Excerpt {
    /// The excerpt that holds this line of this hunk, and the line's place in it.
    pub fn around(file: &Arc<FileDiff>, hunk: usize, line: usize) -> (Self, usize) {
        let place = line % EXCERPT_LINES;
        (Self { file: Arc::clone(file), hunk, start: line - place }, place)
    }

    fn lines(&self) -> &[DiffLine] {
        let Body::Hunks(hunks) = &self.file.body else { return &[] };
        let lines = &hunks[self.hunk].lines[self.start..];
        &lines[..lines.len().min(EXCERPT_LINES)]
    }

    pub fn colour(&self) -> Vec<LineColours> {
        let lines = self.lines();
        let mut colours = vec![LineColours::default(); lines.len()];
        let path = Path::new(&self.file.path);
        let mut names = [path.file_name(), path.extension()].into_iter().flatten();
        let grammar = names.find_map(|name| GRAMMARS.find_syntax_by_extension(name.to_str()?));
        if let Some(grammar) = grammar {
            // The old and the new text are each parsed as they stand in their own file.
            for other_side in [LineKind::Added, LineKind::Removed] {
                let (mut parser, mut scopes) = (ParseState::new(grammar), ScopeStack::new());
                // Outside a block, a style sheet's properties would be read as selectors.
                if grammar.name.ends_with("CSS")
                    && lines
                        .iter()
                        .find(|line| !line.text.is_empty())
                        .is_some_and(|line| line.text.starts_with([' ', '\t']))
                {
                    tokens("a {", &mut parser, &mut scopes);
                }
                for (line, colours) in lines.iter().zip(&mut colours) {
                    if line.kind != other_side && line.text.len() <= MAX_LINE_BYTES {
                        colours.tokens = tokens(&line.text, &mut parser, &mut scopes);
                    }
                }
            }
        }
        for (old, new) in replacements(lines) {
            (colours[old].changed, colours[new].changed) =
                changed_words(&lines[old].text, &lines[new].text);
        }
        colours
    }
}

fn tokens(
    line: &str,
    parser: &mut ParseState,
    open: &mut ScopeStack,
) -> Vec<(Range<usize>, Token)> {
    let steps = parser.parse_line(line, &GRAMMARS).unwrap_or_default();
    let token = |scope: &Scope| TOKENS.iter().find(|(kind, _)| kind.is_prefix_of(*scope));
    let pieces = ScopeRangeIterator::new(&steps, line).filter_map(|(range, step)| {
        open.apply(step).ok()?;
        Some((range, open.as_slice().iter().rev().find_map(token)?.1))
    });
    pieces.collect()
}

/// Pairs each removed line with the added line that stands in its place.
fn replacements(lines: &[DiffLine]) -> Vec<(usize, usize)> {
    let (mut pairs, mut at, mut removed) = (Vec::new(), 0, 0..0);
    for block in lines.chunk_by(|a, b| a.kind == b.kind) {
        let places = at..at + block.len();
        at = places.end;
        match block[0].kind {
            LineKind::Removed => removed = places,
            LineKind::Added => pairs.extend(std::mem::take(&mut removed).zip(places)),
            LineKind::Context => removed = 0..0,
        }
    }
    pairs
}

fn changed_words(old: &str, new: &str) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    if old.len().max(new.len()) > MAX_LINE_BYTES {
        return (removed, added);
    }
    let diff = TextDiff::from_unicode_words(old, new);
    let (mut in_old, mut in_new) = (0, 0);
    for change in diff.iter_all_changes().filter(|_| diff.ratio() >= MIN_LIKENESS) {
        let length = change.value().len();
        match change.tag() {
            ChangeTag::Delete => mark(&mut removed, in_old..in_old + length),
            ChangeTag::Insert => mark(&mut added, in_new..in_new + length),
            ChangeTag::Equal => {}
        }
        in_old += if change.tag() == ChangeTag::Insert { 0 } else { length };
        in_new += if change.tag() == ChangeTag::Delete { 0 } else { length };
    }
    (removed, added)
}

/// Changes that only a space or a hyphen parts are one change.
fn mark(changes: &mut Vec<Range<usize>>, change: Range<usize>) {
    match changes.last_mut() {
        Some(last) if change.start <= last.end + 1 => last.end = change.end,
        _ => changes.push(change),
    }
}
