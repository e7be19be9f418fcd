//! Finding the repository and the start of a task, and reading from commits.

use photofinish::model::ProblemKind;
use photofinish::workers::git::Repo;

use crate::fixture::{Fixture, refused};

#[test]
fn a_subfolder_and_a_linked_worktree_are_the_same_repository() {
    let f = Fixture::new();
    f.user("git worktree add -q -b side ../linked");
    let inner = Repo::discover(&f.user.join("src"), f.env.clone()).unwrap();
    let linked = Repo::discover(&f.home.join("linked/src"), f.env.clone()).unwrap();
    assert_eq!((inner.checkout(), linked.checkout()), (&*f.user, &*f.home.join("linked")));
    assert_eq!(inner.common_dir(), linked.common_dir());
    assert_eq!(linked.start(None).unwrap().target.as_deref(), Some("side"));
}

#[test]
fn no_git_no_repository_and_no_commit_are_each_named() {
    let f = Fixture::empty();
    let without_git = Repo::discover(&f.user, f.env.clone().with("PATH", &f.home));
    refused(without_git.map(drop), "git is not on PATH");
    let problem =
        refused(Repo::discover(&f.user, f.env.clone()).map(drop), "not in a git repository");
    assert_eq!(problem.kind, ProblemKind::Usage);
    f.user("git init -q");
    assert_eq!(refused(f.repo().start(None), "no commit yet").kind, ProblemKind::Usage);
}

#[test]
fn the_target_is_the_named_branch_or_a_current_one_that_holds_the_commit() {
    let f = Fixture::new();
    f.user(
        "git tag -am v1 v1; git switch -qc side; git commit -qm side --allow-empty; git tag apart",
    );
    f.user("git switch -q main; git commit -qm second --allow-empty");
    let repo = f.repo();
    let target = |base| repo.start(base).unwrap().target;
    assert_eq!(target(None).as_deref(), Some("main"));
    assert_eq!(target(Some("side")).as_deref(), Some("side"));
    assert_eq!(target(Some("refs/heads/side")).as_deref(), Some("side"));
    assert_eq!(target(Some("v1")).as_deref(), Some("main"));
    assert_eq!(target(Some("apart")), None);
    assert_eq!(repo.start(Some("v1")).unwrap().commit.as_str(), f.user("git rev-parse HEAD~"));
    for unknown in ["nope", "--all", "HEAD:a.txt", "", "main@{99}"] {
        assert_eq!(refused(repo.start(Some(unknown)), "names no commit").kind, ProblemKind::Usage);
    }
    f.user("git switch -q --detach");
    assert_eq!(target(None), None);
}

#[test]
fn uncommitted_edits_are_noticed_whatever_the_settings() {
    let f = Fixture::new();
    f.user("git config status.showUntrackedFiles no; echo x > ignored.log");
    assert!(!f.repo().start(None).unwrap().uncommitted);
    f.user("echo x > new.txt");
    assert!(f.repo().start(None).unwrap().uncommitted);
}

#[test]
fn files_are_read_from_the_commit() {
    let f = Fixture::new();
    f.user("echo edited > src/lib.txt");
    let repo = f.repo();
    let commit = repo.start(None).unwrap().commit;
    assert_eq!(repo.top_files(&commit).unwrap(), [".gitignore", "a.txt", "b.txt", "src"]);
    assert_eq!(repo.read(&commit, "src/lib.txt").unwrap().unwrap(), b"lib\n");
    assert_eq!(repo.read(&commit, "src").unwrap(), None);
    assert_eq!(repo.read(&commit, "a.txt/nope").unwrap(), None);
}

#[test]
fn task_ids_go_on_from_the_refs() {
    let f = Fixture::new();
    assert_eq!(f.repo().highest_task_id().unwrap(), 0);
    f.user("git branch photofinish/9b; git branch photofinish/notes");
    assert_eq!(f.repo().highest_task_id().unwrap(), 9);
    f.user("git update-ref refs/photofinish/12a/journal HEAD");
    assert_eq!(f.repo().highest_task_id().unwrap(), 12);
}

#[test]
fn only_manifests_and_lockfiles_move_their_digest() {
    let f = Fixture::new();
    let repo = f.repo();
    let after = |script| {
        f.user(&format!("{script}; git add -A; git commit -qm next"));
        repo.manifests(&repo.start(None).unwrap().commit).unwrap()
    };
    let first = after("echo {} > src/package.json");
    assert_eq!(after("echo more >> a.txt"), first);
    let second = after("echo { } > src/package.json");
    assert_ne!(second, first);
    assert_ne!(after("echo flask > requirements-dev.txt"), second);
}
