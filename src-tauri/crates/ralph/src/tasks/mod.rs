//! Task lists: a Markdown checklist, or a `prd.json` as other Ralph tools write it.

mod checklist;
mod order;
mod prd;
mod splice;
#[cfg(test)]
mod tests;

use std::path::Path;

use perigee_base::redact::{self, KnownValues};
use perigee_base::{Code, Problem, Result, files};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use splice::Edit;

const MAX_BYTES: usize = 2 << 20;
const MAX_TASKS: usize = 2000;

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
struct Entry {
    task: Task,
    done: bool,
    /// The lowest goes first.
    priority: Option<f64>,
    depends_on: Vec<String>,
    /// What turns `done` into its opposite.
    toggle: Edit,
}

/// What is wrong with a list, and what to do about it.
struct Fault(String, &'static str);

type Parsed<T> = std::result::Result<T, Fault>;

/// The open tasks, in the order in which to take them.
pub fn read(path: &Path) -> Result<Vec<Task>> {
    let text = files::decode(&load(path)?);
    open_tasks(&text, is_json(path, &text)).map_err(|fault| fault.of(path))
}

/// How a file differs from what it should say.
pub struct Survey {
    /// Whether [`set_ticks`] would change nothing.
    pub is_right: bool,
    /// The open tasks that it no longer has.
    pub dropped: Vec<Task>,
}

pub fn survey(path: &Path, ticks: &[(&Task, bool)]) -> Result<Survey> {
    let text = files::decode(&load(path)?);
    let found = locate(&text, is_json(path, &text), ticks).map_err(|fault| fault.of(path))?;
    let pairs = || ticks.iter().zip(&found);
    let dropped = pairs().filter(|((_, done), at)| !done && at.is_none());
    Ok(Survey {
        is_right: pairs().all(|((_, done), at)| at.as_ref().is_none_or(|at| at.0 == *done)),
        dropped: dropped.map(|((task, _), _)| Task::clone(task)).collect(),
    })
}

/// Makes the file say that these tasks are done or open, and changes no other byte.
/// A task that is no longer in the file is passed over.
pub fn set_ticks(path: &Path, ticks: &[(&Task, bool)]) -> Result<()> {
    let bytes = load(path)?;
    let text = files::decode(&bytes);
    let edits = edits(&text, is_json(path, &text), ticks).map_err(|fault| fault.of(path))?;
    if edits.is_empty() {
        return Ok(());
    }
    files::replace(path, &splice::apply(&bytes, &text, edits))
        .map_err(|error| Problem::io("tick a task in", path, &error))
}

fn load(path: &Path) -> Result<Vec<u8>> {
    match files::read_bytes(path).map_err(|error| Problem::io("read", path, &error))? {
        None => Err(Fault("there is no such file".into(), "Check the path.").of(path)),
        Some(bytes) if bytes.len() > MAX_BYTES => {
            Err(Fault(format!("it is larger than {} MiB", MAX_BYTES >> 20), SPLIT).of(path))
        }
        Some(bytes) => Ok(bytes),
    }
}

const SPLIT: &str = "Split it into several lists.";

fn is_json(path: &Path, text: &str) -> bool {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    extension.starts_with("json") || (extension != "md" && text.trim_start().starts_with('{'))
}

fn open_tasks(text: &str, is_json: bool) -> Parsed<Vec<Task>> {
    let entries = if is_json { prd::parse(text)? } else { checklist::parse_strictly(text)? };
    if entries.is_empty() {
        let fix = "Write each task as `- [ ] What to do`, or as one of `userStories` in JSON.";
        return Err(Fault("it has no tasks".into(), fix));
    }
    let open = order::open(&entries)?;
    if open.is_empty() {
        return Err(Fault("all its tasks are done".into(), "Add a task, or untick one."));
    }
    Ok(open)
}

fn edits(text: &str, is_json: bool, ticks: &[(&Task, bool)]) -> Parsed<Vec<Edit>> {
    let pairs = ticks.iter().zip(locate(text, is_json, ticks)?);
    let wrong = pairs.filter_map(|((_, done), at)| at.filter(|at| at.0 != *done));
    Ok(wrong.map(|(_, toggle)| toggle).collect())
}

/// For each task that the file has, whether it says done, and what changes that.
fn locate(text: &str, is_json: bool, ticks: &[(&Task, bool)]) -> Parsed<Vec<Option<(bool, Edit)>>> {
    let entries = if is_json { prd::parse(text)? } else { checklist::parse(text)? };
    let find = |task| {
        if is_json { prd::find(&entries, task) } else { checklist::find(&entries, task, ticks) }
    };
    Ok(ticks.iter().map(|(task, _)| find(task).map(|at| (at.done, at.toggle.clone()))).collect())
}

fn require_few(tasks: usize) -> Parsed<()> {
    if tasks > MAX_TASKS {
        return Err(Fault(format!("it has more than {MAX_TASKS} tasks"), SPLIT));
    }
    Ok(())
}

impl Fault {
    fn of(self, path: &Path) -> Problem {
        let message = format!("The task list {} cannot be used: {}.", path.display(), self.0);
        Problem::new(Code::TaskList, message, self.1)
    }
}
