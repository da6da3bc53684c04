//! Looks at the files, and notes in the open span's journal what has changed and when.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use perigee_base::{Lock, Result, locks};

use super::capture::{self, Capture, FoundChange, FoundKind};
use super::journal::{self, Change, Event, Journal, Look, Period};
use super::listing::{self, CLOCK_TICK};
use super::memory::{LatestLook, LookCache, LookOccasion};
use super::model::{Delta, text};
use super::moved_files::RecentlySeen;
use super::permissions::{self, NoteSubject};
use super::postponing::Costs;
use super::scope::Scope;
use super::seen::Seen;
use super::walk::Walk;
use super::{Checkpoints, Snapshot, Span, authorship, collect, gaps, layout};

/// A snapshot that nothing names yet.
pub struct Present {
    pub started_at: Timestamp,
    capture: Capture,
    /// That from which the capture's changes count.
    base: Arc<Seen>,
}

impl Present {
    pub fn snapshot(&self) -> &Snapshot {
        &self.capture.snapshot
    }
}

impl Checkpoints {
    /// The caller holds the repository.
    pub(super) async fn present(
        &self,
        memory: &LookCache,
        occasion: LookOccasion,
    ) -> Result<Present> {
        let started_at = Timestamp::now();
        let seen = memory.seen.clone().unwrap_or_else(|| Arc::new(Seen::load(&self.seen_file)));
        let mut postponed = HashSet::new();
        if occasion == LookOccasion::DuringSpan
            && let Some(latest) = &memory.latest
        {
            postponed = latest.costs.postponed(&self.folder, latest.span, started_at)?;
        }
        let is_first = self.fixed_scope.get().is_none();
        let walk = Walk {
            scope: self.scope().clone(),
            is_first,
            home: self.store.folders().home.clone(),
            gaps: gaps::load(&self.folder)?,
            seen: seen.clone(),
            postponed,
            started_at,
        };
        let mut capture = capture::capture(self.repository(), walk).await?;
        for gap in &mut capture.gaps {
            gap.is_users = occasion == LookOccasion::BetweenSpans;
        }
        gaps::add(&self.folder, std::mem::take(&mut capture.gaps))?;
        if is_first {
            capture.scope.save(&self.folder)?;
            self.fixed_scope.get_or_init(|| capture.scope.clone());
        }
        Ok(Present { started_at, capture, base: seen })
    }

    /// Notes in the span's journal what has changed since the last look.
    pub(super) async fn look(
        &self,
        memory: &mut LookCache,
        span: &Span,
        occasion: LookOccasion,
    ) -> Result<Snapshot> {
        if memory.latest.as_ref().is_none_or(|latest| latest.span != span.id) {
            let last = Journal::of(&self.folder, span.id)?.looks.pop();
            let (snapshot, started_at) = match last {
                Some(look) => (look.snapshot, look.period.1),
                None => (span.before.clone(), span.started_at),
            };
            memory.latest = Some(LatestLook {
                span: span.id,
                snapshot,
                started_at,
                costs: Costs::default(),
                recently_seen: RecentlySeen::default(),
            });
        }
        let present = self.present(memory, occasion).await?;
        let snapshot = present.snapshot().clone();
        if let Some(latest) = &mut memory.latest {
            latest.recently_seen.add(present.base.clone());
            if latest.snapshot != snapshot {
                let mut look = self.describe(&present, latest, span).await?;
                if occasion == LookOccasion::EndOfSpan
                    && let Some(died_at) = Journal::of(&self.folder, span.id)?.died_at
                {
                    date_after_death(&mut look, &present.capture.changes, died_at);
                }
                journal::append(&self.folder, span.id, &Event::Looked(look))?;
            }
            let period = Period(latest.started_at, present.started_at);
            latest.snapshot = snapshot.clone();
            latest.started_at = present.started_at;
            if occasion == LookOccasion::DuringSpan {
                latest.costs.count(&self.folder, span.id, &present.capture.changes, period)?;
            }
        }
        self.remember(memory, present, occasion);
        Ok(snapshot)
    }

    /// Has the next look start from `present`, once a span or a journal names it.
    pub(super) fn remember(
        &self,
        memory: &mut LookCache,
        present: Present,
        occasion: LookOccasion,
    ) {
        let Capture { seen, is_news, .. } = present.capture;
        memory.is_unsaved |= is_news;
        if occasion != LookOccasion::DuringSpan && std::mem::take(&mut memory.is_unsaved) {
            // Without it the next run only starts more slowly.
            if let Err(problem) = seen.save(&self.seen_file) {
                tracing::warn!("{}", problem.message);
            }
        }
        memory.seen = Some(Arc::new(seen));
    }

    async fn describe(&self, present: &Present, latest: &LatestLook, span: &Span) -> Result<Look> {
        let now = Timestamp::now();
        let period = Period(latest.started_at.min(now), now);
        let mut found: Vec<&FoundChange> = present.capture.changes.iter().collect();
        let mut seen_by_others = Vec::new();
        if present.base.snapshot.as_ref() != Some(&latest.snapshot) {
            // Another process or run looked last, so not all that was found is news to this span,
            // and not all news was found.
            let deltas = self.repository().deltas(&latest.snapshot, present.snapshot()).await?;
            let news: HashSet<_> = deltas.iter().map(|it| authorship::key_of(&it.name)).collect();
            found.retain(|change| news.contains(&text(&change.name)));
            let names: HashSet<_> = found.iter().map(|change| &change.name).collect();
            let unfound = deltas.iter().filter(|delta| !names.contains(&delta.name));
            seen_by_others.extend(unfound.filter_map(|delta| as_found_now(self.scope(), delta)));
        }
        let found: Vec<_> = seen_by_others.iter().chain(found).collect();
        let older_stranger = |change: &FoundChange| identity_if_older_stranger(change, span);
        let strangers = found.iter().copied().filter_map(older_stranger).collect();
        let known =
            latest.recently_seen.just_moved(&strangers, &present.capture.seen, self.scope());
        let mut changes = BTreeMap::new();
        for change in found {
            let period = dated(self.scope(), change, period, span.started_at);
            let is_original = older_stranger(change).is_some_and(|it| !known.contains(&it));
            changes.insert(text(&change.name), Change { period, is_original });
        }
        let (snapshot, neighbours) = (present.snapshot().clone(), self.neighbours(period.0));
        Ok(Look { snapshot, period, changes, neighbours, left_to_user: Vec::new() })
    }

    /// The folders of the runs that have worked in other packages of the repository `since` then.
    fn neighbours(&self, since: Timestamp) -> Vec<String> {
        let (own, mut folders) = (self.scope(), Vec::new());
        if own.project.is_empty() {
            return folders;
        }
        for other in layout::runs_in(self.repository()) {
            let touched_at = other.path.metadata().ok().and_then(|it| listing::written_at(&it));
            let was_at_work = touched_at.is_some_and(|at| listing::at_the_latest(at) >= since)
                || Lock::is_held(self.store.folders(), &locks::run(&other.run));
            if was_at_work
                && let Ok(scope) = Scope::load(&other, &own.root)
                && scope.root == own.root
                && !super::model::is_within(&own.project, &scope.project)
                && !super::model::is_within(&scope.project, &own.project)
            {
                folders.push(scope.project);
            }
        }
        folders
    }

    /// Frees what a write that failed has left, unless another run is writing.
    pub(super) fn clear_up(&self) {
        if let Ok(Some(_alone)) = self.repository().hold_alone(self.store.folders()) {
            collect::remove_leftovers(self.repository());
        }
    }
}

/// Describes a change that an earlier look has already taken in, by how its file stands now.
fn as_found_now(scope: &Scope, delta: &Delta) -> Option<FoundChange> {
    let subject = permissions::subject_of(&delta.name);
    let name = match subject {
        Some(NoteSubject::File(file)) => file,
        _ => &delta.name,
    };
    let kind = match subject {
        Some(NoteSubject::File(_)) | None if delta.new.is_some() || subject.is_some() => {
            let found = scope.path_of(name).symlink_metadata().ok()?.into();
            let is_new = subject.is_none() && delta.old.is_none();
            FoundKind::File { found, is_new, is_stranger: is_new }
        }
        Some(NoteSubject::Folder(folder)) if delta.new.is_some() => {
            FoundKind::Folder(scope.path_of(folder).symlink_metadata().ok()?.into())
        }
        _ => FoundKind::Removed,
    };
    Some(FoundChange { name: name.to_vec(), kind })
}

/// Believes a file that says that it was written after the agent died, as one does on a disk whose
/// clock is ahead.
fn date_after_death(look: &mut Look, found: &[FoundChange], died_at: Timestamp) {
    for FoundChange { name, kind } in found {
        if let FoundKind::File { found, .. } = kind
            && let Some(written_at) = listing::written_at(found).filter(|&at| at > died_at)
            && let Some(change) = look.changes.get_mut(&text(name))
        {
            change.period = Period(written_at, written_at);
        }
    }
}

/// The identity of a file that was there before the span, and seems not to have been covered.
fn identity_if_older_stranger(change: &FoundChange, span: &Span) -> Option<u64> {
    let FoundKind::File { found, is_stranger: true, .. } = &change.kind else { return None };
    let is_older = listing::made_at(found).is_some_and(|at| at <= span.started_at);
    is_older.then(|| listing::identity(found))
}

/// Narrows down when a change was made that was found in `period`, by the times of its file.
fn dated(scope: &Scope, change: &FoundChange, period: Period, span_start: Timestamp) -> Period {
    let is_since = |start: Timestamp, at: Timestamp| {
        listing::at_the_latest(at) >= start
            && at <= period.1.saturating_add(CLOCK_TICK).unwrap_or(at)
    };
    let exactly = |at| Period(at, listing::at_the_latest(at));
    // A folder's time is that of the last of its changes.
    let until = |at: Option<Timestamp>| match at {
        Some(at) if is_since(period.0, at) => Period(period.0, listing::at_the_latest(at)),
        _ => period,
    };
    match &change.kind {
        FoundKind::File { found, is_new, .. } => {
            let start = if *is_new { period.0 } else { span_start };
            // A new file that was written and then moved is the work of whoever wrote it.
            let written_at = listing::written_at(found).filter(|&at| *is_new && at > start);
            // On Windows this may be a time that was set back, and then it is older than the change.
            let changed_at = listing::changed_at(found)
                .filter(|&at| listing::at_the_latest(at) >= period.0)
                .or_else(|| listing::touched_at(&scope.path_of(&change.name), found));
            let times = written_at.into_iter().chain(changed_at);
            let time = times.filter(|&at| is_since(start, at)).min();
            time.map_or(period, exactly)
        }
        FoundKind::Folder(found) => until(listing::changed_at(found)),
        FoundKind::Removed => {
            // A file that is still there was left out. One that is gone has no time, but its
            // folder has.
            let path = scope.path_of(&change.name);
            let nearest = path.ancestors().find_map(|it| it.symlink_metadata().ok());
            let at = nearest.and_then(|found| listing::changed_at(&found));
            until(at)
        }
    }
}
