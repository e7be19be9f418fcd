//! A landing makes one commit on the destination, or changes nothing.

use photofinish::model::Destination;

use crate::fixture::{Fixture, main_branch, refused};

const WORK: &str = "echo work > b.txt; git commit -qam one; mkdir new; echo work > new/file";

#[test]
fn one_commit_lands_and_unrelated_edits_stay() {
    let f = Fixture::new();
    let (repo, snapshot) = f.attempt(WORK);
    f.user(
        "echo mine >> a.txt; echo mine > src/lib.txt; git add src; mkdir new; echo mine > new/mine",
    );
    f.user("git config merge.autoStash true; git config merge.ff false; git config commit.cleanup strip");
    f.user("git config branch.main.mergeOptions '--squash --no-commit'");
    let [parent, commit] = f.commit(&snapshot, &main_branch()).unwrap();
    repo.advance(&main_branch(), &parent, &commit).unwrap();
    repo.advance(&main_branch(), &parent, &commit).unwrap();
    assert_eq!(f.user("git log --format=%an:%B"), "Test:Land it\n\n# A heading\n\nTest:first");
    assert_eq!(f.user("git rev-parse HEAD^{tree}"), snapshot.tree.as_str());
    assert_eq!(f.user("git status -s"), " M a.txt\nM  src/lib.txt\n?? new/mine");
}

#[test]
fn overlap_is_refused_by_name_early_and_late() {
    for (mine, name) in [
        ("echo mine > b.txt", "b.txt"),
        ("echo mine > b.txt; git add b.txt", "b.txt"),
        ("rm b.txt", "b.txt"),
        ("mkdir new; echo mine > new/file", "new/file"),
        ("echo mine > new", "new"),
        ("mkdir node_modules; echo mine > node_modules/x", "node_modules"),
        ("mkdir out; echo mine > out/forced", "out/forced"),
    ] {
        let f = Fixture::new();
        let forced = "ln -s /nowhere node_modules; mkdir out; echo x > out/forced; git add -f node_modules out";
        let (repo, snapshot) = f.attempt(&format!("{WORK}; {forced}"));
        let [parent, commit] = f.commit(&snapshot, &main_branch()).unwrap();
        f.user(mine);
        let before = f.state(&f.user);
        let problem = refused(repo.check_landing(&snapshot, &main_branch()), &format!(": {name}"));
        assert!(problem.hint.unwrap().contains("--branch"));
        refused(repo.advance(&main_branch(), &parent, &commit), &format!(": {name}"));
        f.land(&snapshot, &Destination::NewBranch("fix".into())).unwrap();
        assert_eq!(f.state(&f.user), before);
        assert_eq!(f.user("git rev-parse fix^{tree}"), snapshot.tree.as_str());
    }
}

#[test]
fn an_operation_of_the_users_is_refused_and_left_running() {
    for (command, name) in [
        ("git merge side", "merge"),
        ("git rebase side", "rebase"),
        ("git cherry-pick side", "cherry-pick"),
        ("git bisect start", "bisect"),
        ("git merge --squash side", "conflict"),
    ] {
        let f = Fixture::new();
        let (_, snapshot) = f.attempt(WORK);
        f.user("git switch -qc side; echo side > a.txt; git commit -qam side; git switch -q main");
        f.user(&format!("echo main > a.txt; git commit -qam main; {command} || true"));
        let before = f.user("git status");
        refused(f.land(&snapshot, &main_branch()), &format!("in the middle of a {name}"));
        assert_eq!(f.user("git status"), before);
    }
}

#[test]
fn the_target_may_be_checked_out_elsewhere_or_nowhere() {
    for elsewhere in [true, false] {
        let f = Fixture::new();
        let (_, snapshot) = f.attempt(WORK);
        f.user("git switch -qc side; echo mine > b.txt");
        if elsewhere {
            f.user("git worktree add -q ../linked main");
        }
        let before = f.state(&f.user);
        let commit = f.land(&snapshot, &main_branch()).unwrap();
        assert_eq!((f.state(&f.user), f.user("git rev-parse main")), (before, commit.to_string()));
        if elsewhere {
            assert_eq!(f.user("cd ../linked; git status -s; cat b.txt"), "work");
        }
    }
}

#[test]
fn a_target_that_moved_is_merged_and_a_conflict_is_named() {
    let f = Fixture::new();
    let (repo, snapshot) = f.attempt("echo 10 >> a.txt; echo work > b.txt");
    f.user("git mv a.txt moved.txt; echo theirs > b.txt; git commit -qam theirs");
    refused(f.land(&snapshot, &main_branch()), "conflicts with newer commits in b.txt");

    f.user("echo b > b.txt; git commit -qam undo");
    let [parent, commit] = f.commit(&snapshot, &main_branch()).unwrap();
    assert_eq!(f.sh(&f.proving(), "tail -n 1 moved.txt"), "10");
    f.user("git commit -qm again --allow-empty");
    refused(repo.advance(&main_branch(), &parent, &commit), "main moved");

    f.land(&snapshot, &main_branch()).unwrap();
    assert_eq!(f.user("git status -s; tail -n 1 moved.txt; cat b.txt"), "10\nwork");
    refused(f.land(&snapshot, &main_branch()), "nothing to land");
}

#[test]
fn the_commit_obeys_the_users_hooks_and_signing() {
    let f = Fixture::new();
    let (repo, snapshot) = f.attempt(WORK);
    f.user("mkdir out; git config core.hooksPath out; printf '#!/bin/sh\necho lint failed; exit 1' > out/pre-commit; chmod +x out/*");
    refused(f.land(&snapshot, &main_branch()), "lint failed");
    assert_eq!(f.user("git log --format=%s; git status -s"), "first");

    f.user("printf '#!/bin/sh\necho formatted > b.txt; git add b.txt' > out/pre-commit");
    f.user(r#"printf '%s\n' '#!/bin/sh' 'cat >/dev/null; printf "\n[GNUPG:] SIG_CREATED \n" >&2; echo signed' > ~/sign
        chmod +x ~/sign; git config gpg.program ~/sign; git config commit.gpgSign true"#);
    f.land(&snapshot, &main_branch()).unwrap();
    assert_ne!(repo.head(&f.proving()).unwrap().1, snapshot.tree);
    assert_eq!(
        f.user("cat b.txt; git cat-file commit HEAD | grep gpgsig"),
        "formatted\ngpgsig signed"
    );
}

#[test]
fn what_cannot_work_is_refused_before_anything_starts() {
    let f = Fixture::new();
    let (repo, snapshot) = f.attempt(WORK);
    let check = |name: &str| repo.check_landing(&snapshot, &Destination::NewBranch(name.into()));
    for taken in ["main", "main/fix", "photofinish"] {
        refused(check(taken), "already exists");
    }
    for invalid in ["", "a b", "-f", "HEAD", "a..b", "@{-1}"] {
        refused(check(invalid), "not a valid branch name");
    }
    refused(repo.check_landing(&snapshot, &Destination::Target("gone".into())), "is gone");
    f.user("rm ~/.gitconfig");
    assert!(refused(check("fix"), "who you are").hint.unwrap().contains("user.email"));
}

#[test]
fn files_move_back_if_the_ref_cannot_move() {
    let f = Fixture::new();
    let (repo, snapshot) = f.attempt(WORK);
    let [parent, commit] = f.commit(&snapshot, &main_branch()).unwrap();
    f.user("echo mine >> a.txt; touch .git/refs/heads/main.lock");
    let before = f.state(&f.user);
    refused(repo.advance(&main_branch(), &parent, &commit), "main.lock");
    assert_eq!(f.state(&f.user), before);
}

#[test]
fn files_move_back_if_git_dies_among_them() {
    let f = Fixture::new();
    let reshape =
        "rm -r src a.txt; echo file > src; mkdir a.txt; ln -s x a.txt/link; echo z > z.last";
    let (repo, snapshot) = f.attempt(&format!("{WORK}; {reshape}"));
    let [parent, commit] = f.commit(&snapshot, &main_branch()).unwrap();
    f.user("echo mine > mine; git add mine; echo '*.last filter=fatal' > .git/info/attributes");
    f.user("git config filter.fatal.smudge 'kill -9 $PPID'");
    let before = f.state(&f.user);
    refused(f.repo().advance(&main_branch(), &parent, &commit), "SIGKILL");
    assert_eq!(f.state(&f.user), before);

    f.user("git config --remove-section filter.fatal");
    repo.advance(&main_branch(), &parent, &commit).unwrap();
    assert_eq!(f.user("git status -s; git rev-parse HEAD"), format!("A  mine\n{commit}"));
}
