//! What a run knows of the project's files: its checkpoints, and what each turn did to the tests.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use perigee_base::Result;
use perigee_checkpoints::{Author, Checkpoints, FileDiff, ToolRun};
use perigee_ralph::proof::{self, Finding, Proof, RunChanges};
use perigee_ralph::run::{Work, iterations};
use tokio::task::{JoinSet, spawn_blocking};

use super::active_run::ActiveRun;
use super::seen_checks::SeenChecks;
use crate::runs::projects::agent_location;

/// Well within the second after its last beat for which a killed turn still counts.
const BETWEEN_SPARE_BEATS: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct FileEvidence {
    checkpoints: Option<Arc<Checkpoints>>,
    /// Whether an agent that would die with this process has a prompt.
    is_agent_at_work: Arc<AtomicBool>,
    pub seen_checks: SeenChecks,
}

impl FileEvidence {
    /// Opens the run's checkpoints if need be. `None` if its files are not watched.
    pub async fn checkpoints(&mut self, run: &ActiveRun) -> Result<Option<&Checkpoints>> {
        if run.spec.watched && self.checkpoints.is_none() {
            let opened = Checkpoints::open(run.store(), &run.id, &run.spec.dir).await?;
            opened.settle().await?;
            self.checkpoints = Some(Arc::new(opened));
        }
        Ok(self.checkpoints.as_deref())
    }

    /// Keeps looking at the files during the agent's turn, until what it returns is dropped.
    pub async fn watch(&mut self, run: &ActiveRun) -> Result<JoinSet<()>> {
        self.checkpoints(run).await?;
        self.is_agent_at_work.store(false, Ordering::Relaxed);
        let mut watch = JoinSet::new();
        if let Some(checkpoints) = self.checkpoints.clone() {
            let (beating, is_at_work) = (checkpoints.clone(), self.is_agent_at_work.clone());
            watch.spawn(async move { checkpoints.watch().await });
            // A task of its own goes on beating while the run's waits for git or for the store.
            watch.spawn(async move {
                loop {
                    if is_at_work.load(Ordering::Relaxed) {
                        beating.beat();
                    }
                    tokio::time::sleep(BETWEEN_SPARE_BEATS).await;
                }
            });
        }
        Ok(watch)
    }

    /// Takes the checkpoint at the last moment before a prompt. Earlier changes are the user's.
    pub async fn begin_turn(&mut self, run: &ActiveRun) -> Result<()> {
        let mut listing = None;
        if run.spec.has_local_files() {
            let own_work = run.own_work.clone();
            let project = run.spec.dir.clone();
            listing = Some(spawn_blocking(move || own_work.begin_turn(&project)));
        }
        if let Some(checkpoints) = self.checkpoints(run).await? {
            checkpoints.begin(run.progress.iteration, Author::Agent).await?;
        }
        if let Some(listing) = listing {
            // Without its list, the policy only asks more.
            let _ = listing.await;
        }
        Ok(())
    }

    /// Notes until when an agent that would die with this process was at work.
    pub fn note_agent_alive(&self, run: &ActiveRun) {
        if let Some(checkpoints) = &self.checkpoints
            && run.progress.has_sent()
            && !run.spec.agent.outlives_run()
        {
            checkpoints.beat();
            self.is_agent_at_work.store(true, Ordering::Relaxed);
        }
    }

    pub async fn record_tools(&mut self, run: &ActiveRun, calls: &[ToolRun]) -> Result<()> {
        tell_policy(run, calls);
        match self.checkpoints(run).await? {
            Some(checkpoints) => checkpoints.record_tools(calls),
            None => Ok(()),
        }
    }

    /// Looks at the files while the agent waits, so that what the user has saved by now stays apart
    /// from what the tool will write, for an undo and for the policy.
    pub async fn look_before_permission(&self, run: &ActiveRun, calls: &[ToolRun]) {
        tell_policy(run, calls);
        let own_work = run.own_work.clone();
        let listing = spawn_blocking(move || own_work.note_users_files());
        if let Some(checkpoints) = &self.checkpoints {
            checkpoints.look_now().await;
        }
        let _ = listing.await;
    }

    pub async fn end_turn(&mut self, run: &ActiveRun) -> Result<()> {
        self.is_agent_at_work.store(false, Ordering::Relaxed);
        match self.checkpoints(run).await? {
            Some(checkpoints) => checkpoints.end().await,
            None => Ok(()),
        }
    }

    pub async fn resume_turn(&mut self, run: &ActiveRun) -> Result<()> {
        match self.checkpoints(run).await? {
            Some(checkpoints) => checkpoints.resume_turn(),
            None => Ok(()),
        }
    }

    /// Ends the latest span, unless it has an end.
    pub async fn close_span(&mut self, run: &ActiveRun) -> Result<()> {
        self.checkpoints(run).await?;
        self.close_span_if_watching().await
    }

    /// Ends the latest span, if this process has opened the checkpoints and the span has no end.
    pub async fn close_span_if_watching(&self) -> Result<()> {
        match &self.checkpoints {
            Some(checkpoints) => checkpoints.close().await,
            None => Ok(()),
        }
    }

    /// Who changed which file after an iteration. `None` if the files are not watched. In the
    /// user's own conversation each turn is judged on its own, so only the present one counts.
    pub async fn changes_after(
        &mut self,
        run: &ActiveRun,
        iteration: u32,
    ) -> Result<Option<RunChanges<'_>>> {
        match self.checkpoints(run).await? {
            Some(checkpoints) if run.spec.agent.is_conversation() => {
                RunChanges::within_iteration(checkpoints, run.progress.iteration).await.map(Some)
            }
            Some(checkpoints) => {
                RunChanges::after_iteration(checkpoints, iteration).await.map(Some)
            }
            None => Ok(None),
        }
    }

    /// True also if the files are not watched.
    pub async fn has_changed_since_previous_check(&mut self, run: &ActiveRun) -> Result<bool> {
        let Some(checkpoints) = self.checkpoints(run).await? else { return Ok(true) };
        let changes = RunChanges::since_previous_check(checkpoints).await?;
        Ok(changes.has_any_change(run.task_list_in_project().as_deref()))
    }

    /// Takes the old and new texts out of the findings about private files.
    pub async fn hide_private_texts(
        &mut self,
        run: &ActiveRun,
        findings: &mut [Finding],
    ) -> Result<()> {
        let Some(checkpoints) = self.checkpoints(run).await? else { return Ok(()) };
        if findings.iter().all(|finding| finding.tests.is_empty()) {
            return Ok(());
        }
        let diff = checkpoints.diff(None).await?;
        for finding in findings {
            let is_shown =
                |file: &FileDiff| file.change.path == finding.path && !file.change.private;
            if !diff.iter().any(is_shown) {
                finding.tests.clear();
            }
        }
        Ok(())
    }

    /// The agent's changes to protected paths in the whole run.
    pub async fn protection_findings(&mut self, run: &ActiveRun) -> Result<Vec<Finding>> {
        let Some(changes) = self.changes_after(run, 0).await? else { return Ok(Vec::new()) };
        let location = agent_location(run.perigee.folders(), Some(run.spec.dir.clone()));
        let is_denied = |path: &str| run.policy.denies_file(path, &location);
        changes.protection_findings(&run.spec.rules, &is_denied)
    }

    /// Saves what the present iteration did to the files, with what the proof found.
    pub async fn record_work(&mut self, run: &ActiveRun, proof: &Proof) -> Result<Option<Work>> {
        let Some(checkpoints) = self.checkpoints(run).await? else { return Ok(None) };
        let progress = &run.progress;
        let findings = progress.proof.with_earlier(&proof.findings);
        let mut work = Work::new(checkpoints.changes_of(progress.iteration).await?, findings);
        work.not_checked = checkpoints.uncovered()?.len().try_into().unwrap_or(u32::MAX);
        work.original_check.clone_from(&proof.original_check);
        iterations::set_work(run.store(), &run.id, progress.iteration, &work)?;
        Ok(Some(work))
    }

    /// What the agent did to existing tests, for an iteration that has no check to prove.
    pub async fn describe_test_changes(&mut self, run: &ActiveRun) -> Result<Proof> {
        let mut findings = Vec::new();
        if let Some(changes) = self.changes_after(run, run.progress.accepted).await? {
            let checks = run.progress.checks(&run.spec);
            let command = checks.first().map_or("", |check| &check.run);
            findings = proof::describe_test_changes(&changes.for_proof(command).await?);
        }
        Ok(Proof { findings, original_check: None })
    }
}

fn tell_policy(run: &ActiveRun, calls: &[ToolRun]) {
    for call in calls {
        let Ok(started_at) = SystemTime::try_from(call.started_at) else { continue };
        let ended_at = call.ended_at.and_then(|at| SystemTime::try_from(at).ok());
        let work = perigee_policy::Work { started_at, ended_at, files: call.files.clone() };
        run.own_work.note_work(&call.id, work);
    }
}
