//! Making other people's text safe and short enough to show.

use std::time::Duration;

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

/// A control character, or one that overrides the direction of the text around it.
pub fn acts_on_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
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
pub fn fenced(text: &str) -> String {
    let text = super::visible(text);
    let fence = "`".repeat(longest_backticks(&text).max(2) + 1);
    format!("{fence}text\n{}\n{fence}", text.trim_matches('\n'))
}

/// The text on one line, as Markdown code that nothing in it can end.
pub fn code_span(text: &str, limit: usize) -> String {
    let text = one_line(&super::visible(text), limit);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_codes_are_dropped_and_text_is_kept() {
        assert_eq!(plain("\x1b[31ma\x1b[0m\tb\r\n\x1b]0;x\x07é\u{9b}"), "a\tb\né");
        assert_eq!(one_line("one\n  two três", 11), "one two tr…");
    }
}
