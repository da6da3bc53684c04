//! Who changed which file, in order.

use std::collections::BTreeMap;

use perigee_base::{Result, files};

use super::authorship::{self, Cause};
use super::journal::{Journal, Look};
use super::model::{Entry, Name, text};
use super::{Author, Checkpoints, Snapshot, Span, permissions};

/// All edits to one file.
#[derive(Clone, Debug)]
pub struct Story {
    /// From the project's folder.
    pub path: String,
    /// Git ignored it when the run began, so its contents must be shown to nobody.
    pub is_ignored: bool,
    /// At least one.
    pub edits: Vec<Edit>,
}

/// One change to one file.
#[derive(Clone, Debug)]
pub struct Edit {
    /// `None` is the user, or anyone else outside the run.
    pub author: Option<Author>,
    /// That of the span in which it was made. `None` between spans, and for another run's edit.
    pub iteration: Option<u32>,
    /// Its author is known only by a command or a check that ran at the time.
    pub is_during_command: bool,
    pub old: Version,
    pub new: Version,
    /// Its place in time, from 1. Edits that one look found have the same.
    pub(super) step: usize,
    /// The file is older than the span, and came from where no checkpoint looks.
    pub(super) is_original: bool,
    /// For an undo's edit, the id of the first span that it took back.
    pub(super) first_undone_span: Option<i64>,
}

/// A file at one moment, at which it may be missing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Version(pub(super) Option<Entry>);

impl Version {
    pub fn exists(&self) -> bool {
        self.0.is_some()
    }

    /// The same for the same contents.
    pub fn id(&self) -> Option<&str> {
        self.0.as_ref().map(|entry| entry.blob.as_str())
    }
}

impl Edit {
    pub fn is_agents_in(&self, iteration: Option<u32>) -> bool {
        self.author == Some(Author::Agent) && (iteration.is_none() || iteration == self.iteration)
    }
}

/// The way from one snapshot to the next.
struct Stretch<'a> {
    to: &'a Snapshot,
    /// `None` between spans.
    within: Option<(&'a Span, &'a Journal)>,
    /// `None` if only the span's ends were recorded.
    look: Option<&'a Look>,
}

impl Checkpoints {
    /// The story of each file that anyone has changed in or between these spans.
    pub async fn stories(&self, spans: &[Span]) -> Result<Vec<Story>> {
        let Some(first) = spans.first() else { return Ok(Vec::new()) };
        let mut stories = Vec::new();
        for (name, edits) in self.edits(&first.before, spans, None).await? {
            if !permissions::is_note(&name) {
                let is_ignored = self.scope().rules.ignores_file(&text(&name));
                stories.push(Story { path: self.scope().shown(&name), is_ignored, edits });
            }
        }
        Ok(stories)
    }

    /// The text of one version of a file.
    ///
    /// `None` if the file was missing.
    pub async fn text_of(&self, version: &Version) -> Result<Option<String>> {
        match &version.0 {
            Some(entry) => Ok(Some(files::decode(&self.repository().blob(entry).await?))),
            None => Ok(None),
        }
    }

    /// The edits to each file and note from `start` through `spans`, and on to `present`.
    pub(super) async fn edits(
        &self,
        start: &Snapshot,
        spans: &[Span],
        present: Option<&Snapshot>,
    ) -> Result<BTreeMap<Name, Vec<Edit>>> {
        let journals = spans.iter().map(|span| Journal::of(&self.folder, span.id));
        let journals = journals.collect::<Result<Vec<_>>>()?;
        let mut stretches = Vec::new();
        for (span, journal) in spans.iter().zip(&journals) {
            let within = Some((span, journal));
            stretches.push(Stretch { to: &span.before, within: None, look: None });
            for look in &journal.looks {
                stretches.push(Stretch { to: &look.snapshot, within, look: Some(look) });
            }
            stretches.extend(span.after.as_ref().map(|to| Stretch { to, within, look: None }));
        }
        stretches.extend(present.map(|to| Stretch { to, within: None, look: None }));

        let (mut from, mut pairs) = (start, Vec::new());
        for stretch in &stretches {
            pairs.push((from, stretch.to));
            from = stretch.to;
        }
        let mut all = BTreeMap::<_, Vec<_>>::new();
        let deltas = self.repository().deltas_of_each(&pairs).await?;
        for (step, (stretch, deltas)) in (1..).zip(stretches.iter().zip(deltas)) {
            for delta in deltas {
                let edit = stretch.edit(step, &delta.name, Version(delta.old), Version(delta.new));
                all.entry(delta.name).or_default().push(edit);
            }
        }
        Ok(all)
    }
}

impl Stretch<'_> {
    fn edit(&self, step: usize, name: &[u8], old: Version, new: Version) -> Edit {
        let mut edit = Edit {
            author: None,
            iteration: None,
            is_during_command: false,
            old,
            new,
            step,
            is_original: false,
            first_undone_span: None,
        };
        let Some((span, journal)) = self.within else { return edit };
        let cause = match self.look {
            Some(look)
                if edit.new.exists() && authorship::may_hold_unread_saves(name, look, journal) =>
            {
                Cause::User
            }
            Some(look) => authorship::cause(name, span.author, look, journal),
            None => Cause::Written,
        };
        if cause != Cause::Neighbour {
            edit.iteration = Some(span.iteration);
        }
        if matches!(cause, Cause::Written | Cause::DuringCommand) {
            let change = self.look.and_then(|look| look.changes.get(&text(name)));
            edit.author = Some(span.author);
            edit.is_during_command = cause == Cause::DuringCommand;
            edit.is_original = change.is_some_and(|change| change.is_original);
            edit.first_undone_span = journal.undo.as_ref().map(|undo| undo.first_span);
        }
        edit
    }
}
