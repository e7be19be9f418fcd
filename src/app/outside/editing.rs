//! Hands a spec to the person's editor, and loses nothing of what they wrote.

use std::io::Write;

use anyhow::Result;
use tempfile::TempPath;

use super::visits::{editor, in_foreground};
use crate::client::Client;
use crate::config::Project;
use crate::model::{MAX_SPEC_BYTES, Order, Problem, Spec, Task};
use crate::workers::text_file;

pub struct Edited {
    pub spec: Spec,
    /// It goes with this value, unless it is kept.
    file: Option<TempPath>,
}

impl From<Spec> for Edited {
    fn from(spec: Spec) -> Self {
        Self { spec, file: None }
    }
}

impl Edited {
    /// For an edit that was refused: the problem, with where the text is.
    pub fn kept(self, problem: Problem) -> Problem {
        keep(self.file, problem)
    }
}

fn keep(file: Option<TempPath>, problem: Problem) -> Problem {
    match file.and_then(|file| file.keep().ok()) {
        Some(path) => problem.hint(format!("your text is in {}", path.display())),
        None => problem,
    }
}

/// The same from the dashboard, which hears of the new spec as of any other change.
pub async fn edit_in_inbox(client: &Client, project: &Project, task: &Task) -> Result<()> {
    let edited = edit_spec(project, task).await?;
    if edited.spec.text != task.spec.text {
        let order = Order::Edit(task.spec.digest(), Box::new(edited.spec.clone()));
        client.order(task.id, order, project.environment()).await.map_err(|it| edited.kept(it))?;
    }
    Ok(())
}

/// The caller has given the terminal back.
pub async fn edit_spec(project: &Project, task: &Task) -> Result<Edited> {
    let prefix = format!("photofinish-{}-", task.id);
    let mut file = tempfile::Builder::new().prefix(&prefix).suffix(".md").tempfile()?;
    file.write_all(task.spec.for_editing().as_bytes())?;
    let file = file.into_temp_path();
    let saved = async {
        in_foreground(editor(file.as_os_str(), project.repo.checkout(), &project.env), true)
            .await?;
        anyhow::Ok(Spec::edited(&text_file::read(&file, MAX_SPEC_BYTES)?)?)
    };
    match saved.await {
        Ok(spec) => Ok(Edited { spec, file: Some(file) }),
        Err(error) => Err(keep(Some(file), error.into()).into()),
    }
}
