//! A pull request from the dashboard, with the real `gh` and a bare repository as the remote.

use std::os::unix::fs::PermissionsExt;
use std::sync::{Mutex, mpsc};

use serde_json::json;

use crate::screens::LARGE;
use crate::services::{Reply, SITE, Service, not_found};
use crate::support::{Scratch, have, write};
use crate::window::Window;

#[test]
fn each_step_is_shown_a_hook_is_answered_and_the_pull_request_opens() {
    if !have(&["gh"]) {
        return;
    }
    let mut s = Scratch::new();
    let gate = "[[gates]]\nname = 'test'\nrun = 'grep -x 42 answer.txt'";
    s.configure(gate, &[("right", "echo 42 > answer.txt")]);
    s.git(&["clone", "--quiet", "--bare", ".", "../remote.git"]);
    let remote = s.path("remote.git");
    s.git(&["config", &format!("url.{}.insteadOf", remote.display()), &format!("{SITE}.git")]);
    let hook = s.repo.join(".git/hooks/pre-commit");
    write(&hook, "#!/bin/sh\nprintf 'Passphrase: '; read word < /dev/tty; test $word = quixote\n");
    std::fs::set_permissions(hook, PermissionsExt::from_mode(0o755)).unwrap();

    // GitHub answers its two slow questions only when it is let.
    let (address, (let_answer, held)) = (format!("{SITE}/pull/1"), mpsc::channel());
    let (pull, held) = (json!({"html_url": address}), Mutex::new(held));
    let github = Service::start(&mut s, move |request| {
        let reply = match (request.method.as_str(), request.path.strip_prefix("/repos/acme/site")) {
            ("GET", Some("")) => Reply::json(200, json!({"default_branch": "main"})),
            ("POST", Some("/pulls")) => Reply::json(201, pull.clone()),
            ("GET", Some("/pulls")) => return Reply::json(200, json!([])),
            _ => return not_found(),
        };
        let _ = held.lock().unwrap().recv();
        reply
    });
    assert_eq!(s.wait(&s.start("right", &[])), 0);

    let window = Window::open(&s, LARGE, &["open", "1"]);
    window.sees("1a leads").press("p\x10").sees("Push 1a and open a pull request?").press("\r");
    window.sees("Asking GitHub whether 1a can become a pull request…");
    let_answer.send(()).unwrap();
    window.sees("TYPING TO 1a").sees("Passphrase:").press("quixote\r");
    window.sees("Pushing it, and opening the pull request…");
    let_answer.send(()).unwrap();
    window.sees(&format!("Opened {address}")).sees(&format!("pull request {address}"));

    let branch = s.task("1")["landed"]["branch"].as_str().unwrap().to_owned();
    assert_eq!(s.git(&["--git-dir=../remote.git", "show", &format!("{branch}:answer.txt")]), "42");
    assert_eq!(github.seen().pop().unwrap().body["head"], format!("acme:{branch}"));
    assert_eq!(s.read("answer.txt"), "41\n");
}
