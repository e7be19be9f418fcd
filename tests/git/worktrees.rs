//! Creating and removing a route's worktree, without touching what is the user's.

use photofinish::workers::git::Repo;

use crate::fixture::{Fixture, refused};

const TRACES: &str =
    "git for-each-ref --format='%(refname)'; git worktree list | wc -l | tr -d ' '";

#[test]
fn many_routes_start_and_end_at_once_and_twice() {
    let f = Fixture::new();
    f.user("git config branch.autoSetupMerge always");
    let (repo, config) = (f.repo(), f.user("cat .git/config"));
    std::thread::scope(|scope| {
        for letter in 'a'..='h' {
            let (f, repo, worktree) = (&f, &repo, f.plan(&format!("1{letter}"), &[]));
            scope.spawn(move || {
                repo.create_worktree(&worktree, &f.spares()).unwrap();
                assert_eq!(
                    f.agent(&worktree, "git status -sb"),
                    format!("## photofinish/1{letter}")
                );
                f.agent(&worktree, "echo work > new.txt");
                repo.create_worktree(&worktree, &f.spares()).unwrap();
                let snapshot = repo.preserve(&worktree).unwrap();
                assert_eq!(f.change(&snapshot), "A new.txt");
                f.remove(repo, &worktree).unwrap();
                f.remove(repo, &worktree).unwrap();
                assert_eq!(repo.preserve(&worktree).unwrap(), snapshot);
            });
        }
    });
    assert_eq!(
        f.user("git branch; git worktree list | sed 1d; ls -A ../state/worktrees"),
        "* main"
    );
    assert_eq!(f.user("cat .git/config"), config);
}

#[test]
fn a_failed_checkout_is_rolled_back_whole() {
    let f = Fixture::new();
    f.user("echo 'b.txt filter=bad' > .gitattributes; git add -A; git commit -qm filter");
    let worktree = f.plan("1a", &[]);
    f.user("git config filter.bad.smudge false; git config filter.bad.required true");
    refused(f.repo().create_worktree(&worktree, &f.spares()), "smudge filter bad failed");
    assert_eq!(f.user(TRACES), "refs/heads/main\n1");
    assert!(!worktree.path.exists());
}

#[test]
fn a_checkout_that_a_crash_left_half_made_is_made_again() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    f.agent(
        &worktree,
        "rm a.txt; git worktree lock --reason 'photofinish is preparing this checkout' .",
    );
    refused(repo.snapshot(&worktree), "it has no worktree");
    repo.create_worktree(&worktree, &f.spares()).unwrap();
    assert_eq!(f.agent(&worktree, "git status -sb"), "## photofinish/1a");
}

#[test]
fn a_branch_or_folder_that_is_not_ours_is_never_taken_or_removed() {
    let f = Fixture::new();
    let (repo, worktree) = (f.repo(), f.plan("1a", &[]));
    f.user("git branch photofinish/1a");
    refused(repo.create_worktree(&worktree, &f.spares()), "photofinish/1a already exists");
    f.remove(&repo, &worktree).unwrap();
    assert_eq!(f.user(TRACES), "refs/heads/main\nrefs/heads/photofinish/1a\n1");

    let other = f.plan("1b", &[]);
    f.user("mkdir -p ../state/worktrees/1b; echo mine > ../state/worktrees/1b/notes");
    refused(repo.create_worktree(&other, &f.spares()), "no worktree of this repository");
    refused(f.remove(&repo, &other), "no worktree of this repository");
    refused(repo.remove_checkout(&f.home), "not ours to remove");
    assert_eq!(f.agent(&other, "cat notes"), "mine");
}

#[test]
fn a_branch_that_the_user_took_and_their_own_worktrees_stay() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    f.agent(&worktree, "git switch -q --detach");
    f.user("git switch -q photofinish/1a; git worktree add -q --detach ../unplugged; mv ../unplugged ../away");
    f.remove(&repo, &worktree).unwrap();
    assert_eq!(f.user("git status -sb; ls .git/worktrees"), "## photofinish/1a\nunplugged");

    f.user("git commit -qm mine --allow-empty; git switch -q main");
    f.remove(&repo, &worktree).unwrap();
    assert_eq!(f.user("git log -1 --format=%s photofinish/1a"), "mine");
}

#[test]
fn removal_takes_links_and_read_only_folders_but_no_target() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    f.agent(
        &worktree,
        r#"ln -s "$HOME/my project/src" link; ln -s "$HOME/my project" node_modules"#,
    );
    f.agent(&worktree, "mkdir -p target/deep; touch target/deep/x; chmod -R a-w target");
    let before = f.state(&f.user);
    f.remove(&repo, &worktree).unwrap();
    assert!(!worktree.path.exists());
    assert_eq!(f.state(&f.user), before);
}

#[test]
fn removal_saves_late_writes_and_stops_if_it_cannot() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    repo.preserve(&worktree).unwrap();
    f.agent(&worktree, "echo late > late.txt; echo 'late.txt filter=bad' > .gitattributes");
    f.user("git config filter.bad.clean false; git config filter.bad.required true");
    refused(f.remove(&f.repo(), &worktree), "cannot save the work of 1a");
    assert_eq!(f.agent(&worktree, "cat late.txt"), "late");

    f.user("git config --remove-section filter.bad");
    f.remove(&repo, &worktree).unwrap();
    assert_eq!(f.user("git show refs/photofinish/1a/snapshot:late.txt"), "late");
}

#[test]
fn routes_outlive_the_checkout_that_started_them() {
    let f = Fixture::new();
    f.user("git worktree add -q --detach ../linked; echo key > .env");
    let worktree = f.plan("1a", &[".env"]);
    let repo = Repo::at(&f.home.join("linked"), f.repo().common_dir(), f.env.clone());
    f.user("git worktree remove ../linked");
    repo.create_worktree(&worktree, &f.spares()).unwrap();
    f.agent(&worktree, "echo work > new.txt");
    let snapshot = f.round_trip(&repo, &worktree);
    let (to, path) = (crate::fixture::main_branch(), f.proving());
    let parent = repo.check_landing(&snapshot, &to).unwrap();
    repo.stage_landing(&path, &parent, &snapshot).unwrap();
    assert!(
        repo.commit_launch(&path, &f.user.join("b.txt"))
            .unwrap()
            .command()
            .output()
            .unwrap()
            .status
            .success()
    );
    repo.advance(&to, &parent, &repo.head(&path).unwrap().0).unwrap();
    assert_eq!(f.user("cat new.txt"), "work");
}

#[test]
fn locks_that_a_killed_git_left_long_ago_stop_no_start_and_no_removal() {
    let f = Fixture::new();
    f.user("cd .git/refs/heads; mkdir photofinish; touch -t 202001010000 photofinish/1a.lock");
    let (repo, worktree) = f.route();
    f.user("git pack-refs --all; touch -t 202001010000 .git/packed-refs.lock .git/packed-refs.new");
    f.remove(&repo, &worktree).unwrap();
    assert_eq!(f.user("git branch; ls .git | grep packed"), "* main\npacked-refs");
}

#[test]
#[cfg(target_os = "linux")]
fn a_lock_stays_however_old_it_is_while_a_process_may_hold_it() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    f.user("git pack-refs --all; touch -t 202001010000 .git/packed-refs.lock");
    let lock = f.user.join(".git/packed-refs.lock");
    let held = std::fs::File::open(&lock).unwrap();
    refused(f.remove(&repo, &worktree), "packed-refs.lock is in the way, and process");
    assert!(lock.exists());
    drop(held);
    f.remove(&repo, &worktree).unwrap();
    assert!(!lock.exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_git_that_has_closed_its_lock_is_known_for_its_owner() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::Stdio;

    use photofinish::workers::process::{Launch, census};

    let f = Fixture::new();
    let reader = ["-c", "core.quotePath=false", "cat-file", "--batch"];
    let editors = Launch::new("git", &f.user, f.env.clone()).args(reader);
    let mut editors = editors.command().stdin(Stdio::piped()).spawn().unwrap();
    let launch = Launch::new("git", &f.user, f.env.clone()).args(["update-ref", "--stdin"]);
    let mut git = launch.command().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    git.stdin.as_ref().unwrap().write_all(b"start\ncreate refs/heads/new HEAD\nprepare\n").unwrap();
    let mut said = BufReader::new(git.stdout.take().unwrap()).lines();
    assert_eq!(said.nth(1).unwrap().unwrap(), "prepare: ok");
    let lock = f.user.join(".git/refs/heads/new.lock");
    let owner = |place: &str| census::possible_owner(&lock, &[f.home.join(place)]);
    assert_eq!(
        (owner("my project"), owner("another")),
        (Some(format!("process {}", git.id())), None)
    );
    git.kill().and_then(|()| git.wait()).unwrap();
    assert!(lock.exists() && owner("my project").is_none());
    editors.kill().and_then(|()| editors.wait()).unwrap();
}
