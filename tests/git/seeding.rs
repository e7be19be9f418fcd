//! Which ignored files are copied into a checkout, and that they are only ever copies.

use std::path::Path;

use crate::fixture::{Fixture, refused};

#[test]
fn only_ignored_paths_that_match_are_seeds_and_never_build_folders() {
    let f = Fixture::new();
    f.user(
        "mkdir -p target node_modules/p out/py out/data; touch .env src/.env .env.other notes.txt
         touch target/.env node_modules/p/.env out/py/pyvenv.cfg out/data/db out/other
         printf '%s\n' out/data/ out/py > .worktreeinclude",
    );
    f.user("mkdir -p py/lib; echo '*' > py/.gitignore; touch py/pyvenv.cfg py/lib/x");
    let seeded = f.plan("1a", &[".env", "notes.txt", "a.txt", "target", "py"]).seeded;
    assert_eq!(seeded, [".env", "out/data", "src/.env"].map(Path::new));
    let seeded = f.plan("1a", &["./out", "!out/other"]).seeded;
    assert_eq!(seeded, [Path::new("out/data/db")]);
    refused(f.repo().seeds(&["../secrets".into()]), "leads out of the checkout");
    refused(f.repo().seed(&f.proving(), &["../secrets".into()]), "not a path in the checkout");
}

#[test]
fn no_write_to_a_copy_reaches_the_user() {
    let f = Fixture::new();
    f.user(
        r#"echo key > .env; echo far > ~/far; ln -s ~/far .env.far; mkdir -p node_modules/p/dist ~/global
        echo x > node_modules/p/dist/x; ln -s "$PWD/src" node_modules/absolute; ln -s ../src node_modules/relative
        ln -s ~/global node_modules/global; mkdir -p out/py; touch out/py/pyvenv.cfg"#,
    );
    let before = f.state(&f.user);
    let (_, worktree) = f.seeded_route(&[".env*", "node_modules", "out"]);
    f.agent(
        &worktree,
        "for file in .env .env.far node_modules/p/dist/x node_modules/*e/lib.txt; do echo more >> $file; done
         test ! -e node_modules/global; test ! -e out/py",
    );
    assert_eq!(f.agent(&worktree, "cat .env.far src/lib.txt"), "far\nmore\nlib\nmore\nmore");
    assert_eq!((f.state(&f.user), f.user("cat ~/far")), (before, "far".into()));
}

#[test]
fn seeding_replaces_old_copies_but_writes_through_no_link_and_over_no_tracked_file() {
    let f = Fixture::new();
    f.user("echo key > .env; echo inner > src/.env; echo users > kept.log");
    let (repo, worktree) = f.seeded_route(&[".env", "*.log"]);
    f.agent(
        &worktree,
        r#"echo tracked > kept.log; git add -f kept.log; git commit -qm track
        rm -r .env src; ln -s "$HOME/my project/b.txt" .env; ln -s "$HOME/my project/src" src"#,
    );
    let before = f.state(&f.user);
    repo.seed(&worktree.path, &worktree.seeded).unwrap();
    assert_eq!(f.agent(&worktree, "cat .env kept.log"), "key\ntracked");
    assert_eq!(f.state(&f.user), before);
}
