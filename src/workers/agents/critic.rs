//! Starts a critic headless, and takes its report out of what it printed. All of it blocks.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::template::Values;
use super::{Start, message, records};
use crate::model::{Agent, CriticMode, Exit, Fault, FaultKind, Program, Usage, plain};
use crate::workers::process::{Launch, Output};

/// A program says why it failed at the end, though a stack trace may follow.
const ERROR_LINES: usize = 30;

#[derive(Clone)]
pub struct Question {
    pub prompt: String,
    pub images: Vec<PathBuf>,
    /// Of the answer, for a program that takes one.
    pub schema: Value,
}

/// Writes the prompt's file too.
pub fn launch(start: &Start, Question { prompt, images, schema }: &Question) -> Result<Launch> {
    let cli = match &start.agent.program {
        Program::Command(words) => {
            fs::write(start.prompt_file, prompt)?;
            return Ok(start.command(words));
        }
        Program::Cli(cli) => cli,
    };
    disarm(start.cwd, &cli.steering).context("cannot set the checkout's agent files aside")?;
    let mode = &cli.critic;
    let values = Values::new(cli, start.cwd, start.files)
        .with("model", start.agent.model.clone())
        .with("schema", schema.to_string());
    let mut args = values.arguments(mode.args.iter().chain(&mode.extra))?;
    let mut prompt = message(cli, prompt);
    for image in images {
        let [file, folder] = [image, image.parent().unwrap_or(image)].map(Path::to_string_lossy);
        let values = values.clone().with("image", file).with("image_folder", folder);
        let own = values.arguments(&mode.image)?;
        if !args.ends_with(&own) {
            args.extend(own);
        }
        prompt.extend(values.arguments(&mode.mention)?.iter().map(|line| format!("\n{line}\n")));
    }
    fs::write(start.prompt_file, prompt)?;
    Ok(start.piped(values.prepare(start, cli, &mode.files, &mode.env)?.args(args)))
}

/// The builder wrote this checkout, so its instructions, hooks and servers get names that no
/// program looks for. The critic can still read them.
fn disarm(folder: &Path, names: &[String]) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()? {
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            disarm(&path, names)?;
        }
        if names.iter().any(|name| entry.file_name().eq_ignore_ascii_case(name)) {
            let mut inert = path.with_added_extension("inert");
            while inert.symlink_metadata().is_ok() {
                inert.add_extension("inert");
            }
            fs::rename(path, inert)?;
        }
    }
    Ok(())
}

/// The text of its report, or why it gave none; and what the run used.
pub fn outcome(agent: &Agent, output: &Output) -> (Result<String, Fault>, Usage) {
    let as_printed = CriticMode::default();
    let mode = agent.cli().map_or(&as_printed, |cli| &cli.critic);
    let stream = |index| output.streams.get(index).map_or("", String::as_str);
    let documents = records::printed(stream(0));
    let meters = mode.usage.iter();
    let usage = meters.map(|meter| records::measure(meter, documents.iter().cloned())).sum();
    // Whatever it printed, a critic that crashed has approved nothing.
    if output.exit != Exit::Code(0) {
        let told = documents.iter().rev().find_map(|document| {
            let parts = mode.error.iter().filter_map(|pointer| records::text(document, pointer));
            Some(Vec::from_iter(parts).join(" ")).filter(|text| !text.is_empty())
        });
        let printed = [stream(1), stream(0)].into_iter().find(|text| !text.trim().is_empty());
        let said = plain(told.as_deref().or(printed).unwrap_or("no output"));
        return (Err(failure(output.exit, &said)), usage);
    }
    if mode.answer.is_empty() {
        return (Ok(stream(0).into()), usage);
    }
    let is_marked = |document: &&Value| {
        mode.answer_if.iter().all(|(at, value)| records::text(document, at).as_ref() == Some(value))
    };
    let answer = documents.iter().rev().filter(is_marked).find_map(|document| {
        mode.answer.iter().find_map(|pointer| records::text(document, pointer))
    });
    (Ok(answer.unwrap_or_default()), usage)
}

fn failure(exit: Exit, said: &str) -> Fault {
    let lines = Vec::from_iter(said.trim_end().lines());
    let end = lines[lines.len().saturating_sub(ERROR_LINES)..].join("\n");
    Fault::from_exit(exit, &end).unwrap_or_else(|| {
        let last = lines.last().copied().unwrap_or_default();
        Fault::new(FaultKind::Error, &format!("the critic failed ({exit}): {last}"))
    })
}
