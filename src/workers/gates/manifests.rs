//! Files that hold both dependencies, which stay the route's, and what defines a gate.

use std::path::Path;

// Unlike JSON's own value, it keeps the order of keys, which decides what `exports` means.
use serde_norway::{Mapping, Value};

use super::scripts::Reach;

const PACKAGE: &str = "jest mocha ava tap c8 nyc eslintConfig eslintIgnore prettier stylelint";
const PNPM: &str = "scriptShell shellEmulator nodeOptions enablePrePostScripts";
const CARGO: &str = "test lints lib.test lib.doctest lib.harness package.autotests profile.test \
    profile.dev.debug-assertions profile.dev.overflow-checks workspace.lints";
const PYPROJECT: &str = "tool.pytest tool.coverage tool.tox tool.poe tool.ruff tool.mypy \
    tool.pyright tool.black tool.isort tool.pylint project.entry-points.pytest11";
const SETUP_CFG: [&str; 4] = ["[tool:pytest", "[flake8", "[mypy", "[coverage:"];
const NPMRC: [&str; 3] = ["script-shell", "node-options", "if-present"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manifest {
    Package,
    Pnpm,
    Cargo,
    Pyproject,
    SetupCfg,
    Npmrc,
}

/// A manifest whose gate settings differ from the base's.
pub struct Restored {
    /// The route's manifest, with the base's gate settings.
    pub text: String,
    /// Those settings alone, in each version.
    pub old: String,
    pub new: String,
}

impl Manifest {
    pub fn at(path: &Path) -> Option<Self> {
        Some(match path.file_name()?.to_str()? {
            "package.json" => Self::Package,
            "pnpm-workspace.yaml" => Self::Pnpm,
            "Cargo.toml" => Self::Cargo,
            "pyproject.toml" => Self::Pyproject,
            "setup.cfg" => Self::SetupCfg,
            ".npmrc" => Self::Npmrc,
            _ => return None,
        })
    }

    /// `None` if the gate settings are the same. A version that does not exist is empty.
    pub fn restore(self, old: &str, new: &str, reach: &Reach) -> Option<Restored> {
        let keys = match self {
            Self::Package => PACKAGE,
            Self::Pnpm => PNPM,
            Self::Cargo => CARGO,
            Self::Pyproject => PYPROJECT,
            Self::SetupCfg | Self::Npmrc => return self.restore_lines(old, new),
        };
        let whole = || Restored { text: old.into(), old: old.into(), new: new.into() };
        // A tool may read what this cannot, so that is no way around being compared.
        let (Some(base), Some(mut route)) = (self.parse(old), self.parse(new)) else {
            return Some(whole());
        };
        let mut paths: Vec<Vec<String>> =
            keys.split(' ').map(|key| key.split('.').map(String::from).collect()).collect();
        let scripts = [&base, &route].into_iter().filter_map(|it| it.get("scripts")?.as_mapping());
        for name in scripts.flat_map(Mapping::keys).filter_map(Value::as_str) {
            paths.extend(reach.runs_script(name).then(|| vec!["scripts".into(), name.into()]));
        }
        let (mut was, mut is) = (String::new(), String::new());
        for path in &paths {
            let [wanted, found] = [&base, &route]
                .map(|top| path.iter().try_fold(top, |value, key| value.get(key)).cloned());
            if wanted != found {
                was += &line(path, wanted.as_ref());
                is += &line(path, found.as_ref());
                set(&mut route, path, wanted);
            }
        }
        if was == is {
            return None;
        }
        Some(self.print(&route).map_or_else(whole, |text| Restored { text, old: was, new: is }))
    }

    fn parse(self, text: &str) -> Option<Value> {
        let text = text.trim_start_matches('\u{feff}');
        match self {
            _ if text.trim().is_empty() => Some(Mapping::new().into()),
            Self::Package => serde_json::from_str(text).ok(),
            Self::Pnpm => serde_norway::from_str(text).ok(),
            _ => toml::from_str(text).ok(),
        }
    }

    fn print(self, value: &Value) -> Option<String> {
        match self {
            Self::Package => serde_json::to_string_pretty(value).ok().map(|text| text + "\n"),
            Self::Pnpm => serde_norway::to_string(value).ok(),
            _ => toml::to_string(value).ok(),
        }
    }

    fn restore_lines(self, old: &str, new: &str) -> Option<Restored> {
        let [(old, _), (new, rest)] = [old, new].map(|text| {
            let (mut settings, mut rest, mut is_setting) = (String::new(), String::new(), false);
            for line in text.lines() {
                if self == Self::Npmrc {
                    is_setting = NPMRC.iter().any(|key| line.trim_start().starts_with(key));
                } else if line.starts_with('[') {
                    is_setting = SETUP_CFG.iter().any(|section| line.starts_with(section));
                }
                *if is_setting { &mut settings } else { &mut rest } += &format!("{line}\n");
            }
            (settings, rest)
        });
        (old.trim() != new.trim()).then(|| Restored { text: rest + &old, old, new })
    }
}

fn line(path: &[String], value: Option<&Value>) -> String {
    let shown = value.and_then(|value| serde_json::to_string_pretty(value).ok());
    shown.map_or_default(|value| format!("{} = {value}\n", path.join(".")))
}

fn set(within: &mut Value, path: &[String], value: Option<Value>) {
    let (Some(table), [key, rest @ ..]) = (within.as_mapping_mut(), path) else { return };
    match value {
        Some(value) if rest.is_empty() => drop(table.insert(key.as_str().into(), value)),
        None if rest.is_empty() => drop(table.shift_remove(key.as_str())),
        value => {
            set(table.entry(key.as_str().into()).or_insert(Mapping::new().into()), rest, value)
        }
    }
}
