//! How snapshots differ.

use std::collections::BTreeMap;

use perigee_base::Result;
use serde::Serialize;
use ts_rs::TS;

use super::model::{Delta, Entry, Name, text};
use super::{Author, Checkpoints, FileChange, Snapshot, repository};
use crate::git;

/// Of all patches of one diff together.
const MAX_PATCH_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct FileDiff {
    #[serde(flatten)]
    pub change: FileChange,
    /// As `git diff` prints it. `None` past the first 4 MiB of patches.
    pub patch: Option<String>,
}

impl Checkpoints {
    /// In the order of their paths. A rename is a deletion and an addition.
    pub async fn changes(&self, from: &Snapshot, to: &Snapshot) -> Result<Vec<FileChange>> {
        if from == to {
            return Ok(Vec::new());
        }
        let output =
            self.repository.compare(from, to).args(["-z", "--raw", "--numstat"]).run().await?;
        let deltas = repository::deltas(&output);
        let counts = git::fields(&output).skip(2 * deltas.len());
        let change = |(delta, counts): (Delta, &[u8])| {
            let mut counts = counts.split(|&byte| byte == b'\t').map(|it| text(it).parse().ok());
            let (added, removed) = (counts.next().flatten(), counts.next().flatten());
            let (path, kind) = (text(&delta.name), delta.kind());
            FileChange { path, kind, blob: delta.new.map(|entry| entry.blob), added, removed }
        };
        Ok(deltas.into_iter().zip(counts).map(change).collect())
    }

    /// What the agent changed in an iteration, over all its finished spans.
    pub async fn changes_of(&self, iteration: u32) -> Result<Vec<FileChange>> {
        match self.agents_work(Some(iteration)).await? {
            Some((from, to)) => self.changes(&from, &to).await,
            None => Ok(Vec::new()),
        }
    }

    /// The agent's changes line by line, in one iteration or in the whole run.
    pub async fn diff(&self, iteration: Option<u32>) -> Result<Vec<FileDiff>> {
        let Some((from, to)) = self.agents_work(iteration).await? else { return Ok(Vec::new()) };
        let all = self.repository.compare(&from, &to).arg("--patch").at_most(MAX_PATCH_BYTES);
        let all = all.run().await?;
        let mut patches: Vec<String> = Vec::new();
        for line in text(&all).split_inclusive('\n') {
            // A file that becomes a link has two patches under one heading.
            match patches.last_mut() {
                Some(last) if !line.starts_with("diff --git ") || last.starts_with(line) => {
                    *last += line
                }
                _ => patches.push(line.to_owned()),
            }
        }
        patches.pop_if(|_| all.len() as u64 == MAX_PATCH_BYTES);
        let mut patches = patches.into_iter();
        let changes = self.changes(&from, &to).await?.into_iter();
        Ok(changes.map(|change| FileDiff { change, patch: patches.next() }).collect())
    }

    /// Two trees that differ in the files that the agent changed, in one iteration or in all:
    /// as it first found each, and as it last left it.
    async fn agents_work(&self, iteration: Option<u32>) -> Result<Option<(Snapshot, Snapshot)>> {
        let mut stretches: Vec<(Snapshot, Snapshot)> = Vec::new();
        for span in self.spans()? {
            let counts =
                span.author == Author::Agent && iteration.is_none_or(|it| it == span.iteration);
            let Some(after) = span.after.filter(|_| counts) else { continue };
            match stretches.last_mut() {
                Some((_, end)) if *end == span.before => *end = after,
                _ => stretches.push((span.before, after)),
            }
        }
        if stretches.len() < 2 {
            return Ok(stretches.pop());
        }
        let (mut first, mut last) = (BTreeMap::new(), BTreeMap::new());
        for (from, to) in &stretches {
            for Delta { name, old, new } in self.repository.deltas(from, to).await? {
                first.entry(name.clone()).or_insert(old);
                last.insert(name, new);
            }
        }
        Ok(Some((self.tree_of(&first).await?, self.tree_of(&last).await?)))
    }

    async fn tree_of(&self, files: &BTreeMap<Name, Option<Entry>>) -> Result<Snapshot> {
        let entries: Vec<_> =
            files.iter().filter_map(|(name, it)| Some((name, it.as_ref()?))).collect();
        let index = self.repository.index_of(&entries).await?;
        let write = self.repository.objects().env("GIT_INDEX_FILE", &index.0).arg("write-tree");
        write.line().await.map(Snapshot)
    }
}
