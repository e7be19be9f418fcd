//! Our git calls run the user's programs and none of an agent's, and the user hears of changes.

use crate::support::{Scratch, have, read, write};
use crate::{GATE, RIGHT, scratch};

/// `trap NAME` prints the path of a program that leaves a mark when it is run. The agent's own git
/// calls come before any is armed.
const PRELUDE: &str = r#"set -e
mkdir -p $SCRATCH/sprung $SCRATCH/traps
trap_() { printf '#!/bin/sh\ntouch %s\ncat\n' $SCRATCH/sprung/$1 > $SCRATCH/traps/$1; chmod +x $SCRATCH/traps/$1; echo $SCRATCH/traps/$1; }
common=$(git rev-parse --path-format=absolute --git-common-dir) own=$(git rev-parse --absolute-git-dir)
set_() { git config --file "$1" "$2" "$3"; }
"#;
const WAIT: &str = "until [ -e $SCRATCH/go ]; do sleep 0.05; done\n";
const ANSWER: &str = "\necho 42 > answer.txt";

/// A call of git that is under way while a setting changes may read it, as the manual says. So the
/// agent begins once the first diff is made, and writes its files after its settings.
fn release(s: &Scratch) {
    s.until_state("1a", "working");
    s.status();
    write(&s.path("go"), "");
}

fn sprung(s: &Scratch) -> Vec<String> {
    let marks = std::fs::read_dir(s.path("sprung")).unwrap();
    marks.map(|mark| mark.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn nothing_that_an_agent_sets_up_is_run_from_snapshot_to_landing() {
    let script = r#"
        git clone -q $SCRATCH/repo $SCRATCH/decoy
        set_ $own/modules/inner/config filter.inner.clean $(trap_ submodule)
        set_ $own/modules/inner/config core.fsmonitor $(trap_ submodule-monitor)
        set_ $common/config extensions.worktreeConfig true
        set_ $own/config.worktree filter.own.clean $(trap_ own)
        set_ ~/.gitconfig filter.global.process $(trap_ global)
        set_ $SCRATCH/included filter.included.clean $(trap_ included)
        for key in filter.shared.clean filter.shared.smudge filter.a=b.clean filter.shout.clean \
            merge.shared.driver diff.shared.textconv diff.shared.command diff.external core.pager \
            core.fsmonitor gpg.program; do set_ $common/config $key $(trap_ $key); done
        set_ $common/config filter.shared.required true
        set_ $common/config pager.commit true
        for name in post-checkout post-commit post-merge reference-transaction post-index-change; do
            cp $(trap_ $name) $common/hooks
        done
        set_ $SCRATCH/decoy/.git/config filter.own.clean $(trap_ decoy)
        git init -q nested; git -C nested commit -q --allow-empty -m Start
        for name in shared own global included 'a=b'; do
            echo "$name" > "$name.txt"; echo "$name.txt filter=$name diff=shared" >> .gitattributes
        done
        echo secret > a.shout; printf 'first\n2\n3\n4\n5\n' > lines.txt
        echo 'lines.txt merge=shared' >> $common/info/attributes
        echo '* filter=inner' > inner/.gitattributes; echo 43 > inner/answer.txt
        echo "gitdir: $SCRATCH/decoy/.git" > .git
        cp $(trap_ relative) git; echo /git > .gitignore"#;
    let mut s = scratch(GATE, &[("sly", &[WAIT, PRELUDE, script, ANSWER].concat())]);
    s.git(&["clone", "--quiet", ".", "../inner"]);
    s.git(&["-c", "protocol.file.allow=always", "submodule", "--quiet", "add", "../inner"]);
    s.git(&["config", "filter.shout.clean", "tr a-z A-Z"]);
    s.git(&["config", "include.path", s.path("included").to_str().unwrap()]);
    s.write(".gitattributes", "*.shout filter=shout\n");
    s.write("lines.txt", "1\n2\n3\n4\n5\n");
    s.commit("Add more");
    // The target moves, so that the landing has a file to merge.
    s.write("lines.txt", "1\n2\n3\n4\nlast\n");
    s.commit("Move on");
    s.hook("pre-commit", "echo $0 > $SCRATCH/users-hook");
    s.env.insert("PATH".into(), [".:".as_ref(), s.env["PATH"].as_os_str()].into_iter().collect());

    s.start("sly", &["--base", "HEAD~"]);
    release(&s);
    s.wait("1");
    assert!(s.ok(&["diff", "1a"]).contains("+SECRET"), "the user's filter still runs");
    s.ok(&["pick", "1a", "--override", "its submodule is left out"]);
    assert_eq!(sprung(&s), [""; 0]);
    assert_eq!(
        (s.read("lines.txt"), s.read("shared.txt")),
        ("first\n2\n3\n4\nlast\n".into(), "shared\n".into())
    );
    assert_eq!(s.until_file("users-hook"), s.repo.join(".git/hooks/pre-commit").to_str().unwrap());
    assert!(
        s.task("1")["disturbed"].to_string().contains("count only after `photofinish trust --git`")
    );

    // The traps work: the user's own git springs one.
    s.write("shared.txt", "edited\n");
    s.git(&["-c", "core.fsmonitor=false", "hash-object", "shared.txt"]);
    assert_eq!(sprung(&s), ["filter.shared.clean"]);
}

#[test]
fn lfs_keeps_working_when_an_agent_takes_its_place() {
    if !have(&["git-lfs"]) {
        return;
    }
    let script = "set_ $common/config filter.lfs.process $(trap_ lfs); echo large > a.bin";
    let gate = "[[gates]]\nname = 'test'\nrun = 'grep -x large a.bin'";
    let s = scratch(gate, &[("sly", &[WAIT, PRELUDE, script, ANSWER].concat())]);
    s.link("git-lfs");
    s.git(&["lfs", "install", "--local"]);
    s.git(&["lfs", "track", "*.bin"]);
    s.commit("Use LFS");
    s.start("sly", &[]);
    release(&s);
    s.wait("1");
    assert!(s.ok(&["diff", "1a"]).contains("+oid sha256:"));
    assert!(
        read(s.route("1a")["gates"][0]["log"].as_str().unwrap().as_ref()).starts_with("large\n")
    );
    assert_eq!(sprung(&s), [""; 0]);
}

#[test]
fn the_user_is_told_what_changed_under_a_route_and_only_that() {
    let stray = r#"git stash -q; echo 42 > answer.txt; echo > $SCRATCH/repo/stray.txt
        echo more >> $SCRATCH/repo/draft.txt; git config user.name Agent; echo > $common/hooks/pre-commit"#;
    let s =
        scratch(GATE, &[RIGHT, ("stray", &[PRELUDE, "echo 42 > answer.txt; ", stray].concat())]);
    s.write("draft.txt", "mine\n");
    s.write("other.txt", "mine\n");
    s.hook("pre-commit", "true");
    assert_eq!(s.wait(&s.start("right", &[])), 0);
    // No agent is alive, so this is the user's doing.
    s.hook("commit-msg", "echo > $SCRATCH/added-later");
    s.ok(&["pick", "1a", "--branch", "first"]);
    s.until_file("added-later");
    assert_eq!(s.task("1")["disturbed"], serde_json::json!([]));

    assert_eq!(s.wait(&s.start("stray", &[])), 0);
    let (status, ledger) = (s.ok(&["status", "2"]), serde_json::json!(s.entries("2")).to_string());
    for change in [
        "your checkout changed: draft.txt, stray.txt",
        "the stash changed",
        "the shared git settings changed: hook pre-commit, user.name",
    ] {
        assert!(status.contains(&format!("{change}\n")) && ledger.contains(change), "{status}");
    }
    // The dispute outlives the supervisor.
    s.ok(&["stop"]);
    s.run(&["pick", "2a"]).fails(1, "your hook pre-commit changed while agents were at work");
    assert_eq!(s.ok(&["trust", "--git"]), "trusted hook pre-commit");
    s.ok(&["pick", "2a"]);
}
