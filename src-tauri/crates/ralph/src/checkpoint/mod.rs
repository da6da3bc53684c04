//! The project's files before and after every turn, in a git repository of the run's own.
//!
//! The user's repository is only read, once, for what it ignores and tracks. Whoever calls
//! [`Checkpoints::begin`] or [`Checkpoints::end`] must hold the run's lock.

mod capture;
mod diff;
mod ignore;
mod model;
mod prune;
mod repository;
mod settle;
mod spans;
mod story;
#[cfg(all(test, unix))]
mod tests;
mod undo;

use std::path::Path;

use perigee_base::{Result, Store};
use tokio::sync::Mutex;

pub use diff::FileDiff;
pub use model::{Author, FileChange, FileChangeKind, Snapshot, Span, Uncovered};
pub use prune::{prune, remove_all};
use repository::Repository;
pub use story::{Edit, Version};
pub use undo::{UndoPlan, UndoRequest};

pub struct Checkpoints {
    store: Store,
    run: String,
    repository: Repository,
    /// Held while the index is in use.
    index: Mutex<()>,
}

impl Checkpoints {
    /// The first call for a run fixes what is ignored.
    pub async fn open(store: &Store, run: &str, dir: &Path) -> Result<Self> {
        let checkpoints = Self::new(store, run, dir);
        if !checkpoints.repository.exists() {
            spans::forget(store, run)?;
            checkpoints.repository.create().await?;
            ignore::fix(&checkpoints.repository, store.folders()).await?;
        }
        Ok(checkpoints)
    }

    /// `None` if they were pruned or never made.
    pub async fn existing(store: &Store, run: &str, dir: &Path) -> Result<Option<Self>> {
        Ok(Some(Self::new(store, run, dir)).filter(|it| it.repository.exists()))
    }

    fn new(store: &Store, run: &str, dir: &Path) -> Self {
        let repository = Repository::of(store.folders(), run, dir);
        Self { store: store.clone(), run: run.into(), repository, index: Mutex::new(()) }
    }

    /// Opens a span at the present. One that is still open is closed, or, if it is of the same
    /// iteration and author, starts anew: its prompt never went.
    pub async fn begin(&self, iteration: u32, author: Author) -> Result<()> {
        spans::begin(&self.store, &self.run, iteration, author, &self.capture().await?)
    }

    /// Ends the latest span at the present, also if it has an end: the agent went on. An undo
    /// never goes on.
    pub async fn end(&self) -> Result<Option<Span>> {
        let Some(mut span) = self.spans()?.pop() else { return Ok(None) };
        if span.author != Author::Undo || span.after.is_none() {
            let present = self.capture().await?;
            spans::end(&self.store, &self.run, &present)?;
            span.after = Some(present);
        }
        Ok(Some(span))
    }

    /// Ends the latest span at the present, unless it has an end.
    pub async fn close(&self) -> Result<()> {
        if self.spans()?.last().is_some_and(|span| span.after.is_none()) {
            self.end().await?;
        }
        Ok(())
    }

    /// Oldest first. What differs between one's end and the next one's start is the user's doing.
    pub fn spans(&self) -> Result<Vec<Span>> {
        spans::all(&self.store, &self.run)
    }

    /// A file's bytes, or the target of a link.
    pub async fn read(&self, at: &Snapshot, path: &str) -> Result<Option<Vec<u8>>> {
        match self.repository.entry(at, path).await? {
            Some(entry) => self.repository.blob(&entry).await.map(Some),
            None => Ok(None),
        }
    }

    /// What a checkpoint had to leave out, apart from what is ignored.
    pub fn uncovered(&self) -> Result<Vec<Uncovered>> {
        self.repository.uncovered()
    }

    async fn capture(&self) -> Result<Snapshot> {
        let _index = self.index.lock().await;
        Ok(capture::present(&self.repository).await?.snapshot)
    }
}
