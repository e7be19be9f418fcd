//! From an agent's name to what will be run for it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use toml::Spanned;

use super::definitions::{AgentEntry, COMMON, Definition, built_in_names};
use super::file::{File, did_you_mean};
use super::settings::Settings;
use crate::model::{Agent, Cli, Problem, Program};
use crate::workers::process::{Env, Environment};

/// The built-in agents, and those that the settings define.
pub struct Catalogue<'a> {
    pub settings: &'a Settings,
    pub checkout: &'a Path,
    pub env: &'a Env,
}

impl<'a> Catalogue<'a> {
    pub fn names(&self) -> BTreeSet<&'a str> {
        let defined = self.settings.0.iter().flat_map(|file| file.content.agents.keys());
        let defined = defined.map(String::as_str).filter(|name| *name != COMMON);
        defined.chain(built_in_names()).collect()
    }

    /// The built-in agents whose programs are there, in the order of preference.
    pub fn installed(&self) -> Result<Vec<Agent>, Problem> {
        let names = built_in_names().into_iter().filter(|name| !self.is_missing(name));
        names.map(|name| self.agent(name)).collect()
    }

    /// It is defined, but its program is not there.
    pub fn is_missing(&self, named: &str) -> bool {
        self.define(split_model(named).0).is_ok_and(|it| self.locate(&it.entry).is_none())
    }

    pub fn locate(&self, entry: &AgentEntry) -> Option<PathBuf> {
        self.env.find(program(entry)?, self.checkout)
    }

    /// An agent that a settings file names, with errors pointing at that line.
    pub fn named_in(&self, file: &File, name: &Spanned<String>) -> Result<Agent, Problem> {
        self.agent(name.get_ref()).map_err(|problem| {
            if self.names().contains(split_model(name.get_ref()).0) {
                return problem;
            }
            Problem { hint: problem.hint, ..file.problem(name.span(), problem.what) }
        })
    }

    /// `NAME` or `NAME:MODEL`. Its program and its variables are checked now, before any worktree
    /// is made.
    pub fn agent(&self, named: &str) -> Result<Agent, Problem> {
        let (name, model) = split_model(named);
        let definition = self.define(name)?;
        let entry = &definition.entry;
        let refuse = |what: &str| definition.problem(format!("agent `{name}` {what}"));

        let model = model.map(String::from).or(entry.model.clone());
        if model.is_none() && entry.command.iter().flatten().any(|word| word.contains("{model}")) {
            return Err(
                refuse("needs a model").hint(format!("set `model`, or name it {name}:MODEL"))
            );
        }
        let written = program(entry).ok_or_else(|| refuse("has no `command`"))?;
        let Some(found) = self.locate(entry) else {
            let problem = refuse(&format!("cannot start: the program `{written}` was not found"));
            return Err(problem.hint("install it, or give its full path"));
        };
        // A relative path means the user's file. In a checkout it would mean the route's copy.
        // Nor does a child's `PATH` lead into the user's checkout or virtual environment.
        let venv = self.env.get("VIRTUAL_ENV");
        let is_users =
            found.starts_with(self.checkout) || venv.is_some_and(|it| found.starts_with(it));
        let path = if written.contains('/') || is_users {
            found.to_string_lossy()
        } else {
            written.into()
        };
        let own = self.variables(name, &definition)?;
        let program = match &entry.command {
            Some(words) => Program::Command([&[path.into()], &words[1..]].concat()),
            None => {
                let env = own.iter().fold(self.env.clone(), |env, (k, v)| env.with(k, v));
                Program::Cli(Box::new(cli(name, path.into(), entry, &env)))
            }
        };
        let variables = own.iter().map(|(name, _)| name.to_string_lossy().into()).collect();
        Ok(Agent { name: name.into(), model, program, variables })
    }

    /// The same agent on another model of its definition, where it has that.
    pub fn on_model(
        &self,
        agent: &Agent,
        model: fn(AgentEntry) -> Option<String>,
    ) -> Result<Agent, Problem> {
        let model = model(self.define(&agent.name)?.entry).or(agent.model.clone());
        Ok(Agent { model, ..agent.clone() })
    }

    /// An agent whose variables cannot be filled in is left out; using it is what fails.
    pub fn environment(&self) -> Environment {
        let mut environment = Environment { common: self.env.clone(), ..Environment::default() };
        for name in self.names() {
            let Ok(definition) = self.define(name) else { continue };
            // The command may have been typed by an agent, and ours are not its children.
            environment.common = environment.common.without(&definition.entry.leaks);
            let own = self.variables(name, &definition).ok();
            environment.agents.extend(own.map(|own| (name.to_owned(), own)));
        }
        environment
    }

    pub fn define(&self, name: &str) -> Result<Definition<'a>, Problem> {
        self.settings.definition(name)?.ok_or_else(|| self.unknown(name))
    }

    fn variables(&self, name: &str, definition: &Definition) -> Result<Env, Problem> {
        definition.entry.env.iter().try_fold(Env::default(), |env, (key, text)| {
            let value = expand(text, self.env).map_err(|unset| {
                definition.problem(format!("agent `{name}` needs ${unset}, which is not set"))
            })?;
            Ok(env.with(key, value))
        })
    }

    fn unknown(&self, name: &str) -> Problem {
        let names = Vec::from_iter(self.names());
        let hint = did_you_mean(name, names.iter().copied()).unwrap_or_else(|| {
            format!("the agents are {}; [agents.{name}] defines another", names.join(", "))
        });
        Problem::usage(format!("there is no agent named `{name}`")).hint(hint)
    }
}

fn program(entry: &AgentEntry) -> Option<&String> {
    entry.command.as_ref().map_or(entry.program.as_ref(), |words| words.first())
}

fn cli(name: &str, program: String, entry: &AgentEntry, env: &Env) -> Cli {
    let home = entry.home.iter().find_map(|text| expand(text, env).ok()).unwrap_or_default();
    Cli {
        program,
        vendor: entry.vendor.as_deref().unwrap_or(name).into(),
        home: home.to_string_lossy().into(),
        login: entry.login.clone(),
        logged_out: entry.logged_out.clone(),
        allow: entry.allow.clone(),
        deny: entry.deny.clone(),
        steering: entry.steering.clone(),
        escape_at: entry.escape_at,
        builder: entry.builder.clone(),
        critic: entry.critic.clone(),
    }
}

fn split_model(named: &str) -> (&str, Option<&str>) {
    match named.trim().split_once(':') {
        Some((name, model)) => (name, Some(model).filter(|model| !model.is_empty())),
        None => (named.trim(), None),
    }
}

/// Fills in each `${NAME}`. The error is the name that is not set.
fn expand<'t>(mut text: &'t str, env: &Env) -> Result<OsString, &'t str> {
    let mut value = OsString::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((name, after)) = rest.split_once('}')
    {
        value.push(before);
        value.push(env.get(name).ok_or(name)?);
        text = after;
    }
    value.push(text);
    Ok(value)
}
