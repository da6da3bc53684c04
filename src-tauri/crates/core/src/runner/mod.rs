//! The process of one run. `perigee_ralph` decides; this reads, clicks, checks and saves.

mod account;
mod awake;
mod cancel;
mod events;
mod evidence;
mod gate;
mod headless;
mod interruption;
mod limits;
mod seat;
mod tool_log;
mod turn;
mod workplace;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use perigee_antigravity::wire::prices::Prices;
use perigee_base::Lock;
use perigee_base::settings::LoopSettings;
use perigee_ralph::approval::log::Origin;
use perigee_ralph::approval::{Acceptor, Ask, Matter, Ruling};
use perigee_ralph::checkpoint::Checkpoints;
use perigee_ralph::locks;
use perigee_ralph::policy::{Place, Policy, RunEvidence};
use perigee_ralph::run::ledger::{self, Record, Wish};
use perigee_ralph::run::{Ending, Event, Limits, Progress, RunSpec, Step};
use perigee_ralph::turn::Turn;
use tokio::time::sleep;

use self::awake::{AwakeClock, StayAwake};
use self::events::Events;
use self::seat::Seat;
use self::tool_log::ToolLog;
use crate::desk::Desk;
use crate::projects::place;
use crate::{ApprovalKind, Code, Decider, Outcome, Perigee, Problem, Result, RunStatus};

const TICK: Duration = Duration::from_millis(200);
const BETWEEN_STORE_TRIES: Duration = Duration::from_secs(1);
/// Being held up by the window for this long is told as needing the user.
const LONG_WAIT: Duration = Duration::from_secs(60);

impl Perigee {
    /// Drives a run to its end, from wherever it stands. Returns at once if another process does.
    /// Dropping the future ends a running check, and leaves the run interrupted.
    pub async fn drive(&self, id: &str) -> Result<()> {
        let id = self.run_summary(id)?.id;
        let Some(lock) = Lock::take(self.folders(), &locks::run(&id))? else { return Ok(()) };
        let record = ledger::find(self.store(), &id)?;
        if record.summary.outcome.is_some() {
            return Ok(());
        }
        let mut runner = Runner::new(self, record)?;
        let _awake = runner.settings.keep_awake.then(StayAwake::new);
        let ending = match runner.run().await {
            Ok(ending) => ending,
            Err(Halt::Cancelled) => Ending::new(Outcome::Cancelled, runner.stop_agent().await),
            // What could not be saved must not count, so the run stays interrupted.
            Err(Halt::Failed(problem)) if problem.code == Code::Store => {
                runner.announce_lost_store(&problem).await;
                return Err(problem);
            }
            Err(Halt::Failed(problem)) => problem.into(),
        };
        runner.agent = None;
        runner.note_suspension(&ending);
        runner.tidy(&ending).await;
        tracing::info!("Run {id} ended as {:?}: {:?}", ending.outcome, ending.message);
        while let Err(problem) = ledger::end(self.store(), &id, &runner.progress, &ending) {
            if let Err(problem) = runner.outlast(problem).await {
                runner.announce_lost_store(&problem).await;
                return Err(problem);
            }
        }
        runner.events.tell("outcome", &self.run_summary(&id)?);
        runner.seat.stand_back();
        drop(lock);
        runner.events.finish().await;
        Ok(())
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
    settings: LoopSettings,
    limits: Limits,
    policy: Policy,
    /// Tells the policy what the run has made and started.
    run_evidence: RunEvidence,
    /// `None` if the run has no limit on cost.
    prices: Option<Prices>,
    seat: Seat,
    /// Kept through the check, in case the agent goes on.
    turn: Option<Turn>,
    agent: Option<headless::Attended>,
    /// Those of a headless agent's latest turn.
    tools: Option<ToolLog>,
    /// Whether the agent is known to tell of the tools that it runs.
    reports_tools: bool,
    checkpoints: Option<Arc<Checkpoints>>,
    clock: AwakeClock,
    /// By `clock`: when the wall clock was last looked at, and when tokens are next counted.
    time_noted_at: Duration,
    count_at: Duration,
    events: Events,
    /// What was last reported, and until when nobody needs to be told of it.
    reported: Option<(RunStatus, String, Option<Duration>)>,
    quota_asked_at: Option<Timestamp>,
    turn_ended_at: Option<Timestamp>,
    /// When the latest turn ended, if no reading has yet shown how much quota it used.
    unread_turn_end: Option<Timestamp>,
    /// Whether this process has begun a turn, and not only found one.
    has_prompted: bool,
    /// Since when the store has been locked or full.
    unsaved_since: Option<Duration>,
}

impl Runner {
    fn new(perigee: &Perigee, Record { summary, mut spec, progress, .. }: Record) -> Result<Self> {
        spec.learn_secrets();
        let is_cancelled = ledger::wish(perigee.store(), &summary.id)? == Wish::Cancel;
        // Neither broken settings nor another run may keep a run from being cancelled.
        let usable =
            |settings: crate::Settings| Ok((Policy::new(&settings.accept)?, settings.ralph));
        let (policy, settings) = match perigee.settings().and_then(usable) {
            Err(_) if is_cancelled => usable(Default::default())?,
            usable => usable?,
        };
        let prices = match perigee.prices_for(&spec) {
            Err(_) if is_cancelled => None,
            prices => prices?,
        };
        if !is_cancelled {
            ledger::claim(perigee.store(), &summary.id, &spec)?;
        }
        Ok(Self {
            perigee: perigee.clone(),
            id: summary.id,
            reports_tools: spec.agent == crate::AgentSpec::Agy,
            spec,
            progress,
            limits: Limits::from(&settings),
            policy,
            run_evidence: RunEvidence::default(),
            prices,
            seat: Seat::default(),
            turn: None,
            agent: None,
            tools: None,
            checkpoints: None,
            clock: AwakeClock::start(),
            time_noted_at: Duration::ZERO,
            count_at: Duration::ZERO,
            events: Events::new(&settings.on_event, &perigee.folders().home),
            settings,
            reported: None,
            quota_asked_at: None,
            turn_ended_at: None,
            unread_turn_end: None,
            has_prompted: false,
            unsaved_since: None,
        })
    }

    async fn run(&mut self) -> Flow<Ending> {
        loop {
            match self.step().await {
                Ok(Some(ending)) => return Ok(ending),
                Ok(None) => self.unsaved_since = None,
                Err(Halt::Failed(problem)) => self.outlast(problem).await?,
                Err(halt) => return Err(halt),
            }
        }
    }

    /// Each step can be taken again, as it is after a kill.
    async fn step(&mut self) -> Flow<Option<Ending>> {
        self.save()?;
        while self.is_paused()? {
            sleep(TICK).await;
        }
        let event = match self.progress.step.clone() {
            Step::SetUp => self.set_up().await?,
            Step::FirstCheck => self.first_check().await?,
            Step::AskToGoOn => Event::GoOn(self.ask_to_go_on().await?),
            Step::Gate => Event::Metered(self.meters().await?),
            Step::Wait(_) => self.wait().await?,
            Step::Turn => {
                let _watch = self.watch_files().await?;
                let end = match self.spec.is_headless() {
                    true => self.headless_turn().await?,
                    false => self.take_turn().await?,
                };
                self.note_answer(&end);
                self.after_turn().await?;
                Event::TurnEnded(end)
            }
            Step::Check(_) => self.check_turn().await?,
        };
        let is_checked = matches!(event, Event::Checked(_));
        let done = self.progress.tasks_done;
        let now = self.wall_time();
        let ending = self.progress.advance(&self.spec, event, now);
        if is_checked {
            self.keep_list(done).await;
        }
        Ok(ending)
    }

    /// Waits a moment for a store that is locked or full. Any other problem comes back.
    async fn outlast(&mut self, problem: Problem) -> Result<()> {
        let now = self.clock.now();
        let is_over = now - *self.unsaved_since.get_or_insert(now) >= self.limits.stall;
        if problem.code != Code::Store || is_over {
            return Err(problem);
        }
        tracing::warn!("Run {} waits for the store: {problem}", self.id);
        sleep(BETWEEN_STORE_TRIES).await;
        Ok(())
    }

    /// Does `job`, unless the run is cancelled first.
    async fn heeding<T>(&self, job: impl Future<Output = T>) -> Flow<T> {
        let mut job = std::pin::pin!(job);
        loop {
            tokio::select! {
                done = &mut job => return Ok(done),
                () = sleep(TICK) => drop(self.is_paused()?),
            }
        }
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

    fn acceptor(&self) -> Acceptor {
        let project = self.spec.window.remote.is_none().then(|| self.spec.dir.clone());
        let run = self.run_evidence.clone();
        let place = Place { run, ..place(self.perigee.folders(), project) };
        Acceptor::new(self.policy.clone(), place, Some(self.limits.patience))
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
        ledger::save(self.perigee.store(), &self.id, &self.spec, &self.progress)
    }

    /// Keeps what the agent has said so far in this turn, and anything unusual about it.
    fn set_answer(&self, answer: Option<&str>, notes: &[String]) -> Result<()> {
        let note = Some(notes.join("\n")).filter(|note| !note.is_empty());
        let (store, number) = (self.perigee.store(), self.progress.iteration);
        ledger::set_answer(store, &self.id, number, answer, note.as_deref())
    }

    fn report(
        &mut self,
        status: RunStatus,
        activity: &str,
        problem: Option<&Problem>,
    ) -> Result<()> {
        let now = self.clock.now();
        self.run_evidence.set_idle(matches!(status, RunStatus::Paused | RunStatus::Waiting));
        if self.reported.as_ref().is_none_or(|last| (last.0, last.1.as_str()) != (status, activity))
        {
            ledger::set_status(self.perigee.store(), &self.id, status, activity, problem)?;
            tracing::info!("Run {}, iteration {}: {activity:?}", self.id, self.progress.iteration);
            let tell_at = match status {
                RunStatus::NeedsYou => Some(now),
                RunStatus::Waiting if self.progress.step == Step::Turn => Some(now + LONG_WAIT),
                _ => None,
            };
            self.reported = Some((status, activity.to_owned(), tell_at));
        }
        if self.reported.as_mut().and_then(|last| last.2.take_if(|at| *at <= now)).is_some() {
            self.events.tell("needs_you", &self.perigee.run_summary(&self.id)?);
        }
        Ok(())
    }
}
