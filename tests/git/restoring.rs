//! Nothing is lost between a removal and a restore.

use crate::fixture::Fixture;

#[test]
fn commits_index_files_and_modes_come_back() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    f.agent(
        &worktree,
        "echo c > committed; git add -A; git commit -qm work; git mv a.txt moved.txt
         echo staged > b.txt; git add b.txt; echo unstaged >> b.txt; chmod +x src/lib.txt
         echo gone > gone; git add gone; rm gone; echo u > untracked; ln -s b.txt link
         echo f > forced.log; git add -f forced.log",
    );
    let snapshot = f.round_trip(&repo, &worktree);
    f.agent(&worktree, "echo newer > untracked");
    repo.restore_worktree(&worktree, &snapshot).unwrap();
    assert_eq!(f.agent(&worktree, "cat untracked"), "newer");
}

#[test]
fn a_detached_head_and_the_agents_own_branch_come_back() {
    for switch in ["--detach HEAD~", "-c feature HEAD~"] {
        let f = Fixture::new();
        let (repo, worktree) = f.route();
        f.agent(&worktree, &format!("git commit -qm left --allow-empty; git switch -q {switch}; git commit -qm other --allow-empty"));
        f.round_trip(&repo, &worktree);
        assert_eq!(f.user("git log -1 --format=%s photofinish/1a"), "left");
    }
}

#[test]
fn what_git_cannot_hold_comes_back_from_the_vault() {
    let f = Fixture::new();
    f.user("echo key > .env; echo same > .env.same");
    let (repo, worktree) = f.seeded_route(&[".env*"]);
    f.agent(
        &worktree,
        "echo changed > .env; echo local > .env.local; chmod 600 .env.local; mkdir out; echo db > out/db
         dd if=/dev/zero of=huge bs=1 count=1 seek=60000000; cp huge b.txt; git init -q empty
         git init -q added; git -C added commit -qm inner --allow-empty; git add added
         git init -q nested; cd nested; mkdir build; echo x > build/x; git add -A; git commit -qm inner
         cd ../src; git init -q; git commit -qm hidden --allow-empty",
    );
    let snapshot = f.round_trip(&repo, &worktree);
    assert_eq!(snapshot.left_out, ["added", "b.txt", "empty", "huge", "nested"]);
    assert_eq!(f.change(&snapshot), "");
    assert_eq!(
        f.agent(&worktree, "git -C nested log --format=%s; git -C src log --format=%s"),
        "inner\nhidden"
    );
    assert_eq!(f.agent(&worktree, "find .env.local -perm 600"), ".env.local");
    assert!(!worktree.vault.join("files/.env.same").exists());
    assert_eq!(f.user("cat .env"), "key");
}

#[test]
fn dependency_and_build_folders_are_not_kept() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    f.agent(&worktree, "mkdir -p node_modules target out/env; touch node_modules/x target/x out/env/pyvenv.cfg out/db");
    f.agent(&worktree, "mkdir -p py/lib; echo '*' > py/.gitignore; touch py/pyvenv.cfg py/lib/x");
    repo.preserve(&worktree).unwrap();
    assert_eq!(f.sh(&worktree.vault, "find . -type f"), "./files/out/db");
}

#[test]
fn a_folder_deleted_by_hand_comes_back_with_its_latest_commit() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    f.agent(&worktree, "echo work > new; echo key > .env");
    let snapshot = repo.preserve(&worktree).unwrap();
    f.agent(&worktree, "git add new; git commit -qm later");
    let before = f.state(&worktree.path);
    std::fs::remove_dir_all(&worktree.path).unwrap();
    assert_eq!(repo.preserve(&worktree).unwrap(), snapshot);
    repo.restore_worktree(&worktree, &snapshot).unwrap();
    assert_eq!(f.state(&worktree.path), before);
}

#[test]
fn a_branch_that_the_user_made_since_is_left_alone() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    f.agent(&worktree, "git commit -qm work --allow-empty");
    let snapshot = repo.preserve(&worktree).unwrap();
    f.remove(&repo, &worktree).unwrap();
    f.user("git branch photofinish/1a");
    repo.restore_worktree(&worktree, &snapshot).unwrap();
    assert_eq!(
        f.agent(&worktree, "git log -1 --format=%s; git log -1 --format=%s photofinish/1a"),
        "work\nfirst"
    );
}

#[test]
fn the_locks_of_an_agent_killed_as_it_committed_stop_nothing() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    f.agent(&worktree, "echo work > b.txt; git commit -qam work; echo more > a.txt");
    f.user("cd .git; touch refs/heads/photofinish/1a.lock worktrees/1a/HEAD.lock worktrees/1a/index.lock");
    f.round_trip(&repo, &worktree);
    f.agent(&worktree, "git commit -qam more");
}
