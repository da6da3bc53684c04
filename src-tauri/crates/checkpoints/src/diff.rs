//! What the agent changed, file by file and line by line.

use std::collections::{BTreeMap, HashMap};

use perigee_base::{Result, git};
use serde::Serialize;
use ts_rs::TS;

use super::import::Import;
use super::model::{Delta, Name, child_of, folders_of, text};
use super::{Checkpoints, Edit, FileChange, Snapshot, gaps, permissions};

/// Of all patches of one diff together.
pub(super) const MAX_PATCH_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct FileDiff {
    #[serde(flatten)]
    pub change: FileChange,
    /// As `git diff` prints it. `None` for a private file, and past the first 4 MiB of patches.
    pub patch: Option<String>,
}

impl Checkpoints {
    /// What the agent changed in an iteration, in the order of the paths. A rename is a deletion
    /// and an addition.
    pub async fn changes_of(&self, iteration: u32) -> Result<Vec<FileChange>> {
        let files = self.holding(self.agents_work(Some(iteration), 0)).await?;
        Ok(files.into_iter().map(|file| file.change).collect())
    }

    /// The agent's changes line by line, in one iteration or in the whole run.
    pub async fn diff(&self, iteration: Option<u32>) -> Result<Vec<FileDiff>> {
        self.holding(self.agents_work(iteration, MAX_PATCH_BYTES)).await
    }

    /// Each file from how the agent first found it to how it last left it.
    async fn agents_work(&self, iteration: Option<u32>, room: u64) -> Result<Vec<FileDiff>> {
        let spans = self.spans()?;
        let Some(first) = spans.first() else { return Ok(Vec::new()) };
        let stories = self.edits(&first.before, &spans, None).await?;
        let has_left_coverage = self.has_left_coverage()?;
        let mut deltas = Vec::new();
        for (name, edits) in stories.iter().filter(|(name, _)| !permissions::is_note(name)) {
            let own: Vec<_> = edits.iter().filter(|edit| edit.is_agents_in(iteration)).collect();
            if let (Some(first), Some(last)) = (own.first(), own.last())
                && first.old != last.new
                && (last.new.exists() || !has_left_coverage(name))
            {
                let (old, new) = (first.old.0.clone(), last.new.0.clone());
                deltas.push(Delta { name: name.clone(), old, new });
            }
        }
        self.diffs_of(&first.before, &stories, &deltas, room).await
    }

    /// Tells of a file that a checkpoint lacks whether it is still there, and only not covered.
    pub(super) fn has_left_coverage(&self) -> Result<impl Fn(&[u8]) -> bool> {
        let gaps = gaps::load(&self.folder)?;
        Ok(move |name: &[u8]| {
            let is_gap = folders_of(name).chain([name]).any(|it| gaps.contains_key(&text(it)));
            is_gap && self.scope().path_of(name).symlink_metadata().is_ok()
        })
    }

    /// One diff for each delta, with `room` bytes of patches. The `stories` begin at `start`.
    pub(super) async fn diffs_of(
        &self,
        start: &Snapshot,
        stories: &BTreeMap<Name, Vec<Edit>>,
        deltas: &[Delta],
        mut room: u64,
    ) -> Result<Vec<FileDiff>> {
        if deltas.is_empty() {
            return Ok(Vec::new());
        }
        let scope = self.scope();
        let private = self.private_files(start, stories, deltas).await?;
        let public = deltas.iter().filter(|delta| !private.contains(&delta.name));
        let project = child_of(scope.project.as_bytes(), b"");
        let (inside, outside): (Vec<_>, Vec<_>) =
            public.partition(|delta| delta.name.starts_with(&project));
        let way_up = "../".repeat(scope.project.split_terminator('/').count());
        let mut details = self.details(&inside, project.len(), "", &mut room).await?;
        details.extend(self.details(&outside, 0, &way_up, &mut room).await?);

        let mut files = Vec::new();
        for delta in deltas {
            let Details { added, removed, patch } = details.remove(&delta.name).unwrap_or_default();
            let (path, private) = (scope.shown(&delta.name), private.contains(&delta.name));
            let blob = if private { None } else { delta.new.clone().map(|entry| entry.blob) };
            let change = FileChange { path, kind: delta.kind(), blob, added, removed, private };
            files.push(FileDiff { change, patch });
        }
        Ok(files)
    }

    /// In the patches, each name loses its first `cut` bytes, and gets `lead` before it.
    async fn details(
        &self,
        deltas: &[&Delta],
        cut: usize,
        lead: &str,
        room: &mut u64,
    ) -> Result<HashMap<Name, Details>> {
        let Some(any) = deltas.first() else { return Ok(HashMap::new()) };
        let (from, to) = self.trees_of(deltas, cut).await?;
        let compare = || self.repository().compare(&from, &to);
        let mut patches = Vec::new();
        if *room > 0 {
            let prefixes = [format!("--src-prefix=a/{lead}"), format!("--dst-prefix=b/{lead}")];
            let all = compare().arg("--patch").args(prefixes).at_most(*room).run().await?;
            *room -= all.len() as u64;
            patches = split_patches(&text(&all));
            if *room == 0 {
                patches.pop();
            }
        }
        let (mut patches, mut all) = (patches.into_iter(), HashMap::new());
        for record in git::fields(&compare().args(["-z", "--numstat"]).run().await?) {
            let mut fields = record.splitn(3, |&byte| byte == b'\t');
            let mut count = || text(fields.next()?).parse().ok();
            let details = Details { added: count(), removed: count(), patch: patches.next() };
            all.insert([&any.name[..cut], fields.next().unwrap_or_default()].concat(), details);
        }
        Ok(all)
    }

    /// Two trees that hold just these files, before and after.
    async fn trees_of(&self, deltas: &[&Delta], cut: usize) -> Result<(Snapshot, Snapshot)> {
        let mut import = Import::onto(None);
        for delta in deltas {
            if let Some(entry) = &delta.old {
                import.put(&delta.name[cut..], entry);
            }
        }
        import.start_another();
        for delta in deltas {
            if let Some(entry) = &delta.new {
                import.put(&delta.name[cut..], entry);
            }
        }
        let mut trees = import.finish_all(self.repository()).await?.into_iter();
        trees.next().zip(trees.next()).ok_or_else(|| self.repository().damaged())
    }
}

#[derive(Default)]
struct Details {
    added: Option<u32>,
    removed: Option<u32>,
    patch: Option<String>,
}

fn split_patches(all: &str) -> Vec<String> {
    let mut patches: Vec<String> = Vec::new();
    for line in all.split_inclusive('\n') {
        // A file that becomes a link has two patches under one heading.
        match patches.last_mut() {
            Some(last) if !line.starts_with("diff --git ") || last.starts_with(line) => {
                *last += line
            }
            _ => patches.push(line.to_owned()),
        }
    }
    patches
}
