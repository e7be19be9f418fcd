//! The user's and the repository's files taken together.

use super::file::{Content, File};

/// The files that exist, the overriding one first.
#[derive(Debug, Default)]
pub struct Settings(pub Vec<File>);

impl Settings {
    /// A value from the first file that sets it, and that file.
    pub fn find<'a, T>(&'a self, get: impl Fn(&'a Content) -> Option<T>) -> Option<(&'a File, T)> {
        self.0.iter().find_map(|file| Some((file, get(&file.content)?)))
    }

    pub fn value<'a, T>(&'a self, get: impl Fn(&'a Content) -> Option<T>) -> Option<T> {
        self.find(get).map(|(_, value)| value)
    }

    /// An empty command in a file means that there is none.
    pub fn setup_or(&self, found: &[String]) -> Option<String> {
        let stated = self.value(|content| content.worktree.setup.clone());
        Some(stated.unwrap_or(found.join(" && "))).filter(|setup| !setup.trim().is_empty())
    }
}
