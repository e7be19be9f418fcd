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

#[derive(Default)]
pub struct Masks {
    /// Each stays for as long as its task is loaded, since the log is read through them all.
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
        if self.made.borrow_mut().remove(&task).is_some() {
            self.cover_log();
        }
    }

    fn cover_log(&self) {
        let mut all = Vec::from_iter(self.made.borrow().values().map(|it| Arc::clone(&it.mask)));
        all.sort_by_key(Arc::as_ptr);
        all.dedup_by_key(|mask| Arc::as_ptr(mask));
        log::hide(all);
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
        let fits =
            |made: &&Made| Arc::ptr_eq(&made.environment, &environment) && made.seeds == seeds;
        let made = self.masks.made.borrow();
        if let Some(own) = made.get(&task).filter(fits) {
            return Arc::clone(&own.mask);
        }
        // The tasks in triage may be hundreds, and have one environment and no seeds.
        let shared = made.values().find(fits).filter(|_| seeds == [0, 0]);
        let shared = shared.map(|other| Arc::clone(&other.mask));
        drop(made);
        let mask = shared.unwrap_or_else(|| Arc::new(Mask::default().with(&self.variables(task))));
        let made = Made { environment, seeds, mask: Arc::clone(&mask) };
        self.masks.made.borrow_mut().insert(task, made);
        self.masks.cover_log();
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
