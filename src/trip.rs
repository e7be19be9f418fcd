//! Places at which a test can make a debug build panic, to see how far a panic spreads.

/// Panics if the file that `PHOTOFINISH_TRIP` names holds this word.
#[track_caller]
pub fn wire(word: &str) {
    if cfg!(debug_assertions)
        && let Some(file) = std::env::var_os("PHOTOFINISH_TRIP")
    {
        assert!(!std::fs::read(file).is_ok_and(|it| it == word.as_bytes()), "tripped in a {word}");
    }
}
