//! Keeps what the wizard holds, so that it outlives the window.

use perigee_base::files;

use crate::{Perigee, Problem, Result};

/// In the data folder. Like a run's record, it has the task as it was typed, so it is private.
const WIZARD_FILE: &str = "wizard.json";

impl Perigee {
    /// What the wizard last saved, in a form of its own.
    pub fn wizard_memory(&self) -> Result<Option<String>> {
        let path = self.folders().data.join(WIZARD_FILE);
        files::read_text(&path).map_err(|error| Problem::io("read", &path, &error))
    }

    pub fn save_wizard_memory(&self, memory: &str) -> Result<()> {
        let path = self.folders().data.join(WIZARD_FILE);
        files::replace(&path, memory.as_bytes())
            .map_err(|error| Problem::io("write", &path, &error))
    }
}
