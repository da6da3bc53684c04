//! Says who made a change during a span, from when it was made and which tools ran then.

use jiff::{SignedDuration, Timestamp};

use super::journal::{Journal, Look, Period};
use super::model::{is_within, text};
use super::permissions::{self, NoteSubject};
use super::{Author, listing};

const LAST_UNHEARD: SignedDuration = SignedDuration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The span's author is known to have written it.
    Written,
    /// It changed while something ran that may change any file.
    DuringCommand,
    /// Nothing of the span's author ran then.
    User,
    /// It is in the folder of another run that was at work, or another agent's tool wrote it.
    Neighbour,
}

/// The name under which a look has the change to `name`.
pub fn key_of(name: &[u8]) -> String {
    match permissions::subject_of(name) {
        Some(NoteSubject::File(file)) => text(file),
        _ => text(name),
    }
}

/// Why `name` differs between `look` and the look before it.
pub fn cause(name: &[u8], author: Author, look: &Look, journal: &Journal) -> Cause {
    let key = key_of(name);
    let period = look.changes.get(&key).map_or(look.period, |change| change.period);
    if journal.died_at.is_some_and(|died_at| period.0 > died_at) {
        return Cause::User;
    }
    let tools = journal.tools.iter().flat_map(|tools| tools.values());
    let running = tools.filter(|tool| tool.period.overlaps(period));
    let is_named_by = |named: &String| match permissions::subject_of(name) {
        // A tool makes the folders for its file.
        Some(NoteSubject::Folder(folder)) => {
            is_within(named, &text(folder)) || is_within(&key, named)
        }
        _ => is_within(&key, named),
    };
    let mut is_during_command = is_unwatched(author, period, journal)
        || journal.died_at.is_some_and(|at| is_just_before(period, at));
    let mut commands_end = Timestamp::MAX;
    for tool in running {
        match &tool.names {
            Some(names) if names.iter().any(is_named_by) => return Cause::Written,
            Some(_) => {}
            None => {
                is_during_command = true;
                commands_end = commands_end.min(tool.period.1);
            }
        }
    }
    let is_others = journal.others_tools.values().any(|tool| match &tool.names {
        Some(names) => tool.period.overlaps(period) && names.iter().any(is_named_by),
        // Of two commands, the one that ended sooner after the change is the likelier cause.
        None => tool.period.1 < commands_end && is_wholly_within(period, tool.period),
    });
    if is_others || look.neighbours.iter().any(|folder| is_within(&key, folder)) {
        Cause::Neighbour
    } else if matches!(author, Author::Perigee | Author::Undo) {
        Cause::Written
    } else if is_during_command {
        Cause::DuringCommand
    } else {
        Cause::User
    }
}

/// Whether what `look` found in the file may hold saves by the user that no look has read.
pub fn may_hold_unread_saves(name: &[u8], look: &Look, journal: &Journal) -> bool {
    journal.tools.is_some() && look.left_to_user.contains(&text(name))
}

fn is_wholly_within(change: Period, tool: Period) -> bool {
    tool.0 <= change.0 && change.1 <= listing::at_the_latest(tool.1)
}

/// Whether a tool may have made the change of which the dying process did not hear any more.
fn is_just_before(period: Period, died_at: Timestamp) -> bool {
    period.1 <= listing::at_the_latest(died_at) && died_at.duration_since(period.1) <= LAST_UNHEARD
}

fn is_unwatched(author: Author, period: Period, journal: &Journal) -> bool {
    author == Author::Check
        || journal.tools.is_none()
        || journal.unwatched_until.is_some_and(|until| period.0 <= until)
}
