//! Turning the verified finish on and off for a project.

use std::path::{Path, PathBuf};

use perigee_antigravity::hooks::MOST_ROUNDS;
use perigee_base::locks;
use perigee_base::project_folder::refuse_if_too_wide;
use perigee_ralph::check::{CheckResult, CheckStatus, NamedCheck};
use perigee_ralph::project_file::ProjectFile;
use perigee_ralph::run::{AgentSpec, TurnVerdict, conversations, ledger};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::status::VerifiedProjectStatus;
use super::terms::CheckTerms;
use super::verified::{self, USUAL_ROUNDS, VerifiedProject};
use super::{places, workspaces};
use crate::runs::ConversationRun;
use crate::runs::projects::project_folder;
use crate::{Code, Perigee, Problem, Result, files};

/// Said wherever verifying is turned on.
const CONTINUATION_NOTICE: &str = "Sending the agent back uses your quota. Google documents \
    hooks that continue a turn, but has not ruled on whether its terms allow this use of them.";

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default)]
pub struct GuardVerifyRequest {
    pub dir: PathBuf,
    /// With none, those of the project's file are taken, or else the detected one.
    pub checks: Vec<String>,
    /// How often the agent may be sent back in one turn.
    pub rounds: Option<u32>,
}

/// A project whose turns are verified from now on.
#[derive(Clone, Debug, Serialize, TS)]
pub struct VerifyingBegun {
    #[serde(flatten)]
    pub project: VerifiedProjectStatus,
    /// How each check stands now.
    pub first_checks: Vec<CheckResult>,
    /// Sentences for the user.
    pub notes: Vec<String>,
}

impl Perigee {
    /// What verifying a project would run if no command is given. Nothing is run or saved.
    pub async fn propose_guard_verify(&self, dir: &Path) -> Result<VerifiedProjectStatus> {
        Ok(VerifiedProject::propose(&project_folder(self.folders(), dir)?).await?.status())
    }

    /// Has each turn in a project checked from now on, and turns the guard on. It first runs the
    /// checks, so that what fails already is not held against the agent. `on_progress` is told
    /// what is about to run.
    pub async fn guard_verify(
        &self,
        request: &GuardVerifyRequest,
        on_progress: &(dyn Fn(&str) + Sync),
    ) -> Result<VerifyingBegun> {
        let project = self.verified_project_of(request).await?;
        let status = project.status();
        on_progress(&format!(
            "Running `{}` to see what fails already.",
            status.commands.join("`, `")
        ));
        let first_checks = self.take_first_baselines(&project).await?;
        if let Some(check) = first_checks.iter().find(|it| it.status == CheckStatus::NotFound) {
            let message = format!("The check `{}` could not be started.", check.command);
            return Err(Problem::new(
                Code::CheckNotFound,
                message,
                "Install that program, or correct the command.",
            ));
        }
        let mut notes = self.set_guard(true)?;
        self.save_verified(&project.dir.clone(), Some(project)).await?;
        for check in first_checks.iter().filter(|it| !it.has_passed() && it.tests.is_none()) {
            notes.push(format!(
                "`{}` does not pass and names no tests, so turns stay \"not checked\" until it passes.",
                check.command
            ));
            let last_line = check.output.lines().rfind(|line| !line.trim().is_empty());
            notes.extend(last_line.map(|line| format!("Its output ends with: {}", line.trim())));
        }
        if workspaces::root_of(&status.dir, &self.folders().home) != status.dir {
            notes.push(
                "Open Antigravity in this folder. A conversation in a folder above it can be \
                 undone, but is not checked."
                    .into(),
            );
        }
        notes.push(CONTINUATION_NOTICE.into());
        Ok(VerifyingBegun { project: status, first_checks, notes })
    }

    /// Stops checking the turns of the project that `dir` is or lies in, and returns its folder.
    pub async fn stop_guard_verify(&self, dir: &Path) -> Result<Option<PathBuf>> {
        // The folder may be gone.
        let dir = project_folder(self.folders(), dir).unwrap_or_else(|_| dir.to_owned());
        let verified = verified::load(self.folders()).into_iter().map(|project| project.dir);
        let Some(dir) = verified.filter(|project| dir.starts_with(project)).max() else {
            return Ok(None);
        };
        self.save_verified(&dir, None).await?;
        Ok(Some(dir))
    }

    async fn verified_project_of(&self, request: &GuardVerifyRequest) -> Result<VerifiedProject> {
        let dir = project_folder(self.folders(), &request.dir)?;
        refuse_if_too_wide(&dir, &self.folders().home)?;
        let rounds = request.rounds.unwrap_or(USUAL_ROUNDS);
        if rounds > MOST_ROUNDS {
            let message = format!(
                "Antigravity lets a hook send the agent back only {MOST_ROUNDS} times in a turn."
            );
            return Err(Problem::new(
                Code::Usage,
                message,
                format!("Choose from 0 to {MOST_ROUNDS} rounds."),
            ));
        }
        if request.checks.iter().any(|command| command.trim().is_empty()) {
            return Err(Problem::new(
                Code::Usage,
                "A check is empty.",
                "Give the command that must pass.",
            ));
        }
        if request.checks.is_empty() {
            return Ok(VerifiedProject { rounds, ..VerifiedProject::propose(&dir).await? });
        }
        let checks = request
            .checks
            .iter()
            .map(|command| NamedCheck::from(command.trim().to_owned()))
            .collect();
        let protect = ProjectFile::load(&dir)?.unwrap_or_default().protect;
        Ok(VerifiedProject { dir, checks, rounds, is_from_file: false, protect })
    }

    /// Runs the checks in a run that belongs to no conversation, and so is never listed.
    async fn take_first_baselines(&self, project: &VerifiedProject) -> Result<Vec<CheckResult>> {
        let agent = AgentSpec::Conversation { id: String::new(), client: None };
        let id = conversations::create(self.store(), &project.dir, agent)?;
        let _lock = places::wait_for_lock(self.folders(), &locks::run(&id), || Ok(())).await?;
        let mut spec = ledger::find(self.store(), &id)?.spec;
        CheckTerms { checks: project.checks.clone(), ..CheckTerms::default() }.apply_to(&mut spec);
        ledger::claim(self.store(), &id, &spec)?;
        let mut run = ConversationRun::open(self, &id)?;
        let results = Box::pin(run.first_checks()).await;
        run.end(&TurnVerdict::not_checked(""))?;
        results
    }

    async fn save_verified(&self, dir: &Path, project: Option<VerifiedProject>) -> Result<()> {
        let _lock = places::wait_for_lock(self.folders(), "verified projects", || Ok(())).await?;
        if let Some(agreed) = project.as_ref().filter(|project| project.is_from_file) {
            places::write(&places::loop_checks(self.folders(), dir), &agreed.checks)?;
        }
        let mut all = verified::load(self.folders());
        all.retain(|known| known.dir != dir);
        all.extend(project);
        all.sort_by(|a, b| a.dir.cmp(&b.dir));
        let path = places::verified_projects(self.folders());
        let write = || files::replace(&path, &serde_json::to_vec_pretty(&all)?);
        write().map_err(|e| Problem::io("write", &path, &e))?;
        self.signal_status();
        Ok(())
    }
}
