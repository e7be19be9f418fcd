//! A scratch home with a user's repository in it, and ways to act as that user or as an agent.

use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use photofinish::model::{CommitId, Destination, Diff, Problem, Snapshot};
use photofinish::workers::git::{DiffWatch, Repo, Spares, Trash, Worktree};
use photofinish::workers::process::{Env, Launch};
use tempfile::TempDir;

const DEADLINE: Duration = Duration::from_secs(60);

const FIRST_COMMIT: &str = r"
    printf '%s\n' 1 2 3 4 5 6 7 8 9 > a.txt; echo b > b.txt; mkdir src; echo lib > src/lib.txt
    printf '%s\n' '.env*' node_modules '*.log' target/ out/ > .gitignore
    git add -A; git commit -qm first";

pub struct Fixture {
    pub home: PathBuf,
    /// The user's checkout.
    pub user: PathBuf,
    pub env: Env,
    _scratch: TempDir,
}

impl Fixture {
    /// With an empty folder in place of the user's checkout.
    pub fn empty() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().canonicalize().unwrap();
        let user = home.join("my project");
        fs::create_dir(&user).unwrap();
        let config =
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";
        fs::write(home.join(".gitconfig"), config).unwrap();
        let env = Env::default()
            .with("PATH", std::env::var_os("PATH").unwrap())
            .with("HOME", &home)
            .with("GIT_CONFIG_NOSYSTEM", "1")
            .with("GIT_CEILING_DIRECTORIES", home.parent().unwrap());
        Self { home, user, env, _scratch: scratch }
    }

    pub fn new() -> Self {
        Self::with_format("")
    }

    pub fn with_format(init_options: &str) -> Self {
        let fixture = Self::empty();
        fixture.user(&format!("git init -q {init_options}; {FIRST_COMMIT}"));
        fixture
    }

    /// Makes the user's repository an upstream at `~/origin`, and their checkout a clone of it.
    pub fn recloned(self, options: &str) -> Self {
        let script = format!(
            "mv 'my project' origin; git -C origin config uploadpack.allowFilter true
             git clone -q {options} file://$HOME/origin 'my project'"
        );
        self.sh(&self.home, &script);
        self
    }

    pub fn sh(&self, dir: &Path, script: &str) -> String {
        let launch = Launch::shell(&format!("set -e\n{script}"), dir, self.env.clone());
        let output = launch.command().output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "`{script}` failed: {said}");
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    pub fn user(&self, script: &str) -> String {
        self.sh(&self.user, script)
    }

    pub fn agent(&self, worktree: &Worktree, script: &str) -> String {
        self.sh(&worktree.path, script)
    }

    /// Whether a test can run. It says so if not, and fails under `CI`.
    pub fn has(&self, what: &str, probe: &str) -> bool {
        let found =
            self.sh(&self.home, &format!("if {probe} >/dev/null; then echo yes; fi")) == "yes";
        if !found {
            crate::skip::skip(&format!("{what} is missing"));
        }
        found
    }

    /// As the supervisor has it: the programs that the settings name now are the user's.
    pub fn repo(&self) -> Repo {
        let repo = Repo::discover(&self.user, self.env.clone()).unwrap();
        repo.vetted(self.home.join("state/git.json")).unwrap()
    }

    /// Describes a route's worktree without making it.
    pub fn plan(&self, route: &str, copy: &[&str]) -> Worktree {
        let repo = self.repo();
        let start = repo.start(None).unwrap();
        Worktree {
            route: route.parse().unwrap(),
            path: self.home.join("state/worktrees").join(route),
            base: start.commit,
            target: start.target,
            seeded: repo.seeds(&copy.iter().map(|it| it.to_string()).collect::<Vec<_>>()).unwrap(),
            vault: self.home.join("state/vaults").join(route),
        }
    }

    pub fn spares(&self) -> Spares {
        Spares(self.home.join("state/spares"))
    }

    /// Removes a worktree, and deletes what is no spare.
    pub fn remove(&self, repo: &Repo, worktree: &Worktree) -> anyhow::Result<Option<Snapshot>> {
        let folder = tempfile::tempdir_in(&self.home).unwrap();
        let mut trash = Trash::new(folder.path().into());
        let removed = repo.remove_worktree(worktree, &self.spares(), &mut trash);
        trash.empty().unwrap();
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
        removed
    }

    pub fn seeded_route(&self, copy: &[&str]) -> (Repo, Worktree) {
        let (repo, worktree) = (self.repo(), self.plan("1a", copy));
        repo.create_worktree(&worktree, &self.spares()).unwrap();
        (repo, worktree)
    }

    pub fn route(&self) -> (Repo, Worktree) {
        self.seeded_route(&[])
    }

    /// A snapshot of a new route, after `script` ran in it.
    pub fn attempt(&self, script: &str) -> (Repo, Snapshot) {
        let (repo, worktree) = self.route();
        self.agent(&worktree, script);
        let snapshot = repo.snapshot(&worktree).unwrap();
        (repo, snapshot)
    }

    /// The route's change, as git names it: `A new.txt, M a.txt`.
    pub fn change(&self, snapshot: &Snapshot) -> String {
        let (fork, tree) = (&snapshot.fork, &snapshot.tree);
        let listing = self.user(&format!("git diff-tree -r --name-status {fork} {tree}"));
        listing.replace('\t', " ").replace('\n', ", ")
    }

    /// Every path, mode, link and checksum in a checkout, and all that git says about it.
    pub fn state(&self, dir: &Path) -> String {
        let script = r"
            list() { find . -name .git -prune -o $@; }
            list -type f -exec cksum {} + | sort; list -type f -perm -100 -print | sort
            list -type l -print -exec readlink {} ';' | sort
            git status --porcelain=v2 --branch --ignored; git ls-files --stage";
        self.sh(dir, script)
    }

    pub fn proving(&self) -> PathBuf {
        self.home.join("state/proving/0")
    }

    /// All steps of a landing but the last. Returns the parent and the commit.
    pub fn commit(&self, snapshot: &Snapshot, to: &Destination) -> anyhow::Result<[CommitId; 2]> {
        let (repo, path, message) = (self.repo(), self.proving(), self.home.join("message"));
        let parent = repo.check_landing(snapshot, to)?;
        repo.stage_landing(&path, &parent, snapshot)?;
        fs::write(&message, "Land it\n\n# A heading\n")?;
        let output = repo.commit_launch(&path, &message)?.command().output()?;
        anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok([parent, repo.head(&path)?.0])
    }

    pub fn land(&self, snapshot: &Snapshot, to: &Destination) -> anyhow::Result<CommitId> {
        let [parent, commit] = self.commit(snapshot, to)?;
        self.repo().advance(to, &parent, &commit).map(|()| commit)
    }

    /// Removes the worktree and restores it, and checks that nothing differs.
    pub fn round_trip(&self, repo: &Repo, worktree: &Worktree) -> Snapshot {
        let before = self.state(&worktree.path);
        let snapshot = repo.preserve(worktree).unwrap();
        self.remove(repo, worktree).unwrap();
        assert!(!worktree.path.exists());
        repo.restore_worktree(worktree, &snapshot).unwrap();
        assert_eq!(self.state(&worktree.path), before);
        snapshot
    }
}

pub fn main_branch() -> Destination {
    Destination::Target("main".into())
}

/// The problem that `result` must hold, whose text must have `words` in it.
#[track_caller]
pub fn refused<T: Debug>(result: anyhow::Result<T>, words: &str) -> Problem {
    let problem = Problem::from(result.unwrap_err());
    assert!(problem.what.contains(words), "`{words}` is not in: {}", problem.what);
    problem
}

/// A live diff and the reports that it has made.
pub struct Live {
    pub latest: Diff,
    pub reports: Receiver<Diff>,
    pub watch: DiffWatch,
}

impl Live {
    pub fn of(repo: &Repo, worktree: &Worktree) -> Self {
        let (sender, reports) = mpsc::channel();
        let watch = repo.watch(worktree, move |diff| drop(sender.send(diff))).unwrap();
        Self { latest: reports.try_recv().unwrap(), reports, watch }
    }

    pub fn next(&mut self) -> &Diff {
        self.latest = self.reports.recv_timeout(DEADLINE).expect("a report");
        &self.latest
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&Diff) -> bool) -> &Diff {
        let end = Instant::now() + DEADLINE;
        while !holds(&self.latest) {
            match self.reports.recv_timeout(end.saturating_duration_since(Instant::now())) {
                Ok(diff) => self.latest = diff,
                Err(_) => panic!(
                    "wanted `{what}`, saw `{}`: {:?}",
                    summary(&self.latest),
                    self.latest.notice
                ),
            }
        }
        &self.latest
    }

    #[track_caller]
    pub fn shows(&mut self, wanted: &str) -> &Diff {
        self.until(wanted, |diff| summary(diff) == wanted)
    }
}

/// `a.txt +1 -0, b.txt +0 -1`
pub fn summary(diff: &Diff) -> String {
    let files = diff.files.iter().map(|it| format!("{} +{} -{}", it.path, it.added, it.removed));
    files.collect::<Vec<_>>().join(", ")
}
