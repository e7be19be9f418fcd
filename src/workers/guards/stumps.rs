//! Finds what is left of a secret where a text was cut short before it was masked.

use std::collections::HashSet;
use std::ops::Range;

use bstr::ByteSlice;

use super::secrets;

/// Less of a secret is no help to anybody, and turns up by chance.
const MIN_BYTES: usize = 6;
/// Enough of what every token is made of to complete any, or a password in an address.
const FILLING: &[u8] = b"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA@";
const MAX_TOKEN_BYTES: usize = 200;

/// Every run of [`MIN_BYTES`] in some values, by which most cuts are passed over at once.
#[derive(Clone)]
pub struct Pieces(HashSet<[u8; MIN_BYTES]>);

impl Pieces {
    pub fn of<'a>(values: impl Iterator<Item = &'a [u8]>) -> Self {
        Self(values.flat_map(|value| value.array_windows().copied()).collect())
    }

    pub fn touch(&self, text: &[u8], cut: &Range<usize>) -> bool {
        let sides = [text[..cut.start].last_chunk(), text[cut.end..].first_chunk()];
        sides.into_iter().flatten().any(|piece: &[u8; MIN_BYTES]| self.0.contains(piece))
    }
}

/// A cut is marked by `…`, or by a line of its own between `[…` and `…]`.
pub fn cuts(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    text.find_iter("…").map(|start| {
        let end = start + "…".len();
        let opening = if text[..start].ends_with(b"\n[") { 2 } else { 0 };
        start - opening..end + if text[end..].starts_with(b"]\n") { 2 } else { 0 }
    })
}

/// The start of `value` just before the cut, and its end just after.
pub fn of_value(text: &[u8], cut: &Range<usize>, value: &[u8]) -> [Option<Range<usize>>; 2] {
    let (before, after) = (&text[..cut.start], &text[cut.end..]);
    let places = |byte: Option<&u8>| byte.copied().map(|byte| memchr::memchr_iter(byte, value));
    let mut starts = places(before.last()).into_iter().flatten().rev().map(|at| &value[..=at]);
    let mut ends = places(after.first()).into_iter().flatten().map(|at| &value[at..]);
    let start = starts.find(|it| before.ends_with(it)).map(|it| cut.start - it.len()..cut.start);
    let end = ends.find(|it| after.starts_with(it)).map(|it| cut.end..cut.end + it.len());
    [start, end].map(|place| place.filter(|it| it.len() >= MIN_BYTES))
}

/// What would be a token if it went on past the cut.
pub fn of_token(text: &[u8], cut: &Range<usize>) -> Option<Range<usize>> {
    let before = text[..cut.start].iter().rev().take(MAX_TOKEN_BYTES);
    let length = before.take_while(|byte| byte.is_ascii_graphic()).count();
    let word = (length >= MIN_BYTES).then_some(&text[cut.start - length..cut.start])?;
    let whole = [word, FILLING].concat();
    // Any host would pass for a token that stands in place of a user's name.
    let is_host = |at: &Range<usize>| whole[..at.start].ends_with(b"://");
    let token = secrets::tokens(&whole)
        .find(|it| it.start + MIN_BYTES <= length && it.end > length && !is_host(it));
    Some(cut.start - length + token?.start..cut.start)
}
