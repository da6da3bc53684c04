//! Who changed which file, in order.

use std::collections::BTreeMap;

use perigee_base::{Result, files};

use super::model::{Entry, Name, text};
use super::{Author, Checkpoints, Snapshot, Span};

/// One change to one file.
#[derive(Clone, Debug)]
pub struct Edit {
    /// `None` is the user.
    pub author: Option<Author>,
    pub old: Version,
    pub new: Version,
}

/// A file at one moment, at which it may be missing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Version(pub(super) Option<Entry>);

impl Version {
    pub fn exists(&self) -> bool {
        self.0.is_some()
    }
}

/// A time in which only one author changed anything.
pub(super) struct Stretch {
    pub author: Option<Author>,
    pub from: Snapshot,
    pub to: Snapshot,
}

/// The way from `start` through `spans`, and on to `present`. What lies between spans is the user's.
pub(super) fn stretches(
    start: &Snapshot,
    spans: &[Span],
    present: Option<&Snapshot>,
) -> Vec<Stretch> {
    let moments = spans.iter().flat_map(|span| {
        [(None, Some(&span.before)), (Some(span.author), span.after.as_ref().or(present))]
    });
    let mut all: Vec<Stretch> = Vec::new();
    for (author, to) in moments.chain([(None, present)]) {
        let from = all.last().map_or(start, |last| &last.to).clone();
        let Some(to) = to.filter(|&to| *to != from).cloned() else { continue };
        match all.last_mut() {
            Some(last) if last.author == author => last.to = to,
            _ => all.push(Stretch { author, from, to }),
        }
    }
    all
}

impl Checkpoints {
    /// All edits, by anyone, to each file that the agent has changed in these spans.
    pub async fn stories(&self, spans: &[Span]) -> Result<BTreeMap<String, Vec<Edit>>> {
        let Some(first) = spans.first() else { return Ok(BTreeMap::new()) };
        let all = self.edits(&stretches(&first.before, spans, None)).await?.into_iter();
        let is_agents = |edits: &[Edit]| edits.iter().any(|it| it.author == Some(Author::Agent));
        Ok(all.filter(|(_, edits)| is_agents(edits)).map(|(name, it)| (text(&name), it)).collect())
    }

    /// `None` if the file was missing.
    pub async fn text_of(&self, version: &Version) -> Result<Option<String>> {
        match &version.0 {
            Some(entry) => Ok(Some(files::decode(&self.repository.blob(entry).await?))),
            None => Ok(None),
        }
    }

    pub(super) async fn edits(&self, stretches: &[Stretch]) -> Result<BTreeMap<Name, Vec<Edit>>> {
        let mut all = BTreeMap::<_, Vec<_>>::new();
        for Stretch { author, from, to } in stretches {
            for delta in self.repository.deltas(from, to).await? {
                let (old, new) = (Version(delta.old), Version(delta.new));
                all.entry(delta.name).or_default().push(Edit { author: *author, old, new });
            }
        }
        Ok(all)
    }
}
