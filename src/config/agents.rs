//! From an agent's name to what will be run for it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;

use serde::Deserialize;
use toml::Spanned;

use super::file::{File, closest};
use super::settings::Settings;
use crate::model::{Agent, Problem};
use crate::workers::process::{Env, Environment};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AgentEntry {
    pub command: Option<Vec<String>>,
    pub extends: Option<String>,
    pub model: Option<String>,
    pub stronger: Option<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

/// The agents that the settings define.
pub struct Catalogue<'a> {
    pub settings: &'a Settings,
    pub checkout: &'a Path,
    pub env: &'a Env,
}

type Definition<'a> = (&'a File, &'a Spanned<AgentEntry>);

impl<'a> Catalogue<'a> {
    pub fn names(&self) -> BTreeSet<&'a str> {
        self.settings
            .0
            .iter()
            .flat_map(|file| file.content.agents.keys())
            .map(String::as_str)
            .collect()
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
        let lineage = self.lineage(name)?;
        let (file, entry) = lineage[0];
        let refuse = |what: &str| file.problem(entry.span(), format!("agent `{name}` {what}"));
        let inherited = || lineage.iter().map(|(_, entry)| entry.get_ref());

        let model = model.map(String::from).or_else(|| inherited().find_map(|e| e.model.clone()));
        let mut command = inherited().find_map(|entry| entry.command.clone()).unwrap_or_default();
        if model.is_none() && command.iter().any(|word| word.contains("{model}")) {
            return Err(
                refuse("needs a model").hint(format!("set `model`, or name it {name}:MODEL"))
            );
        }
        let program = command.first_mut().ok_or_else(|| refuse("has no `command`"))?;
        let Some(found) = self.env.find(&*program, self.checkout) else {
            let problem = refuse(&format!("cannot start: the program `{program}` was not found"));
            return Err(problem.hint("install it, or give its full path"));
        };
        // A relative path means the user's file. In a checkout it would mean the route's copy.
        if program.contains('/') {
            *program = found.to_string_lossy().into_owned();
        }
        let variables =
            self.variables(name)?.iter().map(|(name, _)| name.to_string_lossy().into()).collect();
        Ok(Agent { name: name.into(), model, command, variables })
    }

    /// The same agent on its `stronger` model, where it has one.
    pub fn stronger(&self, agent: &Agent) -> Result<Agent, Problem> {
        let lineage = self.lineage(&agent.name)?;
        let stronger = lineage.iter().find_map(|(_, entry)| entry.get_ref().stronger.clone());
        Ok(Agent { model: stronger.or(agent.model.clone()), ..agent.clone() })
    }

    /// An agent whose variables cannot be filled in is left out; using it is what fails.
    pub fn environment(&self) -> Environment {
        let own = |name: &str| Some((name.to_owned(), self.variables(name).ok()?));
        Environment {
            common: self.env.clone(),
            agents: self.names().into_iter().filter_map(own).collect(),
        }
    }

    fn variables(&self, name: &str) -> Result<Env, Problem> {
        let mut templates = BTreeMap::new();
        for (file, entry) in self.lineage(name)?.into_iter().rev() {
            templates
                .extend(entry.get_ref().env.iter().map(|(key, text)| (key, (file, entry, text))));
        }
        templates.into_iter().try_fold(Env::default(), |env, (key, (file, entry, text))| {
            let value = expand(text, self.env).map_err(|unset| {
                file.problem(
                    entry.span(),
                    format!("agent `{name}` needs ${unset}, which is not set"),
                )
            })?;
            Ok(env.with(key, value))
        })
    }

    /// The agent's own definition, and then those that it extends.
    fn lineage(&self, name: &str) -> Result<Vec<Definition<'a>>, Problem> {
        let define = |name: &str| self.settings.find(|content| content.agents.get(name));
        let mut last = define(name).ok_or_else(|| self.unknown(name))?;
        let mut lineage = vec![last];
        while let (file, entry) = last
            && let Some(parent) = &entry.get_ref().extends
        {
            if lineage.len() > self.names().len() {
                return Err(file.problem(entry.span(), format!("agent `{name}` extends itself")));
            }
            let unknown = || file.problem(entry.span(), self.unknown(parent));
            last = define(parent).ok_or_else(unknown)?;
            lineage.push(last);
        }
        Ok(lineage)
    }

    fn unknown(&self, name: &str) -> Problem {
        let names = Vec::from_iter(self.names());
        let hint = match closest(name, names.iter().copied()) {
            Some(guess) => format!("did you mean `{guess}`?"),
            None if names.is_empty() => {
                format!("define it under [agents.{name}] in .photofinish.toml")
            }
            None => format!("the agents are {}", names.join(", ")),
        };
        Problem::usage(format!("there is no agent named `{name}`")).hint(hint)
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
