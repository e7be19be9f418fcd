//! What a plan will run, in the words that a person approves it by.

use super::{Agent, Course, Lane, Plan, RouteId, ShotSource, Strategy, TaskId};

/// One subject of a plan, such as its gates.
pub struct Facts {
    pub label: &'static str,
    pub rows: Vec<Fact>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Fact {
    /// A name, and its command or meaning.
    Named(String, String),
    Plain(String),
    Absent(&'static str),
    Warning(&'static str),
}

fn named(name: impl ToString, detail: impl ToString) -> Fact {
    Fact::Named(name.to_string(), detail.to_string())
}

fn or_absent(rows: impl IntoIterator<Item = Fact>, absent: &'static str) -> Vec<Fact> {
    let rows = Vec::from_iter(rows);
    if rows.is_empty() { vec![Fact::Absent(absent)] } else { rows }
}

fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

impl Plan {
    /// Those of the routes, or of the steps that lead to the one route.
    fn working_lanes(&self) -> Vec<&Lane> {
        match &self.course {
            Course::Direct => self.lanes.iter().collect(),
            Course::Pipeline(legs) => legs.iter().map(|leg| &leg.lane).collect(),
            Course::Parts(split) => {
                let of_parts = split.outline.parts.iter().map(|part| split.lane(part.complexity));
                distinct(of_parts.chain(&self.lanes))
            }
        }
    }

    pub fn builders(&self) -> Vec<String> {
        self.working_lanes().iter().map(|lane| lane.first.agent.to_string()).collect()
    }

    /// A subject with nothing to say is left out.
    pub fn facts(&self, task: TaskId) -> Vec<Facts> {
        let lanes = self.working_lanes();
        let runs = |agent: &Agent| named(agent, agent.command_line());
        let critics = lanes.iter().flat_map(|lane| &lane.critics).map(|critic| runs(&critic.agent));
        let rungs =
            lanes.iter().flat_map(|lane| std::iter::once(&lane.first).chain(&lane.escalate));
        let fallbacks = rungs.flat_map(|rung| &rung.fallback).map(runs);
        let gates = self.gates.iter().map(|gate| {
            named(
                format!("{}{}", gate.name, if gate.required { "" } else { " (advisory)" }),
                &gate.run,
            )
        });
        let limits = [
            self.limits
                .time
                .map(|it| format!("{} of work for each route", humantime::format_duration(it))),
            self.limits.cost.map(|cost| match self.course {
                Course::Parts(_) => format!("{cost} for each part"),
                _ => format!("{cost} for the task"),
            }),
        ];
        let red_first = self.tests.red_before_green.then_some("a new test must fail on the base");
        let subjects = [
            ("profile", Vec::from_iter(self.profile.clone().map(Fact::Plain))),
            ("agents", self.agent_facts(task)),
            ("fallback", distinct(fallbacks)),
            ("strategy", vec![named(self.strategy, self.strategy.rule())]),
            (if self.course.split().is_some() { "parts" } else { "stages" }, self.step_facts()),
            ("base", self.base_facts()),
            ("copied", self.copy.iter().cloned().map(Fact::Plain).collect()),
            ("setup", or_absent(self.setup.clone().map(Fact::Plain), "none")),
            ("gates", or_absent(gates, "none")),
            ("tests", Vec::from_iter(red_first.map(|it| Fact::Plain(it.into())))),
            ("critics", or_absent(distinct(critics), "no critic")),
            ("shots", or_absent(self.shot_fact(), "none")),
            ("rounds", distinct(lanes.iter().map(|lane| Fact::Plain(rounds(lane))))),
            ("limits", limits.into_iter().flatten().map(Fact::Plain).collect()),
            (
                "prompts",
                self.prompts.included.iter().map(|it| named(&it.0, "is included")).collect(),
            ),
            ("alerts", Vec::from_iter(self.alerts.command.clone().map(Fact::Plain))),
        ];
        let subjects = subjects.into_iter().filter(|(_, rows)| !rows.is_empty());
        subjects.map(|(label, rows)| Facts { label, rows }).collect()
    }

    fn agent_facts(&self, task: TaskId) -> Vec<Fact> {
        let agents = self.working_lanes().into_iter().map(|lane| &lane.first.agent);
        distinct((0..).zip(agents).map(|(index, agent)| match self.course {
            Course::Direct => {
                named(format!("{} {agent}", RouteId { task, index }), agent.command_line())
            }
            _ => named(agent, agent.command_line()),
        }))
    }

    fn step_facts(&self) -> Vec<Fact> {
        let legs = self.course.legs().iter().zip(1..).map(|(leg, number)| {
            let waits = if leg.needs_approval { "(after your approval) " } else { "" };
            named(
                format!("{number} {}", leg.lane.first.agent),
                format!("{waits}{}", leg.instruction),
            )
        });
        let parts = self.course.split().into_iter().flat_map(|split| {
            split.outline.parts.iter().map(|part| {
                let agent = &split.lane(part.complexity).first.agent;
                let after = split.outline.after(part).map(|it| format!(", after {it}"));
                named(
                    format!("{} {agent}", part.label),
                    part.title.clone() + &after.unwrap_or_default(),
                )
            })
        });
        legs.chain(parts).collect()
    }

    fn base_facts(&self) -> Vec<Fact> {
        let lands = match &self.origin.target {
            Some(branch) if self.land => format!("the leader lands on {branch}, with no pick"),
            Some(branch) => format!("the winner lands on {branch}"),
            None => "no branch: the winner needs a new one".into(),
        };
        let left_out = Fact::Warning("your uncommitted edits are left out");
        let base = named(self.origin.base.short(), lands);
        [base].into_iter().chain(self.origin.uncommitted.then_some(left_out)).collect()
    }

    fn shot_fact(&self) -> Option<Fact> {
        let shots = self.shots.as_ref()?;
        let viewports = Vec::from_iter(shots.viewports.iter().map(ToString::to_string));
        let pages = distinct(shots.takes().iter().map(|take| take.label()));
        let what = format!("{} at {}", pages.join(", "), viewports.join(", "));
        Some(match &shots.source {
            ShotSource::Serve(command) => named(what, command),
            ShotSource::Dir(folder) => named(what, format!("from the folder {folder}")),
            ShotSource::Run(command) => named("your own tool", command),
        })
    }
}

impl Strategy {
    fn rule(self) -> &'static str {
        match self {
            Self::Consensus => "ranks the ready routes once all are at rest",
            Self::Race => "the first ready route leads; the rest are killed",
            Self::Pipeline => "the agents take one worktree over in turn, with checks between",
            Self::Plan => "each part is built, checked and merged; then the whole is checked",
        }
    }
}

fn rounds(lane: &Lane) -> String {
    let later = lane.escalate.iter().map(|rung| match rung.agent == lane.first.agent {
        true => format!(", then {} afresh", rung.rounds),
        false => format!(", then {} by {}", rung.rounds, rung.agent),
    });
    format!("up to {}{}", lane.first.rounds, String::from_iter(later))
}
