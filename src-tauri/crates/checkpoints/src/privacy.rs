//! Finds the files whose contents no diff may show: those that git ignores, and their copies.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use perigee_base::Result;

use super::ignore::IgnoreRules;
use super::model::{Entry, Name, text};
use super::{Checkpoints, Edit, Snapshot, permissions};

/// A shorter line that two files share says nothing of where it came from.
const TELLING_LINE_BYTES: usize = 8;
/// Of the ignored files that went and the files that came, so many are compared line by line.
const MAX_FILES_READ: usize = 100;

type Stories = BTreeMap<Name, Vec<Edit>>;

impl Checkpoints {
    /// Those of the files with `stories` that are private. `start` is where the stories begin.
    pub(super) async fn private_files<'a>(
        &self,
        start: &Snapshot,
        stories: &'a Stories,
    ) -> Result<BTreeSet<&'a Name>> {
        let rules = &self.scope().rules;
        let files = stories.iter().filter(|(name, _)| !permissions::is_note(name));
        let (ignored, others): (Vec<_>, Vec<_>) =
            files.partition(|(name, _)| rules.ignores_file(&text(name)));
        let mut private: BTreeSet<&Name> = ignored.iter().map(|(name, _)| *name).collect();
        if others.is_empty() {
            return Ok(private);
        }

        // What an ignored file held by the user's doing is secret, unless another file had it too.
        let written = others.iter().flat_map(|(_, edits)| versions(edits));
        let written: HashSet<&str> = written.map(|entry| entry.blob.as_str()).collect();
        let (mut secret, mut public) = (HashSet::new(), HashSet::new());
        for (name, entry) in self.repository().files(start).await? {
            if written.contains(entry.blob.as_str()) && !entry.is_empty() {
                let known =
                    if rules.ignores_file(&text(&name)) { &mut secret } else { &mut public };
                known.insert(entry.blob);
            }
        }
        for edit in ignored.iter().flat_map(|(_, edits)| edits.iter()) {
            if let Some(entry) =
                edit.new.0.as_ref().filter(|it| edit.author.is_none() && !it.is_empty())
            {
                secret.insert(entry.blob.clone());
            }
        }
        let secret_lines = self.lines_of_removed(&ignored).await?;
        let mut files_read = 0;
        for (name, edits) in others {
            let is_copy =
                versions(edits).any(|it| secret.contains(&it.blob) && !public.contains(&it.blob));
            // A file that was moved in from where no checkpoint looks may be an ignored one.
            let is_moved_in = edits.iter().any(|edit| edit.is_original);
            // The user may have put a secret in a file that only a newer rule ignores.
            let is_newly_ignored = edits.iter().any(|edit| edit.author.is_none())
                && edits.iter().any(|edit| edit.author.is_some())
                && IgnoreRules::now_ignore(&self.scope().root, &text(name));
            let mut is_private = is_copy || is_moved_in || is_newly_ignored;
            if let (None, Some(added)) = (&edits[0].old.0, &edits[0].new.0)
                && !is_private
                && !secret_lines.is_empty()
                && files_read < MAX_FILES_READ
            {
                files_read += 1;
                let bytes = self.repository().blob(added).await?;
                is_private = telling_lines(&bytes).any(|line| secret_lines.contains(line));
            }
            if is_private {
                private.insert(name);
            }
        }
        Ok(private)
    }

    /// The lines of the files that were there at first, and are gone: each may have been moved and
    /// then edited.
    async fn lines_of_removed(&self, stories: &[(&Name, &Vec<Edit>)]) -> Result<HashSet<Vec<u8>>> {
        let removed = stories.iter().filter(|(_, edits)| edits.iter().any(|it| !it.new.exists()));
        let removed: Vec<_> = removed.filter_map(|(_, edits)| edits[0].old.0.as_ref()).collect();
        let mut lines = HashSet::new();
        for entry in removed.into_iter().take(MAX_FILES_READ) {
            let bytes = self.repository().blob(entry).await?;
            if !bytes.contains(&0) {
                lines.extend(telling_lines(&bytes).map(Vec::from));
            }
        }
        Ok(lines)
    }
}

fn versions(edits: &[Edit]) -> impl Iterator<Item = &Entry> {
    edits.iter().filter_map(|edit| edit.new.0.as_ref())
}

fn telling_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines.filter(|line| line.len() >= TELLING_LINE_BYTES)
}
