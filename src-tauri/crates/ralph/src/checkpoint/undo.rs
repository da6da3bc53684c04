//! Takes the files back to an iteration, and keeps what the user has done since.

use std::collections::BTreeSet;
use std::fs;

use perigee_base::{Code, Problem, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::model::{Delta, Entry, Name, folders_of, text};
use super::repository::unless_missing;
use super::story::{Edit, Version, stretches};
use super::{Author, Checkpoints, FileChangeKind, Snapshot, Span, Uncovered, capture, spans};
use crate::git;

const IN_THE_WAY: &str = "something that no checkpoint holds is in its place";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct UndoRequest {
    /// The iteration whose end to go to; 0 is before the first. `None` takes the latest undo back.
    pub to: Option<u32>,
    /// Whether the user's own edits since then go too.
    pub discard_mine: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct UndoPlan {
    /// The iteration at whose end the files then stand.
    pub to: u32,
    pub changes: Vec<Restored>,
    /// The files that the user has changed since then.
    pub mine: Vec<Mine>,
    /// What is left as it is.
    pub uncovered: Vec<Uncovered>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Restored {
    pub path: String,
    /// What the undo does to it.
    pub kind: FileChangeKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "UsersEdit")]
pub struct Mine {
    pub path: String,
    pub kept: bool,
    /// A change of the agent's stays in it too, since it is on the same lines.
    pub mixed: bool,
}

impl Checkpoints {
    /// Changes nothing in the project. The caller must hold the run's lock.
    pub async fn plan_undo(&self, request: UndoRequest) -> Result<UndoPlan> {
        Ok(self.prepare(request).await?.0)
    }

    /// Checkpoints the present first. The caller must hold the run's lock.
    pub async fn undo(&self, request: UndoRequest) -> Result<UndoPlan> {
        let (mut plan, deltas, present) = self.prepare(request).await?;
        if !deltas.is_empty() {
            spans::begin(&self.store, &self.run, plan.to, Author::Undo, &present)?;
            let restored = self.restore(&deltas).await;
            self.end().await?;
            for path in restored? {
                plan.changes.retain(|change| change.path != path);
                plan.uncovered.push(Uncovered { path, why: IN_THE_WAY.into() });
            }
        }
        Ok(plan)
    }

    /// The iteration to which the files were taken back, unless the run has gone on since.
    pub fn undone_to(&self) -> Result<Option<u32>> {
        let spans = self.spans()?;
        let undone = spans.last().filter(|span| span.author == Author::Undo);
        Ok(undone.map(|span| span.iteration).filter(|&to| to < last_iteration(&spans)))
    }

    async fn prepare(&self, request: UndoRequest) -> Result<(UndoPlan, Vec<Delta>, Snapshot)> {
        let spans = self.spans()?;
        let capture::Present { snapshot: present, stale } = {
            let _index = self.index.lock().await;
            capture::present(&self.repository).await?
        };
        let (to, target, later) = point(&spans, request.to, &present)?;
        let mut stories = self.edits(&stretches(target, later, Some(&present))).await?;
        stories.retain(|name, _| !stale.contains(name));
        let (mut deltas, mut mine) = (Vec::new(), Vec::new());
        for (name, edits) in stories {
            let (Some(first), Some(last)) = (edits.first(), edits.last()) else { continue };
            let (mut wanted, now) = (first.old.clone(), last.new.clone());
            if wanted != now && holds_users_work(&edits) {
                let (kept, mut mixed) = (!request.discard_mine, false);
                if kept {
                    (wanted, mixed) = self.with_only_users(&edits, now.clone()).await?;
                }
                mine.push(Mine { path: text(&name), kept, mixed });
            }
            if wanted != now {
                deltas.push(Delta { name, old: now.0, new: wanted.0 });
            }
        }
        let changes = deltas.iter().map(|it| Restored { path: text(&it.name), kind: it.kind() });
        let plan = UndoPlan { to, changes: changes.collect(), mine, uncovered: self.uncovered()? };
        Ok((plan, deltas, present))
    }

    /// Takes the others' edits out of a file, the latest first. Says if one would not come out.
    async fn with_only_users(&self, edits: &[Edit], mut file: Version) -> Result<(Version, bool)> {
        let mut mixed = false;
        let others: Vec<_> = edits.iter().rev().filter(|edit| edit.author.is_some()).collect();
        for edit in others {
            let without = match (&file.0, &edit.new.0, &edit.old.0) {
                (now, new, _) if now == new => Some(edit.old.clone()),
                (now, _, old) if now == old => Some(file.clone()),
                (Some(now), Some(new), Some(old)) => self.merge([now, new, old]).await?,
                _ => None,
            };
            mixed |= without.is_none();
            file = without.unwrap_or(file);
        }
        Ok((file, mixed))
    }

    /// The first file, changed as from the second to the third. `None` if the changes meet.
    async fn merge(&self, entries: [&Entry; 3]) -> Result<Option<Version>> {
        let repository = &self.repository;
        let copies = entries.map(|_| repository.scratch());
        for (entry, copy) in entries.iter().zip(&copies) {
            let bytes = repository.blob(entry).await?;
            fs::write(&copy.0, bytes).map_err(|e| Problem::io("write", &copy.0, &e))?;
        }
        let merge = repository.objects().args(["merge-file", "--stdout"]);
        let Some(merged) = merge.args(copies.iter().map(|copy| &copy.0)).answer().await? else {
            return Ok(None);
        };
        let store = repository.objects().args(["hash-object", "-w", "--stdin", "--no-filters"]);
        let blob = store.input(merged).line().await?;
        Ok(Some(Version(Some(Entry { mode: entries[0].mode.clone(), blob }))))
    }

    /// Returns the paths that had to be left.
    async fn restore(&self, deltas: &[Delta]) -> Result<Vec<String>> {
        let path = |name: &[u8]| self.repository.project.join(git::path(name));
        let mut emptied = BTreeSet::new();
        for Delta { name, .. } in deltas.iter().filter(|delta| delta.new.is_none()) {
            unless_missing(fs::remove_file(path(name)))
                .map_err(|e| Problem::io("remove", &path(name), &e))?;
            emptied.extend(folders_of(name));
        }
        for folder in emptied.into_iter().rev() {
            let _ = fs::remove_dir(path(folder));
        }

        // Git would clear the way, of ignored files too.
        let is_free = |Delta { name, old, .. }: &&Delta| {
            let found = |name| path(name).symlink_metadata();
            (old.is_some() || fs::remove_dir(path(name)).is_ok() || found(name).is_err())
                && folders_of(name).all(|folder| found(folder).map_or(true, |it| it.is_dir()))
        };
        let (free, left): (Vec<_>, Vec<_>) =
            deltas.iter().filter(|delta| delta.new.is_some()).partition(is_free);
        let entries: Vec<(&Name, &Entry)> =
            free.iter().filter_map(|delta| Some((&delta.name, delta.new.as_ref()?))).collect();
        // Git knows only whether a file can be run, and would open a private one to all.
        let modes = free.iter().filter_map(|Delta { name, old, new }| {
            let found = path(name).symlink_metadata().ok().filter(fs::Metadata::is_file)?;
            (old.as_ref()?.mode == new.as_ref()?.mode).then(|| (path(name), found.permissions()))
        });
        let modes: Vec<_> = modes.collect();
        let index = self.repository.index_of(&entries).await?;
        let write = self.repository.git().env("GIT_INDEX_FILE", &index.0);
        write.args(["checkout-index", "--all", "--force"]).run().await?;
        for (file, mode) in modes {
            fs::set_permissions(&file, mode).map_err(|e| Problem::io("restore", &file, &e))?;
        }
        Ok(left.into_iter().map(|delta| text(&delta.name)).collect())
    }
}

/// The iteration to go to, the files at that moment, and the spans since.
fn point<'a>(
    spans: &'a [Span],
    to: Option<u32>,
    present: &'a Snapshot,
) -> Result<(u32, &'a Snapshot, &'a [Span])> {
    let missing = |message: String, fix: String| Problem::new(Code::NoCheckpoint, message, fix);
    let Some(to) = to else {
        let Some((undo, earlier)) = spans.split_last().filter(|it| it.0.author == Author::Undo)
        else {
            let fix = "Name an iteration to go to.".into();
            return Err(missing("The run's last change was no undo.".into(), fix));
        };
        let to = earlier.last().map_or(0, |span| span.iteration);
        return Ok((to, &undo.before, &spans[earlier.len()..]));
    };
    let last = last_iteration(spans);
    if to > last {
        let message = format!("The run has no checkpoint of iteration {to}.");
        return Err(missing(message, format!("Choose from 0 to {last}.")));
    }
    let is_within = |span: &Span| span.author != Author::Undo && span.iteration <= to;
    Ok(match spans.iter().rposition(is_within) {
        Some(at) => (to, spans[at].after.as_ref().unwrap_or(present), &spans[at + 1..]),
        None => (to, spans.first().map_or(present, |first| &first.before), spans),
    })
}

fn last_iteration(spans: &[Span]) -> u32 {
    spans.iter().map(|span| span.iteration).max().unwrap_or(0)
}

/// Whether the file is now as the user left it, or was made from that. An undo may have discarded
/// their edit, and another may have brought it back.
fn holds_users_work(edits: &[Edit]) -> bool {
    let mut theirs = Vec::new();
    for edit in edits {
        if edit.author.is_none() || edit.author != Some(Author::Undo) && theirs.contains(&&edit.old)
        {
            theirs.push(&edit.new);
        }
    }
    // An undo that kept their edit has made a version of its own.
    let was_discarded =
        |last: &Edit| !theirs.contains(&&last.new) && edits.iter().any(|edit| edit.old == last.new);
    !theirs.is_empty() && !edits.last().is_some_and(was_discarded)
}
