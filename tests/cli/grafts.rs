//! Taking files from one route into another, by the order that the dashboard gives.

use std::os::unix::fs::PermissionsExt;

use photofinish::client::{self, Client};
use photofinish::config::Project;
use photofinish::model::{Graft, Merge, Order, Problem, TaskId};
use photofinish::workers::process::Env;

use crate::support::{Scratch, read};

const GIVER: &str = "echo 42 > answer.txt; rm old.txt; ln -s answer.txt link; mkdir -p bin; \
                     echo run > 'bin/*'; chmod +x bin/*; echo no > bin/other; echo theirs > local.db; git add -f local.db";
const TAKER: &str = "echo 'forty-two is 42' > answer.txt; echo mine > local.db";

async fn take(scratch: &Scratch, client: &Client, path: &str, into: &str) -> Result<(), Problem> {
    let commit =
        photofinish::model::CommitId::new(scratch.route("1a")["snapshot"].as_str().unwrap());
    let (from, into) = ("1a".parse().unwrap(), into.parse().unwrap());
    let graft = Graft { from, commit, paths: vec![path.into()], into };
    client.order(TaskId(1), Order::Graft(graft), Default::default()).await.map(drop)
}

#[tokio::test]
async fn files_are_taken_with_their_kind_and_mode_and_nothing_is_lost() {
    let scratch = Scratch::new();
    scratch.write("old.txt", "old\n");
    scratch.write(".gitignore", "*.db\n");
    scratch.commit("More");
    let gate = "[[gates]]\nname = 'answer'\nrun = 'grep 42 answer.txt'";
    scratch.configure(gate, &[("giver", GIVER), ("taker", TAKER), ("idler", "exec sleep 600")]);
    scratch.start("giver,taker,idler", &[]);
    scratch.until_state("1a", "ready");
    let before = scratch.until_state("1b", "ready")["snapshot"].as_str().unwrap().to_owned();
    scratch.until_state("1c", "working");
    let env = scratch.env.iter().fold(Env::default(), |env, (name, value)| env.with(name, value));
    let (config, data) = (scratch.path("home/.config"), scratch.path("home/.local/share"));
    let project = Project::at(&scratch.repo, &config, &data, env).unwrap();
    let (client, _) = client::connect_if_running(&project).await.unwrap().unwrap();

    for (path, into, cause) in [
        ("answer.txt", "1c", "still at work"),
        ("local.db", "1b", "unsaved file"),
        ("../1a/answer.txt", "1b", "the same already"),
        ("answer.txt", "1a", "the file is in 1a"),
    ] {
        let refusal = take(&scratch, &client, path, into).await.unwrap_err();
        assert!(refusal.what.contains(cause), "{refusal}");
    }
    for path in ["answer.txt", "old.txt", "link", "bin/*"] {
        take(&scratch, &client, path, "1b").await.unwrap();
    }
    scratch.until_state("1b", "ready");
    let differences = scratch.ok(&["diff", "1b", "1a"]);
    let files = Vec::from_iter(differences.lines().filter(|line| line.starts_with("+++")));
    assert_eq!(files, ["+++ b/bin/other", "+++ b/local.db"]);
    let worktree = scratch.worktree("1b");
    assert!(worktree.join("link").is_symlink());
    assert_ne!(worktree.join("bin/*").metadata().unwrap().permissions().mode() & 0o100, 0);
    assert_eq!(read(&worktree.join("local.db")), "mine\n");

    let entries = client.ledger(TaskId(1), 0).await.unwrap();
    assert!(entries.iter().find(|entry| entry.kind == "taken").unwrap().detail.contains(&before));
    assert_eq!(scratch.git(&["show", &format!("{before}:answer.txt")]), "forty-two is 42");

    scratch.write("bin/other", "the target has moved\n");
    scratch.commit("Move");
    let merges = client.survey(TaskId(1)).await.unwrap().merges;
    let expected = [Merge::Conflicts(vec!["bin/other".into()]), Merge::Clean];
    assert_eq!(Vec::from_iter(merges.into_values()), expected);
}
