//! Places at which a test can make a debug build panic or run out of time, to see what follows.

use std::time::Duration;

/// Whether the file that `PHOTOFINISH_TRIP` names holds this word.
fn is_set(word: &str) -> bool {
    cfg!(debug_assertions)
        && std::env::var_os("PHOTOFINISH_TRIP")
            .is_some_and(|file| std::fs::read(file).is_ok_and(|it| it == word.as_bytes()))
}

#[track_caller]
pub fn wire(word: &str) {
    assert!(!is_set(word), "tripped in a {word}");
}

/// `limit`, or a second in place of one that no test can wait for.
pub fn hurry(word: &str, limit: Duration) -> Duration {
    if is_set(word) { Duration::from_secs(1) } else { limit }
}
