//! The `[[stages]]` and `[complexity]` settings: who does each step of a pipeline or a plan.

use serde::Deserialize;
use toml::Spanned;

use super::agents::Catalogue;
use super::definitions::AgentEntry;
use super::roles::lanes;
use crate::model::{Course, Lane, Leg, Problem, Spec, Split, Strategy};

const FIRST_INSTRUCTION: &str = "Do the task.";
const LATER_INSTRUCTION: &str = "Another agent has worked on this task, and its change is in the \
    files. Hold the change against the task, and mend what is wrong or missing. Leave what is right.";

#[derive(Debug, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StageEntry {
    /// Who works in this stage. Default: the builder at the same place, or else the last one.
    pub agent: Option<String>,
    /// What it is told to do, besides the spec.
    pub instruction: Option<String>,
    /// True: the stage waits for a person before it starts.
    #[serde(default)]
    pub approve: bool,
}

/// The agent for each complexity that a plan's tasks may state.
#[derive(Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ComplexityEntry {
    #[schemars(with = "Option<String>")]
    pub low: Option<Spanned<String>>,
    #[schemars(with = "Option<String>")]
    pub medium: Option<Spanned<String>>,
    #[schemars(with = "Option<String>")]
    pub high: Option<Spanned<String>>,
}

/// The lane of each route, and the steps that lead to it. `chosen` outranks the settings.
pub fn course(
    catalogue: &Catalogue,
    strategy: Strategy,
    spec: &Spec,
    chosen: &[String],
) -> Result<(Vec<Lane>, Course), Problem> {
    Ok(match strategy {
        Strategy::Consensus | Strategy::Race => (lanes(catalogue, chosen)?, Course::Direct),
        Strategy::Pipeline => {
            let legs = legs(catalogue, chosen)?;
            (vec![legs[0].lane.clone()], Course::Pipeline(legs))
        }
        Strategy::Plan => {
            let outline = spec.outline()?;
            let lanes = by_complexity(catalogue, chosen)?;
            // What the last review finds may lie in any part.
            (vec![lanes[2].clone()], Course::Parts(Box::new(Split { outline, lanes })))
        }
    })
}

fn legs(catalogue: &Catalogue, chosen: &[String]) -> Result<Vec<Leg>, Problem> {
    let stages = catalogue.settings.value(|content| content.stages.as_deref()).unwrap_or_default();
    let names_all = !stages.is_empty() && stages.iter().all(|stage| stage.agent.is_some());
    let builders =
        if names_all && chosen.is_empty() { Vec::new() } else { lanes(catalogue, chosen)? };
    let count = if stages.is_empty() { builders.len() } else { stages.len().max(chosen.len()) };
    let leg = |index: usize| {
        let stage = stages.get(index);
        let own = stage.and_then(|stage| stage.agent.clone()).filter(|_| index >= chosen.len());
        let usual = if index == 0 { FIRST_INSTRUCTION } else { LATER_INSTRUCTION };
        Ok(Leg {
            lane: match own {
                Some(name) => lanes(catalogue, &[name])?.remove(0),
                None => builders[index.min(builders.len() - 1)].clone(),
            },
            instruction: stage.and_then(|it| it.instruction.clone()).unwrap_or(usual.into()),
            // The approval of the task is that of its first stage.
            needs_approval: index > 0 && stage.is_some_and(|stage| stage.approve),
        })
    };
    (0..count).map(leg).collect()
}

/// With nothing said, the first builder on its lighter, its usual and its stronger model.
fn by_complexity(catalogue: &Catalogue, chosen: &[String]) -> Result<[Lane; 3], Problem> {
    let one = |name: &str| Ok::<_, Problem>(lanes(catalogue, &[name.into()])?.remove(0));
    match chosen {
        [] | [_] => {}
        [low, medium, high] => return Ok([one(low)?, one(medium)?, one(high)?]),
        _ => {
            return Err(Problem::usage("a plan takes one agent, or three")
                .hint("three are for low, medium and high complexity, in that order"));
        }
    }
    let level = |get: fn(&ComplexityEntry) -> Option<&Spanned<String>>,
                 model: fn(AgentEntry) -> Option<String>| {
        let set = catalogue
            .settings
            .find(|content| get(&content.complexity))
            .filter(|_| chosen.is_empty());
        let agent = match set {
            Some((file, name)) => catalogue.named_in(file, name)?,
            None => {
                let usual = lanes(catalogue, chosen)?.remove(0).first.agent;
                // A model that a person has named is the one that they want.
                let is_named = chosen.iter().any(|name| name.contains(':'));
                if is_named { usual } else { catalogue.on_model(&usual, model)? }
            }
        };
        one(&agent.to_string())
    };
    Ok([
        level(|it| it.low.as_ref(), |entry| entry.lighter)?,
        level(|it| it.medium.as_ref(), |_| None)?,
        level(|it| it.high.as_ref(), |entry| entry.stronger)?,
    ])
}
