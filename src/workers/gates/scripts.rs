//! Follows commands to the scripts that they run: files, makefiles, and those of `package.json`.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::reports::pattern;
use crate::workers::git::Files;

/// What a package manager runs by itself when it installs.
const LIFECYCLE: &str = "preinstall install postinstall prepare";
const RULE_FILES: [(&str, &[&str]); 2] = [
    ("make", &["GNUmakefile", "makefile", "Makefile"]),
    ("just", &["justfile", "Justfile", ".justfile"]),
];

/// All that some commands lead to.
#[derive(Default)]
pub struct Reach {
    /// Some do not exist: a new `GNUmakefile` would be read instead of the `Makefile`.
    pub files: BTreeSet<PathBuf>,
    words: BTreeSet<String>,
}

impl Reach {
    /// `packages` are the `package.json` files whose scripts the commands may run.
    pub fn of<'a>(
        commands: impl IntoIterator<Item = &'a str>,
        packages: &[PathBuf],
        files: &Files,
    ) -> Result<Self> {
        let mut scripts = Vec::new();
        for path in packages {
            let text = files.text(path)?.unwrap_or_default();
            let package: Value =
                serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
            for (name, line) in package["scripts"].as_object().into_iter().flatten() {
                scripts.push((name.clone(), folder(path), line.as_str().unwrap_or("").to_owned()));
            }
        }
        let mut reach = Self::default();
        // Each text, the folder that it stands in, and whether it is commands and no script.
        let mut pending: Vec<_> =
            commands.into_iter().map(|line| (line.to_owned(), PathBuf::new(), true)).collect();
        while let Some((text, dir, is_command)) = pending.pop() {
            for path in reach.take_in(&text, &dir, is_command, files) {
                if reach.files.insert(path.clone()) {
                    let is_rules =
                        RULE_FILES.iter().flat_map(|it| it.1).any(|it| path.ends_with(it));
                    pending.push((files.text(&path)?.unwrap_or_default(), folder(&path), is_rules));
                }
            }
            let run = scripts.extract_if(.., |(name, ..)| reach.runs_script(name));
            pending.extend(run.map(|(_, dir, line)| (line, dir, true)));
        }
        Ok(reach)
    }

    /// Whether a package's script of this name would run.
    pub fn runs_script(&self, name: &str) -> bool {
        let hooked = name.strip_prefix("pre").or(name.strip_prefix("post"));
        let group = name.split_once(':').map(|(group, _)| format!("{group}:*"));
        [Some(name), hooked, group.as_deref()].iter().flatten().any(|it| self.words.contains(*it))
    }

    /// Notes the words of a text, and returns the scripts among them.
    fn take_in(&mut self, text: &str, dir: &Path, is_command: bool, files: &Files) -> Vec<PathBuf> {
        let whole = pattern!(r"^(?:(?:\S*/)?(?:sh|bash|zsh|python3?|node|ruby|perl) +)?(\S+)$");
        let sole =
            whole.captures(text.trim()).filter(|_| is_command).map(|it| it.extract::<1>().1[0]);
        let mut dirs = vec![PathBuf::new(), dir.to_owned()];
        let moves = pattern!(r"(?:\bcd|-C) +([\w./-]+)").captures_iter(text);
        dirs.extend(moves.filter_map(|found| within(dir, &found[1])));
        // A file that is named like a target makes that rule pass unrun, unless it is phony.
        let goals = pattern!(r"\bmake((?: +[\w=-]+)+)").captures_iter(text).filter(|_| is_command);
        let goals = goals.flat_map(|it| it.extract::<1>().1[0].split_whitespace());
        let goals = goals.map(|goal| dir.join(goal)).filter(|path| files.id(path).is_none());
        let mut found = Vec::from_iter(goals);
        let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        for word in lines.flat_map(|line| pattern!(r"[\w./:*@-]+").find_iter(line)) {
            let word = word.as_str();
            self.words.insert(word.into());
            let rules = RULE_FILES.iter().filter(|(tool, _)| *tool == word).flat_map(|it| it.1);
            found.extend(rules.flat_map(|name| dirs.iter().map(move |dir| dir.join(name))));
            // A slash is what is left of `$(dirname "$0")/` and the like.
            let paths = dirs.iter().filter_map(|dir| within(dir, word.trim_start_matches('/')));
            found.extend(paths.filter(|path| {
                is_script(path, sole == Some(word), is_command || folder(path) == dir)
                    && files.entry(path).is_some()
            }));
        }
        found
    }
}

/// A command names the code under test too, and putting that back would undo the route's work. So
/// a file counts only if it `is_all` that a command runs, or if its path says that it checks. A
/// folder of tools says so if the file `is_near`: named by a command, or by a script beside it.
fn is_script(path: &Path, is_all: bool, is_near: bool) -> bool {
    let path = path.to_string_lossy().to_lowercase();
    let is_code = pattern!(r"(?:^|/)[^./]+$|\.(?:sh|bash|zsh|py|[cm]?[jt]s|rb|pl|mk|awk)$");
    let is_product = pattern!(r"(?:^|/)(?:src|lib|app)/|^(?:main|index|app|server|cli)\.");
    let checks =
        pattern!(r"(?:^|[/_.-]|run)(?:tests?|checks?|lint|verify|gates?|ci)(?:$|[/_.-])|\.mk$");
    let is_tool = is_near && pattern!(r"(?:^|/)(?:scripts?|tools|hack)/").is_match(&path);
    is_code.is_match(&path)
        && !is_product.is_match(&path)
        && (is_all || is_tool || checks.is_match(&path))
}

/// The files that a runner's settings name as its set-up.
pub fn named_setup_files(settings: &Path, files: &Files) -> Result<Vec<PathBuf>> {
    let text = files.text(settings)?.unwrap_or_default();
    let names = pattern!(r"(?i)[\w./-]*(?:setup|teardown)[\w./-]*\.[cm]?[jt]sx?").find_iter(&text);
    let dir = folder(settings);
    Ok(names.filter_map(|name| within(&dir, name.as_str().trim_start_matches('/'))).collect())
}

/// The object ids of what, besides manifests, decides what a setup command installs.
pub fn setup_inputs(setup: &str, files: &Files) -> Result<String> {
    let mut inputs = Reach::of([setup, LIFECYCLE], &["package.json".into()], files)?.files;
    inputs.extend(["patches", ".pnpmfile.cjs"].map(PathBuf::from));
    Ok(inputs.iter().filter_map(|path| files.id(path)).collect())
}

fn folder(path: &Path) -> PathBuf {
    path.parent().unwrap_or(path).to_owned()
}

/// `word` as a path from the top of the repository, unless it leads out.
fn within(dir: &Path, word: &str) -> Option<PathBuf> {
    let mut path = dir.to_owned();
    for part in Path::new(word).components() {
        match part {
            Component::Normal(name) => path.push(name),
            Component::CurDir => {}
            Component::ParentDir if path.pop() => {}
            _ => return None,
        }
    }
    Some(path)
}
