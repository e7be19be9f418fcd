//! Each kind of repository, and awkward kinds of file, go from a worktree to a landed commit.

use crate::fixture::{Fixture, Live, main_branch};

/// Watches, saves, restores, proves and lands what `work` does, which must show as `shown`.
fn whole_life(f: &Fixture, work: &str, shown: &str) {
    let (repo, worktree) = f.route();
    assert_eq!(f.agent(&worktree, "git status -s"), "");
    let mut live = Live::of(&repo, &worktree);
    live.shows("");
    f.agent(&worktree, work);
    let stat = live.shows(shown).stat;
    drop(live);

    let snapshot = repo.preserve(&worktree).unwrap();
    assert_eq!(snapshot.stat, stat);
    let gits_own = f.agent(&worktree, "git add -A --sparse; git write-tree");
    assert_eq!(snapshot.tree.as_str(), gits_own);
    assert_eq!(f.round_trip(&repo, &worktree).tree, snapshot.tree);

    std::fs::write(f.home.join("patch"), repo.patch(&snapshot.fork, &snapshot.commit).unwrap())
        .unwrap();
    let apply = "export GIT_INDEX_FILE=~/index; git read-tree HEAD; git apply --cached ~/patch; git write-tree";
    assert_eq!(f.user(apply), gits_own);

    repo.prove(&f.proving(), &snapshot.commit).unwrap();
    assert!(repo.written(&f.proving()).unwrap().is_empty());
    f.user("git commit -qm moved --allow-empty");
    f.land(&snapshot, &main_branch()).unwrap();
    assert_eq!(f.user("git status -s; git rev-parse HEAD^{tree}"), gits_own);
}

fn plain_life(f: &Fixture) {
    whole_life(
        f,
        "echo 10 >> a.txt; git commit -qam work; echo new > new",
        "a.txt +1 -0, new +1 -0",
    );
}

#[test]
fn sha256() {
    plain_life(&Fixture::with_format("--object-format=sha256"));
}

#[test]
fn reftable() {
    if Fixture::empty().has("git 2.45 or later", "git init --ref-format=reftable probe") {
        plain_life(&Fixture::with_format("--ref-format=reftable"));
    }
}

#[test]
fn a_separate_git_folder() {
    plain_life(&Fixture::with_format("--separate-git-dir ../elsewhere"));
}

#[test]
fn a_shallow_clone() {
    let f = Fixture::new();
    f.user("git commit -qm second --allow-empty");
    plain_life(&f.recloned("--depth 1"));
}

#[test]
fn partial_clones_fetch_what_they_lack() {
    for filter in ["blob:none", "tree:0"] {
        let f = Fixture::new();
        f.user("echo newer > src/lib.txt; git commit -qam second");
        let f = f.recloned(&format!("--filter={filter}"));
        f.user("git config extensions.partialClone origin");
        let repo = f.repo();
        let old = repo.start(Some("HEAD~")).unwrap().commit;
        assert_eq!(repo.read(&old, "src/lib.txt").unwrap().unwrap(), b"lib\n");
        plain_life(&f);
    }
}

#[test]
fn a_sparse_checkout_with_work_outside_its_cone() {
    let f = Fixture::new();
    f.user(
        "mkdir far; echo far > far/absent; echo far > far/edited; git add -A; git commit -qm far",
    );
    let f = f.recloned("--filter=blob:none --sparse");
    f.user("git sparse-checkout set --sparse-index src");
    let work = "test ! -e far; rm b.txt; mkdir far; echo x > far/edited; echo new > far/new";
    whole_life(&f, work, "b.txt +0 -1, far/edited +1 -1, far/new +1 -0");
    assert_eq!(f.sh(&f.proving(), "ls far"), "edited\nnew");
}

#[test]
fn crlf_and_a_filter() {
    let f = Fixture::new();
    f.user(
        r"printf 'kept\r\n' > dos.txt; git add -A; git commit -qm dos; git config core.autocrlf true
        git config filter.shout.smudge 'tr a-z A-Z'; git config filter.shout.clean 'tr A-Z a-z'
        echo '*.loud filter=shout -text' > .gitattributes; echo ONE > x.loud; git add -A; git commit -qm loud",
    );
    let work =
        r"printf '10\r\n' >> a.txt; printf 'too\r\n' >> dos.txt; echo TWO >> x.loud; touch b.txt";
    whole_life(&f, work, "a.txt +1 -0, dos.txt +1 -0, x.loud +1 -0");
}

#[test]
fn settings_with_odd_bytes_includes_and_a_worktrees_own() {
    let f = Fixture::new();
    f.user(
        r##"git config extensions.worktreeConfig true; git config --global include.path more
        git config --file ~/more 'filter.a.B\"c.clean' "$(printf 'true "#;\\"" &&\n\ttr A-Z a-z ')"
        git config --worktree 'filter.a.B\"c.smudge' 'tr a-z A-Z'
        echo '*.loud filter=a.B\"c' > .gitattributes; echo ONE > x.loud; git add -A; git commit -qm loud"##,
    );
    whole_life(&f, "grep ONE x.loud; echo TWO >> x.loud", "x.loud +1 -0");
    assert_eq!(f.user("git show HEAD:x.loud; cat x.loud"), "one\ntwo\nONE\nTWO");
}

#[test]
fn lfs() {
    let f = Fixture::new();
    if f.has("git-lfs", "git lfs install") {
        f.user("git lfs track '*.bin'; echo one > x.bin; git add -A; git commit -qm lfs");
        let work = "grep one x.bin; echo three > x.bin; dd if=/dev/zero of=huge.bin bs=1 count=1 seek=53000000";
        whole_life(&f, work, "huge.bin +3 -0, x.bin +2 -2");
        assert_eq!(f.user("cat x.bin"), "three");
    }
}

#[test]
fn odd_names_renames_modes_links_and_binaries() {
    let work = r#"mv a.txt 'é moved'; chmod +x b.txt; ln -s b.txt link; printf '\0\1' > binary
        echo 1 > ':(top)*'; echo 2 > ./-n; echo 3 > "$(printf 'new\nline')""#;
    let shown = "-n +1 -0, :(top)* +1 -0, b.txt +0 -0, binary +0 -0, link +1 -0, new\nline +1 -0, é moved +0 -0";
    whole_life(&Fixture::new(), work, shown);
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8() {
    whole_life(&Fixture::new(), r#"echo x > "$(printf 'caf\351')""#, "caf\u{fffd} +1 -0");
}
