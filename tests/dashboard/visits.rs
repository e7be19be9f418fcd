//! The real dashboard hands its terminal to an editor or a shell, and opens previews and the report.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::screens::LARGE;
use crate::support::{Scratch, have, read, until};
use crate::window::Window;

const GATE: &str = "[[gates]]\nname = 'answer'\nrun = 'grep 42 answer.txt'";

fn finished(settings: &str) -> Scratch {
    let mut scratch = Scratch::new();
    let agents = [
        ("plain", "echo 42 > answer.txt"),
        ("wordy", "echo 42 > answer.txt; echo why > notes.txt"),
    ];
    scratch.configure(&format!("{GATE}\n{settings}"), &agents);
    scratch.env.insert("BROWSER".into(), r#"sh -c 'echo "$0" > "$SCRATCH/browsed"'"#.into());
    scratch.wait(&scratch.start("plain,wordy", &[]));
    scratch
}

#[test]
fn an_editor_and_a_shell_get_every_key_and_the_dashboard_comes_back() {
    let mut scratch = finished("");
    let editor = r#"sh -c 'printf "editing $0: "; read line; echo "$line" >> "$0"'"#;
    scratch.env.insert("EDITOR".into(), editor.into());
    let mut window = Window::open(&scratch, LARGE, &["open", "1"]);
    window.sees("1a leads").press("c\t").sees("all agree").sees("+ 42").press("e");
    window.sees("editing ./answer.txt:").is_given_back();
    window.press("quux\r").sees("+ quux");

    window
        .press("e")
        .until("a second editor", |window| window.text().matches("editing").count() > 1);
    window.press("\x03").sees("the editor failed");
    window.press("!").sees("the worktree of 1a").press("pwd > $SCRATCH/pwd; kill -KILL $$\r");
    assert_eq!(scratch.worktree("1a").to_str().unwrap(), scratch.until_file("pwd"));
    window.sees("+ quux").press("R").sees("Opened");
    assert!(read(scratch.until_file("browsed").as_ref()).contains("quux"));

    window
        .press("\x1b")
        .sees("terminal")
        .press("\x1b")
        .sees("stats")
        .press("s")
        .sees("first round");
    window.press("q");
    assert!(window.exits());
    window.is_given_back();
}

#[test]
fn a_file_is_taken_from_the_compare_screen() {
    let scratch = finished("");
    let window = Window::open(&scratch, LARGE, &["open", "1"]);
    window.sees("1a leads").press("c").sees("cleanly").press("\t2");
    // The routes' own screen has the same line, so the heading tells that this diff has come.
    window.sees("1b wordy · 2 files").sees("+ why").press("]t");
    window.sees("Take notes.txt from 1b").press("\r").sees("Took notes.txt");
    window.press("\t").sees("1a = 1b");
}

fn get(origin: &str) -> Option<String> {
    let mut stream = TcpStream::connect(origin.strip_prefix("http://").unwrap()).ok()?;
    stream.write_all(b"GET /answer.txt HTTP/1.0\r\n\r\n").ok()?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer).ok().map(|_| answer)
}

#[test]
fn a_preview_serves_the_snapshot_until_it_is_not_wanted() {
    if !have(&["python3"]) {
        return;
    }
    let endings: [fn(&mut Window); 3] = [
        |window| _ = window.press("B").sees("Ended the preview"),
        |window| window.close(),
        |window| _ = window.press("x").sees("KILLED"),
    ];
    for source in ["dir = '.'", "serve = 'exec python3 -m http.server -b 127.0.0.1 $PORT'"] {
        let scratch =
            finished(&format!("[shots]\n{source}\nviewports = ['200x200']\nrequired = false"));
        for end in endings {
            let mut window = Window::open(&scratch, LARGE, &["open", "1"]);
            window.sees("1a leads").press("B").sees("Opened http://");
            let origin = scratch.until_file("browsed");
            assert!(get(&origin).unwrap().ends_with("\r\n\r\n42\n"));
            end(&mut window);
            until("the preview ends", || get(&origin).is_none().then_some(()));
        }
    }
}
