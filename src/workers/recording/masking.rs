//! Hides secrets and this machine's folders in all that a recording holds besides its terminals.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::model::{Happening, Moment, Stage, Task};
use crate::workers::guards::Mask;

pub struct Censor {
    pub mask: Mask,
    /// The state folder. Paths below it lose this beginning.
    pub home: PathBuf,
    pub records: PathBuf,
    /// The logs and pictures that were named so far, by the names that they now have.
    pub files: BTreeMap<String, PathBuf>,
}

impl Censor {
    pub fn moment(&mut self, mut moment: Moment) -> Result<Moment> {
        if let Happening::Task(task) = &mut moment.what
            && let Task { stage: Stage::Approved(run), .. } = Arc::make_mut(task)
        {
            run.plan.origin.checkout.clear();
        }
        if let Happening::Diff(_, diff) = &mut moment.what {
            self.mask.hide_across_lines(Arc::make_mut(diff));
        }
        let mut value = serde_json::to_value(moment)?;
        self.hide(&mut value);
        serde_json::from_value(value).context(
            "a variable's value is a word of the recording's own format, and cannot be hidden",
        )
    }

    fn hide(&mut self, value: &mut Value) {
        match value {
            Value::String(text) => {
                let hidden = self.text(text);
                if Path::new(text).starts_with(&self.records) {
                    self.files.insert(hidden.clone(), text.as_str().into());
                }
                *text = hidden;
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.hide(field)),
            _ => {}
        }
    }

    pub fn text(&self, text: &str) -> String {
        self.mask.hide(&text.replace(&format!("{}/", self.home.display()), ""))
    }
}
