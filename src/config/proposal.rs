//! Turns the settings and a person's choices into the plan that they are asked to approve.

use anyhow::Result;

use super::course::course;
use super::profiles::Builders;
use super::project::{Project, Untrusted};
use super::wishes;
use crate::model::{AlertRules, Assessment, Course, Origin, Plan, Spec, Strategy, Task, names};
use crate::workers::process::Environment;

/// What the command line or the approval screen says, over the settings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choices {
    /// Empty: those of the settings.
    pub agents: Vec<String>,
    pub strategy: Option<Strategy>,
    pub profile: Option<String>,
    pub base: Option<String>,
    pub land: bool,
}

#[derive(Clone, Debug)]
pub struct Proposal {
    pub plan: Plan,
    pub environment: Environment,
    /// While this is set the plan may be shown, but must not be approved.
    pub untrusted: Option<Untrusted>,
}

impl Project {
    pub fn propose_for(&self, task: &Task, choices: &Choices) -> Result<Proposal> {
        self.propose(&task.spec, task.assessment(), choices)
    }

    /// The `choices` outrank the spec's front matter, that the profile, and that the settings.
    pub fn propose(
        &self,
        spec: &Spec,
        assessment: Option<&Assessment>,
        choices: &Choices,
    ) -> Result<Proposal> {
        let (settings, untrusted) = self.settings()?;
        let (catalogue, front) = (self.catalogue(&settings), &spec.front);
        let named = choices.profile.as_deref().or(front.profile.as_deref());
        let (profile_name, profile) = settings.profile(named, assessment)?.unzip();
        let profile = profile.unwrap_or_default();
        let strategy = choices.strategy.or(front.strategy).or(profile.strategy);
        let strategy = strategy.or(settings.value(|content| content.strategy)).unwrap_or_default();

        let listed = names(front.agents.as_ref()).iter().flat_map(|names| names.split(','));
        let listed = Vec::from_iter(listed.map(|name| name.trim().to_owned()));
        let (chosen, most) = match &profile.agents {
            _ if !choices.agents.is_empty() => (&choices.agents, None),
            Some(Builders::Named(names)) if listed.is_empty() => (names, None),
            Some(Builders::First(most)) if listed.is_empty() => (&listed, Some(most.get())),
            _ => (&listed, None),
        };
        let (mut lanes, course) = course(&catalogue, strategy, spec, chosen)?;
        lanes.truncate(most.unwrap_or(usize::MAX));

        let start = self.repo.start(choices.base.as_deref())?;
        let found = self.detect(&start.commit)?;
        let gates = settings.gates()?.unwrap_or(found.gates);
        let mut plan = Plan {
            spec: spec.digest(),
            mandate: None,
            profile: profile_name,
            origin: Origin {
                checkout: self.repo.checkout().into(),
                base: start.commit,
                target: start.target,
                uncommitted: start.uncommitted,
            },
            strategy,
            lanes,
            course,
            copy: settings.value(|content| content.worktree.copy.clone()).unwrap_or_default(),
            setup: settings.setup_or(&found.setup),
            sandbox: catalogue.sandbox(&gates)?,
            gates,
            tests: settings.tests()?,
            guards: settings.guards()?,
            prompts: settings.prompts(self.repo.checkout())?,
            alerts: AlertRules {
                command: settings.value(|content| content.alerts.command.clone()),
                silent: settings.value(|content| content.alerts.silent).unwrap_or_default(),
            },
            rubric: settings.rubric()?,
            // Pages that a person has named are wanted, whatever the profile.
            shots: settings
                .shots_or(found.shots)?
                .filter(|_| profile.shots != Some(false) || front.pages.is_some()),
            limits: settings.limits(),
            land: choices.land,
        };
        wishes::grant(front, &mut plan, self.repo.checkout())?;
        let steps = match &mut plan.course {
            Course::Direct => Vec::new(),
            Course::Pipeline(legs) => legs.iter_mut().map(|leg| &mut leg.lane).collect(),
            Course::Parts(split) => split.lanes.iter_mut().collect(),
        };
        for lane in plan.lanes.iter_mut().chain(steps) {
            profile.arrange(&mut lane.critics, plan.shots.is_some());
        }
        Ok(Proposal { plan, environment: catalogue.environment(), untrusted })
    }
}
