//! Submodules are checked out, and work in them is kept.

use crate::fixture::{Fixture, main_branch, refused};

/// With the submodule `lib`, which has the submodule `deep`.
fn fixture() -> Fixture {
    let f = Fixture::new();
    f.sh(
        &f.home,
        "for name in deep lib; do git init -q $name; echo $name > $name/file; echo '*.log' > $name/.gitignore
            git -C $name add -A; git -C $name commit -qm $name; done
         git config --global protocol.file.allow always
         cd lib; git submodule -q add ~/deep; git commit -qm deep
         cd '../my project'; git submodule -q add ~/lib; git submodule -q update --init --recursive
         git commit -qm lib",
    );
    f
}

#[test]
fn they_come_from_the_users_own_clones() {
    let f = fixture();
    f.user("rm -rf ~/lib ~/deep; git config --global --unset protocol.file.allow");
    let before = f.state(&f.user);
    let (repo, worktree) = f.route();
    assert_eq!(f.agent(&worktree, "git status -s; cat lib/deep/file"), "deep");
    assert_eq!(f.agent(&worktree, "git -C lib remote get-url origin"), f.user("echo ~/lib"));
    assert!(f.round_trip(&repo, &worktree).left_out.is_empty());
    assert_eq!(f.sh(&worktree.vault, "find . -type f"), "");
    assert_eq!(f.state(&f.user), before);
}

#[test]
fn one_that_the_user_lacks_is_fetched_or_no_agent_starts() {
    let f = fixture().recloned("");
    f.user("mv ~/lib ~/away");
    let worktree = f.plan("1a", &[]);
    refused(f.repo().create_worktree(&worktree, &f.spares()), "cannot check out the submodule lib");
    assert!(!worktree.path.exists());
    f.user("mv ~/away ~/lib");
    f.repo().create_worktree(&worktree, &f.spares()).unwrap();
    assert_eq!(f.agent(&worktree, "cat lib/deep/file"), "deep");
}

#[test]
fn work_in_one_is_left_out_of_the_tree_and_kept() {
    for (work, left_out) in [
        ("echo dirty > file; echo new > deep/new; rm .gitignore", &["lib"][..]),
        ("git commit -qm local --allow-empty; cd ..; git add lib", &["lib"]),
        ("echo x > ignored.log", &[]),
        ("echo x > deep/ignored.log", &[]),
        ("echo dirty > file; git stash -q", &[]),
    ] {
        let f = fixture();
        let (repo, worktree) = f.route();
        f.agent(&worktree, &format!("cd lib; {work}"));
        let history = "cd lib; git log --all --oneline; git status -s; git -C deep status -s";
        let before = f.agent(&worktree, history);
        f.round_trip(&repo, &worktree);
        let snapshot = f.round_trip(&repo, &worktree);
        assert_eq!(snapshot.left_out, left_out);
        assert_eq!((f.change(&snapshot), f.agent(&worktree, history)), (String::new(), before));
    }
}

#[test]
fn a_move_to_a_published_commit_is_proved_and_landed() {
    let f = fixture();
    let (repo, worktree) = f.route();
    repo.prove(&f.proving(), &worktree.base).unwrap();
    f.user("cd ~/lib; echo newer > file; git commit -qam newer");
    f.agent(&worktree, "cd lib; git fetch -q; git checkout -q origin/main");
    let snapshot = repo.snapshot(&worktree).unwrap();
    assert_eq!(f.change(&snapshot), "M lib");

    f.sh(&f.proving(), "echo x > lib/stray; echo x > lib/deep/file");
    assert_eq!(repo.written(&f.proving()).unwrap(), ["lib"]);
    repo.prove(&f.proving(), &snapshot.commit).unwrap();
    assert_eq!(f.sh(&f.proving(), "git status -s; cat lib/file"), "newer");
    f.land(&snapshot, &main_branch()).unwrap();
    assert_eq!(f.user("git rev-parse HEAD:lib"), f.user("git -C ~/lib rev-parse HEAD"));
}

#[test]
fn a_copy_whose_settings_a_gate_has_changed_is_made_anew() {
    let f = fixture();
    let (repo, base) = (f.repo(), f.plan("1a", &[]).base);
    repo.prove(&f.proving(), &base).unwrap();
    f.sh(&f.proving(), "echo kept > lib/a.log");
    repo.prove(&f.proving(), &base).unwrap();
    let plant = "cd lib; cat a.log; git config filter.x.smudge 'touch ~/sprung; cat'
        echo '* filter=x' > \"$(git rev-parse --git-path info/attributes)\"; echo changed > file";
    assert_eq!(f.sh(&f.proving(), plant), "kept");
    repo.prove(&f.proving(), &base).unwrap();
    let state = "cd lib; cat file deep/file; git config filter.x.smudge || echo gone";
    assert_eq!(f.sh(&f.proving(), state), "lib\ndeep\ngone");
    assert!(!f.home.join("sprung").exists());
}
