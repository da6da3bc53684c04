//! A task, its entry in a list, and what can be wrong with a list.

use std::path::Path;

use perigee_base::redact::{self, KnownValues};
use perigee_base::{Code, Problem};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::splice::Edit;

pub(super) const MAX_TASKS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Task {
    pub id: String,
    pub title: String,
    /// All that the agent needs to know of it, the title included.
    pub text: String,
    /// Its own check, in place of the run's.
    pub check: Option<String>,
}

impl Task {
    /// The title to show and to store outside the run's own record.
    pub fn masked_title(&self) -> String {
        self.masked_title_with(&KnownValues::default())
    }

    /// [`Task::masked_title`], with further values that are secrets.
    pub fn masked_title_with(&self, further: &KnownValues) -> String {
        let mask = |text: &str| redact::secrets_with(text, further);
        // A long title was cut, perhaps in the middle of a secret.
        if self.title.ends_with('…') && mask(&self.text) != self.text {
            let whole_words = self.title.trim_end_matches(|character: char| character != ' ');
            return mask(whole_words) + "…";
        }
        mask(&self.title)
    }
}

/// A task as the file has it, open or not.
pub(super) struct Entry {
    pub(super) task: Task,
    pub(super) done: bool,
    /// The lowest goes first.
    pub(super) priority: Option<f64>,
    pub(super) depends_on: Vec<String>,
    /// What turns `done` into its opposite.
    pub(super) toggle: Edit,
}

/// What is wrong with a list, and what to do about it.
pub(super) struct ListError(pub String, pub &'static str);

pub(super) type Parsed<T> = std::result::Result<T, ListError>;

pub(super) const SPLIT: &str = "Split it into several lists.";

pub(super) fn require_few(tasks: usize) -> Parsed<()> {
    if tasks > MAX_TASKS {
        return Err(ListError(format!("it has more than {MAX_TASKS} tasks"), SPLIT));
    }
    Ok(())
}

impl ListError {
    pub(super) fn of(self, path: &Path) -> Problem {
        let message = format!("The task list {} cannot be used: {}.", path.display(), self.0);
        Problem::new(Code::TaskList, message, self.1)
    }
}
