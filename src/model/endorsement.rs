//! A label on an issue as a person's approval, and what it does not cover.

use std::time::SystemTime;

use super::{RiskArea, Spec, Task, Triage};

/// What the tracker says of an issue now.
#[derive(Clone, Debug)]
pub struct Endorsement {
    pub is_open: bool,
    pub labels: Vec<String>,
    /// Who last gave it the label that is asked about, and when. `None` if that was no person.
    pub given: Option<(String, SystemTime)>,
    /// The last change of its title or text.
    pub edited: Option<SystemTime>,
    pub spec: Spec,
}

impl Endorsement {
    /// On whose word the task may start, or why it has to wait for approval.
    pub fn covers(&self, task: &Task, label: &str, has_writer: bool) -> Result<String, String> {
        if !self.is_open || !self.labels.iter().any(|own| own.eq_ignore_ascii_case(label)) {
            return Err(format!("its issue is no longer open and labelled {label}"));
        }
        let (person, at) = self.given.as_ref().ok_or("no person gave it the label")?;
        // Times are in whole seconds, so an edit in the same second may have come later.
        if self.edited.is_some_and(|edited| edited >= *at) {
            return Err(format!("its issue was edited after {person} labelled it"));
        }
        if self.spec.text != task.spec.request() {
            return Err(format!("its text is not the one that {person} labelled"));
        }
        let words = self.labels.iter().flat_map(|it| it.split(|c: char| !c.is_alphabetic()));
        let mut risks = Vec::from_iter(words.filter_map(RiskArea::named));
        match &task.triage {
            None if !has_writer => {}
            None | Some(Triage::Pending(_)) => return Err("its triage has not finished".into()),
            Some(Triage::Failed(why)) => return Err(format!("triage failed: {why}")),
            Some(Triage::Done(assessment)) => {
                if let Some(lacks) = &assessment.lacks {
                    return Err(format!("it is not ready; it lacks: {lacks}"));
                }
                risks.extend(assessment.risks.iter().map(|risk| risk.area));
            }
        }
        match risks.into_iter().min() {
            Some(area) => Err(format!("it has a named risk: {area}")),
            None => Ok(format!("{person} labelled it {label}")),
        }
    }
}
