//! Rebuilding a terminal from its tape.

use std::fs;

use photofinish::protocol::screen::{Input, Size};
use photofinish::workers::pty::{Recording, StatusState, TapeEvent, Terminal};
use terminput::KeyCode;

use crate::support::*;

#[tokio::test]
async fn a_reopened_terminal_carries_on_and_answers_no_old_query() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/tape");
    let first = Terminal::open(&path).unwrap();
    first.resize(Size { cols: 30, rows: 5 });
    first.banner("round 1");
    let (program, attachment) = Program::attach(&first);
    let output = "\x1b[?1h\x1b[c\x1b]7501;state=working\x07\x1b]0;busy\x07";
    program.ask(&(numbered(0..20) + output)).await;
    drop(attachment);

    let second = Terminal::open(&path).unwrap();
    assert_eq!((second.screen(None), all_text(&second)), (first.screen(None), all_text(&first)));
    assert_eq!(second.statuses()[0].state, StatusState::Working);
    assert_eq!(second.title(), "busy");
    let (program, mut attachment) = Program::attach(&second);
    second.send(&Input::Key(KeyCode::Up.into()));
    assert_eq!(program.ask("").await, "\x1bOA");
    attachment.finish().await;
    assert_eq!(attachment.signal().await, None);
}

#[tokio::test]
async fn a_rotated_tape_is_bounded_and_holds_all_of_the_state() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tape");
    let first = Terminal::open(&path).unwrap();
    first.resize(Size { cols: 30, rows: 6 });
    draw(&first, numbered(0..1000));
    draw(&first, "\x1b[>1u\x1b[?1049h\x1b[>5u\x1b[?2004h\x1b[?1002h\x1b]7501;state=done\x07");
    draw(&first, "\x1b[2;4r\x1b[3;3H\x1b7\x1b[4;1H\x1b[1;32m漢字\x1b[4 q\x1b)0\x0e");
    // An image, which draws nothing here, and leaves the tape full in the middle of a sequence.
    for _ in 0..100 {
        draw(&first, format!("\x1b_{}\x1b\\\x1b[", "A".repeat(70_000)));
        draw(&first, "4m");
    }
    let files: Vec<_> = fs::read_dir(folder.path()).unwrap().map(Result::unwrap).collect();
    assert_eq!(files.len(), 2);
    assert!(files.iter().all(|file| file.metadata().unwrap().len() < 3 << 20));

    let second = Terminal::open(&path).unwrap();
    assert_eq!(second.screen(None), first.screen(None));
    assert_eq!(second.statuses()[0].state, StatusState::Done);
    assert!(second.bracketed_paste());
    let (program, _attachment) = Program::attach(&second);
    for (output, answer) in [("q\nq\x1b8x\x1b[?u", "\x1b[?5u"), ("\x1b[?1049l\x1b[?u", "\x1b[?1u")]
    {
        assert_eq!(program.ask(output).await, answer);
        draw(&first, output);
        assert_eq!(second.screen(None), first.screen(None));
    }
    assert_eq!(all_text(&second), numbered(0..1000).replace('\r', "").trim_end());
}

#[test]
fn a_tape_that_is_cut_anywhere_keeps_its_whole_entries_and_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tape");
    let terminal = Terminal::open(&path).unwrap();
    draw(&terminal, "one ");
    let after_one = fs::read(&path).unwrap().len();
    draw(&terminal, "two ");
    let whole = fs::read(&path).unwrap();
    for length in 0..whole.len() {
        fs::write(&path, &whole[..length]).unwrap();
        draw(&Terminal::open(&path).unwrap(), "more");
        let expected = if length < after_one { "more" } else { "one more" };
        assert_eq!(all_text(&Terminal::open(&path).unwrap()), expected);
    }
}

#[test]
fn a_file_in_another_format_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tape");
    fs::write(&path, "photofinish tape 99\n").unwrap();
    assert!(Terminal::open(&path).err().unwrap().to_string().contains("this version"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "photofinish tape 99\n");
}

#[test]
fn a_tape_is_a_timed_recording() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tape");
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    let (start, terminal) = (now(), Terminal::open(&path).unwrap());
    let events = [
        TapeEvent::Resize(Size { cols: 9, rows: 3 }),
        TapeEvent::Output("text".into()),
        TapeEvent::Banner("round 2"),
    ];
    events.iter().for_each(|&event| terminal.play(event));
    let recording = Recording::read(&path).unwrap();
    assert_eq!(recording.entries().map(|entry| entry.event).collect::<Vec<_>>(), events);
    assert!(recording.entries().all(|entry| (start..=now()).contains(&entry.time)));
}
