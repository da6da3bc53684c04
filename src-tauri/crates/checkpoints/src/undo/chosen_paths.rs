//! The files to which an undo is limited.

use std::collections::BTreeMap;
use std::path::Path;

use perigee_base::{Code, Problem, Result};

use super::UndoRequest;
use crate::Edit;
use crate::model::{Name, is_within, text};
use crate::permissions::{self, NoteSubject};
use crate::scope::Scope;

/// Names from the top of what is covered. With none, every file is chosen.
pub struct ChosenPaths(Vec<String>);

impl ChosenPaths {
    /// Refuses a path with no change, which is probably mistyped.
    pub fn of(
        request: &UndoRequest,
        scope: &Scope,
        stories: &BTreeMap<Name, Vec<Edit>>,
    ) -> Result<Self> {
        let changed: Vec<String> = stories.keys().map(|name| text(name)).collect();
        let has_change = |chosen: &String| changed.iter().any(|name| is_within(name, chosen));
        let mut names = Vec::new();
        for path in &request.paths {
            // The name as it is written comes first, so a link is chosen and not its target.
            let name = scope.names_of(Path::new(path)).into_iter().find(has_change);
            let Some(name) = name.filter(|name| !(name.is_empty() && path.is_empty())) else {
                let message = format!("\"{path}\" has not changed since then.");
                let fix = "Give the path relative to the project's folder, as in the run's list of \
                    changes.";
                return Err(Problem::new(Code::Usage, message, fix));
            };
            names.push(name);
        }
        Ok(Self(names))
    }

    pub fn contains(&self, name: &[u8]) -> bool {
        let name = text(name);
        self.0.is_empty() || self.0.iter().any(|chosen| is_within(&name, chosen))
    }

    /// Whether `name` is the note of a folder above a chosen path that has come or gone. It is then
    /// restored with its permissions, or removed if it ends up empty.
    pub fn needs_folder(&self, name: &[u8], edits: &[Edit]) -> bool {
        let Some(NoteSubject::Folder(folder)) = permissions::subject_of(name) else { return false };
        let existed = edits.first().is_some_and(|edit| edit.old.exists());
        let exists = edits.last().is_some_and(|edit| edit.new.exists());
        existed != exists && self.0.iter().any(|chosen| is_within(chosen, &text(folder)))
    }
}
