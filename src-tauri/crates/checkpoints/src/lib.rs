//! The project's files over time, who changed them, and taking changes back.
//!
//! A run is here only a name for a series of spans, each of which has one author. All runs of a
//! project share a private git repository, and the user's own is only read. Whoever begins, ends,
//! settles or undoes must hold the run's lock.

mod authorship;
mod capture;
mod collect;
mod copied_lines;
mod coverage;
mod diff;
mod file_names;
#[cfg(any(test, feature = "fixtures"))]
pub mod fixtures;
mod gaps;
mod ignore;
mod import;
mod inventory;
mod journal;
mod layout;
mod limits;
mod links;
mod listing;
mod look;
mod memory;
mod model;
mod moved_files;
mod only_copies;
mod package_losses;
mod permissions;
mod postponing;
mod privacy;
mod private_contents;
mod prune;
mod repository;
mod restore;
mod rewind;
mod scope;
mod seen;
mod settle;
mod spans;
mod story;
#[cfg(test)]
mod tests;
mod texts;
mod unattended_turns;
mod undo;
mod unheld_copies;
mod unheld_files;
mod unseen;
mod users_repository;
mod versions;
mod walk;
mod work;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use perigee_base::{Code, Problem, Result, Store, files};
use tokio::sync::{Mutex, Notify};
use tokio::time::{sleep, timeout};

use self::journal::{Event, Period, Tool};
use self::layout::RunFolder;
use self::memory::{LookCache, LookOccasion};
use self::repository::Repository;
use self::scope::{NewScope, Scope};

pub use self::diff::FileDiff;
pub use self::limits::{holds_too_much, is_dependency_or_output, keeps_ignored};
pub use self::listing::touched_at;
pub use self::model::{Author, FileChange, FileChangeKind, Snapshot, Span, ToolRun, Uncovered};
pub use self::prune::{
    LastActive, Retention, disk_use, prune, remove_all, remove_run, saved_copies_disk_use,
};
pub use self::story::{Edit, Story, Version};
pub use self::undo::{UndoPlan, UndoRequest, UndoState};
pub use self::versions::{FileMode, StoredFile};
pub use self::work::{FileHistory, KeptWork, PassingSpans, Patches, WorkFile};

const BETWEEN_LOOKS: Duration = Duration::from_millis(500);
/// In a large project, looks are further apart by this multiple of what one takes.
const PAUSE_TO_LOOK: u32 = 10;

/// One series of checkpoints of a folder.
pub struct Checkpoints {
    store: Store,
    folder: RunFolder,
    seen_file: PathBuf,
    /// What is known of the scope before the first checkpoint fixes it.
    first_scope: Arc<Scope>,
    fixed_scope: OnceLock<Arc<Scope>>,
    /// Held during each look at the files.
    memory: Mutex<LookCache>,
    tool_news: Notify,
}

impl Checkpoints {
    /// Opens a run's checkpoints of `dir`, and creates them if there are none.
    ///
    /// Refuses a folder that is too wide to be a project.
    pub async fn open(store: &Store, run: &str, dir: &Path) -> Result<Self> {
        let folders = store.folders();
        perigee_base::project_folder::refuse_if_too_wide(dir, &folders.home)?;
        if let Some(existing) = Self::existing(store, run, dir)? {
            return Ok(existing);
        }
        let NewScope { scope, identity } = NewScope::of(dir, folders).await?;
        let folder = RunFolder::within_project(folders, &identity, run);
        let checkpoints = Self::new(store, folder, scope);
        let create = async {
            spans::forget(store, run)?;
            checkpoints.repository().create().await?;
            let path = &checkpoints.folder.path;
            files::create_private_folder(path).map_err(|e| Problem::io("create", path, &e))
        };
        checkpoints.holding(create).await?;
        Ok(checkpoints)
    }

    /// Opens the checkpoints that a run already has.
    ///
    /// `None` if they were pruned or never taken.
    pub fn existing(store: &Store, run: &str, dir: &Path) -> Result<Option<Self>> {
        let Some(folder) = RunFolder::find(store.folders(), run) else { return Ok(None) };
        let scope = Scope::load(&folder, dir)?;
        let checkpoints = Self::new(store, folder, scope);
        checkpoints.fixed_scope.get_or_init(|| checkpoints.first_scope.clone());
        Ok(Some(checkpoints))
    }

    fn new(store: &Store, folder: RunFolder, scope: Scope) -> Self {
        Self {
            store: store.clone(),
            seen_file: folder.seen_file(store.folders(), &scope.root),
            folder,
            first_scope: Arc::new(scope),
            fixed_scope: OnceLock::new(),
            memory: Mutex::default(),
            tool_news: Notify::new(),
        }
    }

    /// Opens a span at the present. One that is still open is ended first, unless it is the agent's
    /// in the same iteration and no tool has run: that starts anew, as its prompt never went.
    pub async fn begin(&self, iteration: u32, author: Author) -> Result<()> {
        if let Some(open) = self.open_span()? {
            let is_again =
                [open.author, author] == [Author::Agent; 2] && open.iteration == iteration;
            let tools = journal::Journal::of(&self.folder, open.id)?.tools;
            if is_again && tools.is_none_or(|tools| tools.is_empty()) {
                spans::remove(&self.store, open.id)?;
            } else {
                self.close().await?;
            }
        }
        let mut memory = self.memory.lock().await;
        self.stop_beating();
        let began = Instant::now();
        self.holding(async {
            let present = self.present(&memory, LookOccasion::BetweenSpans).await?;
            let (run, at) = (&self.folder.run, present.snapshot());
            spans::begin(&self.store, run, iteration, author, at, present.started_at)?;
            self.remember(&mut memory, present, LookOccasion::BetweenSpans);
            Ok(())
        })
        .await?;
        // From here on, the time of a new file is later than the span's start.
        sleep(listing::CLOCK_TICK.unsigned_abs().saturating_sub(began.elapsed())).await;
        Ok(())
    }

    /// Ends the latest span at the present. The agent's is ended again if it has an end, since it
    /// went on.
    pub async fn end(&self) -> Result<()> {
        let Some(span) = spans::last(&self.store, &self.folder.run)? else { return Ok(()) };
        if span.after.is_some() && span.author != Author::Agent {
            return Ok(());
        }
        if span.author == Author::Undo {
            return self.holding(self.end_undo(&span)).await;
        }
        let mut memory = self.memory.lock().await;
        self.holding(async {
            let present = self.look(&mut memory, &span, LookOccasion::EndOfSpan).await?;
            spans::end(&self.store, span.id, &present)
        })
        .await?;
        self.stop_beating();
        Ok(())
    }

    /// Ends the latest span at the present, unless it has an end.
    pub async fn close(&self) -> Result<()> {
        if self.open_span()?.is_some() {
            self.end().await?;
        }
        Ok(())
    }

    /// Has the agent's turn go on, since it turns out to have been at work while the check ran.
    pub fn resume_turn(&self) -> Result<()> {
        let spans = self.spans()?;
        let is_check = |span: &&Span| span.author == Author::Check;
        // Several checks may have run, and the first one's span takes the place of them all.
        let later_checks = spans.iter().rev().take_while(is_check).count().saturating_sub(1);
        let (kept, later) = spans.split_at(spans.len() - later_checks);
        for span in later {
            spans::remove(&self.store, span.id)?;
        }
        let Some((last, earlier)) = kept.split_last() else { return Ok(()) };
        let mut from = &last.before;
        if last.author == Author::Check {
            from = earlier.last().and_then(|turn| turn.after.as_ref()).unwrap_or(from);
            journal::append(&self.folder, last.id, &Event::UnwatchedUntil(Timestamp::now()))?;
        } else if last.author != Author::Agent {
            return Ok(());
        }
        spans::reopen_for_agent(&self.store, last.id, from)
    }

    /// Notes when the agent's tools ran in the latest span. After this, even with no tools, what
    /// changes in that span while none of them runs is the user's.
    pub fn record_tools(&self, tools: &[ToolRun]) -> Result<()> {
        let span = spans::last(&self.store, &self.folder.run)?;
        let Some(span) = span.filter(|span| span.author == Author::Agent) else { return Ok(()) };
        let tools = tools.iter().map(|tool| self.journal_entry_of(tool));
        let recorded = journal::append(&self.folder, span.id, &Event::Tools(tools.collect()));
        self.tool_news.notify_one();
        recorded.map_err(waitable)
    }

    fn journal_entry_of(&self, tool: &ToolRun) -> Tool {
        let files = tool.files.iter().flatten();
        let names: Vec<_> = files.flat_map(|file| self.scope().names_of(file)).collect();
        Tool {
            id: tool.id.clone(),
            period: Period(tool.started_at, tool.ended_at.unwrap_or(Timestamp::MAX)),
            // A path that leads elsewhere may be a container's name for a file of the project.
            names: (!names.is_empty() || tool.files == Some(Vec::new())).then_some(names),
        }
    }

    /// Keeps looking at the files while the agent's span is open, so that the agent's and the
    /// user's edits to one file stay apart. It never returns, and can be dropped at any time.
    pub async fn watch(&self) {
        let mut took = Duration::ZERO;
        loop {
            sleep(took).await;
            let pause = BETWEEN_LOOKS.max(took * PAUSE_TO_LOOK);
            let _ = timeout(pause, self.tool_news.notified()).await;
            let began = Instant::now();
            self.look_now().await;
            took = began.elapsed();
        }
    }

    /// Looks at the files once, if the agent's span is open. The look at the span's end makes up
    /// for one that fails.
    pub async fn look_now(&self) {
        if let Err(problem) = self.look_during_turn().await {
            tracing::warn!("A look at the project's files failed: {}", problem.message);
        }
    }

    async fn look_during_turn(&self) -> Result<()> {
        let mut memory = self.memory.lock().await;
        if let Some(span) = self.open_span()?.filter(|span| span.author == Author::Agent) {
            self.holding(self.look(&mut memory, &span, LookOccasion::DuringSpan)).await?;
        }
        Ok(())
    }

    /// Lists the run's spans.
    ///
    /// Oldest first. What differs between one's end and the next one's start is the user's doing.
    pub fn spans(&self) -> Result<Vec<Span>> {
        spans::all(&self.store, &self.folder.run)
    }

    /// The latest span, if it has no end.
    pub fn open_span(&self) -> Result<Option<Span>> {
        Ok(spans::last(&self.store, &self.folder.run)?.filter(|span| span.after.is_none()))
    }

    /// A file's bytes, or the target of a link. `path` is from the project's folder.
    pub async fn read(&self, at: &Snapshot, path: &str) -> Result<Option<Vec<u8>>> {
        let name = model::child_of(self.scope().project.as_bytes(), path.as_bytes());
        match self.repository().entry(at, &model::text(&name)).await? {
            Some(entry) => self.repository().blob(&entry).await.map(Some),
            None => Ok(None),
        }
    }

    /// What a checkpoint had to leave out, apart from dependency and build folders.
    pub fn uncovered(&self) -> Result<Vec<Uncovered>> {
        let shown = |gap: gaps::Gap| Uncovered {
            path: self.scope().shown(gap.path.as_bytes()),
            why: gap.why,
        };
        Ok(gaps::load(&self.folder)?.into_values().map(shown).collect())
    }

    /// The top of what is covered: the project's repository, or else the project.
    pub fn root(&self) -> &Path {
        &self.scope().root
    }

    pub fn project_folder(&self) -> PathBuf {
        self.scope().project_folder()
    }

    fn scope(&self) -> &Arc<Scope> {
        self.fixed_scope.get().unwrap_or(&self.first_scope)
    }

    fn repository(&self) -> &Repository {
        &self.folder.repository
    }

    /// Does a job that makes snapshots, during which none is collected.
    async fn holding<T>(&self, job: impl Future<Output = Result<T>>) -> Result<T> {
        let held = self.repository().hold(self.store.folders()).await.map_err(waitable)?;
        // The jobs are large, and nest.
        let done = Box::pin(job).await;
        drop(held);
        if done.as_ref().is_err_and(Problem::is_full_disk) {
            self.clear_up();
        }
        done.map_err(waitable)
    }
}

/// Gives a full disk the code of a full store, since that too is worth waiting for.
fn waitable(problem: Problem) -> Problem {
    if problem.is_full_disk() { Problem { code: Code::Store, ..problem } } else { problem }
}
