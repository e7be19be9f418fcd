//! The git settings that name a program, and the overrides that keep git from running those which
//! the user has not vouched for.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::LazyLock;

use bstr::{BString, ByteSlice};
use regex::bytes::RegexSet;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::settings::Setting;
use crate::workers::guards::Mask;
use crate::workers::process::Env;

/// Each kind of key, with a value that does what git would do without it. `None` where git heeds
/// the first value that it reads, so that only refusing every transport helps.
const KINDS: [(&str, Option<&str>); 17] = [
    (r"filter\..*\.(clean|smudge|process)", Some("")),
    (r"filter\..*\.required", Some("false")),
    // An empty command would report success, and drop one side.
    (r"merge\..*\.driver", Some("git merge-file -q %A %O %B")),
    (r"diff\.(.*\.command|external)", Some("false")),
    (r"diff\..*\.textconv", Some("cat")),
    (r"core\.fsmonitor|pager\..*", Some("false")),
    (r"core\.hookspath", Some("/dev/null")),
    (r"core\.sshcommand", Some("ssh")),
    (r"core\.pager", Some("cat")),
    (r"core\.(askpass|alternaterefscommand)|gpg\.ssh\.defaultkeycommand", Some("false")),
    (r"credential\.(.*\.)?helper", Some("")),
    (r"gpg\.(openpgp\.)?program", Some("gpg")),
    (r"gpg\.ssh\.program", Some("ssh-keygen")),
    (r"gpg\.x509\.program", Some("gpgsm")),
    (r"hook\..*\.command", Some("true")),
    (r"lfs\.(extension\..*\.(clean|smudge)|customtransfer\..*\.(path|args))", Some("false")),
    (r"core\.gitproxy|remote\..*\.(uploadpack|receivepack|vcs)|protocol\.(ext\.)?allow", None),
];

/// What `git lfs install` writes, whoever runs it.
const STANDARD: [(&str, &str); 4] = [
    ("filter.lfs.clean", "git-lfs clean -- %f"),
    ("filter.lfs.smudge", "git-lfs smudge -- %f"),
    ("filter.lfs.process", "git-lfs filter-process"),
    ("filter.lfs.required", "true"),
];

pub const HOOKS_PATH: &str = "core.hookspath";
/// The name of a hook's file begins so. No key holds a space before its first dot.
pub const HOOK: &str = "hook ";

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
        kind(&self.key).is_some() || self.key.starts_with_str(HOOK)
    }

    /// An address in a key may hold a token.
    pub fn name(&self) -> String {
        Mask::default().hide(&self.key.to_str_lossy())
    }

    pub fn digest(&self) -> String {
        hex::encode(Sha256::digest([&self.key[..], b"\n", &self.value].concat()))
    }

    pub fn is_among(&self, programs: &Programs) -> bool {
        STANDARD.iter().any(|(key, value)| self.key == *key && self.value == *value)
            || programs.get(&self.name()).is_some_and(|it| it.digests.contains(&self.digest()))
    }
}

fn kind(key: &[u8]) -> Option<usize> {
    static KEYS: LazyLock<RegexSet> = LazyLock::new(|| {
        RegexSet::new(KINDS.map(|(key, _)| format!("(?s-u)^(?:{key})$")))
            .expect("the patterns are valid")
    });
    KEYS.matches(key).iter().next()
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

/// The variables to add to `env` so that git, which finds these `settings`, runs only the `users`.
pub fn overrides(settings: &[Setting], users: &Programs, env: &Env) -> Env {
    let (mut changes, mut added) = (Vec::<(BString, BString)>::new(), Env::default());
    let (known, strange): (Vec<_>, Vec<_>) = settings.iter().partition(|it| it.is_among(users));
    let last = |key: &str| users.get(key).and_then(|values| values.last.as_deref());
    let mut disabled = Vec::new();
    for setting @ Setting { key, .. } in strange {
        let Some((_, neutral)) = kind(key).map(|index| KINDS[index]) else { continue };
        let Some(neutral) = neutral else {
            added = added.with("GIT_ALLOW_PROTOCOL", "none");
            continue;
        };
        let name = setting.name();
        let own = known.iter().filter(|it| it.key == *key).map(|it| it.value.clone());
        let own = Vec::from_iter(own.chain(last(&name).map(BString::from)));
        // With any `process`, git passes over `clean` and `smudge`. Failing is better than that.
        if let Some(filter) = name.strip_suffix(".process").filter(|_| own.is_empty())
            && last(&format!("{filter}.clean")).or(last(&format!("{filter}.smudge"))).is_some()
        {
            disabled.push((format!("{filter}.required").into(), "true".into()));
        }
        changes.extend([neutral.into()].into_iter().chain(own).map(|value| (key.clone(), value)));
    }
    for (key, values) in users.iter().filter(|(key, _)| key.starts_with("filter.")) {
        let removed = values.last.as_ref().filter(|_| settings.iter().all(|it| it.key != **key));
        changes.extend(removed.map(|value| (key.as_str().into(), value.as_str().into())));
    }
    // By variable, because `-c` cannot name a key that holds `=`.
    let count = env.get("GIT_CONFIG_COUNT").and_then(|count| count.to_str()?.parse().ok());
    for ((key, value), index) in changes.iter().chain(&disabled).zip(count.unwrap_or(0_usize)..) {
        added = added
            .with(format!("GIT_CONFIG_KEY_{index}"), OsStr::from_bytes(key))
            .with(format!("GIT_CONFIG_VALUE_{index}"), OsStr::from_bytes(value))
            .with("GIT_CONFIG_COUNT", (index + 1).to_string());
    }
    added
}
