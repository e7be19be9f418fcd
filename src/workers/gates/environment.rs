//! Keeps a child from building into, or importing from, a folder that other checkouts share.

use std::env::{join_paths, split_paths};
use std::fs;
use std::path::{Path, PathBuf};

use crate::workers::process::Env;

const SHARED_FOLDERS: [&str; 5] = [
    "CARGO_TARGET_DIR",
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_BUILD_BUILD_DIR",
    "VIRTUAL_ENV",
    "UV_PROJECT_ENVIRONMENT",
];
const SEARCH_PATHS: [&str; 7] =
    ["PATH", "PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH", "LD_LIBRARY_PATH"];
/// Each key of Cargo's `[build]` that names a folder, with the variable that overrides it.
const CARGO_FOLDERS: [(&str, &str); 2] =
    [("target-dir", "CARGO_TARGET_DIR"), ("build-dir", "CARGO_BUILD_BUILD_DIR")];

/// `env` for a child that works in `checkout`, where `users` is the user's own.
pub fn confine(env: Env, users: &Path, checkout: &Path) -> Env {
    let activated = env.get("VIRTUAL_ENV").map(|venv| Path::new(venv).join("bin"));
    let mut env = env.without(SHARED_FOLDERS);
    for name in SEARCH_PATHS {
        let Some(value) = env.get(name) else { continue };
        let entries = split_paths(value).filter_map(|entry| match moved(&entry, users, checkout) {
            None if Some(&entry) == activated.as_ref() => None,
            ours => Some(ours.unwrap_or(entry)),
        });
        if let Ok(value) = join_paths(entries) {
            env = env.with(name, value);
        }
    }
    for (key, variable) in CARGO_FOLDERS {
        if is_shared_by_cargo(key, &env, checkout) {
            // Where the crate lies deeper, cargo counts from the folder that it is run in.
            let top = if checkout.join("Cargo.toml").exists() { checkout } else { Path::new("") };
            env = env.with(variable, top.join("target"));
        }
    }
    // These tools link every checkout to one store, so that an edit in one would show in all.
    if ["pnpm-lock.yaml", "pnpm-workspace.yaml"].iter().any(|name| checkout.join(name).exists()) {
        env = env.with("npm_config_package_import_method", "clone-or-copy");
        env = env.with("pnpm_config_package_import_method", "clone-or-copy");
    }
    env.with("UV_LINK_MODE", "copy")
}

/// The same place in our checkout, if `entry` is in the user's.
fn moved(entry: &Path, users: &Path, checkout: &Path) -> Option<PathBuf> {
    let real = entry.canonicalize().ok().filter(|_| entry.is_absolute());
    let inside = [Some(entry), real.as_deref()].into_iter().flatten();
    Some(checkout.join(inside.into_iter().find_map(|path| path.strip_prefix(users).ok())?))
}

/// Whether the nearest of Cargo's settings that has `key` puts that folder outside the checkout.
fn is_shared_by_cargo(key: &str, env: &Env, checkout: &Path) -> bool {
    let home = env.get("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(Path::new(env.get("HOME")?).join(".cargo")));
    let folders = checkout.ancestors().map(|dir| dir.join(".cargo")).chain(home);
    let mut files = folders.flat_map(|dir| ["config", "config.toml"].map(|name| dir.join(name)));
    let is_shared = files.find_map(|file| {
        let settings: toml::Table = fs::read_to_string(&file).ok()?.parse().ok()?;
        let folder = settings.get("build")?.get(key)?.as_str()?;
        Some(!file.starts_with(checkout) || folder.starts_with(['/', '{']) || folder.contains(".."))
    });
    is_shared.unwrap_or(false)
}
