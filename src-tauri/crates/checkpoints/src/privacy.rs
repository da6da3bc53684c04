//! Finds the files whose contents no diff may show: those that git ignores, and their copies.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use perigee_base::Result;

use super::copied_lines::{FileVersion, contents_of_ignored, files_with_copied_lines};
use super::ignore::IgnoreRules;
use super::model::{Delta, Entry, Name, text};
use super::{Checkpoints, Edit, Snapshot, permissions};

type Stories = BTreeMap<Name, Vec<Edit>>;

impl Checkpoints {
    /// Those of the `shown` files that are private. `start` is where the `stories` begin.
    pub(super) async fn private_files<'a>(
        &self,
        start: &Snapshot,
        stories: &Stories,
        shown: &'a [Delta],
    ) -> Result<BTreeSet<&'a Name>> {
        let is_ignored = |name: &Name| self.scope().rules.ignores_file(&text(name));
        let mut private: BTreeSet<&Name> =
            shown.iter().map(|delta| &delta.name).filter(|name| is_ignored(name)).collect();
        if private.len() == shown.len() {
            return Ok(private);
        }

        let at_start = self.repository().files(start).await?;
        let (ignored, public): (Vec<_>, Vec<_>) =
            all_versions(&at_start, stories).into_iter().partition(|it| is_ignored(it.name));
        let secret_blobs = secret_blobs(&ignored, &public);
        let mut undecided = Vec::new();
        for delta in shown {
            if private.contains(&delta.name) {
                continue;
            }
            let edits = stories.get(&delta.name).map_or(&[][..], Vec::as_slice);
            let is_copy =
                edits.iter().any(|edit| edit.new.id().is_some_and(|it| secret_blobs.contains(it)));
            // A file that was moved in from where no checkpoint looks may be an ignored one.
            let is_moved_in = edits.iter().any(|edit| edit.is_original);
            // The user may have put a secret in a file that only a newer rule ignores.
            let is_newly_ignored = edits.iter().any(|edit| edit.author.is_none())
                && IgnoreRules::now_ignore(&self.scope().root, &text(&delta.name));
            if is_copy || is_moved_in || is_newly_ignored {
                private.insert(&delta.name);
            } else {
                undecided.extend(delta.old.iter().chain(&delta.new).map(|it| (&delta.name, it)));
            }
        }
        let repository = self.repository();
        let contents = contents_of_ignored(repository, &ignored).await?;
        private.extend(
            files_with_copied_lines(repository, undecided.clone(), &contents, &public).await?,
        );
        undecided.retain(|(name, _)| !private.contains(name));
        private.extend(self.copies_of_unheld_files(undecided, stories, &public).await?);
        Ok(private)
    }
}

/// Each version that a file had at the start or got later, unless it is empty.
fn all_versions<'a>(at_start: &'a [(Name, Entry)], stories: &'a Stories) -> Vec<FileVersion<'a>> {
    let mut all = Vec::new();
    for (name, entry) in at_start {
        all.push(FileVersion { name, entry, step: 0, is_users: true });
    }
    for (name, edits) in stories {
        for edit in edits {
            if let Some(entry) = &edit.new.0 {
                let is_users = edit.author.is_none();
                all.push(FileVersion { name, entry, step: edit.step, is_users });
            }
        }
    }
    all.retain(|it| !it.entry.is_empty() && !permissions::is_note(it.name));
    all
}

/// The contents of the user's ignored files, whoever has edited them, unless a public file had the
/// same at the start or earlier.
fn secret_blobs<'a>(ignored: &[FileVersion<'a>], public: &[FileVersion<'_>]) -> HashSet<&'a str> {
    let users_files: HashSet<_> =
        ignored.iter().filter(|it| it.is_users).map(|it| it.name).collect();
    let mut secret_since = HashMap::new();
    for version in ignored.iter().filter(|it| users_files.contains(it.name)) {
        let since = secret_since.entry(version.entry.blob.as_str()).or_insert(version.step);
        *since = version.step.min(*since);
    }
    for version in public {
        let blob = version.entry.blob.as_str();
        if secret_since.get(blob).is_some_and(|&since| version.step == 0 || version.step < since) {
            secret_since.remove(blob);
        }
    }
    secret_since.into_keys().collect()
}
