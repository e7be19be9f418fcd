//! The live diff: what it shows, when it speaks, and what it costs.

use std::sync::mpsc::TryRecvError;

use photofinish::model::{Body, Change, DiffLine, LineKind};

use crate::fixture::{Fixture, Live, summary};

#[test]
fn edits_show_as_hunks_and_notes() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    let mut live = Live::of(&repo, &worktree);
    f.agent(
        &worktree,
        r"mv a.txt moved; printf 'ten\r\n' >> moved; chmod +x b.txt; printf '\0' > bin",
    );
    let files = &live.shows("b.txt +0 -0, bin +0 -0, moved +1 -0").files;
    assert_eq!(files[0].body, Body::Note("mode 644 → 755".into()));
    assert_eq!(files[2].change, Change::Renamed { from: "a.txt".into() });
    let Body::Hunks(hunks) = &files[2].body else { panic!("no hunks") };
    assert_eq!((hunks[0].old_start, hunks[0].lines.len()), (7, 4));
    assert_eq!(hunks[0].lines[3], DiffLine { kind: LineKind::Added, text: "ten".into() });
    assert_eq!(files[1].body, Body::Note("binary, 1 B".into()));
}

#[test]
fn it_speaks_when_bytes_change_and_only_then() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    f.agent(&worktree, r"printf '\0a' > bin");
    let mut live = Live::of(&repo, &worktree);
    let first = live.latest.clone();
    f.agent(&worktree, r"printf '\0b' > ~/next; mv ~/next bin");
    assert_eq!(*live.next(), first);

    f.agent(
        &worktree,
        "touch a.txt bin; echo x > x.log; mkdir empty; git add -A; git commit -qm work",
    );
    repo.preserve(&worktree).unwrap();
    f.agent(&worktree, "echo x > ~/next; mv ~/next marker");
    assert_eq!(summary(live.next()), "bin +0 -0, marker +1 -0");

    drop(live.watch);
    assert_eq!(live.reports.try_recv(), Err(TryRecvError::Disconnected));
}

#[test]
fn new_folders_ignore_rules_and_forced_files_are_followed() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    let mut live = Live::of(&repo, &worktree);
    for (script, shown) in [
        ("mkdir -p x/y out/in; echo 1 > x/y/f; echo 1 > out/in/f", "x/y/f +1 -0"),
        ("mv x z; mkdir x", "z/y/f +1 -0"),
        ("echo 2 >> z/y/f", "z/y/f +2 -0"),
        ("rm -r z; git add -f out", "out/in/f +1 -0"),
        ("echo 2 >> out/in/f", "out/in/f +2 -0"),
        ("git reset -q", ""),
        ("echo '*.log' > .gitignore", ".gitignore +0 -4, out/in/f +2 -0"),
        ("echo 3 >> out/in/f", ".gitignore +0 -4, out/in/f +3 -0"),
        ("echo out >> \"$(git rev-parse --git-path info/exclude)\"", ".gitignore +0 -4"),
    ] {
        f.agent(&worktree, script);
        live.shows(shown);
    }
}

#[test]
fn a_rebase_moves_the_fork() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    let mut live = Live::of(&repo, &worktree);
    f.user("echo theirs > b.txt; git commit -qam theirs");
    f.agent(
        &worktree,
        "echo 1 > mine; git add -A; git commit -qm mine; git rebase -q main; echo 2 >> mine",
    );
    live.shows("mine +2 -0");
}

#[test]
fn a_flood_is_counted_whole_and_shown_in_part() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    let mut live = Live::of(&repo, &worktree);
    f.agent(
        &worktree,
        "seq 30000 > 1-long; printf %09999d 0 > 2-wide; dd if=/dev/zero of=huge bs=1 count=1 seek=600000000
         for n in $(seq 10000); do echo x > f$n; done",
    );
    let diff = live.until("all", |diff| diff.stat.files == 10_002 && diff.stat.added == 40_001);
    assert_eq!(diff.files.len(), 1000);
    assert_eq!(diff.files[0].body, Body::Note("too many lines to show".into()));
    let Body::Hunks(hunks) = &diff.files[1].body else { panic!("no hunks") };
    assert_eq!(hunks[0].lines[0].text, "0".repeat(500) + "…");
    let notice = diff.notice.clone().unwrap();
    assert!(notice.contains("first 1000 of 10002 files") && notice.contains("huge"), "{notice}");

    f.agent(&worktree, "echo unshown >> f9999");
    live.until("one more line", |diff| diff.stat.added == 40_002);
    f.agent(&worktree, "rm f1");
    live.until("the next file", |diff| diff.stat.files == 10_001 && diff.files.len() == 1000);
}

#[test]
fn it_recovers_when_the_worktree_is_deleted_and_restored() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    f.agent(&worktree, "echo 1 > new");
    let snapshot = repo.snapshot(&worktree).unwrap();
    let mut live = Live::of(&repo, &worktree);
    f.remove(&repo, &worktree).unwrap();
    live.until("a notice", |diff| diff.notice.as_ref().is_some_and(|it| it.contains("is gone")));
    repo.restore_worktree(&worktree, &snapshot).unwrap();
    live.until("no notice", |diff| diff.notice.is_none());
    f.agent(&worktree, "echo 2 >> new");
    live.shows("new +2 -0");
}

#[test]
fn an_agents_commits_never_meet_our_lock() {
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    let mut live = Live::of(&repo, &worktree);
    std::thread::scope(|scope| {
        let script = "for n in $(seq 60); do echo $n >> new; git add -A; git commit -qm $n; done";
        let agent = scope.spawn(|| f.agent(&worktree, script));
        while !agent.is_finished() {
            repo.snapshot(&worktree).unwrap();
        }
    });
    live.shows("new +60 -0");
}

#[test]
fn an_edit_reads_neither_the_index_nor_the_other_files_and_stores_nothing() {
    let mut f = Fixture::new();
    let (_, worktree) = f.route();
    let objects = f.user("git count-objects");
    f.env = f.env.clone().with("GIT_TRACE", f.home.join("trace"));
    let mut live = Live::of(&f.repo(), &worktree);
    f.agent(&worktree, "rm ~/trace; echo 10 >> a.txt; echo new > src/new; rm b.txt");
    live.shows("a.txt +1 -0, b.txt +0 -1, src/new +1 -0");
    let trace = f.user("cat ~/trace");
    assert!(trace.contains("update-index") && !trace.contains("ls-files"), "{trace}");
    assert_eq!(f.user("git count-objects"), objects);
}

#[test]
#[cfg(target_os = "linux")]
fn routes_share_one_watcher_skip_ignored_folders_and_leave_no_watch() {
    use std::os::unix::fs::MetadataExt;

    // The descriptors through which this process watches a folder.
    let watchers = |folder: std::path::PathBuf| -> Vec<_> {
        let inode = format!(" ino:{:x} ", folder.metadata().unwrap().ino());
        let descriptors =
            std::fs::read_dir("/proc/self/fdinfo").unwrap().flatten().map(|it| it.path());
        descriptors
            .filter(|it| std::fs::read_to_string(it).is_ok_and(|it| it.contains(&inode)))
            .collect()
    };
    let f = Fixture::new();
    let (repo, one) = f.route();
    let other = f.plan("1b", &[]);
    repo.create_worktree(&other, &f.spares()).unwrap();
    f.agent(&one, "mkdir -p node_modules/p ~/outside; ln -s ~/outside link.log");
    let (mut first, second) = (Live::of(&repo, &one), Live::of(&repo, &other));
    f.agent(&one, "mkdir -p new/node_modules; echo x > new/f");
    first.shows("new/f +1 -0");

    assert_eq!(watchers(one.path.join("new")).len(), 1);
    assert_eq!(watchers(one.path.join("new")), watchers(other.path.join("src")));
    for ignored in ["link.log", "node_modules", "node_modules/p", "new/node_modules"] {
        assert!(watchers(one.path.join(ignored)).is_empty(), "{ignored} is watched");
    }
    drop(second);
    assert!(watchers(other.path.join("src")).is_empty());
    f.agent(&one, "echo x >> new/f");
    first.shows("new/f +2 -0");
}

#[test]
fn neither_a_plain_edit_nor_a_read_starts_git_and_a_converted_file_still_goes_through_it() {
    let mut f = Fixture::new();
    f.user(
        "echo '*.up filter=up' > .gitattributes; git config filter.up.clean 'tr a-z A-Z'
         echo OLD > x.up; git add -A; git commit -qm filter",
    );
    let trace = f.home.join("trace");
    f.env = f.env.clone().with("GIT_TRACE", &trace);
    let (repo, worktree) = f.route();
    let mut live = Live::of(&repo, &worktree);
    let calls = || std::fs::read_to_string(&trace).unwrap().lines().count();
    let before = calls();
    for (script, shown) in [
        ("echo 10 >> a.txt", "a.txt +1 -0"),
        // Events come in order, so once the edit shows, git would have been asked about the read.
        ("cat x.up; echo 11 >> a.txt", "a.txt +2 -0"),
        ("echo new > ~/next; mv ~/next src/lib.txt", "a.txt +2 -0, src/lib.txt +1 -1"),
        ("seq 9 > a.txt", "src/lib.txt +1 -1"),
    ] {
        f.agent(&worktree, script);
        live.shows(shown);
    }
    assert_eq!(calls(), before);

    f.agent(&worktree, r"printf 'old\nnew\n' > x.up");
    let Body::Hunks(hunks) = &live.shows("src/lib.txt +1 -1, x.up +1 -0").files[1].body else {
        panic!("no hunks")
    };
    assert_eq!(hunks[0].lines[1].text, "NEW");
}
