//! Task lists: a Markdown checklist, or a `prd.json` as other Ralph tools write it.

mod checklist;
mod heading;
mod marks;
mod matching;
mod model;
mod order;
mod prd;
mod prd_fields;
mod prd_state;
mod splice;
mod stray_boxes;
mod surroundings;
mod task_checks;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::Path;

use perigee_base::{Problem, Result, files};

use self::matching::ADDED;
pub use self::model::Task;
use self::model::{Entry, List, ListError, Omission, SPLIT, State, line_of};

const MAX_BYTES: usize = 2 << 20;
/// What is passed over beyond this is not named one by one.
const MAX_NAMED: usize = 100;
const MAX_NAMED_IN_ERROR: usize = 3;

/// The open tasks, in the order in which to take them.
pub fn read(path: &Path) -> Result<Vec<Task>> {
    let mut file = ListFile::open(path)?;
    if let Some(refusal) = file.list.refusal.take() {
        return Err(refusal.of(path));
    }
    let open = order::open(&file.list.entries).map_err(|fault| fault.of(path))?;
    if !open.is_empty() {
        return Ok(open);
    }
    let passed_over = file.passed_over(MAX_NAMED_IN_ERROR);
    let (what, fix) = if file.list.entries.is_empty() {
        let fix = "Write each task as `- [ ] What to do`, or as one of `userStories` in JSON.";
        ("it has no tasks", fix)
    } else if file.list.entries.iter().all(|entry| entry.state == State::Done) {
        ("all its tasks are done", "Add a task, or untick one.")
    } else {
        ("none of its tasks is open", "Add a task, or mark one as open.")
    };
    let mut problem = ListError(what.into(), fix).of(path);
    for sentence in passed_over {
        problem.message += &format!(" {sentence}");
    }
    Err(problem)
}

/// The open tasks that the file has now and that are none of `known`, in the order in which to
/// take them. No id of theirs is one of `known`.
pub fn added(path: &Path, known: &[Task]) -> Result<Vec<Task>> {
    let file = ListFile::open(path)?;
    let found = file.entries_of(&known.iter().collect::<Vec<_>>());
    let found: HashSet<&String> = found.into_iter().flatten().map(|entry| &entry.task.id).collect();
    let mut tasks = order::open(&file.list.entries).map_err(|fault| fault.of(path))?;
    tasks.retain(|task| !found.contains(&task.id));

    let mut taken: HashSet<String> = known.iter().map(|task| task.id.clone()).collect();
    for task in &mut tasks {
        while !taken.insert(task.id.clone()) {
            task.id.insert(0, ADDED);
        }
    }
    Ok(tasks)
}

/// What the list calls itself, if anything.
pub fn name(path: &Path) -> Result<Option<String>> {
    let text = with_line_feeds(files::decode(&load(path)?));
    Ok(if is_json(path, &text) { heading::of_prd(&text) } else { heading::of_checklist(&text) })
}

/// A sentence, with its line, for each box or task that is neither done nor worked on.
pub fn passed_over(path: &Path) -> Result<Vec<String>> {
    Ok(ListFile::open(path)?.passed_over(MAX_NAMED))
}

/// How a file differs from what it should say.
pub struct Survey {
    /// Whether [`set_ticks`] would change nothing.
    pub is_right: bool,
    /// The open tasks that it no longer has.
    pub dropped: Vec<Task>,
}

pub fn survey(path: &Path, ticks: &[(&Task, bool)]) -> Result<Survey> {
    let (edits, dropped) = ListFile::open(path)?.differences(ticks);
    Ok(Survey { is_right: edits.is_empty(), dropped })
}

/// Makes the file say that these tasks are done or open, and changes no other byte.
/// A task that is no longer in the file is passed over.
pub fn set_ticks(path: &Path, ticks: &[(&Task, bool)]) -> Result<()> {
    let file = ListFile::open(path)?;
    let (edits, _) = file.differences(ticks);
    if edits.is_empty() {
        return Ok(());
    }
    files::replace(path, &splice::apply(&file.bytes, &file.text, edits))
        .map_err(|error| Problem::io("tick a task in", path, &error))
}

struct ListFile {
    bytes: Vec<u8>,
    text: String,
    is_json: bool,
    list: List,
}

impl ListFile {
    fn open(path: &Path) -> Result<Self> {
        let bytes = load(path)?;
        let text = with_line_feeds(files::decode(&bytes));
        let is_json = is_json(path, &text);
        let list = if is_json { prd::parse(&text) } else { checklist::parse(&text, path) };
        let mut list = list.map_err(|fault| fault.of(path))?;
        order::set_aside_dependents(&mut list.entries);
        Ok(Self { bytes, text, is_json, list })
    }

    fn entries_of(&self, tasks: &[&Task]) -> Vec<Option<&Entry>> {
        if self.is_json {
            matching::in_prd(&self.list.entries, tasks)
        } else {
            matching::in_checklist(&self.list.entries, tasks)
        }
    }

    /// What would make the file agree with `ticks`, and the open tasks that it lacks.
    fn differences(&self, ticks: &[(&Task, bool)]) -> (Vec<splice::Edit>, Vec<Task>) {
        let tasks: Vec<&Task> = ticks.iter().map(|(task, _)| *task).collect();
        let (mut edits, mut dropped) = (Vec::new(), Vec::new());
        for (&(task, done), entry) in ticks.iter().zip(self.entries_of(&tasks)) {
            match entry {
                Some(entry) if done => edits.extend_from_slice(&entry.tick),
                Some(entry) => edits.extend_from_slice(&entry.reopen),
                None if done => {}
                None => dropped.push(task.clone()),
            }
        }
        (edits, dropped)
    }

    fn passed_over(&self, most: usize) -> Vec<String> {
        let mut set_aside = Vec::new();
        for entry in &self.list.entries {
            if let State::SetAside(reason) = &entry.state {
                let title = entry.task.masked_title();
                let what = format!("\"{title}\" is not worked on, as it {reason}");
                set_aside.push(Omission { start: entry.start, what });
            }
        }
        let mut all: Vec<&Omission> = set_aside.iter().chain(&self.list.omissions).collect();
        all.sort_by_key(|omission| omission.start);

        let line = |omission: &Omission| line_of(&self.text, omission.start);
        let mut sentences = Vec::new();
        for omission in all.iter().take(most) {
            let Omission { what, .. } = omission;
            sentences.push(format!("On line {} of the task list, {what}.", line(omission)));
        }
        if let Some(next) = all.get(most) {
            sentences.push(format!("More lines are skipped from line {} on.", line(next)));
        }
        sentences
    }
}

/// Ends every line with a line feed, and moves no character.
fn with_line_feeds(text: String) -> String {
    if text.contains('\n') { text } else { text.replace('\r', "\n") }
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
