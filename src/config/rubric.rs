//! The `[rubric]` settings.

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::settings::Settings;
use crate::model::{Problem, Rubric};

/// A critic scores each of them for each screenshot.
const MAX_CRITERIA: usize = 50;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RubricEntry {
    /// Each is scored for each screenshot.
    #[schemars(with = "Option<Vec<String>>")]
    criteria: Option<Spanned<Vec<String>>>,
    /// The fewest points that pass.
    #[schemars(with = "Option<u32>")]
    minimum: Option<Spanned<u32>>,
}

impl Settings {
    pub fn rubric(&self) -> Result<Rubric, Problem> {
        let mut rubric = Rubric::default();
        if let Some((file, criteria)) = self.find(|content| content.rubric.criteria.as_ref()) {
            if !(1..=MAX_CRITERIA).contains(&criteria.get_ref().len()) {
                return Err(file.problem(
                    criteria.span(),
                    format!("a rubric has 1 to {MAX_CRITERIA} criteria"),
                ));
            }
            rubric.criteria.clone_from(criteria.get_ref());
        }
        if let Some((file, minimum)) = self.find(|content| content.rubric.minimum.as_ref()) {
            if *minimum.get_ref() > rubric.full_marks() {
                let what =
                    format!("the minimum is above the rubric's {} points", rubric.full_marks());
                return Err(file.problem(minimum.span(), what));
            }
            rubric.minimum = Some(*minimum.get_ref());
        }
        Ok(rubric)
    }
}
