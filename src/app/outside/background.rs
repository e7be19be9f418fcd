//! Asks the person's terminal for its background, so that the theme can be light or dark with it.

use std::time::Duration;

pub const QUESTION: &str = "\x1b]11;?\x1b\\";
/// Terminals answer in order, and all of them know this question, on their status.
pub const LAST: &str = "\x1b[5n";
/// The first frame waits this long for the answers, so that a light window does not flash dark.
pub const PATIENCE: Duration = Duration::from_millis(50);

/// From an answer such as `1;rgb:ffff/8080/0000`, in which each part has one to four digits.
pub fn colour(answer: &[u8]) -> Option<[u8; 3]> {
    let (_, parts) = str::from_utf8(answer).ok()?.strip_prefix("1;rgb")?.split_once(':')?;
    let mut parts = parts.split('/').map(|part| {
        let full = 16u32.pow(part.len().clamp(1, 4) as u32) - 1;
        u8::try_from(u32::from(u16::from_str_radix(part, 16).ok()?) * 255 / full).ok()
    });
    Some([parts.next()??, parts.next()??, parts.next()??])
}
