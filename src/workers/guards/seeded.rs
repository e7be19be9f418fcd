//! Reads the values out of files such as `.env`, which a task's checkouts are seeded with.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::mask::SECRET_NAME;
use crate::workers::git::{files, is_generated};
use crate::workers::process::Env;

/// A larger file is data, and no list of keys.
const MAX_FILE_BYTES: u64 = 64 << 10;
/// And so is a folder with more in it.
const MAX_ENTRIES: usize = 200;
/// Of one file. With more values that look like keys, it is data too.
const MAX_KEYS: usize = 50;

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m-u)^(?:\xef\xbb\xbf)?\s*(?:export )?(\w+) *= *("(?:\\.|[^"])*"|'[^']*'|\S+)"#)
        .expect("the pattern is valid")
});
/// As in JSON, YAML, TOML or `.npmrc`.
static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)([\w-]+)["']? *[:=] *["']?([^\s"',]{8,})"#).expect("the pattern is valid")
});

/// One for each setting, since a name may come twice.
pub fn variables_in(checkout: &Path, seeds: &[PathBuf]) -> Vec<Env> {
    let mut found = Vec::new();
    for seed in seeds {
        let mut entries = 0..MAX_ENTRIES;
        // What cannot be read cannot be seeded either.
        let _ = files::walk(checkout, seed, |path, _| {
            anyhow::ensure!(entries.next().is_some());
            let (file, name) = (checkout.join(path), path.file_name().unwrap_or_default());
            if file.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES) {
                let text = std::fs::read(&file).unwrap_or_default();
                // A folder may hold code, whose assignments are no secrets.
                if path == seed || name.as_bytes().split(|b| *b == b'.').any(|it| it == b"env") {
                    found.extend(variables(&text));
                }
                found.extend(keys(&text).take(MAX_KEYS));
            }
            Ok(!is_generated(&file))
        });
    }
    found
}

/// Each as it is written, and as a shell reads it.
fn variables(text: &[u8]) -> impl Iterator<Item = Env> {
    VARIABLE.captures_iter(text).flat_map(|setting| {
        let (_, [name, value]) = setting.extract();
        let written = match value {
            [b'"', inside @ .., b'"'] | [b'\'', inside @ .., b'\''] => inside,
            bare => bare,
        };
        let read = shlex::bytes::split(value).map(|words| words.concat());
        [written.to_vec()].into_iter().chain(read).map(|value| one(name, &value))
    })
}

fn keys(text: &[u8]) -> impl Iterator<Item = Env> {
    let entries = ENTRY.captures_iter(text).map(|entry| entry.extract().1);
    entries
        .filter(|[name, value]| SECRET_NAME.is_match(name) && value.iter().any(u8::is_ascii_digit))
        .map(|[name, value]| one(name, value))
}

fn one(name: &[u8], value: &[u8]) -> Env {
    Env::default().with(OsStr::from_bytes(name), OsStr::from_bytes(value))
}

#[cfg(test)]
mod tests {
    use super::super::Mask;
    use super::*;

    #[test]
    fn keys_are_found_in_files_and_folders_and_code_is_left_alone() {
        let checkout = tempfile::tempdir().unwrap();
        for (path, text) in [
            (
                ".env",
                "\u{feff}A=made-up-a\r\nexport B=made-up\\$b\r\nC=\"made \\\"up\\\" c\"\nA=made-up-d",
            ),
            (".npmrc", "//example.com/:_authToken=made-up-1"),
            ("own/app.env", "E='made up e'"),
            ("own/deep/login.json", r#"{"client_secret": "made-up-2", "region": "europe-west1"}"#),
            ("own/tool.py", "total = compute(rows)\nkey = lookup(name)"),
            ("own/node_modules/.env", "F=a-fixture"),
        ] {
            let file = checkout.path().join(path);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, text).unwrap();
        }
        let seeds = [".env", ".npmrc", "own", "gone"].map(PathBuf::from);
        let mask = Mask::default().with(&variables_in(checkout.path(), &seeds));
        assert_eq!(
            mask.hide("made-up-a made-up$b made \"up\" c made-up-d made up e made-up-1 made-up-2"),
            ["A", "B", "C", "A", "E", "_authToken", "client_secret"]
                .map(|name| format!("[hidden ${name}]"))
                .join(" ")
        );
        let harmless = "europe-west1 compute(rows) lookup(name) a-fixture";
        assert_eq!(mask.hide(harmless), harmless);
    }
}
