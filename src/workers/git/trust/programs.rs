//! The git settings that name a program, and which of those the user has vouched for.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::RegexSet;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::hooks::{self, HOOK};
use super::settings::Setting;
use crate::workers::guards::Mask;

const KEYS: [&str; 10] = [
    r"filter\..*\.(clean|smudge|process|required)",
    r"merge\..*\.driver",
    r"diff\.(.*\.command|.*\.textconv|external)",
    r"core\.(fsmonitor|hookspath|sshcommand|pager|askpass|alternaterefscommand|gitproxy)",
    r"pager\..*",
    r"credential\.(.*\.)?helper",
    r"gpg\.((openpgp\.|ssh\.|x509\.)?program|ssh\.defaultkeycommand)",
    r"hook\..*\.command",
    r"lfs\.(extension\..*\.(clean|smudge)|customtransfer\..*\.(path|args))",
    r"remote\..*\.(uploadpack|receivepack|vcs)|protocol\.(ext\.)?allow",
];

/// What `git lfs install` writes, whoever runs it.
const STANDARD: [(&str, &str); 4] = [
    ("filter.lfs.clean", "git-lfs clean -- %f"),
    ("filter.lfs.smudge", "git-lfs smudge -- %f"),
    ("filter.lfs.process", "git-lfs filter-process"),
    ("filter.lfs.required", "true"),
];

pub const HOOKS_PATH: &str = "core.hookspath";

/// The values of one key, or the content of one hook.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Values {
    /// Not the values themselves, since a credential helper's may hold a password.
    pub digests: Vec<String>,
    /// The value in force, where it has to be put back once it is overwritten.
    pub last: Option<String>,
}

/// By name.
pub type Programs = BTreeMap<String, Values>;

impl Setting {
    pub fn names_a_program(&self) -> bool {
        static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
            RegexSet::new(KEYS.map(|key| format!("(?s-u)^(?:{key})$")))
                .expect("the patterns are valid")
        });
        PATTERNS.is_match(&self.key) || self.key.starts_with_str(HOOK)
    }

    /// An address in a key may hold a token.
    pub fn name(&self) -> String {
        Mask::default().hide(&self.key.to_str_lossy())
    }

    /// The same for a hook in whichever checkout.
    pub fn digest(&self) -> String {
        let key = self.key.to_str().ok().and_then(hooks::split);
        let key = key.map_or(&self.key[..], |(hook, _)| hook.as_bytes());
        hex::encode(Sha256::digest([key, b"\n", &self.value].concat()))
    }

    pub fn is_among(&self, programs: &Programs) -> bool {
        STANDARD.iter().any(|(key, value)| self.key == *key && self.value == *value)
            || programs.get(&self.name()).is_some_and(|it| it.digests.contains(&self.digest()))
    }
}

pub fn by_name<'a>(settings: impl IntoIterator<Item = &'a Setting>) -> Programs {
    let mut programs = Programs::new();
    for setting in settings {
        let name = setting.name();
        let is_kept =
            name.starts_with("filter.") || name.starts_with("merge.") || name == HOOKS_PATH;
        let values = programs.entry(name).or_default();
        values.digests.push(setting.digest());
        values.last = is_kept.then(|| setting.value.to_string());
    }
    programs
}

/// The `settings` with no program but the `users`. A filter or merge driver of theirs that was
/// overwritten is put back, since going without would change what is stored.
pub fn vet(settings: &[Setting], users: &Programs) -> Vec<Setting> {
    let vet = |setting: &Setting| {
        // Every call names its own folder of hooks.
        if !setting.names_a_program() || setting.key == HOOKS_PATH || setting.is_among(users) {
            return Some(setting.clone());
        }
        let own = users.get(&setting.name()).and_then(|values| values.last.as_deref());
        // Git refuses to work if a hook has an event and no command.
        let value = own.or(setting.key.starts_with(b"hook.").then_some("true"))?;
        Some(Setting { value: value.into(), ..setting.clone() })
    };
    let is_removed =
        |key: &str| key.starts_with("filter.") && settings.iter().all(|it| it.key != key);
    let removed = users.iter().filter(|(key, _)| is_removed(key)).filter_map(|(key, values)| {
        let (key, value) = (key.as_str().into(), values.last.as_deref()?.into());
        Some(Setting { key, value, is_local: false })
    });
    settings.iter().filter_map(vet).chain(removed).collect()
}
