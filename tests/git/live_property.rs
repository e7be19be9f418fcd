//! Whatever an agent does, the live diff comes to equal the snapshot's change.

use photofinish::model::{Body, Diff, LineKind, Snapshot};
use photofinish::workers::git::Repo;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::fixture::{Fixture, Live, summary};

const PATHS: &[&str] =
    &["a.txt", "b.txt", "c.txt", "src", "src/lib.txt", "src/new", "d/e/f", "d", "x.log", "out/f"];

/// `$p` and `$q` are paths, and `$n` a number. A step that cannot be done is part of the game.
const STEPS: &[&str] = &[
    "mkdir -p $(dirname $p); seq $n 20 > $p",
    "mkdir -p $(dirname $p); seq $n 20 > $p",
    "echo $n >> $p",
    "echo $n >> $p",
    r"printf '%s\r\n' $n >> $p",
    r"printf '\0%s' $n > $p",
    "rm -rf $p",
    "mv $p $q",
    "mv $p $q",
    "cp $p $q",
    "chmod +x $p",
    "rm -rf $p; ln -s nowhere$n $p",
    "git add -f $p",
    "git rm -r --cached $p",
    "git add -A; git commit -m $n",
    "git checkout main -- $p",
    "git reset --hard",
    "git stash -u",
    "echo $p >> .gitignore",
    "rm .gitignore",
];

fn step() -> impl Strategy<Value = String> {
    (select(STEPS), select(PATHS), select(PATHS), 1..6)
        .prop_map(|(step, p, q, n)| format!("p={p} q={q} n={n}; {step}"))
}

/// The snapshot's change by git's own account, in the form of `summary`.
fn expected(f: &Fixture, snapshot: &Snapshot) -> String {
    let listing = f.user(&format!("git diff -M --numstat -z {} {}", snapshot.fork, snapshot.tree));
    let (mut fields, mut rows) = (listing.split_terminator('\0'), Vec::new());
    while let Some(field) = fields.next() {
        let [added, removed, path] = field.split('\t').collect::<Vec<_>>()[..] else { panic!() };
        let path = if path.is_empty() { fields.nth(1).unwrap() } else { path };
        let count = |it: &str| it.parse().unwrap_or(0);
        rows.push((std::path::Path::new(path), count(added), count(removed)));
    }
    rows.sort();
    let rows =
        rows.iter().map(|(path, added, removed)| format!("{} +{added} -{removed}", path.display()));
    rows.collect::<Vec<_>>().join(", ")
}

/// Whether each line that the diff shows as present is that line of the snapshot's file.
fn lines_match(repo: &Repo, snapshot: &Snapshot, diff: &Diff) -> bool {
    diff.files.iter().all(|file| {
        let Body::Hunks(hunks) = &file.body else { return true };
        let bytes = repo.read(&snapshot.commit, &file.path).unwrap().unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        hunks.iter().all(|hunk| {
            let mut real = text.lines().skip(hunk.new_start.saturating_sub(1) as usize);
            let mut shown = hunk.lines.iter().filter(|line| line.kind != LineKind::Removed);
            shown.all(|line| real.next() == Some(&line.text))
        })
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 12,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn the_live_diff_is_the_snapshots(
        bursts in prop::collection::vec(prop::collection::vec(step(), 1..4), 10),
        autocrlf in select(&["false", "input"][..]),
    ) {
        let f = Fixture::new();
        f.user(&format!("git config core.autocrlf {autocrlf}"));
        let (repo, worktree) = f.route();
        let mut live = Live::of(&repo, &worktree);
        for burst in bursts {
            f.agent(&worktree, &format!("set +e\n{}\ntrue", burst.join("\n")));
            let snapshot = repo.snapshot(&worktree).unwrap();
            let wanted = expected(&f, &snapshot);
            live.until(&format!("{wanted}` after `{burst:?}"), |diff| {
                summary(diff) == wanted && diff.stat == snapshot.stat && lines_match(&repo, &snapshot, diff)
            });
        }
    }
}
