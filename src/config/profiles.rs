//! The `[profiles]` settings: how much machinery each kind of task gets.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use serde::Deserialize;

use super::file::did_you_mean;
use super::settings::Settings;
use crate::model::{Assessment, Critic, Problem, Question, RiskArea, Strategy};

#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// The tasks that it is for, in words for the writer, which chooses among those that have this.
    pub when: Option<String>,
    /// The builders by name, or how many of the usual ones.
    pub agents: Option<Builders>,
    pub strategy: Option<Strategy>,
    /// False: no browser is started.
    pub shots: Option<bool>,
    /// True: a critic that is asked about everything is asked about spec, quality and looks in turn.
    pub ladder: Option<bool>,
}

#[derive(Clone, Debug, Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "expected a list of agents, or how many (1 or more)")]
pub enum Builders {
    First(NonZeroUsize),
    Named(Vec<String>),
}

impl Profile {
    fn over(self, below: Self) -> Self {
        Self {
            when: self.when.or(below.when),
            agents: self.agents.or(below.agents),
            strategy: self.strategy.or(below.strategy),
            shots: self.shots.or(below.shots),
            ladder: self.ladder.or(below.ladder),
        }
    }

    fn is_light(&self) -> bool {
        self.shots == Some(false) || matches!(self.agents, Some(Builders::First(_)))
    }

    pub fn arrange(&self, critics: &mut Vec<Critic>, has_shots: bool) {
        critics.retain(|critic| {
            has_shots || self.shots != Some(false) || critic.asks != Question::Visual
        });
        if let ([only], Some(true)) = (&critics[..], self.ladder)
            && only.asks == Question::All
        {
            let visual = has_shots.then_some(Question::Visual);
            let questions = [Question::Spec, Question::Quality].into_iter().chain(visual);
            *critics = questions.map(|asks| Critic { asks, ..only.clone() }).collect();
        }
    }
}

impl Settings {
    /// The built-in ones, with those of the files laid over them field by field.
    pub fn profiles(&self) -> BTreeMap<String, Profile> {
        let mut all: BTreeMap<String, Profile> =
            toml::from_str(include_str!("profiles.toml")).expect("the built-in profiles are valid");
        for (name, profile) in self.0.iter().rev().flat_map(|file| &file.content.profiles) {
            let below = all.remove(name).unwrap_or_default();
            all.insert(name.clone(), profile.clone().over(below));
        }
        all
    }

    /// The one that a person `named`, or else that of the gravest risk, or else that of the kind.
    pub fn profile(
        &self,
        named: Option<&str>,
        assessment: Option<&Assessment>,
    ) -> Result<Option<(String, Profile)>, Problem> {
        let mut all = self.profiles();
        if let Some(name) = named {
            return all.remove_entry(name).map(Some).ok_or_else(|| {
                let known = Vec::from_iter(all.keys().map(String::as_str));
                Problem::usage(format!("there is no profile named `{name}`")).hint(
                    did_you_mean(name, known.iter().copied())
                        .unwrap_or_else(|| format!("the profiles are {}", known.join(", "))),
                )
            });
        }
        let Some(Assessment { kind, risks, .. }) = assessment else { return Ok(None) };
        let of_risk = risks.iter().find_map(|risk| all.remove_entry(&risk.area.to_string()));
        let of_kind = kind.as_ref().and_then(|kind| all.remove_entry(kind));
        // A risky change of copy is no case for fewer checks.
        Ok(of_risk.or(of_kind.filter(|(_, profile)| risks.is_empty() || !profile.is_light())))
    }

    /// What the writer may call a task, each with its meaning.
    pub fn kinds(&self) -> Vec<(String, String)> {
        let kinds = self.profiles().into_iter().filter(|(name, _)| RiskArea::named(name).is_none());
        kinds.filter_map(|(name, profile)| Some((name, profile.when?))).collect()
    }
}
