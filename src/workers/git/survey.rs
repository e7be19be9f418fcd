//! Compares the snapshots of a task's routes with each other, and with their target.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::Repo;
use super::changes::between;
use super::objects::Entry;
use crate::model::{Merge, RouteId, Snapshot, Survey, Versions};

/// As many as a diff shows.
const MAX_FILES: usize = 1000;

/// What some routes have at one path.
type Group = (Option<Entry>, Vec<RouteId>);

impl Repo {
    pub fn survey(&self, routes: &[(RouteId, Snapshot)], target: Option<&str>) -> Result<Survey> {
        let mut survey = Survey::default();
        let mut files: BTreeMap<PathBuf, Vec<Group>> = BTreeMap::new();
        for (route, snapshot) in routes.iter().filter(|(_, snapshot)| snapshot.stat.files > 0) {
            survey.routes += 1;
            if let Some(target) = target {
                let merge = self.forecast(target, snapshot);
                let unknown = |error| Merge::Unknown(format!("{error:#}"));
                survey.merges.insert(*route, merge.unwrap_or_else(unknown));
            }
            for change in between(&self.store(), snapshot.fork.as_str(), snapshot.tree.as_str())? {
                let vacated = change.renamed_from.map(|path| (path, None));
                for (path, version) in vacated.into_iter().chain([(change.path, change.new)]) {
                    let groups = files.entry(path).or_default();
                    match groups.iter_mut().find(|(known, _)| *known == version) {
                        Some((_, group)) => group.push(*route),
                        None => groups.push((version, vec![*route])),
                    }
                }
            }
        }
        survey.unlisted = files.len().saturating_sub(MAX_FILES);
        survey.files.extend(files.into_iter().take(MAX_FILES).map(|(path, groups)| Versions {
            path: path.display().to_string(),
            groups: groups.into_iter().map(|(_, routes)| routes).collect(),
        }));
        Ok(survey)
    }

    /// The very merge that a landing would make.
    fn forecast(&self, target: &str, snapshot: &Snapshot) -> Result<Merge> {
        let (_, conflicts) = self.merge(&self.user_side(), &self.target_tip(target)?, snapshot)?;
        Ok(conflicts.map_or(Merge::Clean, |paths| {
            Merge::Conflicts(paths.iter().map(|path| path.display().to_string()).collect())
        }))
    }
}
