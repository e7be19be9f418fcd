//! Keys from the user's settings: they act, every hint names them, and mistakes are refused.

use photofinish::app::commands::{COMMANDS, within};
use photofinish::app::{Keymap, Taste};
use photofinish::config::Binding;
use photofinish::model::Order;
use photofinish::protocol::screen::Input;
use terminput::KeyCode;

use crate::rig::Rig;
use crate::screens::{LARGE, SMALL};
use crate::story::{Story, id, plan};
use crate::support::Scratch;
use crate::window::Window;

fn keymap(settings: &str) -> Keymap {
    let s = Scratch::new();
    s.configure(settings, &[]);
    let project = s.project();
    Taste::read(&project.user_file, &project.env).unwrap().keys
}

#[test]
fn the_manual_s_example_moves_keys_and_the_hints_follow() {
    let manual = include_str!("../../docs/keys.md");
    let example = manual.split_once("```toml\n").unwrap().1.split_once("```").unwrap().0;
    let mut rig = Rig::on(LARGE, &Story::under_way());
    rig.app.keys = keymap(example);
    assert_eq!(rig.press("xX").orders(), []);
    rig.find("K kill");
    assert_eq!(rig.press("K").orders(), [Order::Kill(id(0), None)]);
    assert_eq!(rig.press(":close_task\r").orders(), [Order::Close(None)]);
    rig.press("?").find("P Ctrl+L");

    rig.press("\x1b3\r\x11").find("F12 leave");
    rig.input(Input::Key(KeyCode::F(12).into()));
    rig.lacks("TYPING");
}

#[test]
fn a_command_without_a_key_is_offered_by_its_name() {
    let mut rig = Rig::on(SMALL, &Story::started(plan(&["claude", "codex"]), 1));
    rig.app.keys = keymap("[keys]\nwaive = []\nroute = ['8', '9']");
    rig.press("9").find(":waive makes it advisory");
    assert_eq!(rig.press("x").orders(), [Order::Kill(id(1), None)]);
    std::assert_matches!(rig.press(":waive\r").orders()[..], [Order::Waive(_)]);
}

#[test]
fn help_shows_every_command_in_a_small_window_even_with_long_keys() {
    for keys in ["", "c", "c\t\t"] {
        let mut rig = Rig::on(SMALL, &Story::decided());
        let long = ["Ctrl+A", "Ctrl+B", "Backspace"].map(String::from).into();
        let binding = Binding { place: String::new(), command: "kill".into(), keys: long };
        for keymap in [Keymap::default(), Keymap::new(&[binding]).unwrap()] {
            rig.app.keys = keymap;
            let mut seen = rig.press(keys).press("?").text();
            for _ in 0..COMMANDS.len() / 20 {
                rig.input(Input::Key(KeyCode::PageDown.into()));
                seen += &rig.text();
            }
            for command in within(rig.app.scope()) {
                assert!(seen.contains(command.about), "{}:\n{seen}", command.about);
            }
            rig.press("x").lacks("Keys");
            assert_eq!(rig.orders(), []);
        }
    }
}

#[test]
fn mistakes_are_refused_with_their_line() {
    let s = Scratch::new();
    for (binding, cause) in [
        ("kil = 'K'", "config.toml:2: there is no command named `kil`\nhint: did you mean `kill`?"),
        ("kill = 'Hyper+K'", "config.toml:2: `Hyper+K` is no key"),
        ("kill = 'Ctrl+M'", "as Backspace, Tab or Enter"),
        ("kill = ''", "is no key"),
        ("kill = 7", "a key in quotes"),
        ("kill = 'p'", "`p` is the key of both `kill` and `pick`"),
        ("kill = 'b'", "`b` is the key of both `kill` and `blink`"),
        ("stop_typing = 'q'", "needs a key that no agent does"),
        ("stop_typing = []", "needs a key that no agent does"),
    ] {
        s.configure(&format!("[keys]\n{binding}"), &[]);
        s.run(&["keys"]).fails(2, cause);
    }
    let mut window = Window::open(&s, LARGE, &["run", "Make it 42"]);
    window.sees("needs a key that no agent does");
    assert!(!window.exits());

    s.configure("[keys]\nkill = 'p'\npick = 'x'\nblink = 's'", &[]);
    s.ok(&["keys"]);
    s.write(".photofinish.toml", "[keys]\npick = 'j'");
    s.run(&["trust"]).fails(2, ".photofinish.toml:2: `[keys]` is not for a repository to set");
}
