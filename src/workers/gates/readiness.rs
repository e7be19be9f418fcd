//! Decides whether a proving checkout's dependencies can be used again, and clears all else.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::scripts::setup_inputs;
use crate::model::CommitId;
use crate::workers::git::{Repo, Seal};

/// What a checkout was set up from, and what that left in it.
#[derive(Serialize, Deserialize)]
struct Stamp {
    recipe: String,
    commit: CommitId,
    seal: Seal,
}

/// A checkout that waits for its setup.
pub struct Unsealed {
    recipe: String,
    commit: CommitId,
    seeds: Vec<PathBuf>,
}

/// Beside the checkout, since the checkout itself is reset.
fn stamp_file(checkout: &Path) -> PathBuf {
    checkout.with_extension("setup")
}

/// Resets, scrubs and seeds the checkout. `None` if it is still set up for this commit.
pub fn reset(
    repo: &Repo,
    path: &Path,
    commit: &CommitId,
    mut seeds: Vec<PathBuf>,
    setup: Option<&str>,
) -> Result<Option<Unsealed>> {
    let inputs = match setup {
        Some(setup) => repo.manifests(commit)? + &setup_inputs(setup, &repo.files(commit)?)?,
        None => String::new(),
    };
    let recipe = hex::encode(Sha256::digest(format!("{setup:?} {seeds:?} {inputs}")));
    let stamp = fs::read(stamp_file(path)).ok().filter(|_| path.join(".git").exists());
    let stamp = stamp.and_then(|bytes| postcard::from_bytes::<Stamp>(&bytes).ok());
    let stamp = stamp.filter(|it| it.recipe == recipe);
    let stamp = stamp.filter(|it| !it.seal.is_from_source || it.commit == *commit);
    repo.prove(path, commit)?;
    if let Some(stamp) = stamp
        && repo.scrub(path, &stamp.seal)?
    {
        // Seeded folders are dependencies, which setup may have added to since.
        seeds.retain(|seed| !path.join(seed).is_dir());
        return repo.seed(path, &seeds).map(|()| None);
    }
    // An installer adds what is missing, and would leave another route's packages and edits.
    fs::write(stamp_file(path), "")?;
    repo.scrub(path, &Seal::default())?;
    repo.seed(path, &seeds)?;
    Ok(Some(Unsealed { recipe, commit: commit.clone(), seeds }))
}

impl Unsealed {
    /// To be called once setup has passed, and before any gate runs.
    pub fn seal(self, repo: &Repo, path: &Path) -> Result<()> {
        let seal = repo.seal(path, &self.seeds)?;
        let stamp = Stamp { recipe: self.recipe, commit: self.commit, seal };
        Ok(fs::write(stamp_file(path), postcard::to_vec(&stamp)?)?)
    }
}
