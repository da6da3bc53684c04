//! Finds tasks again in a file that may have been edited since they were read.

use std::collections::{HashMap, HashSet};

use super::model::{Entry, State};
use super::{Task, surroundings};

/// Goes before the id of a task that was added during a run, until no other task has that id.
pub const ADDED: char = '+';

/// The entry that each task of a checklist has become. An id is the number of the task's box, and
/// after a `#` its place among the tasks with that title.
pub fn in_checklist<'a>(entries: &'a [Entry], tasks: &[&Task]) -> Vec<Option<&'a Entry>> {
    let mut matching = Matching::new(entries, tasks);
    let own_texts: Vec<&str> =
        entries.iter().map(|entry| surroundings::without(&entry.task.text)).collect();
    matching.among_namesakes(|task, namesakes| {
        let own_text = surroundings::without(&task.text);
        let mut alike = namesakes.iter().filter(|at| own_texts[**at] == own_text);
        alike.next().copied().xor(alike.next().copied())
    });
    matching.among_namesakes(|task, namesakes| {
        let occurrence = task.id.split_once('#').map_or("1", |(_, occurrence)| occurrence);
        namesakes.get(occurrence.parse::<usize>().ok()?.checked_sub(1)?).copied()
    });
    matching.by_rule(|task, entry| entry.state != State::Done && entry.task.title == task.title);

    // An agent likes to add "(done)" to a title, or to strike it out.
    let titles: HashSet<&String> = tasks.iter().map(|task| &task.title).collect();
    matching.by_rule(|task, entry| {
        id_in_file(task).split('#').next() == Some(entry.task.id.as_str())
            && entry.task.title.contains(&task.title)
            && !titles.contains(&entry.task.title)
    });
    matching.found
}

/// The entry that each task in JSON has become. Ids may be places in the list, which an edit
/// moves, so the title has a say.
pub fn in_prd<'a>(entries: &'a [Entry], tasks: &[&Task]) -> Vec<Option<&'a Entry>> {
    let mut matching = Matching::new(entries, tasks);
    let has_id =
        |task: &Task, entry: &Entry| entry.task.id == task.id || entry.task.id == id_in_file(task);
    let is_named = |entry: &Entry| entry.task.text.starts_with(&format!("{}: ", entry.task.id));
    matching.by_rule(|task, entry| has_id(task, entry) && entry.task.title == task.title);
    matching.among_namesakes(|_, namesakes| (namesakes.len() == 1).then(|| namesakes[0]));
    matching.by_rule(|task, entry| has_id(task, entry) && is_named(entry));
    matching.by_rule(|task, entry| entry.state != State::Done && entry.task.title == task.title);
    matching.found
}

fn id_in_file(task: &Task) -> &str {
    task.id.trim_start_matches(ADDED)
}

/// Gives each task at most one entry, and each entry to at most one task.
struct Matching<'a, 'b> {
    entries: &'a [Entry],
    tasks: &'b [&'b Task],
    by_title: HashMap<&'a str, Vec<usize>>,
    is_taken: Vec<bool>,
    found: Vec<Option<&'a Entry>>,
}

impl<'a, 'b> Matching<'a, 'b> {
    fn new(entries: &'a [Entry], tasks: &'b [&'b Task]) -> Self {
        let mut by_title = HashMap::<&str, Vec<usize>>::new();
        for (at, entry) in entries.iter().enumerate() {
            by_title.entry(&entry.task.title).or_default().push(at);
        }
        let (is_taken, found) = (vec![false; entries.len()], vec![None; tasks.len()]);
        Self { entries, tasks, by_title, is_taken, found }
    }

    /// Lets each task that has no entry yet choose among the places of those with its title.
    fn among_namesakes(&mut self, choose: impl Fn(&Task, &[usize]) -> Option<usize>) {
        for (task, found) in self.tasks.iter().zip(&mut self.found) {
            if found.is_none()
                && let Some(namesakes) = self.by_title.get(task.title.as_str())
                && let Some(at) = choose(task, namesakes)
                && !self.is_taken[at]
            {
                self.is_taken[at] = true;
                *found = Some(&self.entries[at]);
            }
        }
    }

    /// Gives each task that has no entry yet the first free one that fits.
    fn by_rule(&mut self, fits: impl Fn(&Task, &Entry) -> bool) {
        for (task, found) in self.tasks.iter().zip(&mut self.found) {
            let is_free_and_fits =
                |at: &usize| !self.is_taken[*at] && fits(task, &self.entries[*at]);
            if found.is_none()
                && let Some(at) = (0..self.entries.len()).find(is_free_and_fits)
            {
                self.is_taken[at] = true;
                *found = Some(&self.entries[at]);
            }
        }
    }
}
