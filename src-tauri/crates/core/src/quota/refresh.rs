//! One refresh: asks the sources that are due, in their order, and records what they say.

use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;
use perigee_antigravity::agy::{Agy, Version};
use perigee_antigravity::quota::slash::{self, Reply};
use perigee_antigravity::quota::{
    Client, QuotaReading, Server, ServerAnswer, Source, Span, activity, answers,
};
use perigee_antigravity::suspension::Report;
use perigee_base::Lock;
use perigee_base::settings::AntigravitySettings;
use perigee_quota::schedule::{AT_WORK_FOR, Attempts, RefreshInputs};
use perigee_quota::words::Clock;
use perigee_quota::{LatestReadings, record, suspension};
use perigee_ralph::run::ledger;
use perigee_trace::file::RefusedCall;
use perigee_trace::shadow::Manifest;
use serde_json::Value;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use super::{QuotaStatus, RefreshReason};
use crate::{Code, Perigee, Problem, Result};

/// Held for a whole refresh, so that one `agy -p /usage` runs at a time.
const LOCK: &str = "quota-refresh";

struct Refresh<'a> {
    perigee: &'a Perigee,
    settings: AntigravitySettings,
    ask_agy_in_background: bool,
    attempts: Attempts,
    occasion: RefreshReason,
    busy: bool,
    agy_busy: bool,
}

impl Perigee {
    /// Asks the sources that `occasion` calls for. That none of them answers is no error here:
    /// [`Perigee::quota`] then has the problem. While the account is suspended only
    /// [`RefreshReason::Asked`] asks, and [`RefreshReason::Reserve`] fails with that problem.
    pub async fn refresh_quota(&self, occasion: RefreshReason) -> Result<()> {
        self.ask_sources(occasion).await?;
        match self.suspension()? {
            Some(suspension) if occasion == RefreshReason::Reserve => Err(suspension.problem()),
            _ => Ok(()),
        }
    }

    async fn ask_sources(&self, occasion: RefreshReason) -> Result<()> {
        let settings = self.settings()?;
        let began = Timestamp::now();
        let _lock = loop {
            match Lock::take(self.folders(), LOCK)? {
                Some(lock) => break lock,
                None if occasion.waits_its_turn(&LatestReadings::stored(self.store())?, began) => {
                    sleep(Duration::from_millis(100)).await;
                }
                None => return Ok(()),
            }
        };
        LatestReadings::mend_cache(self.store())?;
        // What another refresh read while this one waited will do, unless that one may have left
        // out agy and this one insists.
        let is_new = |reading: &QuotaReading| {
            let will_do = match reading.source {
                Source::Usage => true,
                Source::StatusLine => false,
                Source::Summary | Source::UserStatus | Source::Trace => occasion.is_background(),
            };
            will_do && (began..Timestamp::now()).contains(&reading.read_at)
        };
        if LatestReadings::stored(self.store())?.readings.iter().any(is_new) {
            return Ok(());
        }
        let refresh = Refresh {
            perigee: self,
            settings: settings.antigravity,
            ask_agy_in_background: settings.quota.ask_agy_in_background,
            attempts: Attempts::load(self.store())?,
            occasion,
            busy: false,
            agy_busy: false,
        };
        refresh.run().await
    }
}

impl Refresh<'_> {
    async fn run(mut self) -> Result<()> {
        let (store, folders) = (self.perigee.store(), self.perigee.folders());
        if self.occasion == RefreshReason::Tick && self.is_held_back_by_suspension()? {
            return Ok(());
        }
        let agy = Agy::find_as_user(folders, &self.settings).await;
        let no_trace_of_it = agy.is_err() && !activity::was_ever_used(&folders.home);
        let found_none =
            self.attempts.failure.as_ref().is_some_and(|f| f.1.code == Code::AntigravityNotFound);
        if self.occasion == RefreshReason::Tick && no_trace_of_it && found_none {
            return Ok(());
        }
        self.look_for_work()?;

        let before = (self.attempts.servers.at, self.attempts.usage.at);
        let mut read = false;
        let servers_are_due =
            self.attempts.servers_are_due(&self.situation(&LatestReadings::stored(store)?));
        if servers_are_due || self.occasion != RefreshReason::Tick {
            self.read_refusals().await?;
        }
        if self.is_held_back_by_suspension()? {
            return Ok(());
        }
        if servers_are_due {
            read |= self.ask_servers().await?;
        }
        let mut agy_failed = false;
        if let Ok(agy) = &agy
            && !self.is_held_back_by_suspension()?
            && self.attempts.usage_is_due(&self.situation(&LatestReadings::stored(store)?))
        {
            agy_failed = !self.ask_agy(agy).await?;
            read |= !agy_failed;
        }
        if before == (self.attempts.servers.at, self.attempts.usage.at) {
            return Ok(());
        }

        // Nobody misses a poll while another source keeps the reading fresh.
        let now = Timestamp::now();
        let is_fresh = LatestReadings::stored(store)?.readings.iter().any(|one| !one.is_stale(now));
        let missed = (!read && (self.occasion.insists() || !is_fresh))
            || (agy_failed && self.occasion == RefreshReason::Reserve);
        let failure = if missed { self.why_none(agy, no_trace_of_it) } else { None };
        if let Some(problem) = &failure
            && self.attempts.failure.as_ref().is_none_or(|known| known.1 != *problem)
        {
            tracing::info!("No quota was read: {problem}");
        }
        self.attempts.failure = failure.map(|problem| (now, problem));
        self.attempts.save(store)
    }

    fn is_held_back_by_suspension(&self) -> Result<bool> {
        Ok(self.occasion != RefreshReason::Asked && self.perigee.suspension()?.is_some())
    }

    fn look_for_work(&mut self) -> Result<()> {
        let (perigee, now) = (self.perigee, Timestamp::now());
        if self.occasion == RefreshReason::Hook {
            self.attempts.hook_at = Some(now);
        }
        let is_recent = |at: Timestamp| now.duration_since(at).abs() < AT_WORK_FOR;
        let writes = |client| {
            activity::is_at_work(&perigee.folders().home, client, AT_WORK_FOR.unsigned_abs())
        };
        let status = QuotaStatus::load(perigee.store(), &Clock::system())?;
        let fed = status.accounts.iter().filter(|account| account.source == Source::StatusLine);
        self.agy_busy = fed.map(|account| account.read_at).any(is_recent) || writes(Client::Cli);
        self.busy = self.agy_busy
            || [self.attempts.hook_at, status.used_at()].into_iter().flatten().any(is_recent)
            || !ledger::live(perigee.store())?.is_empty()
            || [Client::App, Client::Ide].into_iter().any(writes);
        Ok(())
    }

    fn situation<'a>(&self, current: &'a LatestReadings) -> RefreshInputs<'a> {
        let Self { occasion, busy, agy_busy, ask_agy_in_background, .. } = *self;
        RefreshInputs {
            occasion,
            now: Timestamp::now(),
            current,
            busy,
            agy_busy,
            ask_agy_in_background,
        }
    }

    /// Calls that traces show to have been refused, for a suspension or for a quota that has not
    /// reset since.
    async fn read_refusals(&mut self) -> Result<()> {
        let perigee = self.perigee.clone();
        spawn_blocking(move || perigee.find_suspension_in_traces()).await.unwrap_or(Ok(()))?;

        let (store, now) = (self.perigee.store(), Timestamp::now());
        let taken = self.attempts.refusal_at.filter(|&at| at <= now);
        let since = taken.unwrap_or(now - Span::Week.length());
        let library = self.perigee.traces().library();
        let listed = spawn_blocking(move || library.recent_refusals(since)).await;
        // A folder of traces that cannot be read must not keep the other sources from being asked.
        let refusals = listed.ok().and_then(Result::ok).unwrap_or_default();
        for RefusedCall { at, model, refusal } in refusals.into_iter().rev() {
            let (current, model) = (LatestReadings::stored(store)?, model.unwrap_or_default());
            if let Some(reading) = answers::refusal(&refusal, &model, at, current.of(None))
                && (taken < Some(at) && at <= now)
                && !reading.windows().any(|(_, window)| window.has_reset(now))
            {
                record(store, reading)?;
                self.attempts.refusal_at = Some(at);
                self.attempts.save(store)?;
            }
        }
        Ok(())
    }

    /// Whether any of them gave a reading.
    async fn ask_servers(&mut self) -> Result<bool> {
        self.attempts.servers.begin(Timestamp::now());
        let settings = self.settings.clone();
        let home = self.perigee.folders().home.clone();
        let listed = spawn_blocking(move || Server::all(&home, &settings, Manifest::FILE)).await;
        let servers = listed.unwrap_or(Ok(Vec::new()))?;
        let of = |client| servers.iter().filter(move |server| server.client == client).collect();
        let answers = join_all(Client::ALL.map(|client| first_reading(of(client)))).await;

        let mut outcome = Err(not_running());
        // The last problem is kept, since the first, that agy's server refuses, is the usual one.
        for (client, answer) in Client::ALL.into_iter().zip(answers) {
            let Some(answer) = answer else { continue };
            if let Some(report) = &answer.suspension {
                suspension::note(self.perigee.store(), report, Some(client))?;
            }
            outcome = match answer.reading {
                Ok(reading) => Ok(record(self.perigee.store(), reading)?),
                Err(problem) => outcome.or(Err(problem)),
            };
        }
        self.attempts.servers.end(&outcome);
        Ok(outcome.is_ok())
    }

    /// Whether it gave a reading.
    async fn ask_agy(&mut self, agy: &Agy) -> Result<bool> {
        let store = self.perigee.store();
        self.attempts.usage.begin(Timestamp::now());
        self.attempts.save(store)?;
        let outcome = self.usage(agy).await;
        self.attempts.usage.end(&outcome);
        if self.attempts.usage.problem.take_if(|it| it.code == Code::AccountSuspended).is_some() {
            // It is stored apart from the attempt, so that it is gone once it is lifted.
            suspension::note(store, &Report::without_link(Timestamp::now()), Some(Client::Cli))?;
        }
        self.attempts.save(store)?;
        let Ok((reading, version)) = outcome else { return Ok(false) };
        record(store, reading.clone())?;

        if self.attempts.credits_are_due(&self.situation(&LatestReadings::default()), &reading) {
            self.attempts.credits_at = Some(Timestamp::now());
            let data = self.slash(agy, &version, slash::CREDITS).await.unwrap_or_default();
            if let credits @ Some(_) = answers::credits(&data) {
                record(store, QuotaReading { credits, ..reading })?;
            }
        }
        Ok(true)
    }

    async fn usage(&mut self, agy: &Agy) -> Result<(QuotaReading, Version)> {
        let version = agy.version().await?;
        let data = self.slash(agy, &version, slash::USAGE).await?;
        let reading = answers::usage(&data, Timestamp::now()).ok_or_else(slash::no_quota_listed)?;
        Ok((QuotaReading { agy_version: Some(version.to_string()), ..reading }, version))
    }

    async fn slash(&mut self, agy: &Agy, version: &Version, name: &str) -> Result<Value> {
        let command = format!("{version} /{name}");
        if *version >= slash::SINCE && !self.attempts.prompts.contains(&command) {
            match slash::run(agy, name).await? {
                Reply::Data(data) => return Ok(data),
                Reply::TakenAsPrompt => self.attempts.prompts.push(command),
            }
        }
        Err(slash::not_answered(version, name))
    }

    /// `None` if nothing is wrong: no server runs, and `agy` is asked when its turn comes.
    fn why_none(&self, agy: Result<Agy>, no_trace_of_it: bool) -> Option<Problem> {
        let server = self.attempts.servers.problem.clone().filter(|one| *one != not_running());
        match agy {
            Ok(_) if self.situation(&LatestReadings::default()).may_ask_agy() => {
                self.attempts.usage.problem.clone()
            }
            Ok(_) => self.attempts.usage.problem.clone().or(server),
            Err(_) if server.is_some() => server,
            Err(missing) => Some(Problem::new(
                if no_trace_of_it {
                    Code::AntigravityNotFound
                } else {
                    Code::AntigravityNotRunning
                },
                format!("{} {}", not_running().message, missing.message),
                format!("Open Antigravity, or make agy available to Perigee. {}", missing.fix),
            )),
        }
    }
}

/// One client's servers share its account, so one reading will do. `None` if it has no server.
async fn first_reading(servers: Vec<&Server>) -> Option<ServerAnswer> {
    let mut outcome = None;
    for server in servers {
        let answer = outcome.insert(server.read().await);
        if answer.reading.is_ok() || answer.suspension.is_some() {
            break;
        }
    }
    outcome
}

fn not_running() -> Problem {
    Problem::new(Code::AntigravityNotRunning, "Antigravity is not running.", "Open it.")
}
