//! A proving checkout is exactly its commit, whatever ran in it before.

use crate::fixture::Fixture;

#[test]
fn a_reset_undoes_all_but_ignored_files() {
    let f = Fixture::new();
    let (repo, snapshot) = f.attempt("echo work > b.txt");
    let path = f.proving();
    repo.prove(&path, &snapshot.commit).unwrap();
    f.sh(&path, "mkdir node_modules; echo warm > node_modules/cache");
    let state = || (f.state(&path), f.sh(&path, "git status | sed 1d"));
    let clean = state();
    for mess in [
        "echo x > a.txt; rm -r src; echo x > new; git init -q nested",
        "git switch -qc gate; echo x > x.log; git add -f x.log; git commit -qm gate",
        "echo x > b.txt; git commit -qam x; git revert HEAD~ || true",
        "git checkout -q main~0; echo x > b.txt; git commit -qam x; git merge refs/photofinish/1a/snapshot || true",
        "git checkout -q main~0; echo x > b.txt; git commit -qam x; git rebase refs/photofinish/1a/snapshot || true",
        "d=$(git rev-parse --git-dir); echo x > a.txt; touch \"$d/index.lock\" \"$d/HEAD.lock\"",
        "echo damaged > \"$(git rev-parse --git-dir)/index\"; echo x > a.txt",
        "git update-index --assume-unchanged a.txt; echo x > a.txt",
        "git update-index --skip-worktree a.txt; rm a.txt",
        "git update-index --split-index",
        "echo hidden > src/.gitignore; echo x > src/hidden",
        "rm .git",
        "rm .git; git init -q",
    ] {
        f.sh(&path, mess);
        repo.prove(&path, &snapshot.commit).unwrap();
        assert_eq!(state(), clean, "after {mess}");
    }
    assert_eq!(f.user("git log -1 --format=%s gate"), "gate");
}

#[test]
fn a_lost_folder_or_record_is_made_again() {
    let f = Fixture::new();
    let (repo, path) = (f.repo(), f.proving());
    let commit = repo.start(None).unwrap().commit;
    for loss in ["true", "rm -r ../state/proving", "rm -r .git/worktrees"] {
        f.user(loss);
        repo.prove(&path, &commit).unwrap();
        assert_eq!(f.sh(&path, "git status -s; cat b.txt"), "b");
    }
    repo.remove_checkout(&path).unwrap();
    repo.remove_checkout(&path).unwrap();
    assert_eq!(f.user("git worktree list | sed 1d; ls -A ../state/proving"), "");
}

#[test]
fn what_a_gate_wrote_is_named() {
    let f = Fixture::new();
    let (repo, path) = (f.repo(), f.proving());
    repo.prove(&path, &repo.start(None).unwrap().commit).unwrap();
    f.sh(&path, "touch a.txt; echo x > ignored.log");
    assert!(repo.written(&path).unwrap().is_empty());
    f.sh(&path, "echo x >> a.txt; git add a.txt; mv b.txt c.txt; mkdir new; echo x > new/file");
    assert_eq!(repo.written(&path).unwrap(), ["a.txt", "b.txt", "c.txt", "new/file"]);
}
