//! A run's record while this process drives it, and what the user is shown of it.

use std::time::{Duration, Instant};

use perigee_base::settings::LoopSettings;
use perigee_base::{Problem, Result, Store, redact};
use perigee_policy::{AgentLocation, Policy, RunEvidence};
use perigee_ralph::approval::Acceptor;
use perigee_ralph::approval::log::Origin;
use perigee_ralph::run::{Limits, Progress, RunSpec, RunStatus, Step, ledger};
use perigee_ralph::turn::TurnRequest;

use super::event_command::EventCommand;
use crate::Perigee;
use crate::approvals::queue::ApprovalQueue;
use crate::runs::projects::agent_location;

/// Being held up by the window for this long is told as needing the user.
const LONG_WAIT: Duration = Duration::from_secs(60);

pub struct ActiveRun {
    pub perigee: Perigee,
    pub id: String,
    pub spec: RunSpec,
    pub progress: Progress,
    pub settings: LoopSettings,
    pub policy: Policy,
    /// Tells the policy what the run has made and started.
    pub own_work: RunEvidence,
    pub event_command: EventCommand,
    pub shown: Option<ShownStatus>,
}

pub struct ShownStatus {
    status: RunStatus,
    activity: String,
    since: Instant,
    was_announced: bool,
}

impl ActiveRun {
    pub fn store(&self) -> &Store {
        self.perigee.store()
    }

    pub fn limits(&self) -> Limits {
        Limits::from(&self.settings).in_project(self.spec.project_file.as_ref())
    }

    pub fn turn_request(&self) -> TurnRequest {
        TurnRequest::new(&self.id, &self.spec, &self.progress)
    }

    pub fn acceptor(&self) -> Acceptor {
        let project = self.spec.has_local_files().then(|| self.spec.dir.clone());
        let location = AgentLocation {
            run: self.own_work.clone(),
            ..agent_location(self.perigee.folders(), project)
        };
        Acceptor::new(self.policy.clone(), location, Some(self.limits().patience))
    }

    /// The task list's path from the folder in which the work is done, if it lies in there.
    pub fn task_list_in_project(&self) -> Option<String> {
        let path = self.spec.ticked_list()?.strip_prefix(&self.spec.dir).ok()?;
        Some(String::from_utf8_lossy(&perigee_base::git::name(path)).into_owned())
    }

    pub fn approval_queue(&self) -> Result<ApprovalQueue> {
        let origin = Origin {
            run: Some((self.id.clone(), self.progress.iteration)),
            window_id: self.spec.agent.window().map(|window| window.id.clone()),
            window: redact::secrets(self.spec.agent.title()),
        };
        ApprovalQueue::new(self.store(), origin)
    }

    pub fn save(&self) -> Result<()> {
        ledger::save(self.store(), &self.id, &self.spec, &self.progress)
    }

    /// Shows what the run is doing, and tells the user's command once if that needs them.
    pub fn show_status(
        &mut self,
        status: RunStatus,
        activity: &str,
        problem: Option<&Problem>,
    ) -> Result<()> {
        self.own_work.set_idle(matches!(status, RunStatus::Paused | RunStatus::Waiting));
        let is_shown = |shown: &ShownStatus| shown.status == status && shown.activity == activity;
        if !self.shown.as_ref().is_some_and(is_shown) {
            ledger::set_status(self.store(), &self.id, status, activity, problem)?;
            tracing::info!("Run {}, iteration {}: {activity:?}", self.id, self.progress.iteration);
            let activity = activity.to_owned();
            let since = Instant::now();
            self.shown = Some(ShownStatus { status, activity, since, was_announced: false });
        }
        if self.needs_user()
            && let Some(shown) = &mut self.shown
            && !shown.was_announced
        {
            shown.was_announced = true;
            self.event_command.tell("needs_you", &self.perigee.run_summary(&self.id)?);
        }
        Ok(())
    }

    pub fn show_activity(&mut self, activity: &str) -> Result<()> {
        self.show_status(RunStatus::Running, activity, None)
    }

    /// Whether it waits for an answer, or has long been held up in a turn.
    pub fn needs_user(&self) -> bool {
        let Some(shown) = &self.shown else { return false };
        match shown.status {
            RunStatus::NeedsYou => true,
            RunStatus::Waiting => {
                self.progress.step == Step::Turn && shown.since.elapsed() >= LONG_WAIT
            }
            _ => false,
        }
    }

    /// Adds to the warnings on the receipt.
    pub fn warn(&mut self, warning: String) {
        tracing::warn!("Run {}: {warning}", self.id);
        if !self.spec.warnings.contains(&warning) {
            self.spec.warnings.push(warning);
            let _ = ledger::claim(self.store(), &self.id, &self.spec);
        }
    }

    /// Warns of a failure that is no reason to stop. `what` says what did not work.
    pub fn warn_if_failed(&mut self, result: Result<()>, what: &str) {
        if let Err(problem) = result {
            self.warn(format!("{what}. {}", problem.message));
        }
    }
}
