//! The live diff and what the system has to give: watches, descriptors and threads.

use std::time::{Duration, Instant};

use crate::fixture::{Fixture, Live};

/// True in a process that runs `test` alone. In any other, it starts one behind `wrapper`.
fn is_alone(test: &str, wrapper: &str) -> bool {
    if std::env::var_os("ALONE").is_some() {
        return true;
    }
    let mut f = Fixture::empty();
    f.env = f.env.clone().with("ALONE", std::env::current_exe().unwrap());
    let output = f.user(&format!(r#"{wrapper} "$ALONE" --exact limits::{test} 2>&1 || true"#));
    assert!(output.contains("ok. 1 passed"), "{output}");
    false
}

#[test]
fn with_too_few_watches_it_polls_and_says_so() {
    // A user namespace has a limit of its own, so the machine's stays as it is.
    let scarce =
        r#"unshare -Ur sh -c 'echo 3 > /proc/sys/user/max_inotify_watches && exec "$@"' sh"#;
    if !Fixture::empty().has("a user namespace", &format!("{scarce} true"))
        || !is_alone("with_too_few_watches_it_polls_and_says_so", scarce)
    {
        return;
    }
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    let mut live = Live::of(&repo, &worktree);
    assert!(live.latest.notice.as_ref().unwrap().contains("cannot watch every folder"));
    f.agent(&worktree, "echo more >> src/lib.txt");
    live.shows("src/lib.txt +1 -0");
}

#[test]
fn watches_leave_no_thread_or_descriptor() {
    if !is_alone("watches_leave_no_thread_or_descriptor", "") {
        return;
    }
    let held =
        || ["task", "fd"].map(|it| std::fs::read_dir(format!("/proc/self/{it}")).unwrap().count());
    let f = Fixture::new();
    let (repo, worktree) = f.route();
    let before = held();
    let mut watches: Vec<_> = (0..64).map(|_| Live::of(&repo, &worktree)).collect();
    f.agent(&worktree, "echo more >> a.txt");
    for mut live in watches.drain(..) {
        live.shows("a.txt +1 -0");
    }
    let end = Instant::now() + Duration::from_secs(60);
    while held().iter().zip(before).any(|(now, before)| *now > before) {
        assert!(Instant::now() < end, "{:?} are held, up from {before:?}", held());
        std::thread::yield_now();
    }
}
