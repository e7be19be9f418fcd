//! The keys in force: those of the command table, but for the commands that the user has rebound.

use terminput::{KeyCode, KeyEvent, KeyModifiers};

use super::commands::{Action, COMMANDS, Command, Scope, within};
use crate::config::{Binding, did_you_mean};
use crate::model::Problem;

/// As the screen shows each, and as it is also written in the settings.
const NAMED: [(KeyCode, &str, &str); 14] = [
    (KeyCode::Char(' '), "Space", " "),
    (KeyCode::Enter, "Enter", "Return"),
    (KeyCode::Esc, "Esc", "Escape"),
    (KeyCode::Tab, "Tab", "Tab"),
    (KeyCode::Backspace, "Backspace", "Backspace"),
    (KeyCode::Delete, "Del", "Delete"),
    (KeyCode::Home, "Home", "Home"),
    (KeyCode::End, "End", "End"),
    (KeyCode::PageUp, "PgUp", "PageUp"),
    (KeyCode::PageDown, "PgDn", "PageDown"),
    (KeyCode::Left, "←", "Left"),
    (KeyCode::Right, "→", "Right"),
    (KeyCode::Up, "↑", "Up"),
    (KeyCode::Down, "↓", "Down"),
];
const SHIFT_TAB: &str = "Shift+Tab";

#[derive(Default)]
pub struct Keymap {
    rebound: Vec<(Action, Vec<String>)>,
}

impl Keymap {
    pub fn new(bindings: &[Binding]) -> Result<Self, Problem> {
        let at = |binding: &Binding, problem: Problem| Problem {
            what: format!("{}: {}", binding.place, problem.what),
            ..problem
        };
        let rebound = bindings.iter().map(|binding| rebind(binding).map_err(|it| at(binding, it)));
        let keymap = Self { rebound: rebound.collect::<Result<_, _>>()? };
        for (binding, (action, _)) in bindings.iter().zip(&keymap.rebound) {
            keymap.refuse_clashes(*action).map_err(|problem| at(binding, problem))?;
        }
        Ok(keymap)
    }

    /// Only the keys of a search may hide others, for as long as its matches are marked.
    fn refuse_clashes(&self, action: Action) -> Result<(), Problem> {
        let meet = |a: &Command, b: &Command| {
            (a.scope == Scope::SEARCH) == (b.scope == Scope::SEARCH)
                && (a.scope.with_companions().intersects(b.scope)
                    || b.scope.with_companions().intersects(a.scope))
        };
        for own in COMMANDS.iter().filter(|command| command.action == action) {
            for other in COMMANDS.iter().filter(|other| other.action != action && meet(own, other))
            {
                if let Some(key) = self.of(own).iter().find(|key| self.of(other).contains(key)) {
                    let (own, other) = (action.name(), other.action.name());
                    let what = format!("`{key}` is the key of both `{own}` and `{other}`");
                    let hint = format!("give `{other}` another key, or none with `{other} = []`");
                    return Err(Problem::usage(what).hint(hint));
                }
            }
        }
        Ok(())
    }

    pub fn of(&self, command: &Command) -> Vec<&str> {
        match self.rebound.iter().find(|(action, _)| *action == command.action) {
            Some((_, keys)) => keys.iter().map(String::as_str).collect(),
            None => command.keys.into(),
        }
    }

    pub fn bound(&self, key: KeyEvent, scope: Scope) -> Option<Action> {
        let name = name(key)?;
        within(scope).find_map(|command| {
            let place = self.of(command).iter().position(|key| *key == name)?;
            Some(if command.action == Action::Nth(0) { Action::Nth(place) } else { command.action })
        })
    }

    /// All of a command's keys, as help shows them.
    pub fn label(&self, command: &Command) -> String {
        match self.of(command)[..] {
            [first, _, .., last] if command.action == Action::Nth(0) => format!("{first}–{last}"),
            ref keys => keys.join(" "),
        }
    }

    /// What to type for the action: its key, or else its name in the palette.
    pub fn hint(&self, action: Action) -> String {
        let by_name = || format!("{}{}", self.first(Action::Palette).unwrap_or(""), action.name());
        self.first(action).map_or_else(by_name, String::from)
    }

    /// The keys of two opposite actions as one word, such as `←→`. `None` if neither has a key.
    pub fn pair(&self, actions: [Action; 2]) -> Option<String> {
        let mut keys = Vec::from_iter(actions.into_iter().filter_map(|action| self.first(action)));
        keys.dedup();
        let are_short = keys.iter().all(|key| key.chars().count() == 1);
        (!keys.is_empty()).then(|| keys.join(if are_short { "" } else { "/" }))
    }

    fn first(&self, action: Action) -> Option<&str> {
        self.of(COMMANDS.iter().find(|command| command.action == action)?).first().copied()
    }
}

fn rebind(Binding { command: name, keys, .. }: &Binding) -> Result<(Action, Vec<String>), Problem> {
    let names = Vec::from_iter(COMMANDS.iter().map(|command| command.action.name()));
    let Some(at) = names.iter().position(|known| known == name) else {
        let hint = did_you_mean(name, names.iter().map(String::as_str))
            .unwrap_or_else(|| "`photofinish keys` lists them".into());
        return Err(Problem::usage(format!("there is no command named `{name}`")).hint(hint));
    };
    let keys = keys.iter().map(|key| parse(key)).collect::<Result<Vec<_>, _>>()?;
    let is_not_text = |key: &String| key.starts_with("Ctrl+") || function_key(key).is_some();
    if COMMANDS[at].scope.contains(Scope::TYPING)
        && (keys.is_empty() || !keys.iter().all(is_not_text))
    {
        let what = format!("`{name}` needs a key that no agent does: one with Ctrl, or F1 to F12");
        return Err(Problem::usage(what));
    }
    Ok((COMMANDS[at].action, keys))
}

fn function_key(text: &str) -> Option<u8> {
    text.strip_prefix(['F', 'f'])?.parse().ok().filter(|number| (1..=12).contains(number))
}

/// A key as the settings write it, under the name that [`name`] gives it when it is pressed.
fn parse(written: &str) -> Result<String, Problem> {
    let is = |name: &str| name.eq_ignore_ascii_case(written);
    if let Some((_, name, _)) = NAMED.iter().find(|(_, name, other)| is(name) || is(other)) {
        return Ok((*name).into());
    }
    if let Some(number) = function_key(written) {
        return Ok(format!("F{number}"));
    }
    let capitals = written.to_ascii_uppercase();
    let hint = match capitals.split_once(['+', '-']) {
        _ if written.parse().is_ok_and(|key: char| !key.is_control()) => return Ok(written.into()),
        Some(("SHIFT", "TAB")) => return Ok(SHIFT_TAB.into()),
        Some(("CTRL", "H" | "I" | "J" | "M")) => "terminals send it as Backspace, Tab or Enter",
        Some(("CTRL", letter)) if letter.parse().is_ok_and(|c: char| c.is_ascii_alphabetic()) => {
            return Ok(format!("Ctrl+{letter}"));
        }
        Some(("ALT", _)) => "terminals send Alt as Esc and then the key",
        Some(("SHIFT", _)) => "write the character that it types, such as `K`",
        _ => {
            "a key is one character, Ctrl+ and a letter, F1 to F12, or a name such as Enter or PgUp"
        }
    };
    Err(Problem::usage(format!("`{written}` is no key that can be bound")).hint(hint))
}

fn name(key: KeyEvent) -> Option<String> {
    let key = key.normalize_case();
    let named = NAMED.iter().find(|(code, ..)| *code == key.code).map(|(_, name, _)| *name);
    Some(match (key.code, key.modifiers - KeyModifiers::SHIFT) {
        (KeyCode::Char(c), KeyModifiers::CTRL) => format!("Ctrl+{}", c.to_ascii_uppercase()),
        (_, held) if !held.is_empty() => return None,
        (KeyCode::Tab, _) if key.modifiers == KeyModifiers::SHIFT => SHIFT_TAB.into(),
        (KeyCode::Char(c), _) if c != ' ' => c.into(),
        (KeyCode::F(number), _) => format!("F{number}"),
        _ => named?.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_has_only_named_commands_and_keys_that_can_be_pressed_and_do_not_clash() {
        for command in COMMANDS {
            assert_ne!(command.action.name(), "", "{:?}", command.action);
            let namesakes = COMMANDS.iter().filter(|it| it.action.name() == command.action.name());
            assert!(namesakes.map(|it| it.action).all(|action| action == command.action));
            assert_eq!(Keymap::default().refuse_clashes(command.action), Ok(()));
            for key in command.keys {
                assert_eq!(parse(key).as_deref(), Ok(*key));
            }
        }
    }
}
