//! Ends a turn whose agent died with Perigee, so that what the user wrote since stays theirs.

use std::fs;
use std::time::{Duration, SystemTime};

use perigee_base::{Result, files};

use super::model::{Delta, Entry};
use super::{Author, Checkpoints, Snapshot, spans};
use crate::git;

/// The time between two beats, and what a dying agent needs to finish a write.
const GRACE: Duration = Duration::from_secs(2);

impl Checkpoints {
    /// Notes that an agent that cannot outlive this process is at work now.
    pub fn beat(&self) {
        files::signal(&self.repository.file("beat"));
    }

    /// Ends an open turn with the files that were written by its last beat. A turn without beats
    /// stays open, as its agent may have gone on. The caller holds the run's lock.
    pub async fn settle(&self) -> Result<()> {
        let is_cut = |span: &super::Span| span.author == Author::Agent && span.after.is_none();
        let Some(span) = self.spans()?.pop().filter(is_cut) else { return Ok(()) };
        let Some(beat) = written(&self.repository.file("beat")) else { return Ok(()) };
        let present = self.capture().await?;
        let mut later = self.repository.deltas(&span.before, &present).await?;
        later.retain(|delta| {
            let path = self.repository.project.join(git::path(&delta.name));
            // A file that is gone has no time, but its folder has.
            let folder = || path.ancestors().skip(1).find_map(written);
            written(&path).or_else(folder).is_some_and(|at| at > beat + GRACE)
        });
        spans::end(&self.store, &self.run, &self.without(&present, &later).await?)
    }

    async fn without(&self, snapshot: &Snapshot, changes: &[Delta]) -> Result<Snapshot> {
        let index = self.repository.scratch();
        let git = || self.repository.objects().env("GIT_INDEX_FILE", &index.0);
        git().args(["read-tree", &snapshot.0]).run().await?;
        let lines = changes.iter().map(|Delta { name, old, .. }| {
            let entry = match old {
                Some(Entry { mode, blob }) => format!("{mode} {blob}\t"),
                None => format!("0 {}\t", "0".repeat(snapshot.0.len())),
            };
            [entry.as_bytes(), name].concat()
        });
        git().input(git::joined(lines)).args(["update-index", "-z", "--index-info"]).run().await?;
        git().arg("write-tree").line().await.map(Snapshot)
    }
}

fn written(path: &std::path::Path) -> Option<SystemTime> {
    fs::symlink_metadata(path).and_then(|it| it.modified()).ok()
}
