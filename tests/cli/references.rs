//! What the program says of itself, and the pages of the manual that are made from it.

use std::path::Path;

use serde_json::Value;

use crate::support::{Ran, Scratch, have, read, write};

const MARK: &str = "<!-- generated -->\n";

fn manual(page: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(page)
}

/// All that follows the page's mark must be `text`.
fn keep_current(page: &str, text: &str) {
    let (path, old) = (manual(page), read(&manual(page)));
    let new = format!("{}{MARK}{text}", old.split_once(MARK).unwrap().0);
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        return write(&path, &new);
    }
    let change = similar::TextDiff::from_lines(&old, &new).unified_diff().to_string();
    assert!(old == new, "docs/{page} is out of date; INSTA_UPDATE=always rewrites it\n{change}");
}

fn commands(s: &Scratch) -> Vec<String> {
    let help = s.ok(&["--help"]);
    let listed = help.split_once("Commands:\n").unwrap().1.lines().take_while(|it| !it.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["", "help"].contains(name)).map(String::from).collect()
}

#[test]
fn the_command_reference_is_current() {
    let mut s = Scratch::new();
    s.env.insert("COLUMNS".into(), "100".into());
    let section = |name: &String| {
        let help = s.ok(&[name, "--help"]);
        let lines = help.lines().map(str::trim_end).filter(|line| !line.contains("-h, --help"));
        let help = Vec::from_iter(lines).join("\n");
        let help = help.trim_end_matches("Print help (see a summary with '-h')").trim_end();
        format!("\n## {name}\n\n```\n{}\n```\n", help.trim_end_matches("Options:").trim_end())
    };
    keep_current("reference.md", &String::from_iter(commands(&s).iter().map(section)));
}

#[test]
fn the_key_reference_is_current() {
    let commands: Value = Scratch::new().ok(&["keys", "--json"]).parse().unwrap();
    let mut table = String::from("\n| Command | Keys | Does | Screens |\n|---|---|---|---|\n");
    for command in commands.as_array().unwrap() {
        let word = |value: &Value| value.as_str().unwrap().to_owned();
        let words =
            |field: &str| Vec::from_iter(command[field].as_array().unwrap().iter().map(word));
        let (name, about) = (word(&command["command"]), word(&command["about"]));
        let (keys, screens) = (words("keys").join("` `"), words("screens").join(", "));
        table += &format!("| `{name}` | `{keys}` | {about} | {screens} |\n");
    }
    keep_current("keys.md", &table);
}

#[test]
fn the_man_page_has_every_command_and_its_options() {
    let s = Scratch::new();
    let page = s.ok(&["man"]);
    for name in commands(&s) {
        assert!(page.contains(&format!(".SS {name}\n")), "{name}");
    }
    assert!(page.contains(r"\-\-timeout") && !page.contains(".SS keeper"));
}

#[test]
fn bash_completes_commands_and_options_but_no_hidden_command() {
    if !have(&["bash"]) {
        return;
    }
    let s = Scratch::new();
    let script = r#"source "$0"; COMP_WORDS=(photofinish "$@"); COMP_CWORD=$#
        _photofinish photofinish "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"; echo "${COMPREPLY[@]}""#;
    let path = s.path("completions.bash");
    write(&path, &s.ok(&["completions", "bash"]));
    let complete = |words: &[&str]| {
        Ran::of(s.command("bash").args(["-c", script]).arg(&path).args(words)).success()
    };
    assert_eq!(complete(&["ke"]), "keys");
    assert_eq!(complete(&["status", "--fo"]), "--follow");
}

#[test]
fn the_schema_describes_every_setting_and_names_every_command() {
    let schema: Value = Scratch::new().ok(&["schema"]).parse().unwrap();
    for (name, setting) in schema["properties"].as_object().unwrap() {
        assert!(setting["description"].is_string(), "`{name}` needs a doc comment");
    }
    let gate = &schema["definitions"]["GateEntry"];
    assert_eq!(gate["required"], serde_json::json!(["name", "run"]));
    assert_eq!(gate["additionalProperties"], false);
    assert_eq!(schema["definitions"]["Viewport"]["type"], "string");
    assert_eq!(schema["properties"]["keys"]["properties"]["kill"]["description"], "kill the route");
}
