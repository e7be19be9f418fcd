//! A person accepts a route's changes to existing tests.

use crate::model::{Journal, Problem, Route, TreeId};

pub(super) fn accept(route: &mut Route, _: &TreeId, _: &mut Journal) -> Result<(), Problem> {
    Err(Problem::new(format!("{} has nothing to accept", route.id)))
}
