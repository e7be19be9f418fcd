//! Brings every open issue with a label into the inbox.

use std::sync::Arc;

use super::connect;
use crate::config::Project;
use crate::model::{Arrival, Problem, Task};
use crate::workers::sources::{Say, Sources, Tracker};

#[derive(Default)]
pub struct Import {
    /// The task of each issue, new or known, as it stood when the issue was read.
    pub tasks: Vec<(Arc<Task>, Arrival)>,
    /// Why each issue that makes no task was passed over.
    pub skipped: Vec<Problem>,
    /// Why the list was not read to its end. What came before is in the inbox.
    pub failure: Option<Problem>,
}

/// `say` is told of each wait for a rate limit.
pub async fn import(project: &Project, tracker: Tracker, label: &str, say: Say) -> Import {
    let mut import = Import::default();
    let sources = Sources { repo: &project.repo, env: &project.env, say };
    let work = async {
        let mut listing = sources.list(tracker, label).await?;
        while let Some(items) = listing.next_page().await? {
            let (client, _) = connect(project).await?;
            for item in items {
                match item {
                    Err(problem) => import.skipped.push(problem),
                    Ok(item) => {
                        let (task, arrival) = client.receive(item, false).await?;
                        // An issue shows on two pages when the list changes while it is read.
                        if import.tasks.iter().all(|(known, _)| known.id != task.id) {
                            import.tasks.push((task, arrival));
                        }
                    }
                }
            }
        }
        Ok(())
    };
    import.failure = work.await.err();
    import
}
