//! What is hidden from all that is kept of each task. A mask is only ever added to.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::hub::Hub;
use super::log;
use crate::model::{Run, TaskId};
use crate::workers::guards::{Mask, variables_in};
use crate::workers::process::{Env, Environment};

#[derive(Default)]
pub struct Masks {
    /// Of the loaded tasks that have run. Tests are compared by their masked names, so another
    /// task's values stay out of it.
    own: RefCell<BTreeMap<TaskId, Own>>,
    /// Of every task since the supervisor started, though its environment may be gone.
    all: RefCell<Arc<Mask>>,
}

struct Own {
    /// The last that it took in.
    environment: Arc<Environment>,
    mask: Arc<Mask>,
}

impl Masks {
    pub fn forget(&self, task: TaskId) {
        self.own.borrow_mut().remove(&task);
    }

    pub fn learn<'a>(&self, variables: impl IntoIterator<Item = &'a Env>) {
        let mut all = self.all.borrow_mut();
        *all = widened(&all, variables);
        log::hide(Arc::clone(&all));
    }
}

impl Hub {
    /// For what the task's jobs store.
    pub fn mask(&self, id: TaskId) -> Arc<Mask> {
        let task = self.task(id).ok();
        let Some(run) = task.as_ref().and_then(|task| task.run()) else {
            // Triage takes the latest environment, and the writer may still have an earlier one.
            if task.is_some_and(|task| task.is_in_triage()) {
                self.masks.learn(self.environment(id).all());
            }
            return Arc::clone(&self.masks.all.borrow());
        };
        let environment = self.environment(id);
        let earlier = match self.masks.own.borrow().get(&id) {
            Some(own) if Arc::ptr_eq(&own.environment, &environment) => return own.mask.clone(),
            Some(own) => Arc::clone(&own.mask),
            None => Arc::default(),
        };
        let seeded = seeded_variables(run);
        let variables = || environment.all().chain(&seeded);
        self.masks.learn(variables());
        let mask = widened(&earlier, variables());
        self.masks.own.borrow_mut().insert(id, Own { environment, mask: Arc::clone(&mask) });
        mask
    }

    /// For what leaves the machine, perhaps long after the task has ended.
    pub fn widest_mask(&self, task: TaskId) -> Arc<Mask> {
        self.mask(task);
        Arc::clone(&self.masks.all.borrow())
    }

    pub fn hide_also(&self, task: TaskId, variables: &[Env]) {
        let mask = widened(&self.mask(task), variables);
        self.masks.own.borrow_mut().entry(task).and_modify(|own| own.mask = mask);
        self.masks.learn(variables);
    }
}

/// Most often nothing is new, and a mask is costly to copy.
fn widened<'a>(mask: &Arc<Mask>, variables: impl IntoIterator<Item = &'a Env>) -> Arc<Mask> {
    let variables = Vec::from_iter(variables);
    if mask.knows(variables.iter().copied()) {
        return Arc::clone(mask);
    }
    Arc::new(Mask::clone(mask).with(variables))
}

/// From your checkout, since an agent could choose what is hidden by editing its own copy.
fn seeded_variables(run: &Run) -> Vec<Env> {
    let seeded = run.routes.iter().map(|route| &route.seeded).max_by_key(|seeds| seeds.len());
    let seeds = Vec::from_iter(seeded.into_iter().flatten().map(PathBuf::from));
    variables_in(run.plan.origin.checkout.as_ref(), &seeds)
}
