//! Finds edits that no look has noticed, because their files kept their size and times.

use std::fs;

use perigee_base::Result;

use super::model::Entry;
use super::{Checkpoints, Version, listing};

/// So many bytes of files, or a little more, are in memory at a time.
const PORTION_BYTES: u64 = 32 << 20;

impl Checkpoints {
    /// Reads the chosen files, and returns those that differ from the latest checkpoint though
    /// their times say that they are older. Paths are from the project's folder.
    pub async fn unseen_edits(&self, is_chosen: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut edited = Vec::new();
        let Some(span) = self.spans()?.pop() else { return Ok(edited) };
        let Some(snapshot) = &span.after else { return Ok(edited) };
        let scope = self.scope();
        let mut files = self.repository().files(snapshot).await?;
        files.retain(|(name, entry)| entry.mode != Entry::LINK && is_chosen(&scope.shown(name)));
        while !files.is_empty() {
            let (mut names, mut versions, mut size) = (Vec::new(), Vec::new(), 0);
            while size < PORTION_BYTES
                && let Some((name, entry)) = files.pop()
            {
                size += scope.path_of(&name).metadata().map_or(0, |found| found.len());
                names.push(name);
                versions.push(Version(Some(entry)));
            }
            for (name, stored) in names.iter().zip(self.contents_of(&versions).await?) {
                let path = scope.path_of(name);
                let Some((bytes, stored)) = fs::read(&path).ok().zip(stored) else { continue };
                let written_at = || listing::written_at(&path.metadata().ok()?);
                if bytes != stored.bytes && written_at().is_some_and(|at| at < span.started_at) {
                    edited.push(scope.shown(name));
                }
            }
        }
        Ok(edited)
    }
}
