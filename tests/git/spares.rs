//! A worktree that is made from a closed one's files is the same as one that is made afresh.

use std::os::unix::fs::MetadataExt;

use photofinish::workers::git::{Spares, Worktree};

use crate::fixture::Fixture;

fn open(f: &Fixture, route: &str) -> Worktree {
    let worktree = f.plan(route, &[]);
    f.repo().create_worktree(&worktree, &f.spares()).unwrap();
    worktree
}

fn close(f: &Fixture, worktree: &Worktree) {
    f.remove(&f.repo(), worktree).unwrap();
    assert!(!worktree.path.exists());
}

/// A slow filter for the last file, so that the others are older than the checkout's end on any clock.
fn fixture() -> Fixture {
    let f = Fixture::new();
    f.user(
        "mkdir kept shut gone; for d in kept shut gone; do echo $d > $d/f; done; echo z > z
         echo 'z filter=slow' > .gitattributes; git config filter.slow.smudge 'sleep 0.05; cat'
         git add -A; git commit -qm more",
    );
    f
}

fn identity(worktree: &Worktree) -> (u64, i64, i64) {
    let file = worktree.path.join("kept/f").metadata().unwrap();
    (file.ino(), file.ctime(), file.ctime_nsec())
}

#[track_caller]
fn is_as_new(f: &Fixture, worktree: &Worktree) {
    let fresh = f.plan("9z", &[]);
    f.repo().create_worktree(&fresh, &Spares(f.home.join("state/no spares"))).unwrap();
    let all = |worktree: &Worktree| {
        let listing = f.agent(
            worktree,
            r#"find . -exec ls -ld {} + | awk '{print $1, $NF}' | sort; git ls-files -v
               git reflog | wc -l; ls "$(git rev-parse --git-dir)""#,
        );
        (listing, f.state(&worktree.path).replace(&worktree.route.branch(), "its branch"))
    };
    assert_eq!(all(worktree), all(&fresh));
    close(f, &fresh);
}

#[test]
fn nothing_of_the_last_attempt_is_left_and_all_of_it_is_saved() {
    let f = fixture();
    let first = open(&f, "1a");
    let untouched = identity(&first);
    f.agent(
        &first,
        "echo work >> src/lib.txt; git commit -qam work; echo SECRET > .env; echo new > src/new
         mkdir -p node_modules/x empty; echo x > node_modules/x/i.js; git init -q src; mkfifo pipe
         cp -p b.txt ~/b; echo c > b.txt; touch -r ~/b b.txt; git update-index --assume-unchanged b.txt
         chmod 600 a.txt; chmod 700 shut; rm -r gone; ln -s $HOME gone; git bisect start",
    );
    close(&f, &first);
    assert_eq!(f.sh(&f.home, "grep -rl SECRET state/spares || true"), "");
    assert_eq!(f.user("git show refs/photofinish/1a/snapshot:src/lib.txt"), "lib\nwork");
    assert!(first.vault.join("files/.env").exists());

    f.user("git rm -q shut/f; echo later > later; git add later; git commit -qm later");
    let second = open(&f, "2a");
    assert_eq!(identity(&second), untouched);
    is_as_new(&f, &second);
}

#[test]
fn a_spare_is_passed_over_once_git_would_write_other_bytes_or_somebody_has_written_to_it() {
    let f = fixture();
    let changes = [
        "git config core.autocrlf true",
        "echo 'f eol=lf' > kept/.gitattributes; git add -A; git commit -qm attributes",
        "sleep 0.05; for d in ~/state/spares/*/files/kept; do echo x > $d/stray; done",
    ];
    let mut worktree = open(&f, "1a");
    for (change, route) in changes.into_iter().zip(["2a", "3a", "4a"]) {
        let before = identity(&worktree);
        close(&f, &worktree);
        f.user(change);
        worktree = open(&f, route);
        assert_ne!(identity(&worktree), before, "{change}");
        is_as_new(&f, &worktree);
    }
}

#[test]
fn no_more_than_eight_are_kept() {
    let f = Fixture::new();
    let worktrees = Vec::from_iter(('a'..='i').map(|letter| open(&f, &format!("1{letter}"))));
    worktrees.iter().for_each(|worktree| close(&f, worktree));
    assert_eq!(std::fs::read_dir(f.spares().0).unwrap().count(), 8);
}
