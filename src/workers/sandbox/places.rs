//! Which places a confined command may write to.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Sandbox, support};
use crate::workers::process::Env;

const TEMPORARY: [&str; 6] =
    ["/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "$TMPDIR", "$XDG_RUNTIME_DIR"];

/// What stands in for a variable that is not set.
const DEFAULTS: [(&str, &str); 8] = [
    ("XDG_CACHE_HOME", "$HOME/.cache"),
    ("XDG_CONFIG_HOME", "$HOME/.config"),
    ("XDG_DATA_HOME", "$HOME/.local/share"),
    ("XDG_STATE_HOME", "$HOME/.local/state"),
    ("CARGO_HOME", "$HOME/.cargo"),
    ("GOPATH", "$HOME/go"),
    ("GRADLE_USER_HOME", "$HOME/.gradle"),
    ("PNPM_HOME", "$XDG_DATA_HOME/pnpm"),
];

/// Each program's caches, but none of its settings and none of the programs that it puts on `PATH`.
/// Only a path that exists can be allowed, so a missing folder is made if the program is there.
#[rustfmt::skip]
const CACHES: [(&str, &[&str]); 16] = [
    ("sh", &["$XDG_CACHE_HOME/"]),
    ("npm", &["$HOME/.npm/", "$npm_config_cache/", "$NPM_CONFIG_CACHE/", "$COREPACK_HOME/"]),
    ("pnpm", &["$PNPM_HOME/store/", "$PNPM_HOME/.tools/", "$XDG_STATE_HOME/pnpm/", "$HOME/.pnpm-store",
        "$npm_config_store_dir/", "$pnpm_config_store_dir/"]),
    ("yarn", &["$HOME/.yarn/berry/", "$YARN_CACHE_FOLDER/"]),
    ("bun", &["$HOME/.bun/install/cache/", "$BUN_INSTALL_CACHE_DIR/"]),
    ("cargo", &["$CARGO_HOME/registry/", "$CARGO_HOME/git/", "$CARGO_HOME/.package-cache",
        "$CARGO_HOME/.package-cache-mutate"]),
    ("go", &["$GOPATH/pkg/", "$GOMODCACHE/", "$GOCACHE/", "$GOTMPDIR"]),
    ("python3", &["$PIP_CACHE_DIR/", "$POETRY_CACHE_DIR/"]),
    ("uv", &["$UV_CACHE_DIR/"]),
    ("pipenv", &["$XDG_DATA_HOME/virtualenvs/"]),
    ("mvn", &["$HOME/.m2/repository/", "$HOME/.m2/wrapper/"]),
    ("java", &["$GRADLE_USER_HOME/caches", "$GRADLE_USER_HOME/wrapper", "$GRADLE_USER_HOME/daemon",
        "$GRADLE_USER_HOME/native", "$GRADLE_USER_HOME/notifications", "$GRADLE_USER_HOME/.tmp"]),
    ("dotnet", &["$HOME/.nuget/packages/"]),
    ("ccache", &["$CCACHE_DIR/", "$HOME/.ccache"]),
    ("sccache", &["$SCCACHE_DIR/"]),
    ("node", &["$PLAYWRIGHT_BROWSERS_PATH"]),
];

/// The user's files in which npm, pnpm and Go may be told of other caches, and the keys that do.
const SETTINGS: [&str; 3] = ["$HOME/.npmrc", "$XDG_CONFIG_HOME/pnpm/rc", "$XDG_CONFIG_HOME/go/env"];
const CACHE_KEYS: [&str; 5] = ["cache", "cache-dir", "store-dir", "GOCACHE", "GOMODCACHE"];

/// What a sandbox is made from.
pub struct Places<'a> {
    pub env: &'a Env,
    /// The command's checkout, and what else is its own.
    pub own: Vec<PathBuf>,
    /// The user's checkout, their git folder, and our state.
    pub users: Vec<PathBuf>,
    /// `[sandbox] writable`. Each is allowed with all that is in it.
    pub listed: &'a [String],
}

impl Places<'_> {
    /// `None` where nothing can be confined. It blocks.
    pub fn sandbox(&self) -> Option<Sandbox> {
        support()?;
        let real = |path: PathBuf| path.canonicalize().ok();
        let homes = ["$HOME", "$XDG_CONFIG_HOME", "$CARGO_HOME"].map(|path| self.expand(path));
        let users = self.users.iter().cloned().chain(homes.into_iter().flatten());
        let mut sandbox = Sandbox::default();
        sandbox.shielded.extend(users.filter_map(real).map(PathBuf::into_os_string));

        let temporary = TEMPORARY.iter().filter_map(|path| self.expand(path));
        for folder in temporary.filter_map(real) {
            // Such as a `HOME` of `/tmp`.
            sandbox.shielded.retain(|shielded| *shielded != folder);
            sandbox.writable.push(folder.into());
        }
        for (program, caches) in CACHES {
            let is_there = || self.env.find(program, Path::new("/")).is_some();
            for (cache, path) in caches.iter().filter_map(|it| Some((it, self.expand(it)?))) {
                if cache.ends_with('/') && !path.exists() && is_there() {
                    let _ = fs::create_dir_all(&path);
                }
                sandbox.writable.extend(sandbox.resolve(&path).map(PathBuf::into_os_string));
            }
        }
        for file in SETTINGS.iter().filter_map(|file| fs::read_to_string(self.expand(file)?).ok()) {
            let settings = file.lines().filter_map(|line| line.split_once('='));
            let named = settings.filter(|(key, _)| CACHE_KEYS.contains(&key.trim()));
            for path in named.filter_map(|(_, path)| self.made(path.trim())) {
                sandbox.writable.extend(sandbox.resolve(&path).map(PathBuf::into_os_string));
            }
        }
        let own = self.own.iter().cloned().filter_map(real);
        sandbox.writable.extend(own.map(PathBuf::into_os_string));
        for path in self.listed.iter().filter_map(|path| self.made(path)) {
            if let Some(path) = sandbox.resolve(&path) {
                sandbox.shielded.retain(|shielded| !Path::new(shielded).starts_with(&path));
                sandbox.writable.push(path.into());
            }
        }
        sandbox.writable.sort();
        sandbox.writable.dedup();
        Some(sandbox)
    }

    /// A path that the user wrote, made as a folder if it is missing.
    fn made(&self, path: &str) -> Option<PathBuf> {
        let in_home = path.strip_prefix("~/").map(|rest| format!("$HOME/{rest}"));
        let path = self.expand(in_home.as_deref().unwrap_or(path)).filter(|it| it.is_absolute())?;
        let _ = fs::create_dir_all(&path);
        Some(path)
    }

    /// Fills in a leading variable. `None` unless that gives an absolute path.
    fn expand(&self, path: &str) -> Option<PathBuf> {
        let Some(named) = path.strip_prefix('$') else { return Some(path.into()) };
        let (name, rest) = named.split_once('/').unwrap_or((named, ""));
        // `GOPATH` is a list, and Go writes to its first entry.
        let set = self.env.get(name).and_then(|value| std::env::split_paths(value).next());
        let default = || self.expand(DEFAULTS.iter().find(|(known, _)| *known == name)?.1);
        let start = set.filter(|path| path.is_absolute()).or_else(default)?;
        Some(start.join(rest).components().collect())
    }
}

impl Sandbox {
    /// Follows links, but not one that a confined command could have put there.
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let mut real = PathBuf::new();
        for part in path {
            let is_open = self.allows(&real) && real != Path::new("/dev");
            real.push(part);
            if is_open && real.is_symlink() {
                return None;
            }
            real = real.canonicalize().ok()?;
        }
        Some(real)
    }
}
