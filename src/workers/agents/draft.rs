//! Follows a person's keys, to tell whether something of theirs is in the agent's input.
//!
//! The input itself cannot be read, so in doubt there is.

use terminput::{KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::Activity;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Draft {
    /// This many characters, typed in a row.
    Typed(usize),
    /// After a paste, a completion or a step through the history.
    Unknown,
    /// Enter was pressed on it. It may have been sent, or have opened a menu.
    Entered,
}

impl Draft {
    pub const EMPTY: Self = Self::Typed(0);

    /// After this key, or with `None` a paste.
    #[must_use]
    pub fn after(self, key: Option<KeyEvent>, activity: &Activity) -> Self {
        // Keys at a dialog answer it.
        if matches!(activity, Activity::Blocked(_)) {
            return self;
        }
        let Some(key) = key else { return Self::Unknown };
        let plain = (key.modifiers - KeyModifiers::SHIFT).is_empty();
        match (key.code, self) {
            _ if key.kind == KeyEventKind::Release => self,
            (KeyCode::Char('c'), _) if key.modifiers == KeyModifiers::CTRL => Self::EMPTY,
            (KeyCode::Char('u'), Self::Typed(_)) if key.modifiers == KeyModifiers::CTRL => {
                Self::EMPTY
            }
            (KeyCode::Char(_), Self::Typed(count)) if plain => Self::Typed(count + 1),
            (KeyCode::Backspace, Self::Typed(count)) => Self::Typed(count.saturating_sub(1)),
            (KeyCode::Enter, _) if !key.modifiers.is_empty() => Self::Unknown,
            // A message typed during a turn is queued.
            (KeyCode::Enter, _) if self == Self::EMPTY || *activity == Activity::Working => {
                Self::EMPTY
            }
            (KeyCode::Enter, _) => Self::Entered,
            (KeyCode::Esc, Self::Entered) => Self::EMPTY,
            (KeyCode::Up | KeyCode::Down, Self::Entered)
            | (KeyCode::Esc | KeyCode::PageUp | KeyCode::PageDown | KeyCode::Modifier(..), _) => {
                self
            }
            // Shift+Tab changes its mode.
            (KeyCode::Tab, _) if key.modifiers == KeyModifiers::SHIFT => self,
            _ => Self::Unknown,
        }
    }

    /// After the agent has gone to work.
    #[must_use]
    pub fn after_work_began(self) -> Self {
        if self == Self::Entered { Self::EMPTY } else { self }
    }
}

#[cfg(test)]
mod tests {
    use terminput::KeyCode::{Backspace, Char, Enter, Esc, Up};

    use super::*;

    fn after(keys: &[KeyCode], activity: &Activity) -> Draft {
        keys.iter().fold(Draft::EMPTY, |draft, key| draft.after(Some((*key).into()), activity))
    }

    #[test]
    fn a_draft_stays_until_it_is_known_to_be_gone() {
        let done = &Activity::Done;
        assert_eq!(after(&[Char('a'), Backspace], done), Draft::EMPTY);
        assert_ne!(after(&[Char('a'), Esc], done), Draft::EMPTY);
        assert_ne!(after(&[Up, Backspace], done), Draft::EMPTY);
        assert_ne!(after(&[Char('/'), Enter], done), Draft::EMPTY);
        assert_eq!(after(&[Char('/'), Enter, Up, Esc], done), Draft::EMPTY);
        assert_eq!(after(&[Char('a'), Enter], done).after_work_began(), Draft::EMPTY);
        assert_ne!(after(&[Char('a')], &Activity::Working).after_work_began(), Draft::EMPTY);
        assert_eq!(after(&[Char('y')], &Activity::Blocked(String::new())), Draft::EMPTY);
    }
}
