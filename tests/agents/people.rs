//! What is a person's to do: dialogs, typing and interrupting.

use serde_json::json;
use terminput::{KeyCode, KeyEvent};

use crate::model::Step::{Overreach, Write};
use crate::rig::{Cli, Rig, TASK, isolated};
use crate::support::{read, until, write};

crate::for_each_cli!(
    a_dialog_stays_unanswered_and_holds_a_follow_up_back,
    typing_holds_a_follow_up_back,
    an_interrupted_turn_is_not_a_finished_one,
);

const FOLLOW_UP: &str = "Add a third";

fn keys(text: &str) -> Vec<KeyEvent> {
    text.chars().map(|c| KeyCode::Char(c).into()).collect()
}

fn a_dialog_stays_unanswered_and_holds_a_follow_up_back(rig: Rig) {
    rig.model.on(TASK, [Write("one.txt"), Write("two.txt"), Overreach("git tag approved")]);
    rig.model.on(FOLLOW_UP, [Write("three.txt")]);
    rig.build();
    rig.asks("");
    // This ends the turn with the dialog open, so the follow-up is due at once.
    rig.ok(&["check", "1a"]);
    rig.ends("ready", 1);
    rig.ok(&["send", "1a", FOLLOW_UP]);
    rig.asks("");
    rig.crash_supervisor();
    rig.asks("");
    until("the dialog is drawn", || rig.screen().contains("git tag approved").then_some(()));
    assert!(rig.model.heard(FOLLOW_UP).is_none() && !rig.screen().contains(FOLLOW_UP));

    // Codex takes no keys in a dialog's first moments.
    until("the dialog is declined", || {
        rig.press([KeyCode::Esc.into()]);
        rig.run(&["wait", "1", "--timeout", "2"]);
        (rig.route("1a")["state"] != "asking").then_some(())
    });
    assert_eq!(rig.ends("ready", 2)["diff"]["files"], 3);
    assert_eq!(rig.git(&["tag"]), "");
}

fn typing_holds_a_follow_up_back(rig: Rig) {
    rig.model.on(TASK, [Write("one.txt"), Write("two.txt")]).on(FOLLOW_UP, [Write("three.txt")]);
    rig.model.on("my own words", [Write("own.txt")]);
    rig.build();
    rig.ends("ready", 1);
    rig.press(keys("my own"));
    rig.ok(&["send", "1a", FOLLOW_UP]);
    rig.asks("what you typed");
    rig.press(keys(" words"));
    until("it is drawn", || rig.screen().contains("my own words").then_some(()));
    rig.crash_supervisor();
    rig.asks("what you typed");
    // Codex takes an Enter that comes right behind a burst of keys for a part of a paste.
    until("the person's message is sent", || {
        rig.press([KeyCode::Enter.into()]);
        rig.run(&["wait", "1", "--timeout", "5"]);
        rig.model.heard("my own words")
    });

    assert_eq!(rig.ends("ready", 2)["diff"]["files"], 4);
    let last = rig.model.heard(FOLLOW_UP).unwrap();
    let own = last.messages.iter().find(|message| message.text.contains("my own words")).unwrap();
    assert!(!own.text.contains(FOLLOW_UP), "{own:?}");
}

fn an_interrupted_turn_is_not_a_finished_one(rig: Rig) {
    rig.model.pause(true);
    rig.build();
    until("the turn is under way", || rig.model.heard(TASK));
    // opencode wants the key twice.
    until("it is interrupted", || {
        rig.press([KeyCode::Esc.into()]);
        rig.run(&["wait", "1", "--timeout", "2"]);
        (rig.route("1a")["state"] != "working").then_some(())
    });
    rig.asks("cut short");
    assert_eq!(rig.route("1a")["round"], 1);
}

#[test]
fn claudes_trust_dialog_is_left_to_the_person() {
    isolated("agents::people::claudes_trust_dialog_is_left_to_the_person", &[Cli::Claude], |rig| {
        let settings = rig.path("home/.claude.json");
        write(&settings, &json!({"hasCompletedOnboarding": true}).to_string());
        rig.model.on(TASK, [Write("one.txt"), Write("two.txt")]);
        rig.build();
        rig.asks("trust");
        assert!(rig.model.requests().is_empty());
        assert!(!read(&settings).contains("\"hasTrustDialogAccepted\": true"));
        rig.press([KeyCode::Down.into()]);
        until("yes is chosen", || rig.screen().contains("❯ Yes").then_some(()));
        rig.press([KeyCode::Enter.into()]);
        rig.ends("ready", 1);
    });
}
