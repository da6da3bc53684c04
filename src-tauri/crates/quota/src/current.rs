//! The latest reading of each account, and how a new reading joins them.

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::quota::{Client, QuotaReading, QuotaWindow, Source};
use serde::{Deserialize, Serialize};

use crate::fraction::same_fraction;
use crate::state::State;

/// By then every window has reset, so the reading says nothing.
const FORGET_AFTER: SignedDuration = SignedDuration::from_hours(8 * 24);
const MAX_ACCOUNTS: usize = 8;
/// Sources round a reset differently, and an error gives it as a delay.
const SAME_RESET: SignedDuration = SignedDuration::from_secs(5);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LatestReadings {
    /// One for each account, the latest first.
    pub readings: Vec<QuotaReading>,
}

impl State for LatestReadings {
    const NAME: &str = "current";
}

impl LatestReadings {
    /// The reading of the account that `client` is signed in to. If that is not known, the
    /// reading of the only account in use, whose `clients` then lack this one.
    pub fn of(&self, client: Option<Client>) -> Option<&QuotaReading> {
        client.and_then(|client| self.own(client)).or_else(|| self.only())
    }

    pub fn own(&self, client: Client) -> Option<&QuotaReading> {
        self.readings.iter().find(|reading| reading.clients.contains(&client))
    }

    /// The readings, without the accounts that every client has left.
    pub fn in_use(&self) -> impl Iterator<Item = &QuotaReading> {
        self.readings.iter().filter(|one| !one.clients.is_empty() || one.account.is_none())
    }

    fn only(&self) -> Option<&QuotaReading> {
        let mut in_use = self.in_use();
        let first = in_use.next()?;
        in_use.next().is_none().then_some(first)
    }

    /// Takes in a reading, and returns its account's new one. `None` if it is older news.
    pub(crate) fn add(&mut self, mut new: QuotaReading, now: Timestamp) -> Option<&QuotaReading> {
        let held = self.account_of(&new).cloned();
        if let Some(held) = held {
            // A held reading from the future, after the clock was set back, must not block others.
            if (new.read_at < held.read_at && held.read_at <= now) || is_echo(&new, &held) {
                return None;
            }
            self.readings.retain(|other| *other != held);
            new = merged(held, new);
        }
        if let Some(twin) = self.nameless_twin(&new).cloned() {
            self.readings.retain(|other| *other != twin);
            new = merged(twin, new);
        }
        self.readings.retain_mut(|other| {
            let replaced = key(other) == key(&new);
            other.clients.retain(|client| !new.clients.contains(client));
            let nameless = other.account.is_none() && other.clients.is_empty();
            !replaced && !nameless && now.duration_since(other.read_at) < FORGET_AFTER
        });
        self.readings.insert(0, new);
        self.readings.truncate(MAX_ACCOUNTS);
        self.readings.first()
    }

    /// A held reading without an email, which `new` shows to be of its own account.
    pub(crate) fn nameless_twin(&self, new: &QuotaReading) -> Option<&QuotaReading> {
        let is_twin = |held: &&QuotaReading| held.account.is_none() && share_a_window(held, new);
        if new.account.is_some() { self.readings.iter().find(is_twin) } else { None }
    }

    /// A reading without an email is of the account that its client last had, unless their
    /// windows disagree; or else of the account that has one of its windows.
    fn account_of(&self, new: &QuotaReading) -> Option<&QuotaReading> {
        if new.account.is_some() {
            return self.readings.iter().find(|held| held.account == new.account);
        }
        let twin = || self.readings.iter().find(|held| share_a_window(held, new));
        match new.clients.first() {
            Some(&client) => (self.own(client))
                .filter(|held| held.account.is_some() && !disagree(held, new))
                .or_else(|| twin().filter(|held| held.account.is_some()))
                .or_else(|| self.own(client).filter(|held| held.account.is_none())),
            None => (twin().or_else(|| self.only()))
                .or_else(|| self.in_use().find(|held| held.clients.is_empty())),
        }
    }
}

/// Names an account in the history and the alerts: its email, or else its client's folder.
pub fn key(reading: &QuotaReading) -> &str {
    let client = || reading.clients.first().map_or("traces", |client| client.folder());
    reading.account.as_deref().unwrap_or_else(client)
}

/// Whether two looks at windows in use saw the same period between resets.
fn same_cycle(a: &QuotaWindow, b: &QuotaWindow) -> bool {
    if !a.is_touched() || !b.is_touched() {
        return false;
    }
    let resets = a.resets_at.zip(b.resets_at);
    resets.is_some_and(|(a, b)| a.duration_since(b).abs() <= SAME_RESET)
}

/// A window begins with its first call, so its reset time is as good as a fingerprint.
fn share_a_window(a: &QuotaReading, b: &QuotaReading) -> bool {
    a.windows().any(|(pool, window)| {
        b.pool(&pool.id).is_some_and(|pool| pool.windows.iter().any(|w| same_cycle(window, w)))
    })
}

fn disagree(held: &QuotaReading, new: &QuotaReading) -> bool {
    let mut running = held.windows().map(|(_, window)| window).filter(|window| {
        window.span.is_some() && window.is_touched() && !window.has_reset(new.read_at)
    });
    !share_a_window(held, new)
        && running.any(|old| new.window(&old.id).is_some_and(|new| new.remaining.is_some()))
}

/// `agy` fetches after a turn, and repeats that whenever it draws its status line, however much
/// later. A repeat says what its session said before, or lags behind another session or source.
fn is_echo(new: &QuotaReading, held: &QuotaReading) -> bool {
    if new.source != Source::StatusLine {
        return false;
    }
    if held.source == Source::StatusLine && held.session == new.session {
        let values = |(_, w): (_, &QuotaWindow)| (w.id.clone(), w.remaining, w.amount, w.resets_at);
        return new.windows().map(values).eq(held.windows().map(values))
            && new.clients.iter().all(|client| held.clients.contains(client))
            && (new.plan.is_none() || new.plan == held.plan);
    }
    new.windows().any(|(pool, window)| {
        // A poorer source does not say which window it means, but its reset does.
        let unnamed = held.window(&pool.id).filter(|known| same_cycle(window, known));
        held.window(&window.id).into_iter().chain(unnamed).any(|known| is_behind(window, known))
    })
}

/// Its cycle is over, or it has more, though between resets quota only falls.
fn is_behind(window: &QuotaWindow, known: &QuotaWindow) -> bool {
    let over = window.has_reset(window.read_at) && !known.has_reset(known.read_at);
    let more = (window.remaining.zip(known.remaining))
        .is_some_and(|(new, known)| new > known && !same_fraction(new, known));
    // An untouched window resets its length after it was fetched.
    let before_cycle = !window.is_touched()
        && window.resets_at.zip(known.resets_at).is_some_and(|(new, known)| new < known);
    over || (more && (before_cycle || same_cycle(window, known)))
}

/// What `new` says, and what it is silent about from `held`.
fn merged(held: QuotaReading, new: QuotaReading) -> QuotaReading {
    let kept = held.windows().filter(|(_, window)| {
        !new.source.is_complete()
            && new.window(&window.id).is_none()
            && !window.has_reset(new.read_at)
    });
    let windows = new.windows().chain(kept).map(|(pool, window)| (pool.id.clone(), window.clone()));
    let pools = QuotaReading::new(new.source, new.read_at, windows).pools;
    let mut clients = [held.clients, new.clients].concat();
    clients.sort();
    clients.dedup();
    QuotaReading {
        account: new.account.or(held.account),
        clients,
        plan: new.plan.or(held.plan),
        credits: new.credits.or(held.credits),
        agy_version: new.agy_version.or(held.agy_version),
        pools,
        ..new
    }
}
