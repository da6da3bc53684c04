//! The process of one run. `perigee_ralph` decides; this reads, clicks, checks and saves.

mod cancel;
mod seat;
mod turn;

use std::time::{Duration, Instant};

use perigee_base::{Lock, redact};
use perigee_ralph::approval::log::Origin;
use perigee_ralph::approval::{Ask, Matter, Ruling};
use perigee_ralph::policy::Policy;
use perigee_ralph::run::ledger::{self, Record, Wish};
use perigee_ralph::run::{Ending, Event, Limits, Progress, RunSpec, Step, prompt};
use perigee_ralph::turn::Turn;
use perigee_ralph::{check, locks};
use seat::Seat;
use tokio::time::sleep;

use crate::desk::Desk;
use crate::{ApprovalKind, CheckResult, Decider, Outcome, Perigee, Problem, Result, RunStatus};

const TICK: Duration = Duration::from_millis(200);

impl Perigee {
    /// Drives a run to its end, from wherever it stands. Returns at once if another process does.
    /// Dropping the future ends a running check, and leaves the run interrupted.
    pub async fn drive(&self, id: &str) -> Result<()> {
        let id = self.run_summary(id)?.id;
        let Some(_lock) = Lock::take(self.folders(), &locks::run(&id))? else { return Ok(()) };
        let record = ledger::find(self.store(), &id)?;
        if record.summary.outcome.is_some() {
            return Ok(());
        }
        let mut runner = Runner::new(self, record)?;
        let ending = match runner.run().await {
            Ok(ending) => ending,
            Err(Halt::Cancelled) => Ending::new(Outcome::Cancelled, runner.stop_agent().await),
            Err(Halt::Failed(problem)) => problem.into(),
        };
        tracing::info!(
            "Run {id} ended as {:?}: {:?}",
            ending.outcome,
            redact::secrets(&ending.message)
        );
        ledger::end(self.store(), &id, &runner.progress, &ending)
    }
}

/// Why a step did not get to its event.
enum Halt {
    Cancelled,
    Failed(Problem),
}

impl From<Problem> for Halt {
    fn from(problem: Problem) -> Self {
        Self::Failed(problem)
    }
}

type Flow<T> = std::result::Result<T, Halt>;

struct Runner {
    perigee: Perigee,
    id: String,
    spec: RunSpec,
    progress: Progress,
    limits: Limits,
    policy: Policy,
    seat: Seat,
    /// Kept through the check, in case the agent goes on.
    turn: Option<Turn>,
    started: Instant,
    reported: Option<(RunStatus, String)>,
}

impl Runner {
    fn new(perigee: &Perigee, Record { summary, spec, progress, .. }: Record) -> Result<Self> {
        let is_cancelled = ledger::wish(perigee.store(), &summary.id)? == Wish::Cancel;
        // Neither broken settings nor another run may keep a run from being cancelled.
        let settings = if is_cancelled { Default::default() } else { perigee.settings()? };
        if !is_cancelled {
            ledger::claim(perigee.store(), &summary.id, &spec)?;
        }
        Ok(Self {
            perigee: perigee.clone(),
            id: summary.id,
            spec,
            progress,
            limits: Limits::from(&settings.ralph),
            policy: Policy::new(&settings.accept)?,
            seat: Seat::default(),
            turn: None,
            started: Instant::now(),
            reported: None,
        })
    }

    async fn run(&mut self) -> Flow<Ending> {
        loop {
            self.save()?;
            while self.is_paused()? {
                sleep(TICK).await;
            }
            let event = match self.progress.step {
                Step::FirstCheck => Event::Checked(self.check().await?),
                Step::AskToGoOn => Event::GoOn(self.ask_to_go_on().await?),
                Step::Turn => Event::TurnEnded(self.take_turn().await?),
                Step::Check(_) => self.check_turn().await?,
            };
            if let Some(ending) = self.progress.advance(&self.spec, event) {
                return Ok(ending);
            }
        }
    }

    async fn check_turn(&mut self) -> Flow<Event> {
        let result = self.check().await?;
        if self.turn_has_resumed().await {
            ledger::set_check(self.perigee.store(), &self.id, self.progress.iteration, None)?;
            return Ok(Event::TurnResumed);
        }
        self.turn = None;
        Ok(Event::Checked(result))
    }

    async fn check(&mut self) -> Flow<Option<CheckResult>> {
        let Some(command) = self.spec.check.clone() else { return Ok(None) };
        self.report(RunStatus::Running, &format!("Running `{command}`."), None)?;
        let (store, number) = (self.perigee.store(), self.progress.iteration);
        let show = |result: &CheckResult| ledger::set_check(store, &self.id, number, Some(result));
        let checking =
            check::run(&command, &self.spec.dir, self.limits.check, |so_far| drop(show(&so_far)));
        tokio::pin!(checking);
        let result = loop {
            tokio::select! {
                result = &mut checking => break result?,
                () = sleep(TICK) => drop(self.is_paused()?),
            }
        };
        show(&result)?;
        Ok(Some(result))
    }

    async fn ask_to_go_on(&mut self) -> Flow<bool> {
        let matter = Matter {
            key: "go on".into(),
            kind: ApprovalKind::GoOn,
            subject: self.spec.check.clone().unwrap_or_default(),
            reason: "The check passes already. Go on anyway, as for a new feature?".into(),
        };
        let ask = Ask { matter: matter.clone(), answerable: true, patience: None };
        let mut desk = self.desk()?;
        desk.show(Some(&ask))?;
        self.report(RunStatus::NeedsYou, &matter.reason, None)?;
        loop {
            self.is_paused()?;
            if let Some(reply) = desk.reply()? {
                desk.record(&Ruling {
                    matter,
                    allow: reply.allow,
                    by: Decider::Person,
                    action: None,
                })?;
                return Ok(reply.allow);
            }
            sleep(TICK).await;
        }
    }

    /// Also the place where a cancel takes effect.
    fn is_paused(&self) -> Flow<bool> {
        match ledger::wish(self.perigee.store(), &self.id)? {
            Wish::Cancel => Err(Halt::Cancelled),
            wish => Ok(wish == Wish::Pause),
        }
    }

    fn desk(&self) -> Result<Desk> {
        let window = &self.spec.window;
        let run = Some((self.id.clone(), self.progress.iteration));
        Desk::new(
            self.perigee.store(),
            Origin { run, window_id: window.id.clone(), window: window.title.clone() },
        )
    }

    fn save(&self) -> Result<()> {
        let Progress { iteration, feedback, .. } = &self.progress;
        let prompt = (*iteration > 0)
            .then(|| prompt::for_iteration(&self.id, *iteration, &self.spec, feedback));
        ledger::save(self.perigee.store(), &self.id, &self.progress, prompt.as_deref())
    }

    fn report(
        &mut self,
        status: RunStatus,
        activity: &str,
        problem: Option<&Problem>,
    ) -> Result<()> {
        let report = Some((status, activity.to_owned()));
        if self.reported != report {
            ledger::set_status(self.perigee.store(), &self.id, status, activity, problem)?;
            tracing::info!(
                "Run {}, iteration {}: {:?}",
                self.id,
                self.progress.iteration,
                redact::secrets(activity)
            );
            self.reported = report;
        }
        Ok(())
    }
}
