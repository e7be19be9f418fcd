//! Who triages a task, and what it is told about the settings.

use anyhow::Result;

use super::project::Project;
use super::roles::writer;
use crate::model::Brief;

impl Project {
    /// `None` if there is no writer. A writer starts unasked, so the settings must be trusted.
    pub fn brief(&self) -> Result<Option<Brief>> {
        self.ensure_trusted()?;
        let (settings, _) = self.settings()?;
        let Some(writer) = writer(&self.catalogue(&settings))? else { return Ok(None) };
        let (checkout, base) = (self.repo.checkout().into(), self.repo.start(None)?.commit);
        Ok(Some(Brief { writer, checkout, base, kinds: settings.kinds() }))
    }
}
