//! `photofinish completions`, `man`, `schema` and `keys`: what the program can say of itself.

use std::io::{Write, stdout};

use anyhow::{Context, Result};
use clap::{Command, CommandFactory};
use clap_mangen::Man;
use serde_json::{Value, json};

use super::Cli;
use super::output::{print_json, say};
use crate::app::Keymap;
use crate::app::commands::COMMANDS;
use crate::config::{Preferences, schema as settings_schema, user_file};

const MAN_ENDING: &str = r#".SH FILES
.TP
.I .photofinish.toml
The repository's settings.
.TP
.I $XDG_CONFIG_HOME/photofinish/
Your settings in \fIconfig.toml\fR, and your themes in \fIthemes/\fR.
.TP
.I $XDG_DATA_HOME/photofinish/
Each repository's ledger and worktrees.
.SH "EXIT STATUS"
0 for success, 1 for a refusal or a failure, 2 for bad usage or settings, 3 if \fBwait\fR timed out.
"#;

#[derive(clap::Args)]
pub struct ShellArgs {
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct KeysArgs {
    /// Print them as JSON
    #[arg(long)]
    json: bool,
}

/// Without the commands that only the program itself runs, which shells would offer too.
fn public() -> Command {
    let all = Cli::command();
    let about = all.get_about().cloned().unwrap_or_default();
    Command::new(env!("CARGO_PKG_NAME"))
        .version(env!("CARGO_PKG_VERSION"))
        .about(about)
        .long_about(all.get_long_about().cloned().unwrap_or_default())
        .disable_help_subcommand(true)
        .subcommands(all.get_subcommands().filter(|it| !it.is_hide_set()).cloned())
}

pub fn completions(args: ShellArgs) -> Result<()> {
    // The generators panic when a write fails, as it does into `head`.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut public(), env!("CARGO_PKG_NAME"), &mut script);
    Ok(stdout().write_all(&script)?)
}

/// One page, with a subsection for each command.
pub fn man() -> Result<()> {
    let (mut command, mut page) = (public(), Vec::new());
    command.build();
    let top = Man::new(command.clone());
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    top.render_description_section(&mut page)?;
    writeln!(page, ".SH COMMANDS")?;
    for each in command.get_subcommands() {
        let quiet = each.clone().mut_arg("help", |help| help.hide(true));
        let (own, mut text) = (Man::new(quiet), Vec::new());
        own.render_synopsis_section(&mut text)?;
        own.render_description_section(&mut text)?;
        own.render_options_section(&mut text)?;
        writeln!(page, ".SS {}", each.get_name())?;
        for line in String::from_utf8(text)?.lines() {
            writeln!(page, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
        }
    }
    page.extend(MAN_ENDING.bytes());
    Ok(stdout().write_all(&page)?)
}

pub fn schema() -> Result<()> {
    let mut schema = settings_schema();
    let keys = schema.pointer_mut("/properties/keys").context("the schema has no keys")?;
    let value = keys["additionalProperties"].take();
    let commands = COMMANDS.iter().rev().map(|command| {
        (command.action.name(), json!({"description": command.about, "allOf": [value]}))
    });
    keys["properties"] = commands.collect();
    keys["additionalProperties"] = false.into();
    Ok(say(serde_json::to_string_pretty(&schema)?)?)
}

pub fn keys(args: KeysArgs) -> Result<()> {
    let keymap = Keymap::new(&Preferences::read(&user_file()?)?.bindings)?;
    if args.json {
        let commands = COMMANDS.iter().map(|it| {
            json!({"command": it.action.name(), "keys": keymap.of(it), "screens": it.scope.screens(), "about": it.about})
        });
        return Ok(print_json(&Value::from_iter(commands))?);
    }
    let heading = ["command", "keys", "does", "screens"].map(String::from);
    let rows = COMMANDS.iter().map(|it| {
        [it.action.name(), keymap.label(it), it.about.into(), it.scope.screens().join(", ")]
    });
    for [command, keys, about, screens] in [heading].into_iter().chain(rows) {
        say(format!("{command:<15} {keys:<10} {about:<28} {screens}"))?;
    }
    Ok(())
}
