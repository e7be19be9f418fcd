//! Names of tasks, routes and git objects, and points in time.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A route is named by one letter.
pub const MAX_ROUTES: usize = 26;

/// `1`, `2`, … per repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TaskId(pub u32);

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for TaskId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.parse().map_err(|_| format!("`{text}` is not a task id, such as 1"))?;
        Ok(Self(number))
    }
}

/// `1a`, `1b`, … in the order the agents were named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RouteId {
    pub task: TaskId,
    pub index: u8,
}

impl RouteId {
    pub fn letter(self) -> char {
        char::from(b'a'.wrapping_add(self.index))
    }

    pub fn branch(self) -> String {
        format!("photofinish/{self}")
    }
}

impl fmt::Display for RouteId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}{}", self.task, self.letter()))
    }
}

impl FromStr for RouteId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = match text.to_ascii_lowercase().as_bytes() {
            [number @ .., letter @ b'a'..=b'z'] => {
                text[..number.len()].parse().ok().map(|task| Self { task, index: letter - b'a' })
            }
            _ => None,
        };
        parsed.ok_or_else(|| format!("`{text}` is not a route id, such as 1a"))
    }
}

macro_rules! object_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(String);

        impl $name {
            pub fn new(hex: impl Into<String>) -> Self {
                Self(hex.into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }

            pub fn short(&self) -> &str {
                self.0.get(..7).unwrap_or(&self.0)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

object_id!(
    /// A git commit, in full hexadecimal.
    CommitId
);
object_id!(
    /// A git tree, in full hexadecimal. Evidence belongs to one of these.
    TreeId
);

/// Milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timestamp(pub i64);

impl Timestamp {
    /// The end of the year 9999, past which no date can be written. A recording may hold any number.
    const LATEST: Self = Self(253_402_300_799_000);

    /// Such as `2027-01-04T10:24:19Z`.
    pub fn utc(self) -> String {
        let since_epoch = self.min(Self::LATEST).since(Self(0));
        humantime::format_rfc3339_seconds(std::time::UNIX_EPOCH + since_epoch).to_string()
    }

    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(u64::try_from(self.0.saturating_sub(earlier.0)).unwrap_or(0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_is_a_time() {
        assert_eq!(Timestamp(i64::MAX).utc(), "9999-12-31T23:59:59Z");
        assert_eq!(Timestamp(i64::MIN).since(Timestamp(1)), Duration::ZERO);
    }
}
