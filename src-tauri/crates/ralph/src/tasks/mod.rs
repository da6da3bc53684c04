//! Task lists: a Markdown checklist, or a `prd.json` as other Ralph tools write it.

mod checklist;
mod model;
mod order;
mod prd;
mod splice;
#[cfg(test)]
mod tests;

use std::path::Path;

use perigee_base::{Problem, Result, files};

pub use self::model::Task;
use self::model::{ListError, Parsed, SPLIT};
use self::splice::Edit;

const MAX_BYTES: usize = 2 << 20;
/// The open tasks, in the order in which to take them.
pub fn read(path: &Path) -> Result<Vec<Task>> {
    let text = files::decode(&load(path)?);
    open_tasks(&text, is_json(path, &text)).map_err(|fault| fault.of(path))
}

/// The open tasks that the file has now and that are none of `known`, in the order in which to
/// take them. No id of theirs is one of `known`.
pub fn added(path: &Path, known: &[Task]) -> Result<Vec<Task>> {
    let text = files::decode(&load(path)?);
    new_tasks(&text, is_json(path, &text), known).map_err(|fault| fault.of(path))
}

/// A sentence, with its line, for each box or task that is neither done nor worked on.
pub fn passed_over(path: &Path) -> Result<Vec<String>> {
    let text = files::decode(&load(path)?);
    if is_json(path, &text) {
        return Ok(Vec::new());
    }
    let Err(ListError(what, fix)) = checklist::parse_strictly(&text) else { return Ok(Vec::new()) };
    Ok(vec![format!("In the task list, {what}. {fix}")])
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
        None => Err(ListError("there is no such file".into(), "Check the path.").of(path)),
        Some(bytes) if bytes.len() > MAX_BYTES => {
            Err(ListError(format!("it is larger than {} MiB", MAX_BYTES >> 20), SPLIT).of(path))
        }
        Some(bytes) => Ok(bytes),
    }
}

fn is_json(path: &Path, text: &str) -> bool {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    extension.starts_with("json") || (extension != "md" && text.trim_start().starts_with('{'))
}

fn open_tasks(text: &str, is_json: bool) -> Parsed<Vec<Task>> {
    let entries = if is_json { prd::parse(text)? } else { checklist::parse_strictly(text)? };
    if entries.is_empty() {
        let fix = "Write each task as `- [ ] What to do`, or as one of `userStories` in JSON.";
        return Err(ListError("it has no tasks".into(), fix));
    }
    let open = order::open(&entries)?;
    if open.is_empty() {
        return Err(ListError("all its tasks are done".into(), "Add a task, or untick one."));
    }
    Ok(open)
}

fn new_tasks(text: &str, is_json: bool, known: &[Task]) -> Parsed<Vec<Task>> {
    let entries = if is_json { prd::parse(text)? } else { checklist::parse(text)? };
    let all: Vec<(&Task, bool)> = known.iter().map(|task| (task, false)).collect();
    let find = |task| {
        if is_json { prd::find(&entries, task) } else { checklist::find(&entries, task, &all) }
    };
    let found: Vec<&String> = known.iter().filter_map(find).map(|entry| &entry.task.id).collect();
    let mut tasks = order::open(&entries)?;
    tasks.retain(|task| !found.contains(&&task.id));
    for task in &mut tasks {
        while known.iter().any(|other| other.id == task.id) {
            task.id.insert(0, '+');
        }
    }
    Ok(tasks)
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
