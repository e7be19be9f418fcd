//! What the screenshots hold against a tree.

use std::ops::ControlFlow::{self, Continue};

use super::{Objections, Verdict};
use crate::model::{CameraFault, FindingKind, Measures, Run, SHOTS, SandboxError, Shot};

impl Run {
    pub(super) fn object_to_shots(
        &self,
        own: &Measures,
        objections: &mut Objections,
    ) -> ControlFlow<Verdict> {
        if !self.plan.shots.as_ref().is_some_and(|shots| shots.required) {
            return Continue(());
        }
        match &own.camera_fault {
            None => {}
            Some(CameraFault::Site(fault)) if lost_a_shot(self.base_measures()?, own) => {
                objections.fail(&format!("the site broke: {fault}"), fault);
            }
            Some(CameraFault::Sandbox(_, denial)) => {
                objections.flag(&SandboxError { step: SHOTS, denial, is_new: false }.to_string());
            }
            Some(fault) => objections.flag(&format!("camera error: {}", fault.text())),
        }
        for (shot, finding) in own.findings() {
            if finding.kind.fails() && !self.base_measures()?.has_finding(shot, finding) {
                let kind = match finding.kind {
                    FindingKind::Clipped => "clipped text",
                    FindingKind::Console => "console error",
                    FindingKind::FailedRequest => "failed request",
                    kind => kind.word(),
                };
                let summary = format!("new {kind} on {} at {}", shot.page, shot.viewport);
                if objections.failures.iter().all(|failure| failure.summary != summary) {
                    objections.fail(&summary, &finding.detail);
                }
            }
        }
        Continue(())
    }
}

/// A page or a state that the base cannot show either may be the settings' fault.
fn lost_a_shot(base: &Measures, own: &Measures) -> bool {
    let is_kept = |old: &Shot| {
        own.shots.iter().any(|shot| (&shot.page, shot.viewport) == (&old.page, old.viewport))
    };
    !base.shots.iter().all(is_kept)
}
