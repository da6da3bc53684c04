//! When to ask which source. What has been tried is shared by all Perigee's processes, and times
//! are the wall clock's, so sleep counts.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::quota::{Client, QuotaReading, Source};
use perigee_base::{Code, Problem, Result, Store};
use serde::{Deserialize, Serialize};

use crate::LatestReadings;
use crate::state::State;

/// How often a poller consults the schedule. Timers stand still while the computer sleeps, so
/// none is set for longer.
pub const TICK: Duration = Duration::from_secs(20);
/// The agent counts as at work for this long after the last sign of it.
pub const AT_WORK_FOR: SignedDuration = SignedDuration::from_mins(5);

const SERVERS: Pace =
    Pace { busy: minutes(1), idle: minutes(10), retry: SignedDuration::from_secs(15) };
const USAGE: Pace = Pace { busy: minutes(5), idle: minutes(30), retry: minutes(5) };
const LONGEST_USAGE_BACK_OFF: SignedDuration = minutes(120);
/// An `agy` that works with an API key stays signed out, and each try begins a login.
const SIGNED_OUT_SLOWER: i32 = 6;

struct Pace {
    busy: SignedDuration,
    idle: SignedDuration,
    /// After a first failure. It doubles with each further one.
    retry: SignedDuration,
}

const fn minutes(count: i64) -> SignedDuration {
    SignedDuration::from_mins(count)
}

/// Who wants a reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefreshReason {
    /// The user asked for a refresh.
    Asked,
    /// The user asked to be shown the quota.
    Shown,
    /// A run that keeps a reserve is about to send a prompt, and needs a fresh reading.
    Reserve,
    /// A run is between two turns, and would like to know what the last one cost.
    Run,
    /// A hook found the reading stale.
    Hook,
    /// The poller has just started, or the computer woke.
    Woke,
    Tick,
}

#[derive(Clone, Copy, Debug)]
pub struct RefreshInputs<'a> {
    pub occasion: RefreshReason,
    pub now: Timestamp,
    pub current: &'a LatestReadings,
    /// An agent is at work, in any client.
    pub busy: bool,
    pub agy_busy: bool,
    /// The setting `quota.ask_agy_in_background`.
    pub ask_agy_in_background: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempts {
    pub servers: Attempt,
    pub usage: Attempt,
    pub credits_at: Option<Timestamp>,
    /// A hook last found the reading stale, so an agent was at work.
    pub hook_at: Option<Timestamp>,
    /// The last refusal in a trace that was taken as a reading.
    pub refusal_at: Option<Timestamp>,
    /// Commands that went to the model, as `1.2.4 /usage`. They are never run again.
    pub prompts: Vec<String>,
    /// When the last refresh gave no reading, and why.
    pub failure: Option<(Timestamp, Problem)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    pub at: Option<Timestamp>,
    /// In a row.
    pub failures: u32,
    pub problem: Option<Problem>,
}

impl State for Attempts {
    const NAME: &str = "attempts";
}

impl RefreshReason {
    /// `took` is how long a wait of one [`TICK`] took by the wall clock.
    pub fn after_tick(took: SignedDuration) -> Self {
        if took.unsigned_abs() > TICK * 6 { Self::Woke } else { Self::Tick }
    }

    /// Whether to wait for a refresh that another process has begun.
    pub fn waits_its_turn(self, current: &LatestReadings, now: Timestamp) -> bool {
        match self {
            Self::Asked | Self::Reserve | Self::Run => true,
            Self::Shown => first_is_stale(current, now),
            Self::Hook | Self::Woke | Self::Tick => false,
        }
    }

    /// Whether nobody has asked for this reading, and no reserve depends on it.
    pub fn is_background(self) -> bool {
        !matches!(self, Self::Asked | Self::Shown | Self::Reserve)
    }

    /// Whether it needs a new reading, however lately a source was asked or has failed.
    pub fn insists(self) -> bool {
        matches!(self, Self::Asked | Self::Reserve)
    }
}

impl Attempt {
    /// Counts as a failure until it has ended, so that one that is killed is backed off from.
    pub fn begin(&mut self, now: Timestamp) {
        (self.at, self.failures) = (Some(now), self.failures.saturating_add(1));
    }

    pub fn end<T>(&mut self, outcome: &Result<T>) {
        self.problem = outcome.as_ref().err().cloned();
        self.failures = if outcome.is_ok() { 0 } else { self.failures };
    }

    fn back_off(&self, pace: &Pace) -> Option<SignedDuration> {
        self.failures.checked_sub(1).map(|repeats| pace.retry * (1 << repeats.min(10)))
    }
}

impl Attempts {
    pub fn load(store: &Store) -> Result<Self> {
        store.read(Self::get)
    }

    /// Saves the attempts. Only the holder of the refresh's lock writes.
    pub fn save(&self, store: &Store) -> Result<()> {
        store.write_status(|db| self.put(db))
    }

    /// Why the last refresh failed, unless a reading has come since.
    pub(crate) fn problem(&self, current: &LatestReadings) -> Option<Problem> {
        let (at, problem) = self.failure.clone()?;
        current.readings.iter().all(|reading| reading.read_at < at).then_some(problem)
    }

    pub fn servers_are_due(&self, situation: &RefreshInputs) -> bool {
        let usual = if situation.busy { SERVERS.busy } else { SERVERS.idle };
        let wait = self.servers.back_off(&SERVERS).map_or(usual, |wait| wait.min(usual));
        match situation.occasion {
            RefreshReason::Asked
            | RefreshReason::Reserve
            | RefreshReason::Run
            | RefreshReason::Woke => true,
            RefreshReason::Shown => situation.is_stale(),
            RefreshReason::Hook => situation.is_stale() && situation.waited(self.servers.at, wait),
            RefreshReason::Tick => {
                situation.waited(self.servers.at, wait) || situation.reset_since(self.servers.at)
            }
        }
    }

    /// Ask after the servers, whose readings may make it needless.
    pub fn usage_is_due(&self, situation: &RefreshInputs) -> bool {
        let RefreshInputs { occasion, current, now, .. } = *situation;
        if !situation.may_ask_agy() {
            return false;
        }
        let own = current.own(Client::Cli);
        // Another client's reading will do only for someone who is not seen to use agy.
        let latest = if own.is_none() && !situation.agy_busy {
            current.in_use().filter_map(complete_at).max()
        } else {
            own.and_then(complete_at)
        };
        let signed_out = self.usage.problem.as_ref().is_some_and(|p| p.code == Code::SignedOut);
        if occasion == RefreshReason::Reserve {
            let is_new = |at: Timestamp| Some(at) >= self.servers.at && at <= now;
            let agys_account_is_known = current.of(Some(Client::Cli)).is_some();
            // A run in an editor, whose server answers, must not begin a login at every prompt.
            let agy_is_unused = signed_out && own.is_none() && self.servers.problem.is_none();
            let servers_suffice = agys_account_is_known && latest.is_some_and(is_new);
            return !servers_suffice && !agy_is_unused;
        }
        // A run must not start one login after another.
        if occasion == RefreshReason::Asked
            || (occasion == RefreshReason::Run && self.usage.problem.is_none())
        {
            return latest < self.servers.at || latest.is_none();
        }
        let hurry = situation.busy || occasion != RefreshReason::Tick;
        let usual = if hurry { USAGE.busy } else { USAGE.idle };
        let has_reset =
            |reading: &QuotaReading| reading.windows().any(|(_, w)| w.reset_unseen(now));
        let after_reset = own.is_some_and(has_reset) && situation.reset_since(self.usage.at);
        let wanted = match occasion {
            RefreshReason::Shown | RefreshReason::Hook if !situation.is_stale() => false,
            _ => situation.waited(latest, usual) || own.is_some_and(has_reset),
        };

        let signed_in_since = own.is_some_and(|reading| {
            reading.source == Source::StatusLine && Some(reading.read_at) > self.usage.at
        });
        let wait = match self.usage.back_off(&USAGE) {
            Some(_) if signed_out && signed_in_since => usual,
            Some(wait) if signed_out && situation.agy_busy => wait * SIGNED_OUT_SLOWER,
            Some(_) if signed_out => return false,
            Some(wait) => wait.min(LONGEST_USAGE_BACK_OFF).max(usual),
            None if after_reset => SignedDuration::ZERO,
            None => usual,
        };
        wanted && situation.waited(self.usage.at, wait)
    }

    /// Credits cost a second run of `agy`, and matter once a pool is empty.
    pub fn credits_are_due(&self, situation: &RefreshInputs, usage: &QuotaReading) -> bool {
        let is_empty = usage.pools.iter().any(|pool| pool.remaining == Some(0.0));
        situation.occasion == RefreshReason::Asked
            || (is_empty && situation.waited(self.credits_at, USAGE.idle))
    }
}

impl RefreshInputs<'_> {
    pub fn may_ask_agy(&self) -> bool {
        self.ask_agy_in_background || !self.occasion.is_background()
    }

    /// A time in the future means that the clock was set back, and holds nothing up.
    fn waited(&self, since: Option<Timestamp>, wait: SignedDuration) -> bool {
        since.is_none_or(|since| self.now.duration_since(since).abs() >= wait)
    }

    fn reset_since(&self, attempt: Option<Timestamp>) -> bool {
        let mut windows = self.current.in_use().flat_map(QuotaReading::windows);
        windows.any(|(_, window)| window.reset_unseen(self.now) && window.resets_at > attempt)
    }

    fn is_stale(&self) -> bool {
        let mut in_use = self.current.in_use().peekable();
        match self.occasion {
            RefreshReason::Shown => first_is_stale(self.current, self.now),
            _ => {
                in_use.peek().is_none()
                    || in_use.any(|one| is_stale(one, self.now))
                    || (self.agy_busy && self.current.own(Client::Cli).is_none())
            }
        }
    }
}

/// What comes first is shown first, and a closed program's reading stays stale.
fn first_is_stale(current: &LatestReadings, now: Timestamp) -> bool {
    current.in_use().next().is_none_or(|reading| is_stale(reading, now))
}

/// An error in a trace tells of one pool only.
fn is_stale(reading: &QuotaReading, now: Timestamp) -> bool {
    reading.is_stale(now) || reading.source == Source::Trace
}

/// When a source that tells every window last spoke.
fn complete_at(reading: &QuotaReading) -> Option<Timestamp> {
    let named = reading.windows().filter(|(pool, window)| window.id != pool.id);
    if reading.source.is_complete() {
        Some(reading.read_at)
    } else {
        named.map(|(_, window)| window.read_at).max()
    }
}
