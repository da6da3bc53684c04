//! Starting, listing and steering runs. Each is driven by a process of its own: see `runner`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use perigee_antigravity::panel::{self, Window};
use perigee_base::Lock;
use perigee_ralph::locks;
use perigee_ralph::policy::Policy;
use perigee_ralph::run::ledger::{self, Record, Wish};
use perigee_ralph::run::{RunSpec, prompt};
use serde::Deserialize;
use tokio::time::{Instant, sleep};
use ts_rs::TS;

use crate::projects::project_folder;
use crate::{
    ApprovalState, Code, IfPassing, MAX_ITERATIONS, Os, Perigee, Problem, Result, Run, RunStatus,
    RunSummary, Until,
};

const MAX_TASK_CHARS: usize = 100_000;
const CANCEL_TIME: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Deserialize, TS)]
pub struct RunRequest {
    pub task: String,
    pub dir: PathBuf,
    pub until: Until,
    /// Replaces the detected command.
    pub check: Option<String>,
    pub max_iterations: Option<u32>,
    pub port: Option<u16>,
    /// A window's id or its start, in place of the one that has the project open.
    pub window: Option<String>,
    pub if_passing: IfPassing,
}

impl Perigee {
    /// Checks the request against the project and Antigravity, and records the run.
    /// Nothing happens until a process calls [`Perigee::drive`].
    pub async fn create_run(&self, request: RunRequest) -> Result<RunSummary> {
        let settings = self.settings()?;
        Policy::new(&settings.accept)?;
        let task = valid_task(&request.task)?;
        let max_iterations = request.max_iterations.unwrap_or(settings.ralph.max_iterations);
        if !(1..=MAX_ITERATIONS).contains(&max_iterations) {
            let message = format!("A run cannot have {max_iterations} iterations.");
            return Err(Problem::new(
                Code::Usage,
                message,
                format!("Choose from 1 to {MAX_ITERATIONS}."),
            ));
        }
        let dir = project_folder(self.folders(), &request.dir)?;
        let own_check = request.check.as_deref().map(str::trim).filter(|check| !check.is_empty());
        let check = own_check
            .map_or_else(|| detected_check(&dir, request.until), |own| Ok(Some(own.into())));

        let window = self.window_of(&request, &dir).await;
        // That the files are elsewhere explains a check that is not found here.
        if let Ok(window @ Window { remote: Some(remote), .. }) = &window
            && (own_check.is_none() || matches!(request.until, Until::Tests | Until::Build))
        {
            return Err(Problem::new(
                Code::RemoteWindow,
                format!(
                    "The files of \"{}\" are not on this machine ({remote}), where checks run.",
                    window.title
                ),
                "Give a custom check that reaches them, such as --check 'ssh host make test'.",
            ));
        }
        let (check, window) = (check?, window?);
        if let Some(problem) = self.status_of(&window).await?.problem {
            return Err(problem);
        }

        let RunRequest { until, if_passing, port, .. } = request;
        let spec = RunSpec {
            task,
            dir,
            until,
            check,
            max_iterations,
            if_passing,
            port,
            window: (&window).into(),
        };
        let id = ledger::create(self.store(), &spec)?;
        Ok(ledger::find(self.store(), &id)?.summary)
    }

    async fn window_of(&self, request: &RunRequest, dir: &Path) -> Result<Window> {
        let windows = self.find_windows(request.port).await?;
        let Some(wanted) = &request.window else { return panel::choose(&windows, dir).cloned() };
        let mut named = windows
            .into_iter()
            .filter(|w| w.id.starts_with(&wanted.to_uppercase()) || w.title == *wanted);
        let (code, how_many) = match (named.next(), named.next()) {
            (Some(window), None) => return Ok(window),
            (Some(_), Some(_)) => (Code::AmbiguousWindow, "More than one"),
            (None, _) => (Code::NoWindow, "No"),
        };
        let message = format!("{how_many} window has the id or title \"{wanted}\".");
        Err(Problem::new(code, message, "`perigee ide status` lists the windows and their ids."))
    }

    /// Newest first.
    pub fn runs(&self) -> Result<Vec<RunSummary>> {
        Ok(ledger::all(self.store())?.into_iter().map(|record| record.summary).collect())
    }

    /// `id` may be the start of one.
    pub fn run_summary(&self, id: &str) -> Result<RunSummary> {
        Ok(ledger::find(self.store(), id)?.summary)
    }

    pub fn run(&self, id: &str) -> Result<Run> {
        let mut run = ledger::detail(self.store(), ledger::find(self.store(), id)?)?;
        if run.summary.status == RunStatus::Interrupted {
            let left = run.approvals.iter_mut().filter(|one| one.state == ApprovalState::Pending);
            left.for_each(|approval| approval.state = ApprovalState::Gone);
        }
        Ok(run)
    }

    /// The run that a command with no id means: the newest live one, or else the newest.
    pub fn current_run(&self) -> Result<RunSummary> {
        let live = ledger::live(self.store())?.into_iter().next().map(|record| record.summary);
        let newest = if live.is_some() { live } else { self.runs()?.into_iter().next() };
        newest.ok_or_else(|| {
            Problem::new(Code::RunNotFound, "There has been no run yet.", "Start a loop first.")
        })
    }

    /// The prompt that carries a run's work on, for a person to paste.
    pub fn continuation_prompt(&self, id: Option<&str>) -> Result<String> {
        let id = id.map_or_else(|| self.current_run().map(|run| run.id), |id| Ok(id.to_owned()))?;
        let record = ledger::find(self.store(), &id)?;
        Ok(prompt::continuation(&record.spec, &record.progress.feedback))
    }

    /// The agent's turn and a running check go on, but nothing more is sent or approved.
    pub fn pause(&self, id: &str) -> Result<()> {
        ledger::set_wish(self.store(), &self.unfinished(id)?.summary.id, Wish::Pause)
    }

    /// Lets a run go on. Returns true if it has no process, so that one must call `drive`.
    pub fn resume(&self, id: &str) -> Result<bool> {
        let record = self.unfinished(id)?;
        let id = &record.summary.id;
        let needs_process = !self.is_driven(id);
        if needs_process {
            // A detached process would have nobody to tell.
            Policy::new(&self.settings()?.accept)?;
            ledger::ensure_free(self.store(), id, &record.spec)?;
        }
        ledger::set_wish(self.store(), id, Wish::Run)?;
        Ok(needs_process)
    }

    pub fn is_driven(&self, id: &str) -> bool {
        Lock::is_held(self.folders(), &locks::run(id))
    }

    /// Ends a run and stops its agent. Returns once that is done.
    pub async fn cancel(&self, id: &str) -> Result<()> {
        let id = self.unfinished(id)?.summary.id;
        ledger::set_wish(self.store(), &id, Wish::Cancel)?;
        let deadline = Instant::now() + CANCEL_TIME;
        while self.run_summary(&id)?.outcome.is_none() {
            if Instant::now() > deadline {
                let message = format!("Run {id} has not stopped yet.");
                return Err(Problem::new(
                    Code::AgentError,
                    message,
                    "It ends when its process gets to it.",
                ));
            }
            // If its process has died, this one does the stopping.
            self.drive(&id).await?;
            sleep(Duration::from_millis(50)).await;
        }
        Ok(())
    }

    fn unfinished(&self, id: &str) -> Result<Record> {
        let record = ledger::find(self.store(), id)?;
        if record.summary.outcome.is_none() {
            return Ok(record);
        }
        let message = format!("Run {} has ended. {}", record.summary.id, record.summary.activity);
        Err(Problem::new(Code::RunEnded, message, "Start a new run to carry the work on."))
    }
}

fn valid_task(typed: &str) -> Result<String> {
    let task = typed.trim().replace("\r\n", "\n");
    if task.is_empty() {
        let fix = "Say what the agent should do, such as \"Make the tests pass\".";
        return Err(Problem::new(Code::Usage, "The task is empty.", fix));
    }
    if task.chars().count() > MAX_TASK_CHARS {
        let message = format!("The task is longer than {MAX_TASK_CHARS} characters.");
        return Err(Problem::new(
            Code::Usage,
            message,
            "Put the details in a file, and name it in the task.",
        ));
    }
    Ok(task)
}

fn detected_check(dir: &Path, until: Until) -> Result<Option<String>> {
    let commands = || perigee_ralph::detect::detect(dir, Os::CURRENT);
    let (found, what, warnings) = match until {
        Until::Done => return Ok(None),
        Until::Tests => commands().map(|found| (found.test, "test", found.warnings))?,
        Until::Build => commands().map(|found| (found.build, "build", found.warnings))?,
        Until::Custom => {
            return Err(Problem::new(
                Code::NoCheck,
                "The custom check is empty.",
                "Give the command that must succeed.",
            ));
        }
    };
    found.map(Some).ok_or_else(|| {
        let message =
            format!("No {what} command was found in {}. {}", dir.display(), warnings.join(" "));
        let fix =
            "Name the command yourself (--check), or run until the agent says DONE (--until done).";
        Problem::new(Code::NoCheck, message.trim_end(), fix)
    })
}
