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

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum State {
    Open,
    Done,
    /// Neither done nor to be worked on. The reason follows "it".
    SetAside(String),
}

/// A task as the file has it, open or not.
pub(super) struct Entry {
    pub(super) task: Task,
    pub(super) state: State,
    /// Where it begins in the text.
    pub(super) start: usize,
    /// The lowest goes first.
    pub(super) priority: Option<f64>,
    pub(super) depends_on: Vec<String>,
    /// What makes the file say that it is done. Empty if the file says so.
    pub(super) tick: Vec<Edit>,
    /// What makes the file say that it is open. Empty if the file says so.
    pub(super) reopen: Vec<Edit>,
}

/// Something in a list that no run acts on.
pub(super) struct Omission {
    /// Where it begins in the text.
    pub(super) start: usize,
    /// A sentence about it, without a capital or a full stop.
    pub(super) what: String,
}

/// All that was read from a file.
#[derive(Default)]
pub(super) struct List {
    pub(super) entries: Vec<Entry>,
    /// What looks like a task or a check, and is none.
    pub(super) omissions: Vec<Omission>,
    /// A slip for which no run should start.
    pub(super) refusal: Option<ListError>,
}

/// The number of the line that holds this place.
pub(super) fn line_of(text: &str, place: usize) -> usize {
    text[..place].matches('\n').count() + 1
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
