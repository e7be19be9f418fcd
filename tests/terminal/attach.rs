//! Processes in real PTYs.

use photofinish::protocol::screen::{DefaultColours, Input, Size};
use photofinish::workers::pty::{Attachment, Signal, Status, StatusState};
use terminput::KeyCode;

use crate::support::*;

async fn all_signals(attachment: &mut Attachment) -> Vec<Signal> {
    let mut signals = Vec::new();
    while let Some(signal) = soon(attachment.signal()).await {
        signals.push(signal);
    }
    signals
}

fn status(state: StatusState) -> Status {
    Status { state, kind: None, id: None, message: None }
}

#[tokio::test]
async fn a_process_gets_the_size_and_the_keys() {
    let terminal = terminal(50, 9, "");
    assert!(!terminal.send(&Input::Key(KeyCode::Enter.into())));
    let script = "stty size; read name; echo \"hello $name\"; stty size";
    let (_script, mut attachment) = Script::attach(&terminal, script);
    wait_for_text(&terminal, "9 50").await;
    terminal.resize(Size { cols: 60, rows: 7 });
    for key in [KeyCode::Char('é'), KeyCode::Enter] {
        assert!(terminal.send(&Input::Key(key.into())));
    }
    assert_eq!(soon(attachment.signal()).await, None);
    assert_eq!(all_text(&terminal), "9 50\né\nhello é\n7 60");
    assert!(terminal.last_output().is_some());
    assert!(!terminal.input(&Input::Key(KeyCode::Enter.into())));
}

#[tokio::test]
async fn the_status_probe_is_answered_before_the_device_attributes() {
    let (program, _attachment) = Program::attach(&terminal(80, 24, ""));
    let version = env!("CARGO_PKG_VERSION");
    assert_eq!(
        program.ask("\x1b[>0q\x1b[?u\x1b]7501;?\x07\x1b[c").await,
        format!("\x1bP>|photofinish {version}\x1b\\\x1b[?0u\x1b]7501;?\x1b\\\x1b[?62;22c")
    );
}

#[tokio::test]
async fn queries_are_answered_with_nobody_watching() {
    let terminal = terminal(80, 24, "");
    terminal.set_colours(DefaultColours { foreground: [1, 2, 3], background: [255, 254, 253] });
    let (program, _attachment) = Program::attach(&terminal);
    for (query, answer) in [
        ("\x1b[3;7H\x1b[6n", "\x1b[3;7R"),
        ("\x1b[?2026h\x1b[6n\x1b[?2026$p\x1b[?2026l", "\x1b[3;7R\x1b[?2026;1$y"),
        ("\x1b[?2026$p\x1b[?1007$p\x1b[?2027$p", "\x1b[?2026;2$y\x1b[?1007;1$y\x1b[?2027;0$y"),
        ("\x1b[4$p", "\x1b[4;2$y"),
        ("\x1b[>1u\x1b[>7u\x1b[?u\x1b[<u\x1b[?u", "\x1b[?7u\x1b[?1u"),
        ("\x1b[?1049h\x1b[?u\x1b[=2u\x1b[?u\x1b[?1049l\x1b[?u", "\x1b[?0u\x1b[?2u\x1b[?1u"),
        ("\x1b]10;?\x07", "\x1b]10;rgb:0101/0202/0303\x07"),
        ("\x1b]11;?\x1b\\", "\x1b]11;rgb:ffff/fefe/fdfd\x1b\\"),
        ("\x1b]4;1;?;67;?\x07", "\x1b]4;1;rgb:cdcd/0000/0000\x07\x1b]4;67;rgb:5f5f/8787/afaf\x07"),
        ("\x1b[18t\x1b[14t", "\x1b[8;24;80t\x1b[4;384;640t"),
        ("\x1b]52;c;?\x07\x1b[21t", ""),
    ] {
        assert_eq!(program.ask(query).await, answer, "{query:?}");
    }
}

#[tokio::test]
async fn signals_come_in_order_and_the_main_status_lasts_until_a_banner() {
    let terminal = terminal(80, 24, "");
    let (program, mut attachment) = Program::attach(&terminal);
    program
        .write(concat!(
            "\x1b]7501;app=x:state=blocked:kind=permission:msg=cnVuG1sySmxzPw==\x07",
            "\x1b]0;a; b\x07\x1b]2;a; b\x07\x07",
            "\x1b]9;4;1;50\x07\x1b]9;ready\x07\x1b]777;notify;Agent;asks\x1b\\",
            "\x1b]7501;state=unheard-of\x07\x1b]7501;state=clear:id=job/1\x1b\\",
        ))
        .await;
    attachment.finish().await;
    let blocked = Status {
        kind: Some("permission".into()),
        message: Some("run [2Jls?".into()),
        ..status(StatusState::Blocked)
    };
    assert_eq!(
        all_signals(&mut attachment).await,
        [
            Signal::Status(blocked.clone()),
            Signal::Title("a; b".into()),
            Signal::Bell,
            Signal::Notification("ready".into()),
            Signal::Notification("Agent: asks".into()),
            Signal::Status(Status { id: Some("job/1".into()), ..status(StatusState::Clear) }),
        ]
    );
    assert_eq!((terminal.statuses(), terminal.title()), (vec![blocked], "a; b".into()));
    terminal.banner("round 2");
    assert_eq!((terminal.statuses(), terminal.title()), (vec![], String::new()));
}

#[tokio::test]
async fn a_flood_of_titles_pushes_out_no_status() {
    let (program, mut attachment) = Program::attach(&terminal(80, 24, ""));
    let titles: String = (0..5000).map(|number| format!("\x1b]0;{number}\x07")).collect();
    program.ask(&format!("\x1b]7501;state=done\x07{titles}")).await;
    attachment.finish().await;
    let signals = all_signals(&mut attachment).await;
    assert!(signals.len() < 1000);
    assert_eq!(signals.first(), Some(&Signal::Status(status(StatusState::Done))));
    assert_eq!(signals.last(), Some(&Signal::Title("4999".into())));
}

#[tokio::test]
async fn a_large_paste_arrives_whole_and_a_full_queue_refuses_more() {
    let terminal = terminal(80, 24, "\x1b[?2004h");
    let (program, _attachment) = Program::attach(&terminal);
    let text: String = (0..62_500).map(|number| format!("{number:07}\n")).collect();
    let paste = Input::Paste(text.clone());
    let taken = (0..100).take_while(|_| terminal.input(&paste)).count();
    assert!((1..10).contains(&taken), "{taken}");

    // The program has not read yet, and its output still shows.
    program.write("still here").await;
    wait_for_text(&terminal, "still here").await;
    assert!(terminal.input(&Input::Key(KeyCode::Char('!').into())));
    let expected = format!("\x1b[200~{text}\x1b[201~").repeat(taken) + "!";
    assert!(program.read_until("!").await == expected);
}

#[tokio::test]
async fn finishing_does_not_wait_for_the_pty_to_close_and_frees_the_terminal() {
    let terminal = terminal(80, 24, "");
    let (first, mut attachment) = Program::attach(&terminal);
    assert!(terminal.attach(Program::new().1).is_err());
    first.write("last words").await;
    soon(attachment.finish()).await;
    assert_eq!(terminal.tail(1), "last words");

    terminal.banner("round 2");
    let (second, _next) = Program::attach(&terminal);
    drop(attachment);
    assert_eq!(second.ask("\x1b[6n").await, "\x1b[3;1R");
    assert!(terminal.input(&Input::Key(KeyCode::Enter.into())));
}

#[tokio::test]
async fn a_flood_starves_no_other_terminal_and_can_be_finished() {
    let flooded = terminal(80, 24, "");
    let (_script, mut flood) = Script::attach(&flooded, "exec yes flood");
    wait_for_text(&flooded, "flood").await;
    let (program, _attachment) = Program::attach(&terminal(80, 24, ""));
    assert_eq!(program.ask("\x1b[6n").await, "\x1b[1;1R");
    soon(flood.finish()).await;
    assert_eq!(flood.signal().await, None);
}

#[tokio::test]
async fn a_synchronized_update_shows_at_its_end_or_after_a_timeout() {
    let terminal = terminal(20, 2, "old");
    let (program, _attachment) = Program::attach(&terminal);
    let mut changes = terminal.changes();
    assert_eq!(live(&terminal)[0], "old");

    let started = std::time::Instant::now();
    program.ask("\x1b[?2026h\rnew").await;
    let held = (changes.has_changed().unwrap(), live(&terminal).remove(0));
    // On a stalled machine the timeout may rightly have come first.
    assert!(held == (false, "old".into()) || started.elapsed().as_millis() >= 150, "{held:?}");
    program.ask("er\x1b[?2026l").await;
    assert!(changes.borrow_and_update().has_changed());
    assert_eq!(live(&terminal)[0], "newer");

    program.write("\x1b[?2026h\rnever ended").await;
    wait_for_text(&terminal, "never ended").await;
}

#[tokio::test]
async fn chatter_that_nobody_watches_is_all_taken_in_and_its_question_is_answered() {
    let terminal = terminal(40, 5, "");
    let script = r"
        for n in $(seq 80); do echo line $n; sleep 0.01; done; seq 30000
        stty -icanon -echo; printf '\033[5n'; head -c 4 | tr -d '\033'";
    let (_script, mut attachment) = Script::attach(&terminal, script);
    assert_eq!(soon(attachment.signal()).await, None);
    assert_eq!(terminal.tail(2), "30000\n[0n");
}
