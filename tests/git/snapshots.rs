//! What a snapshot holds, and what cannot keep it from being taken.

use photofinish::model::DiffStat;

use crate::fixture::{Fixture, refused};

#[test]
fn committed_staged_unstaged_and_untracked_work_is_all_there() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    f.agent(
        &worktree,
        "echo c > committed; git add -A; git commit -qm work; echo s > staged; git add staged",
    );
    f.agent(&worktree, "echo 10 >> a.txt; rm b.txt; echo u > untracked; echo f > forced.log; git add -f forced.log; echo i > ignored.log");
    let index = "cksum < \"$(git rev-parse --git-dir)/index\"";
    let before = f.agent(&worktree, index);
    let snapshot = repo.snapshot(&worktree).unwrap();
    assert_eq!(
        f.change(&snapshot),
        "M a.txt, D b.txt, A committed, A forced.log, A staged, A untracked"
    );
    assert_eq!(snapshot.stat, DiffStat { files: 6, added: 5, removed: 1 });
    assert_eq!(f.agent(&worktree, index), before);
    assert_eq!(f.user(&format!("git log -1 --format=%s {}~", snapshot.commit)), "work");
}

#[test]
fn the_same_content_gives_the_same_commit_and_earlier_ones_survive_gc() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    let after = |script| {
        f.agent(&worktree, script);
        repo.snapshot(&worktree).unwrap()
    };
    let first = after("echo 1 > new");
    let journal = f.user("git rev-parse refs/photofinish/1a/journal");
    assert_eq!(after("touch new"), first);
    assert_eq!(f.user("git rev-parse refs/photofinish/1a/journal"), journal);
    assert_eq!(after("git add new"), first);
    let second = after("echo 2 > new");
    assert_eq!(after("echo 1 > new"), first);
    f.user("git reflog expire --expire=now --all; git gc -q --prune=now; git fsck --strict");
    assert_eq!(f.user(&format!("git show {}:new", second.commit)), "2");
}

#[test]
fn nothing_that_the_agent_does_to_git_hides_its_work() {
    for script in [
        "git switch -q --detach",
        "git switch -qc other; git branch -qD photofinish/1a",
        "git update-ref -d refs/heads/photofinish/1a",
        "git checkout -q --orphan fresh",
        "touch \"$(git rev-parse --git-dir)/index.lock\"",
        "rm \"$(git rev-parse --git-dir)/index\"",
        "echo damaged > \"$(git rev-parse --git-dir)/index\"",
        "touch \"$(git rev-parse --git-common-dir)/refs/photofinish/1a/journal.lock\"",
        "git update-index --assume-unchanged b.txt",
        "git update-index --skip-worktree b.txt",
        "git update-index --split-index",
        "git rm -q --cached b.txt; git add -N b.txt",
        "git switch -qc x; echo x > b.txt; git commit -qam x; git switch -q -; echo y > b.txt
         git commit -qam y; git merge x || true",
        "rm .git",
    ] {
        let f = Fixture::new();
        let (repo, snapshot) = f.attempt(&format!("{script}\necho edited > b.txt"));
        assert_eq!(f.change(&snapshot), "M b.txt", "after {script}");
        assert_eq!(repo.read(&snapshot.commit, "b.txt").unwrap().unwrap(), b"edited\n");
    }
}

#[test]
fn the_users_settings_and_hooks_play_no_part() {
    let f = Fixture::new();
    f.user(
        r#"mkdir ~/hooks; printf '#!/bin/sh\necho $0 >> ~/ran; exit 1\n' > ~/hooks/any; chmod +x ~/hooks/any
        for hook in post-checkout reference-transaction post-index-change pre-commit; do ln -s any ~/hooks/$hook; done
        rm ~/.gitconfig
        for setting in core.hooksPath=$HOME/hooks core.fsmonitor=$HOME/hooks/any commit.gpgSign=true \
            gpg.program=false user.useConfigOnly=true color.ui=always diff.noprefix=true diff.renames=false \
            diff.external=false diff.relative=true status.showUntrackedFiles=no status.branch=true \
            core.safecrlf=true core.autocrlf=input core.splitIndex=true core.abbrev=4 core.ignoreStat=true \
            i18n.commitEncoding=UTF-16 log.showSignature=true grep.patternType=perl safe.bareRepository=explicit
        do git config --global "${setting%%=*}" "${setting#*=}"; done"#,
    );
    let (repo, worktree) = f.route();
    f.agent(&worktree, r"mv a.txt moved.txt; printf 'x\r\n' > b.txt");
    let snapshot = repo.preserve(&worktree).unwrap();
    assert_eq!(snapshot.stat, DiffStat { files: 2, added: 1, removed: 1 });
    let patch = String::from_utf8(repo.patch(&snapshot.fork, &snapshot.commit).unwrap()).unwrap();
    assert!(
        patch.starts_with("diff --git a/b.txt b/b.txt\n") && patch.contains("rename to moved.txt")
    );
    f.remove(&repo, &worktree).unwrap();
    repo.restore_worktree(&worktree, &snapshot).unwrap();
    repo.prove(&f.proving(), &snapshot.commit).unwrap();
    assert!(!f.home.join("ran").exists());
}

#[test]
fn files_folders_and_links_can_take_each_others_place() {
    let f = Fixture::new();
    let (_, snapshot) = f.attempt(
        "rm b.txt a.txt; mkdir b.txt; echo x > b.txt/x; mv src lib; ln -s lib src; mkfifo a.txt",
    );
    assert_eq!(
        f.change(&snapshot),
        "D a.txt, D b.txt, A b.txt/x, A lib/lib.txt, A src, D src/lib.txt"
    );
}

#[test]
fn seeded_paths_stay_out_even_if_the_agent_commits_them() {
    let f = Fixture::new();
    f.user("echo key > .env; mkdir node_modules; echo x > node_modules/x");
    let (repo, worktree) = f.seeded_route(&[".env", "node_modules"]);
    f.agent(&worktree, "git add -f .env; git commit -qm oops; echo > .gitignore");
    let snapshot = repo.snapshot(&worktree).unwrap();
    assert_eq!(f.change(&snapshot), "M .gitignore");
    assert_eq!(snapshot.left_out, [".env", "node_modules"]);
}

#[test]
fn the_change_is_the_routes_own_when_the_target_moves_or_is_rewritten() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    f.agent(&worktree, "echo mine > mine; git add -A; git commit -qm mine");
    let check = |fork: &str| {
        let snapshot = repo.snapshot(&worktree).unwrap();
        assert_eq!((snapshot.fork.as_str(), &*f.change(&snapshot)), (fork, "A mine"));
    };
    let moved =
        f.user("echo theirs > theirs; git add -A; git commit -qm theirs; git rev-parse HEAD");
    check(worktree.base.as_str());
    f.agent(&worktree, "git rebase -q main");
    check(&moved);
    let rewritten = f.user("git checkout -q --orphan anew; git commit -qm anew; git branch -qM main; git rev-parse HEAD");
    f.agent(&worktree, "git rebase -q --onto main HEAD~");
    check(&rewritten);
}

#[test]
fn a_patch_that_is_too_large_is_refused() {
    let f = Fixture::new();
    let (repo, snapshot) =
        f.attempt("for n in 1 2; do yes $(printf %0999d $n) | head -n 35000 > big$n; done");
    refused(repo.patch(&snapshot.fork, &snapshot.commit).map(drop), "larger than 32 MiB");
}

#[test]
fn an_agent_that_moves_the_target_hides_nothing() {
    for users_branch in ["main", "side"] {
        let f = Fixture::new();
        let (repo, worktree) = f.route();
        let theirs =
            f.user("echo x > theirs; git add -A; git commit -qm theirs; git rev-parse HEAD");
        f.user(&format!("git checkout -qB {users_branch}"));
        f.agent(&worktree, "git rebase -q main; git rm -q b.txt; git commit -qm hidden");
        f.agent(&worktree, "git update-ref refs/heads/main HEAD; echo shown > shown");
        let snapshot = repo.snapshot(&worktree).unwrap();
        assert_eq!((snapshot.fork.as_str(), &*f.change(&snapshot)), (&*theirs, "D b.txt, A shown"));
    }
}

#[test]
fn a_target_that_the_user_fetched_without_checking_it_out_is_a_fork() {
    let f = Fixture::new().recloned("");
    let (repo, worktree) = f.route();
    f.user("cd ../origin; echo x > theirs; git add -A; git commit -qm theirs");
    let fetched = f.user("git switch -qc side; git fetch -q origin main:main; git rev-parse main");
    f.agent(&worktree, "git rebase -q main; echo mine > mine");
    let snapshot = repo.snapshot(&worktree).unwrap();
    assert_eq!((snapshot.fork.as_str(), &*f.change(&snapshot)), (&*fetched, "A mine"));
}
