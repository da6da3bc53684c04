//! What stands of a whole run's changes after its undos, without the user's edits.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use fnv::FnvHasher;
use perigee_base::Result;

use super::diff::MAX_PATCH_BYTES;
use super::model::{Delta, Name};
use super::rewind::rewind;
use super::{Author, Checkpoints, Edit, FileDiff, Span, Version, permissions, spans};

/// A file that the run has changed.
#[derive(Clone, Debug)]
pub struct WorkFile {
    /// Of a file that was dropped, the change that was taken back.
    pub diff: FileDiff,
    pub history: FileHistory,
}

/// How the run came from one version of a file to another.
#[derive(Clone, Debug)]
pub struct FileHistory {
    /// From [`Checkpoints::root`], as git writes it.
    pub name: Vec<u8>,
    /// The agent if it had any part, or else Perigee, or else the check.
    pub author: Author,
    /// An undo has taken all of the change back.
    pub is_dropped: bool,
    /// The change shows edits of the user's too, since they are on the same lines.
    pub is_mixed: bool,
    /// The agent is known to have changed it only by a command that ran at the time.
    pub is_during_command: bool,
    /// As the run found it.
    pub found: Version,
    /// As the user last saved it during the run, or else `found`.
    pub users: Version,
    /// What the agent has made of the user's last save, if there was one and no check wrote since.
    pub after_users: Option<Version>,
    /// `found` with only the edits of the agent and of Perigee. `None` if they cannot be kept apart.
    pub alone: Option<Version>,
    /// Versions on the way to `alone`, of which a commit may already hold one.
    pub stages: Vec<Version>,
}

/// Which files of the work get a patch.
#[derive(Clone, Copy, Debug)]
pub enum Patches<'a> {
    None,
    /// As many as there is room for.
    All,
    /// Only the file with this path is returned.
    Of(&'a str),
}

/// What the undos at the end of a run have made of its work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeptWork {
    /// The same for the same changes.
    pub digest: String,
    /// Whether it is the work that the run's last turn and its checks left.
    pub is_as_run_left_it: bool,
}

pub struct PassingSpans<'a> {
    checkpoints: &'a Checkpoints,
    earlier: usize,
}

impl Drop for PassingSpans<'_> {
    fn drop(&mut self) {
        for span in self.checkpoints.spans().iter().flatten().skip(self.earlier) {
            if let Err(problem) = spans::remove(&self.checkpoints.store, span.id) {
                tracing::warn!("A check's checkpoints could not be removed: {problem}");
            }
        }
    }
}

struct Change {
    delta: Delta,
    history: FileHistory,
}

type Stories = BTreeMap<Name, Vec<Edit>>;

impl Checkpoints {
    /// Lists each file that the run has changed, in the order of the paths.
    pub async fn work(&self, patches: Patches<'_>) -> Result<Vec<WorkFile>> {
        self.holding(async {
            let spans = self.spans()?;
            let Some(first) = spans.first() else { return Ok(Vec::new()) };
            let stories = self.edits(&first.before, &spans, None).await?;
            let mut changes = self.changes(&stories).await?;
            if let Patches::Of(path) = patches {
                changes.retain(|change| self.scope().shown(&change.delta.name) == path);
            }
            let room = if matches!(patches, Patches::None) { 0 } else { MAX_PATCH_BYTES };
            let deltas: Vec<_> = changes.iter().map(|change| change.delta.clone()).collect();
            let diffs = self.diffs_of(&first.before, &stories, &deltas, room).await?;
            let files = diffs.into_iter().zip(changes);
            Ok(files.map(|(diff, change)| WorkFile { diff, history: change.history }).collect())
        })
        .await
    }

    pub async fn kept_work(&self) -> Result<KeptWork> {
        self.holding(async {
            let spans = self.spans()?;
            let digest = self.digest_of(&spans).await?;
            let last_turn = spans.iter().rposition(|span| span.author == Author::Agent);
            let is_undo = |at: &usize| spans[*at].author == Author::Undo;
            let is_as_run_left_it = match (last_turn.unwrap_or(0)..spans.len()).find(is_undo) {
                Some(first_undo) => digest == self.digest_of(&spans[..first_undo]).await?,
                None => true,
            };
            Ok(KeptWork { digest, is_as_run_left_it })
        })
        .await
    }

    /// Has the spans that begin from now on removed when what it returns is dropped. It is for a
    /// check that is no step of the run, after which the latest undo can still be taken back.
    pub fn passing_spans(&self) -> Result<PassingSpans<'_>> {
        Ok(PassingSpans { checkpoints: self, earlier: self.spans()?.len() })
    }

    async fn digest_of(&self, spans: &[Span]) -> Result<String> {
        let mut hasher = FnvHasher::default();
        if let Some(first) = spans.first() {
            let stories = self.edits(&first.before, spans, None).await?;
            for Change { delta, history } in self.changes(&stories).await? {
                if !history.is_dropped {
                    (delta.name, delta.new.map(|entry| (entry.mode, entry.blob))).hash(&mut hasher);
                }
            }
        }
        Ok(format!("{:016x}", hasher.finish()))
    }

    async fn changes(&self, stories: &Stories) -> Result<Vec<Change>> {
        let has_left_coverage = self.has_left_coverage()?;
        let mut changes = Vec::new();
        for (name, edits) in stories.iter().filter(|(name, _)| !permissions::is_note(name)) {
            if let Some(change) = self.change_of(name, edits).await?
                && (change.delta.new.is_some() || !has_left_coverage(name))
            {
                changes.push(change);
            }
        }
        Ok(changes)
    }

    async fn change_of(&self, name: &[u8], edits: &[Edit]) -> Result<Option<Change>> {
        let has_edits_of = |author: &Author| edits.iter().any(|it| it.author == Some(*author));
        let author = [Author::Agent, Author::Perigee, Author::Check].into_iter().find(has_edits_of);
        let first = edits.iter().position(|edit| edit.author.is_some());
        let (Some(author), Some(first)) = (author, first) else { return Ok(None) };
        let edits = &edits[first..];
        let found = edits[0].old.clone();

        let (mut left, mut is_mixed) = self.replay(name, edits, None).await?;
        let mut alone = (!is_mixed).then(|| left.clone());
        let is_dropped = left == found;
        if is_dropped {
            alone = Some(found.clone());
            (left, is_mixed) = self.replay(name, edits, Some(Author::Undo)).await?;
        } else if has_edits_of(&Author::Check) {
            // A check may format a file, but the user may as well have saved it meanwhile.
            let (version, is_mixed) = self.replay(name, edits, Some(Author::Check)).await?;
            alone = (!is_mixed).then_some(version);
        }
        if left == found {
            return Ok(None);
        }
        let is_undisturbed = |edit: &&Edit| !matches!(edit.author, None | Some(Author::Check));
        let stages = edits.iter().take_while(is_undisturbed).map(|edit| edit.new.clone());
        let last_save = edits.iter().rfind(|edit| edit.author.is_none());
        let last_disturbance = edits.iter().rfind(|edit| !is_undisturbed(edit));
        let is_latest = last_disturbance.is_some_and(|edit| edit.author.is_none());
        let history = FileHistory {
            name: name.to_vec(),
            author,
            is_dropped,
            is_mixed,
            is_during_command: edits.iter().any(|it| it.is_agents_in(None) && it.is_during_command),
            found: found.clone(),
            users: last_save.map_or(&found, |edit| &edit.new).clone(),
            after_users: if is_latest { edits.last().map(|edit| edit.new.clone()) } else { None },
            alone,
            stages: stages.collect(),
        };
        let delta = Delta { name: name.to_vec(), old: found.0, new: left.0 };
        Ok(Some(Change { delta, history }))
    }

    /// Applies the run's edits to the file as the first found it, without those of `except`. If one
    /// needs an edit that is left out, it returns true and the file as the run's last edit left it.
    async fn replay(
        &self,
        name: &[u8],
        edits: &[Edit],
        except: Option<Author>,
    ) -> Result<(Version, bool)> {
        // To take out the reverse of an edit is to apply it.
        let mut reversed = Vec::new();
        for edit in edits.iter().rev() {
            let mut reverse = edit.clone();
            std::mem::swap(&mut reverse.old, &mut reverse.new);
            reverse.author = edit.author.filter(|&author| Some(author) != except);
            reverse.first_undone_span = None;
            reversed.push(reverse);
        }
        let rewound = rewind(self.repository(), name, &reversed, 0).await?;
        Ok(match reversed.into_iter().find(|edit| edit.author.is_some()) {
            Some(last) if rewound.is_mixed => (last.old, true),
            _ => (Version(rewound.file), false),
        })
    }
}
