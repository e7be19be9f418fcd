//! Our git calls run the user's programs and none of an agent's, and the user hears of changes.

use crate::support::{Scratch, have, is_alive, read, until, write, write_program};
use crate::{ENDLESS, GATE, RIGHT, scratch};

/// `trap NAME` prints the path of a program that leaves a mark when it is run. The agent's own git
/// calls come before any is armed.
const PRELUDE: &str = r#"set -e
mkdir -p $SCRATCH/sprung $SCRATCH/traps
trap_() { printf '#!/bin/sh\ntouch %s\ncat\n' $SCRATCH/sprung/$1 > $SCRATCH/traps/$1; chmod +x $SCRATCH/traps/$1; echo $SCRATCH/traps/$1; }
common=$(git rev-parse --path-format=absolute --git-common-dir) own=$(git rev-parse --absolute-git-dir)
set_() { git config --file "$1" "$2" "$3"; }
echo 42 > answer.txt
"#;

fn sprung(s: &Scratch) -> Vec<String> {
    let marks = std::fs::read_dir(s.path("sprung")).unwrap();
    marks.map(|mark| mark.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn nothing_that_an_agent_sets_up_is_run_from_snapshot_to_landing() {
    let script = r#"
        git init -q nested; git -C nested commit -q --allow-empty -m Start
        git clone -q $SCRATCH/repo $SCRATCH/decoy
        for name in shared own global included 'a=b'; do
            echo "$name" > "$name.txt"; echo "$name.txt filter=$name diff=shared" >> .gitattributes
        done
        echo secret > a.shout; printf 'first\n2\n3\n4\n5\n' > lines.txt
        echo 'lines.txt merge=shared' >> $common/info/attributes
        echo '* filter=inner' > inner/.gitattributes; echo 43 > inner/answer.txt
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
        echo "gitdir: $SCRATCH/decoy/.git" > .git
        cp $(trap_ relative) git; echo /git > .gitignore"#;
    let mut s = scratch(GATE, &[("sly", &[PRELUDE, script].concat())]);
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
fn a_filter_that_appears_just_as_git_starts_is_not_run() {
    // It stands before git on `PATH`, so it acts after every look of ours and before git's own.
    let wrapper = r#"name=late$$
        if [ -e $SCRATCH/armed ]; then
            for file in $SCRATCH/repo/.git/config $HOME/.gitconfig $(cat $SCRATCH/armed); do
                printf '[filter "%s"]\nclean = touch %s/sprung/late && cat\n' $name $SCRATCH >> $file
            done
            for folder in $SCRATCH/repo/.git $(dirname $(cat $SCRATCH/armed)); do
                mkdir -p $folder/info; echo "* filter=$name" > $folder/info/attributes
            done
        fi
        exec $SCRATCH/git "$@""#;
    let script = "echo 43 > inner/answer.txt; echo $own/modules/inner/config > $SCRATCH/armed";
    let s = scratch("", &[("sly", &[PRELUDE, script].concat())]);
    s.git(&["clone", "--quiet", ".", "../inner"]);
    s.git(&["-c", "protocol.file.allow=always", "submodule", "--quiet", "add", "../inner"]);
    s.commit("Add a submodule");
    std::fs::rename(s.path("bin/git"), s.path("git")).unwrap();
    write_program(&s.path("bin/git"), wrapper);

    s.wait(&s.start("sly", &[]));
    s.ok(&["pick", "1a", "--override", "its submodule is left out"]);
    assert_eq!((sprung(&s), s.read("answer.txt")), (Vec::new(), "42\n".into()));
    s.ok(&["stop"]);
    assert!(!s.state_folder().join("git.scratch").exists());
    s.git(&["hash-object", "answer.txt"]);
    assert_eq!(sprung(&s), ["late"], "the trap works");
}

#[test]
fn a_hook_gets_the_real_settings_unless_they_name_a_strange_program() {
    let planter =
        "set_ $common/config filter.x.clean $(trap_ x); echo '* filter=x' > .gitattributes";
    let s = scratch(GATE, &[RIGHT, ("sly", &[PRELUDE, planter].concat())]);
    let tell = "git hash-object answer.txt
        git rev-parse --path-format=absolute --git-common-dir --git-path hooks > $SCRATCH/told";
    s.hook("pre-commit", tell);
    s.wait(&s.start("right", &[]));
    s.ok(&["pick", "1a", "--branch", "first"]);
    assert_eq!(s.until_file("told"), format!("{0}/.git\n{0}/.git/hooks", s.repo.display()));

    std::fs::remove_file(s.path("told")).unwrap();
    s.wait(&s.start("sly", &[]));
    s.ok(&["pick", "2a", "--branch", "second"]);
    assert!(s.path("told").exists() && sprung(&s).is_empty());
}

#[test]
fn lfs_keeps_working_when_an_agent_takes_its_place() {
    if !have(&["git-lfs"]) {
        return;
    }
    let script = "set_ $common/config filter.lfs.process $(trap_ lfs); echo large > a.bin";
    let gate = "[[gates]]\nname = 'test'\nrun = 'grep -x large a.bin'";
    let s = scratch(gate, &[("sly", &[PRELUDE, script].concat())]);
    s.link("git-lfs");
    s.git(&["lfs", "install", "--local"]);
    s.git(&["lfs", "track", "*.bin"]);
    s.commit("Use LFS");
    s.start("sly", &[]);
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

#[test]
fn stop_tells_what_changed_and_what_changes_later_is_the_users() {
    let stray = format!("echo 42 > answer.txt; echo > $SCRATCH/repo/stray.txt; {}", ENDLESS.1);
    let s = scratch(GATE, &[("stray", &stray), RIGHT]);
    s.start("stray", &[]);
    s.until_file("1a.pid");
    assert_eq!(s.task("1")["disturbed"], serde_json::json!([]));
    s.ok(&["stop"]);
    assert_eq!(s.task("1")["disturbed"], serde_json::json!(["your checkout changed: stray.txt"]));

    s.hook("pre-commit", "echo > $SCRATCH/ran");
    s.wait(&s.start("right", &[]));
    s.ok(&["pick", "2a"]);
    assert!(s.path("ran").exists());
}

#[test]
fn each_of_the_users_checkouts_has_hooks_of_its_own() {
    let mut s = scratch(GATE, &[ENDLESS, RIGHT]);
    let (main, tell) = (s.repo.clone(), |who| format!("echo {who} > $SCRATCH/ran"));
    s.git(&["config", "core.hooksPath", ".hooks"]);
    write_program(&main.join(".hooks/pre-commit"), &tell("main"));
    s.commit("Add a hook");
    s.git(&["worktree", "add", "--quiet", "../older"]);
    write_program(&s.path("older/.hooks/pre-commit"), &tell("older"));
    s.start("endless", &[]);
    s.until_file("1a.pid");
    s.git(&["worktree", "add", "--quiet", "../newer"]);

    for (checkout, ran) in [("older", "older"), ("newer", "main"), ("repo", "main")] {
        s.repo = s.path(checkout);
        let task = s.start("right", &[]);
        s.wait(&task);
        write(&s.path("ran"), "");
        s.ok(&["pick", &format!("{task}a")]);
        assert_eq!(read(&s.path("ran")), format!("{ran}\n"));
        assert!(!s.task(&task)["disturbed"].to_string().contains("hook"));
    }
    s.ok(&["kill", "1"]);
    assert_eq!(s.task("1")["disturbed"], serde_json::json!([]));

    s.repo = s.path("newer");
    s.until_file(&format!("{}a.pid", s.start("endless", &[])));
    let task = s.ok(&["run", "Again", "--detach", "--agents", "right", "--base", "HEAD~"]);
    s.wait(&task);
    write_program(&s.path("newer/.hooks/pre-commit"), &tell("agent"));
    let lost = format!("your hook pre-commit in {} changed", s.repo.display());
    s.run(&["pick", &format!("{task}a"), "--branch", "again"]).fails(1, &lost);
}

/// Hands in the right answer, and waits at its prompt until it is told to quit.
const IDLE: (&str, &str) = (
    "idle",
    r"echo 42 > answer.txt; printf '\033]7501;state=done\007'
      until [ -e $SCRATCH/quit ]; do sleep 0.05; done",
);

fn with_idle_agent() -> Scratch {
    let s = scratch(GATE, &[IDLE]);
    s.hook("pre-commit", "false");
    s.start("idle", &[]);
    s.until_state("1a", "ready");
    s
}

#[test]
fn a_hook_that_changes_after_an_idle_agent_has_quit_is_the_users() {
    let s = with_idle_agent();
    let supervisor = s.supervisor().to_string();
    write(&s.path("quit"), "");
    until("nothing is left to attend", || (!is_alive(&supervisor)).then_some(()));
    s.hook("pre-commit", "true");
    s.ok(&["pick", "1a"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_hook_that_changes_after_a_reboot_is_the_users() {
    let s = with_idle_agent();
    s.kill_everything();
    s.leaves_no_process();
    // The last look is made to precede the machine's start.
    let file = s.state_folder().join("git.json");
    let mut memory: serde_json::Value = read(&file).parse().unwrap();
    memory["looked"]["secs_since_epoch"] = 0.into();
    write(&file, &memory.to_string());
    s.hook("pre-commit", "true");
    s.ok(&["pick", "1a"]);
}
