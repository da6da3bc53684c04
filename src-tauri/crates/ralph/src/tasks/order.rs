//! The order of the open tasks: by priority, but each after those that it depends on.

use std::collections::{BTreeSet, HashMap};

use perigee_base::words::excerpt;

use super::Task;
use super::model::{Entry, ListError, Parsed, State};

/// Sets aside each open task that needs one that is set aside, directly or through others.
pub fn set_aside_dependents(entries: &mut [Entry]) {
    let mut dependents = HashMap::<String, Vec<usize>>::new();
    let mut causes = Vec::new();
    for (at, entry) in entries.iter().enumerate() {
        for id in &entry.depends_on {
            dependents.entry(id.to_lowercase()).or_default().push(at);
        }
        if matches!(entry.state, State::SetAside(_)) {
            causes.push(entry.task.id.clone());
        }
    }
    while let Some(id) = causes.pop() {
        for at in dependents.remove(&id.to_lowercase()).unwrap_or_default() {
            if entries[at].state == State::Open {
                let reason = format!("depends on {}, which is not", excerpt(&id, 40));
                entries[at].state = State::SetAside(reason);
                causes.push(entries[at].task.id.clone());
            }
        }
    }
}

pub fn open(entries: &[Entry]) -> Parsed<Vec<Task>> {
    let mut ranked: Vec<&Entry> = entries.iter().collect();
    let priority = |entry: &Entry| entry.priority.unwrap_or(f64::INFINITY);
    ranked.sort_by(|a, b| priority(a).total_cmp(&priority(b)));
    let mut waits_for = open_dependencies(&ranked)?;

    let mut left: Vec<usize> =
        (0..ranked.len()).filter(|at| ranked[*at].state == State::Open).collect();
    let mut tasks = Vec::new();
    while let Some(&first) = left.first() {
        let Some(ready) = left.iter().position(|at| waits_for[*at].is_empty()) else {
            return Err(cycle(&ranked, &waits_for, first));
        };
        let next = left.remove(ready);
        for others in &mut waits_for {
            others.remove(&next);
        }
        tasks.push(ranked[next].task.clone());
    }
    Ok(tasks)
}

fn open_dependencies(entries: &[&Entry]) -> Parsed<Vec<BTreeSet<usize>>> {
    let mut places = HashMap::new();
    for (at, Entry { task, .. }) in entries.iter().enumerate() {
        if places.insert(task.id.to_lowercase(), at).is_some() {
            let message = format!("two tasks have the id {}", task.id);
            return Err(ListError(message, "Give each task an id of its own."));
        }
    }
    let of = |entry: &&Entry| {
        let mut open = BTreeSet::new();
        for id in &entry.depends_on {
            let Some(&at) = places.get(&id.to_lowercase()) else {
                let message = format!("{} depends on {id}, and no task has that id", entry.task.id);
                return Err(ListError(message, "Correct the id, or take it out of `dependsOn`."));
            };
            open.extend((entries[at].state == State::Open).then_some(at));
        }
        Ok(open)
    };
    entries.iter().map(of).collect()
}

/// Each task that is left waits for another, so any walk from one comes round.
fn cycle(entries: &[&Entry], waits_for: &[BTreeSet<usize>], start: usize) -> ListError {
    let mut walk = vec![start];
    while let Some(&next) = walk.last().and_then(|at| waits_for[*at].first()) {
        let seen = walk.iter().position(|at| *at == next);
        walk.push(next);
        if let Some(seen) = seen {
            walk.drain(..seen);
            break;
        }
    }
    let ids: Vec<&str> = walk.iter().map(|at| entries[*at].task.id.as_str()).collect();
    let message = format!("its tasks depend on each other in a cycle, {}", ids.join(" → "));
    ListError(message, "Take one of them out of `dependsOn`.")
}
