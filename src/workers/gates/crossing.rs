//! Gives one route's code the tests of another.

use anyhow::Result;

use super::outline::{Outline, graft};
use super::survey;
use crate::model::{CommitId, Run, Snapshot};
use crate::workers::git::{Edit, Repo};
use crate::workers::guards::Mask;

pub fn cross(repo: &Repo, run: &Run, author: &Snapshot, subject: &Snapshot) -> Result<CommitId> {
    let surveyed = survey(repo, run, &author.fork, &author.commit, &Mask::default())?;
    let (tests, code) = (repo.files(&author.commit)?, repo.files(&subject.commit)?);
    let mut edits = Vec::new();
    for (path, edit) in surveyed.tests_forward {
        // The survey put inline tests into the base's text, and here they go into the subject's.
        let edit = match (edit, code.text(&path)?.zip(tests.text(&path)?)) {
            (Edit::Take, _) => Edit::Take,
            (Edit::Write(_), Some((host, donor))) => {
                Edit::Write(graft(&Outline::new(&path, host), &Outline::new(&path, donor), false))
            }
            (Edit::Write(_), None) => continue,
        };
        edits.push((path, edit));
    }
    repo.mix([&subject.commit, &author.commit], &edits, &subject.fork)
}
