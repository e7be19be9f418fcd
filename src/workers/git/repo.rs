//! Finds the user's repository, and the places in it at which git is run.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::Lookout;
use super::command::Place;
use crate::model::Problem;
use crate::workers::process::Env;

/// The first git whose `merge-tree` merges without a working tree.
const OLDEST_GIT: (u32, u32) = (2, 38);

#[derive(Clone)]
pub struct Repo(Arc<Inner>);

struct Inner {
    checkout: PathBuf,
    common_dir: PathBuf,
    env: Env,
    lookout: Option<Arc<Lookout>>,
}

impl Repo {
    pub fn discover(dir: &Path, env: Env) -> Result<Self> {
        if !dir.is_dir() {
            bail!(Problem::usage(format!("{} is not a folder", dir.display())));
        }
        if env.find("git", dir).is_none() {
            bail!(Problem::usage("git is not on PATH").hint("Install git, then try again."));
        }
        let here = Place::new(dir, &env);
        check_version(&here.git(["version"]).text()?)?;
        let locate = |what| here.git(["rev-parse", "--path-format=absolute", what]).path();
        let checkout = locate("--show-toplevel").map_err(|error| {
            let (dir, said) = (dir.display(), error.to_string());
            if said.contains("not a git repository") || said.contains("must be run in a work tree")
            {
                Problem::usage(format!("{dir} is not in a git repository's checkout"))
                    .hint("Go to your project's folder, or run `git init` and make a first commit.")
            } else {
                Problem::usage(format!("git cannot use the repository at {dir}: {said}"))
            }
        })?;
        let common_dir = locate("--git-common-dir")?.canonicalize()?;
        Ok(Self::at(&checkout, &common_dir, env))
    }

    pub fn at(checkout: &Path, common_dir: &Path, env: Env) -> Self {
        Self::under(None, checkout, common_dir, env)
    }

    /// With a lookout, git runs only those hooks, filters and drivers that are the user's.
    pub fn under(
        lookout: Option<Arc<Lookout>>,
        checkout: &Path,
        common_dir: &Path,
        env: Env,
    ) -> Self {
        Self(Arc::new(Inner {
            checkout: checkout.into(),
            common_dir: common_dir.into(),
            env,
            lookout,
        }))
    }

    pub(super) fn lookout(&self) -> Option<&Arc<Lookout>> {
        self.0.lookout.as_ref()
    }

    /// The top of the user's checkout.
    pub fn checkout(&self) -> &Path {
        &self.0.checkout
    }

    /// The git folder that all checkouts share. It is canonical, and identifies the repository.
    pub fn common_dir(&self) -> &Path {
        &self.0.common_dir
    }

    /// The user's name as git has it, or else their login.
    pub fn person(&self) -> String {
        let variable = |name| Some(self.env().get(name)?.to_string_lossy().into_owned());
        let names = [
            variable("GIT_AUTHOR_NAME"),
            self.store().git(["config", "user.name"]).answer().ok().flatten(),
            variable("USER"),
            variable("LOGNAME"),
        ];
        let name = names.into_iter().flatten().find(|name| !name.trim().is_empty());
        name.unwrap_or_else(|| format!("user {}", rustix::process::getuid().as_raw()))
    }

    pub(super) fn env(&self) -> &Env {
        &self.0.env
    }

    pub(super) fn place(&self, dir: &Path) -> Place {
        Place::new(dir, self.env()).vetted(self.0.lookout.clone())
    }

    /// Where git works on refs and objects, whichever checkouts exist.
    pub(super) fn store(&self) -> Place {
        self.place(self.common_dir()).with("GIT_DIR", self.common_dir())
    }

    /// Where git has the settings of the user's checkout, for as long as that exists.
    pub(super) fn user_side(&self) -> Place {
        let exists = self.checkout().join(".git").exists();
        if exists { self.place(self.checkout()) } else { self.store() }
    }

    /// Held over short changes to what all routes share: git does not queue for `config.lock`,
    /// and trips over a worktree record that is half written. It ends with the process.
    pub(super) fn lock(&self) -> Result<File> {
        let dir = self.common_dir();
        let file = File::open(dir).with_context(|| format!("cannot open {}", dir.display()))?;
        file.lock()?;
        Ok(file)
    }
}

pub fn check_version(printed: &str) -> Result<()> {
    let mut numbers = printed.split([' ', '.']).filter_map(|part| part.parse::<u32>().ok());
    if numbers.next().zip(numbers.next()).is_some_and(|version| version < OLDEST_GIT) {
        let (major, minor) = OLDEST_GIT;
        let hint = format!("Install git {major}.{minor} or later.");
        bail!(Problem::usage(format!("{printed} is too old")).hint(hint));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::check_version;

    #[test]
    fn an_old_git_is_named() {
        assert!(check_version("git version 2.39.5 (Apple Git-154)").is_ok());
        assert!(check_version("git version 3.0.0").is_ok());
        let error = check_version("git version 2.34.1").unwrap_err();
        assert_eq!(error.to_string(), "git version 2.34.1 is too old");
    }
}
