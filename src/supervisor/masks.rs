//! What is hidden from all that is kept of each task.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::hub::Hub;
use super::log;
use crate::model::{Task, TaskId};
use crate::workers::guards::{Mask, variables_in};
use crate::workers::process::{Env, Environment};

/// A mask takes a millisecond to make, so only those of the tasks at work are kept.
const MAX_KEPT: usize = 16;

#[derive(Default)]
pub struct Masks {
    made: RefCell<BTreeMap<TaskId, Made>>,
    /// Those of the base's checkout, which may be seeded before any route is.
    early_seeds: RefCell<BTreeMap<TaskId, Vec<PathBuf>>>,
}

impl Masks {
    pub fn expect_seeds(&self, task: TaskId, seeds: Vec<PathBuf>) {
        self.early_seeds.borrow_mut().insert(task, seeds);
    }

    pub fn forget(&self, task: TaskId) {
        self.early_seeds.borrow_mut().remove(&task);
    }
}

struct Made {
    environment: Arc<Environment>,
    /// Seeds are only ever added, so their numbers tell whether the mask is still complete.
    seeds: [usize; 2],
    mask: Arc<Mask>,
}

impl Hub {
    pub fn mask(&self, task: TaskId) -> Arc<Mask> {
        let (environment, seeds) = (self.environment(task), self.seed_counts(task));
        if let Some(made) = self.masks.made.borrow().get(&task)
            && Arc::ptr_eq(&made.environment, &environment)
            && made.seeds == seeds
        {
            return Arc::clone(&made.mask);
        }
        let mask = Arc::new(Mask::default().with(&self.variables(task)));
        let mut masks = self.masks.made.borrow_mut();
        if masks.len() >= MAX_KEPT {
            masks.pop_first();
        }
        masks.insert(task, Made { environment, seeds, mask: Arc::clone(&mask) });
        log::hide(masks.values().map(|made| Arc::clone(&made.mask)).collect());
        mask
    }

    /// Every value that the task's children are handed: by variable, or in a file such as `.env`.
    pub fn variables(&self, task: TaskId) -> Vec<Env> {
        let environment = self.environment(task);
        let given = environment.agents.values().chain([&environment.common]).cloned();
        given.chain(self.seeds(task).iter().map(|seed| variables_in(seed))).collect()
    }

    fn seed_counts(&self, id: TaskId) -> [usize; 2] {
        let most = |task: Arc<Task>| task.routes().iter().map(|route| route.seeded.len()).max();
        let early = self.masks.early_seeds.borrow().get(&id).map(Vec::len);
        [self.task(id).ok().and_then(most), early].map(Option::unwrap_or_default)
    }

    fn seeds(&self, task: TaskId) -> Vec<PathBuf> {
        let Ok(task) = self.task(task) else { return Vec::new() };
        let Some(run) = task.run() else { return Vec::new() };
        let seeded = run.routes.iter().map(|route| &route.seeded).max_by_key(|seeds| seeds.len());
        let early = self.masks.early_seeds.borrow().get(&task.id).cloned().unwrap_or_default();
        let all = BTreeSet::from_iter(seeded.into_iter().flatten().map(PathBuf::from).chain(early));
        all.iter().map(|seed| Path::new(&run.plan.origin.checkout).join(seed)).collect()
    }
}
