//! Takes the run's edits out of one file, and leaves the user's in.

use std::fs;

use perigee_base::{Problem, Result};

use super::model::Entry;
use super::repository::Repository;
use super::{Author, Edit, permissions};

/// What is left of a file.
pub struct Rewound {
    pub file: Option<Entry>,
    /// Whether an edit stays in, since the user has changed the same lines.
    pub is_mixed: bool,
    /// The file as it was before each such edit.
    pub overwritten: Vec<Entry>,
}

/// Edits that followed each other with none of the user's between them.
struct Stretch<'a> {
    old: &'a Option<Entry>,
    new: &'a Option<Entry>,
}

/// `edits` lead up to the present, from the start of the span with the id `first_span`.
pub async fn rewind(
    repository: &Repository,
    name: &[u8],
    edits: &[Edit],
    first_span: i64,
) -> Result<Rewound> {
    let file = edits.last().and_then(|last| last.new.0.clone());
    let mut rewound = Rewound { file, is_mixed: false, overwritten: Vec::new() };
    for Stretch { old, new } in stretches(unsettled(edits, first_span)).into_iter().rev() {
        let without = match (&rewound.file, new, old) {
            (now, new, old) if now == old || new == old => Some(now.clone()),
            (now, new, _) if now == new => Some(old.clone()),
            _ if permissions::is_note(name) => None,
            (Some(now), Some(new), Some(old)) => {
                merge(repository, [now, new, old]).await?.map(Some)
            }
            _ => None,
        };
        if let Some(file) = without {
            rewound.file = file;
        } else {
            rewound.is_mixed = true;
            rewound.overwritten.extend(old.clone());
        }
    }
    Ok(rewound)
}

/// The edits since the last undo, if that went to the same moment, and otherwise all.
fn unsettled(edits: &[Edit], first_span: i64) -> &[Edit] {
    match edits.iter().rposition(|edit| edit.author == Some(Author::Undo)) {
        Some(at) if edits[at].first_undone_span == Some(first_span) => &edits[at + 1..],
        _ => edits,
    }
}

fn stretches(edits: &[Edit]) -> Vec<Stretch<'_>> {
    let mut all = Vec::new();
    for run in edits.split(|edit| edit.author.is_none()) {
        if let (Some(first), Some(last)) = (run.first(), run.last()) {
            all.push(Stretch { old: &first.old.0, new: &last.new.0 });
        }
    }
    all
}

/// The first file, changed as from the second to the third. `None` if the changes meet.
async fn merge(repository: &Repository, entries: [&Entry; 3]) -> Result<Option<Entry>> {
    let [now, new, old] = entries;
    if entries.iter().any(|entry| entry.mode == Entry::LINK) {
        return Ok(None);
    }
    let mode = if now.mode == new.mode { old.mode.clone() } else { now.mode.clone() };
    if now.blob == new.blob {
        return Ok(Some(Entry { mode, blob: old.blob.clone() }));
    }
    if new.blob == old.blob || now.blob == old.blob {
        return Ok(Some(Entry { mode, blob: now.blob.clone() }));
    }
    let copies = entries.map(|_| repository.scratch());
    for (entry, copy) in entries.iter().zip(&copies) {
        let bytes = repository.blob(entry).await?;
        fs::write(&copy.0, bytes).map_err(|e| Problem::io("write", &copy.0, &e))?;
    }
    let merge = repository.git().args(["merge-file", "--stdout"]);
    let Some(merged) = merge.args(copies.iter().map(|copy| &copy.0)).answer().await? else {
        return Ok(None);
    };
    let store = repository.git().args(["hash-object", "-w", "--stdin", "--no-filters"]);
    Ok(Some(Entry { mode, blob: store.input(merged).line().await? }))
}
