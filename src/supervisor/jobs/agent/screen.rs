//! Names a failure from what the agent's program has drawn. No turn ever ends well on this.

use super::start::BANNER;
use crate::model::{BuilderMode, Fault, FaultKind};
use crate::workers::pty::Terminal;

/// An error is above the input and the status lines, and a dialog fills no more than this.
const LINES: usize = 30;
/// In a narrow pane an error takes several lines.
const ERROR_LINES: usize = 4;

/// The last lines of the present process.
pub fn last_lines(terminal: &Terminal) -> Vec<String> {
    let (tail, rule) = (terminal.tail(LINES), format!("── {BANNER} "));
    let own = tail.lines().rev().take_while(|line| !line.starts_with(&rule));
    let mut lines: Vec<_> = own.map(|line| line.trim().to_owned()).collect();
    lines.reverse();
    lines
}

/// The last error, unless a reply has come since.
pub fn error(mode: &BuilderMode, terminal: &Terminal) -> Option<String> {
    let lines = last_lines(terminal);
    let last = |mark: &Option<String>| {
        mark.as_ref().and_then(|mark| lines.iter().rposition(|line| line.starts_with(mark)))
    };
    let at = last(&mode.error_line).filter(|at| Some(*at) > last(&mode.reply_line))?;
    // What begins with a symbol is the next thing on the screen.
    let goes_on = |line: &&String| line.starts_with(|c: char| c.is_ascii() && c != '>');
    let rest = lines[at + 1..].iter().take(ERROR_LINES - 1).take_while(goes_on);
    let whole = rest.fold(lines[at].clone(), |text, line| format!("{text} {line}"));
    Some(whole.trim_start_matches(|c: char| !c.is_ascii() || c == ' ').into())
}

/// An open dialog that no answer of the kind "allow" would get past.
pub fn fatal_dialog(mode: &BuilderMode, terminal: &Terminal) -> Option<Fault> {
    let lines = last_lines(terminal);
    let words = lines.iter().flat_map(|line| line.split([' ', '│'])).filter(|it| !it.is_empty());
    let text = Vec::from_iter(words).join(" ");
    let kinds =
        [(FaultKind::Login, &mode.login_dialogs), (FaultKind::RateLimit, &mode.limit_dialogs)];
    kinds.into_iter().find_map(|(kind, phrases)| {
        let phrase = phrases.iter().find(|phrase| text.contains(*phrase))?;
        Some(Fault::new(kind, &format!("it shows \"{phrase}\"")))
    })
}
