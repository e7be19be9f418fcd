//! Finds Rust's tests among a file's tokens, and moves test modules between versions of a file.

use std::ops::Range;

use rustc_lexer::TokenKind::{BlockComment, LineComment, Whitespace};

use super::{Declared, Kind, Outline};
use crate::workers::gates::reports::pattern;

/// Modules nest a few deep; this bounds the stack on a file that was made to nest without end.
const MAX_DEPTH: usize = 32;

struct Token<'a> {
    text: &'a str,
    start: usize,
}

struct Scope {
    module: String,
    for_tests: bool,
    depth: usize,
}

pub fn outline(text: &str) -> Outline {
    let (mut tokens, mut start) = (Vec::new(), 0);
    for token in rustc_lexer::tokenize(text) {
        if !matches!(token.kind, Whitespace | LineComment | BlockComment { .. }) {
            tokens.push(Token { text: &text[start..start + token.len], start });
        }
        start += token.len;
    }
    let modules = vec![(String::new(), text.len())];
    let mut outline = Outline { text: text.into(), modules, ..Outline::default() };
    visit(&mut outline, &tokens, &Scope { module: String::new(), for_tests: false, depth: 0 });
    outline.declared.extend(doc_tests(text));
    outline.declared.sort_by_key(|declared| declared.span.start);
    outline
}

fn visit(outline: &mut Outline, mut tokens: &[Token], scope: &Scope) {
    while let Some(first) = tokens.first() {
        let item;
        (item, tokens) = tokens.split_at(item_length(tokens));
        let last = item.last().unwrap_or(first);
        let span = first.start..last.start + last.text.len();
        let (mut attributes, mut rest) = (Vec::new(), item);
        while let [Token { text: "#", .. }, after @ ..] = rest {
            let attribute;
            (attribute, rest) = after.split_at(group_length(after));
            attributes.push(String::from_iter(attribute.iter().map(|token| token.text)));
        }
        let has = |wanted: &regex::Regex| attributes.iter().any(|it| wanted.is_match(it));
        let is_test = has(pattern!(r"^\[(?:\w+::)*(?:test|rstest|test_case|quickcheck)\b"));
        let for_tests = is_test || has(pattern!(r"^\[cfg\((?:all\((?:[^()]*,)?)?test\b"));
        if for_tests && !scope.for_tests {
            outline.regions.push((scope.module.clone(), span.clone()));
        }
        let for_tests = for_tests || scope.for_tests;
        let head = &rest[..rest.iter().position(|token| token.text == "{").unwrap_or(rest.len())];
        match (name_of(head), &rest[head.len()..]) {
            (Some(("fn" | "const" | "static" | "macro_rules", name)), _) if for_tests => {
                outline.declared.push(Declared {
                    name: name.map_or("", |name| name.text).into(),
                    kind: if is_test { Kind::Test } else { Kind::Helper },
                    is_skipped: has(pattern!(r"^\[ignore\b")),
                    body: body(item, name),
                    span,
                });
            }
            (Some((keyword @ ("mod" | "proptest"), name)), [_, inner @ .., close])
                if scope.depth < MAX_DEPTH =>
            {
                let module = match name.filter(|_| keyword == "mod") {
                    Some(name) => format!("{}::{}", scope.module, name.text),
                    None => format!("{}::{keyword}!", scope.module),
                };
                outline.modules.push((module.clone(), close.start));
                visit(outline, inner, &Scope { module, for_tests, depth: scope.depth + 1 });
            }
            _ => {}
        }
    }
}

/// How many tokens the first one spans: itself, or a bracket with all up to its partner.
fn group_length(tokens: &[Token]) -> usize {
    let mut depth = 0_isize;
    let last = tokens.iter().position(|token| {
        depth += isize::from(matches!(token.text, "(" | "[" | "{"));
        depth -= isize::from(matches!(token.text, ")" | "]" | "}"));
        depth <= 0
    });
    last.map_or(tokens.len(), |last| last + 1)
}

/// An item ends with a semicolon or a block, or is an inner attribute.
fn item_length(tokens: &[Token]) -> usize {
    if let [Token { text: "#", .. }, Token { text: "!", .. }, attribute @ ..] = tokens {
        return 2 + group_length(attribute);
    }
    let mut length = 0;
    while let Some(token) = tokens.get(length) {
        length += group_length(&tokens[length..]);
        let goes_on = tokens.get(length).is_some_and(|next| matches!(next.text, ";" | "."));
        if token.text == ";" || token.text == "{" && !goes_on {
            break;
        }
    }
    length
}

/// The keyword that declares an item, and the name after it.
fn name_of<'a>(head: &'a [Token<'a>]) -> Option<(&'static str, Option<&'a Token<'a>>)> {
    let head = head.split(|token| matches!(token.text, ":" | "=" | "<")).next()?;
    ["fn", "mod", "macro_rules", "proptest", "const", "static"].into_iter().find_map(|keyword| {
        let at = head.iter().position(|token| token.text == keyword)?;
        Some((keyword, head[at + 1..].iter().find(|token| token.text != "!")))
    })
}

/// The tokens but for the name and trailing commas, with a space between them.
fn body(item: &[Token], name: Option<&Token>) -> String {
    let kept = item.iter().enumerate().filter(|(index, token)| {
        let closes = item.get(index + 1).is_some_and(|next| matches!(next.text, ")" | "]" | "}"));
        !(token.text == "," && closes) && name.is_none_or(|name| name.start != token.start)
    });
    Vec::from_iter(kept.map(|(_, token)| token.text)).join(" ")
}

/// Each doc comment that has examples, named after the item under it.
fn doc_tests(text: &str) -> Vec<Declared> {
    let comments = pattern!(r"(?m)^[ \t]*(//[/!].*(?:\n[ \t]*//[/!].*)*)");
    let item =
        pattern!(r"^(?:\s*#\[.*)*\s*.*?\b(?:fn|struct|enum|trait|mod|type|macro_rules!) +(\w+)");
    let declared = comments.captures_iter(text).filter_map(|found| {
        let comment = found.get(1).filter(|comment| comment.as_str().contains("```"))?;
        let owner =
            item.captures(&text[comment.end()..]).filter(|_| comment.as_str().starts_with("///"));
        let examples = comment.as_str().split("```").skip(1).step_by(2);
        Some(Declared {
            name: format!("{} (doc)", owner.as_ref().map_or("", |found| &found[1])),
            kind: Kind::Doc,
            span: comment.range(),
            body: examples.flat_map(str::lines).map(str::trim).collect(),
            is_skipped: false,
        })
    });
    declared.collect()
}

/// The code of `host` with the test-only items of `donor` in place of its own. With `keep_mods`, the
/// `mod` lines that lead to other files stay the host's.
pub fn graft(host: &Outline, donor: &Outline, keep_mods: bool) -> String {
    let [own, others] = [host, donor].map(|outline| {
        let is_mod_line =
            |span: &Range<_>| pattern!(r"\bmod \w+;$").is_match(&outline.text[span.clone()]);
        Vec::from_iter(outline.regions.iter().filter(|(_, span)| !(keep_mods && is_mod_line(span))))
    });
    let mut pieces: Vec<_> = own.iter().map(|(_, span)| (span.clone(), String::new())).collect();
    for (module, span) in others {
        let text = &donor.text[span.clone()];
        // In the same place where it can be, so that a file with the same tests stays the same.
        if let Some(at) = (0..own.len()).find(|&at| own[at].0 == *module && pieces[at].1.is_empty())
        {
            pieces[at].1 = text.into();
        } else if let Some((_, end)) = host.modules.iter().find(|(own, _)| own == module) {
            pieces.push((*end..*end, format!("\n{text}\n")));
        }
    }
    host.replacing(pieces.iter().map(|(span, text)| (span.clone(), text.as_str())).collect())
}
