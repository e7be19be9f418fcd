//! Making other people's text safe and short enough to show.

use std::sync::LazyLock;
use std::time::Duration;

use regex::{Captures, Regex};

/// Drops escape sequences and every control character but newline and tab, so that the text can
/// be printed to a terminal.
pub fn plain(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    // Piece by piece, so that a sequence that never ends cannot hide the lines after it.
    for piece in text.split_inclusive(['\n', '\t']) {
        let (body, end) = piece.split_at(piece.trim_end_matches(['\n', '\t']).len());
        if body.contains(acts_on_terminal) {
            shown.extend(
                strip_ansi_escapes::strip_str(body).chars().filter(|c| !acts_on_terminal(*c)),
            );
        } else {
            shown.push_str(body);
        }
        shown.push_str(end);
    }
    shown
}

/// Such as `12 B`, `340 KiB` or `2.1 MiB`.
pub fn file_size(bytes: u64) -> String {
    match bytes {
        ..0x400 => format!("{bytes} B"),
        0x400..0x10_0000 => format!("{} KiB", bytes >> 10),
        0x10_0000..0x4000_0000 => format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20)),
        _ => format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30)),
    }
}

/// A control character, or one that overrides the direction of the text around it.
pub fn acts_on_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text without what an agent would read and a person could not see.
pub fn visible(text: &str) -> String {
    static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
        let unseen = r"\p{Default_Ignorable_Code_Point}\u{fff9}-\u{fffb}\p{Cn}\p{Co}";
        pattern(&format!(r"([^\x00-\x7f{unseen}])?([{unseen}]+)"))
    });
    // One of these after a letter or a symbol is how Persian, Hindi and emoji are spelled.
    const JOINERS: [&str; 4] = ["\u{200c}", "\u{200d}", "\u{fe0f}", "\u{fe0f}\u{200d}"];
    let text = text.replace("\r\n", "\n").replace(['\r', '\u{2028}', '\u{2029}'], "\n");
    let kept = |found: &Captures| match found.get(1) {
        Some(_) if JOINERS.contains(&&found[2]) => found[0].to_owned(),
        before => before.map_or("", |before| before.as_str()).to_owned(),
    };
    let text = plain(&text);
    let text = UNSEEN.replace_all(&text, kept);
    // A screenful of blank lines would pass for the end of the text.
    let mut lines: Vec<_> = text.lines().map(str::trim_end).collect();
    let mut blanks = 0;
    lines.retain(|line| {
        blanks = if line.is_empty() { blanks + 1 } else { 0 };
        blanks <= 2
    });
    lines.join("\n")
}

/// The text on one line, in at most `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    let line = plain(text).split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() <= limit {
        return line;
    }
    line.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// A Markdown code block that nothing in the text can end.
pub fn code_block(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backticks(text).max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

/// The same of what a person can see of the text.
pub fn fenced(text: &str) -> String {
    code_block("text", visible(text).trim_matches('\n'))
}

/// The text on one line, as Markdown code that nothing in it can end.
pub fn code_span(text: &str, limit: usize) -> String {
    let text = one_line(&visible(text), limit);
    match longest_backticks(&text) {
        _ if text.is_empty() => text,
        0 => format!("`{text}`"),
        longest => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// "1 round", "2 rounds".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `4:12`, or `1:04:12`.
pub fn clock(time: Duration) -> String {
    let (minutes, seconds) = (time.as_secs() / 60, time.as_secs() % 60);
    match minutes / 60 {
        0 => format!("{minutes}:{seconds:02}"),
        hours => format!("{hours}:{:02}:{seconds:02}", minutes % 60),
    }
}

/// For a pattern that is written in the source.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_seen_is_dropped_and_spelling_is_kept() {
        let tags: String = "rm".chars().flat_map(|c| char::from_u32(0xe0000 + c as u32)).collect();
        let text = format!("a\u{200b}b\u{202e}c{tags}é\u{fe01}\u{200d}\x1b]0;x\x07 <!-- d -->");
        assert_eq!(visible(&text), "abcé <!-- d -->");
        assert_eq!(visible(&format!("a{}b", " \r\n".repeat(99))), "a\n\n\nb");
        for spelled in ["می\u{200c}خواهم", "👩\u{200d}💻 ❤\u{fe0f}", "e\u{301}"] {
            assert_eq!(visible(spelled), spelled);
        }
    }

    #[test]
    fn control_codes_are_dropped_and_text_is_kept() {
        assert_eq!(plain("\x1b[31ma\x1b[0m\tb\r\n\x1b]0;x\x07é\u{9b}"), "a\tb\né");
        assert_eq!(one_line("one\n  two três", 11), "one two tr…");
    }
}
