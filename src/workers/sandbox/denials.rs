//! Finds, in what a confined command printed, the refusals that the sandbox explains.
//!
//! The kernel tells an ordinary user nothing of what it refused, so this goes by the output. An
//! agent can forge that, and so a denial never leads to more than a question to a person.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use rustix::fs::{Access, access};

use super::Sandbox;
use crate::model::{Denial, one_line, pattern, plain};

const MAX_DENIALS: usize = 8;
/// Each costs a few system calls.
const MAX_COMPLAINTS: usize = 200;
const MAX_LINE_BYTES: usize = 2000;
const MAX_SHOWN_CHARS: usize = 150;
/// Cargo and uv name the path this many lines before the cause, at most.
const CONTEXT_LINES: usize = 4;

static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "[Pp]ermission denied|[Rr]ead-only file system|EACCES|EROFS|AccessDeniedException\
         |\"no new privileges\"",
    )
});
/// Rust's errors and sudo's name no path.
static PATHLESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(os error|code:) (13|30)\b|no new privileges"));
/// In quotes, or else up to the next space or colon.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"['"`‘]([\w.-]*/[^'"`’]+)['"`’]|(?:^|[\s=(])((?:/|\.\./)[^\s:'"`]+)"#)
});
/// The program that speaks, as in `/bin/sh: 1: cannot create …`.
static SPEAKER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\S*/s?bin/[^\s:/]+: "));

impl Sandbox {
    /// It blocks. Relative paths are taken from `cwd`.
    pub fn denials(&self, output: &str, cwd: &Path) -> Vec<Denial> {
        let mut denials: Vec<Denial> = Vec::new();
        for found in REFUSAL.find_iter(output).take(MAX_COMPLAINTS) {
            let from = output.floor_char_boundary(found.start().saturating_sub(MAX_LINE_BYTES));
            let rest =
                &output[found.start()..output.ceil_char_boundary(found.end() + MAX_LINE_BYTES)];
            let near = plain(&output[from..found.start() + rest.find('\n').unwrap_or(rest.len())]);
            if let Some(denial) = self.explain(&near, cwd)
                && denials.len() < MAX_DENIALS
                && denials.iter().all(|known| known.place != denial.place)
            {
                denials.push(denial);
            }
        }
        denials
    }

    /// `near` ends with the line of the complaint.
    fn explain(&self, near: &str, cwd: &Path) -> Option<Denial> {
        let mut lines = near.lines().rev();
        let line = lines.next().filter(|line| !line.to_lowercase().contains("warn"))?;
        let named = |line: &str| {
            let line = SPEAKER.replace(line, "");
            let paths = PATH.captures_iter(&line).filter_map(|it| it.iter().flatten().nth(1));
            Vec::from_iter(paths.map(|path| path.as_str().to_owned()))
        };
        let mut paths = named(line);
        if paths.is_empty() && PATHLESS.is_match(line) {
            paths = lines.take(CONTEXT_LINES).flat_map(named).collect();
            let pathless = Denial { what: one_line(line, MAX_SHOWN_CHARS), place: None };
            // A full path that the sandbox allows was refused for a reason of the project's own.
            let is_named = paths.iter().any(|path| path.starts_with('/') && !path.ends_with(".rs"));
            let refused = paths.iter().find_map(|path| self.refuses(path, cwd));
            return refused.or((!is_named).then_some(pathless));
        }
        paths.iter().rev().find_map(|path| self.refuses(path, cwd))
    }

    /// If the user could write there, and the sandbox does not let them.
    fn refuses(&self, named: &str, cwd: &Path) -> Option<Denial> {
        let path = cwd.join(named);
        let place = path.ancestors().find_map(|part| part.canonicalize().ok())?;
        // Without mounts, nothing new can be made in a folder that leads to an enclave.
        let leads_in = self.enclaves().iter().any(|enclave| enclave.starts_with(&place));
        // A test may well speak of the address `/admin`, and root could make such a folder.
        let is_refused = (!self.allows(&place) || leads_in)
            && place != Path::new("/")
            && access(&place, Access::WRITE_OK).is_ok();
        is_refused.then(|| Denial {
            what: one_line(named, MAX_SHOWN_CHARS),
            place: Some(place.display().to_string()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_refusal_that_the_sandbox_explains_counts() {
        let root = tempfile::tempdir().unwrap();
        let home = root.path().canonicalize().unwrap();
        let checkout = home.join("checkout");
        std::fs::create_dir(&checkout).unwrap();
        let sandbox = Sandbox { writable: vec![checkout.clone().into()], shielded: Vec::new() };
        let found = |text: &str| {
            let text = text.replace('~', home.to_str().unwrap());
            let denial = sandbox.denials(&text, &checkout).pop();
            denial.map(|denial| denial.what.replace(home.to_str().unwrap(), "~"))
        };
        for (text, what) in [
            ("/bin/sh: 1: cannot create ~/a: Permission denied", "~/a"),
            ("touch: cannot touch '../a b': Read-only file system\nok", "../a b"),
            ("PermissionError: [Errno 13] Permission denied: '~/a/b'", "~/a/b"),
            ("\x1b[31mError: EACCES: permission denied, mkdir '~/é'\x1b[0m", "~/é"),
            ("    a_test.go:9: open ~/a: permission denied", "~/a"),
            ("failed to create `~/a`\n\nCaused by:\n  Permission denied (os error 13)", "~/a"),
            (
                "Os { code: 13, message: \"Permission denied\" }",
                "Os { code: 13, message: \"Permission denied\" }",
            ),
        ] {
            assert_eq!(found(text).as_deref(), Some(what), "{text}");
        }
        for text in [
            "Permission denied",
            "expected 'Permission denied' from GET /no-such-admin",
            "/bin/sh: 1: ./test.sh: Permission denied",
            "/bin/sh: 1: ~/checkout/test.sh: Permission denied",
            "failed to open `~/checkout/a`\n\nCaused by:\n  Permission denied (os error 13)",
            "WARNING: cannot cache in ~/a: Permission denied",
            "git@example.com: Permission denied (publickey).",
        ] {
            assert_eq!(found(text), None, "{text}");
        }
    }
}
