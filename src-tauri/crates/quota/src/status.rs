//! The quota as people are shown it: sentences, forecasts and the gauge.

use jiff::{SignedDuration, Timestamp};
use perigee_antigravity::quota::{Client, Pool, QuotaReading, QuotaWindow, Source, Span};
use perigee_base::duration::{Style, in_words};
use perigee_base::{Code, Problem, Result, Store};
use serde::Serialize;
use ts_rs::TS;

use crate::LatestReadings;
use crate::current::key;
use crate::forecast::{self, Forecast};
use crate::fraction::same_fraction;
use crate::history::{self, Sample};
use crate::schedule::Attempts;
use crate::state::State;
use crate::suspension::Suspension;
use crate::words::{self, Clock};

/// Longer than an idle tray waits between readings, so that only a failure shows as stale.
const SHOWN_STALE_AFTER: SignedDuration = SignedDuration::from_mins(45);
/// A pool is in use if it fell no longer than this before the one that fell last.
const IN_USE: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub struct QuotaStatus {
    /// The one that was read last comes first.
    pub accounts: Vec<QuotaAccount>,
    pub gauge: Option<QuotaGauge>,
    /// Why there is no reading, or why the last refresh gave none.
    pub problem: Option<Problem>,
    /// While Google has suspended the account. `problem` then says so too.
    pub suspension: Option<Suspension>,
    /// What would keep the quota up to date, while nothing does.
    pub advice: Option<String>,
}

/// The lowest pool in use.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct QuotaGauge {
    /// An account's `key`.
    pub account: String,
    pub pool: String,
    pub remaining: f64,
    pub stale: bool,
    /// That of the pool's lowest window.
    pub sentence: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct QuotaAccount {
    #[ts(type = "\"status_line\" | \"summary\" | \"usage\" | \"user_status\" | \"trace\"")]
    pub source: Source,
    #[ts(type = "string")]
    pub read_at: Timestamp,
    /// The email.
    pub account: Option<String>,
    /// Names the account in the history.
    pub key: String,
    /// For people: the email, or else the program that was read.
    pub name: String,
    /// Those signed in to it.
    #[ts(type = "Array<\"cli\" | \"app\" | \"ide\">")]
    pub clients: Vec<Client>,
    /// False once every client has signed in to another.
    pub in_use: bool,
    pub plan: Option<String>,
    pub credits: Option<u64>,
    pub stale: bool,
    pub pools: Vec<QuotaPool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct QuotaPool {
    pub id: String,
    pub name: String,
    /// That of its lowest window.
    pub remaining: Option<f64>,
    #[ts(type = "string | null")]
    pub resets_at: Option<Timestamp>,
    /// When it was last seen to fall, within the last four days.
    #[ts(type = "string | null")]
    pub used_at: Option<Timestamp>,
    pub windows: Vec<QuotaWindowStatus>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct QuotaWindowStatus {
    pub id: String,
    /// As in "Gemini, week".
    pub name: String,
    #[ts(type = "\"5h\" | \"weekly\" | null")]
    pub span: Option<Span>,
    /// As it was at `read_at`, even if `reset_passed`.
    pub remaining: Option<f64>,
    pub amount: Option<u64>,
    #[ts(type = "string | null")]
    pub resets_at: Option<Timestamp>,
    pub reset_passed: bool,
    pub disabled: bool,
    #[ts(type = "string")]
    pub read_at: Timestamp,
    pub stale: bool,
    pub forecast: Option<Forecast>,
    /// As in "41% left, runs out Thursday".
    pub summary: String,
    /// The name and the summary.
    pub sentence: String,
}

impl QuotaStatus {
    pub fn load(store: &Store, clock: &Clock) -> Result<Self> {
        let from = clock.now.checked_sub(forecast::REACH).unwrap_or(Timestamp::MIN);
        store.read(|db| {
            let (current, attempts) = (LatestReadings::get(db)?, Attempts::get(db)?);
            let account = |reading: &QuotaReading| {
                let samples = |window: &QuotaWindow| {
                    history::samples(db, key(reading), &window.id, from, Timestamp::MAX)
                };
                let pool = |pool: &Pool| {
                    let samples: rusqlite::Result<Vec<_>> =
                        pool.windows.iter().map(samples).collect();
                    Ok(QuotaPool::new(pool, &samples?, clock))
                };
                let pools = reading.pools.iter().map(pool).collect::<rusqlite::Result<_>>()?;
                let in_use = current.in_use().any(|one| one == reading);
                Ok(QuotaAccount::new(reading, in_use, pools, clock))
            };
            let accounts: Vec<_> =
                current.readings.iter().map(account).collect::<rusqlite::Result<_>>()?;
            let suspension = Suspension::get(db)?;
            let problem = (suspension.as_ref().map(Suspension::problem))
                .or_else(|| attempts.problem(&current))
                .or_else(|| accounts.is_empty().then(unread));
            Ok(Self { gauge: gauge(&accounts), accounts, problem, suspension, advice: None })
        })
    }

    /// When a pool was last seen to fall.
    pub fn used_at(&self) -> Option<Timestamp> {
        self.accounts.iter().flat_map(|one| &one.pools).filter_map(|pool| pool.used_at).max()
    }
}

fn unread() -> Problem {
    let fix = "Choose Refresh, or run `perigee quota --refresh`.";
    Problem::new(Code::QuotaUnknown, "The quota has not been read yet.", fix)
}

impl QuotaAccount {
    fn new(reading: &QuotaReading, in_use: bool, pools: Vec<QuotaPool>, clock: &Clock) -> Self {
        let client = reading.clients.first().map_or("A traced program", |client| client.name());
        Self {
            source: reading.source,
            read_at: reading.read_at,
            account: reading.account.clone(),
            key: key(reading).to_owned(),
            name: reading.account.as_deref().unwrap_or(client).to_owned(),
            clients: reading.clients.clone(),
            in_use,
            plan: reading.plan.clone(),
            credits: reading.credits,
            stale: is_old(reading.read_at, clock)
                || reading.windows().any(|(_, window)| window.reset_unseen(clock.now)),
            pools,
        }
    }
}

impl QuotaPool {
    /// `samples` has those of each window.
    fn new(pool: &Pool, samples: &[Vec<Sample>], clock: &Clock) -> Self {
        let fell = |pair: &[Sample]| {
            let (before, after) = (pair[0].remaining, pair[1].remaining);
            let began = pair[1].resets_at.is_some() && pair[0].resets_at < pair[1].resets_at;
            ((after < before || began) && !same_fraction(after, before)).then_some(pair[1].since)
        };
        let windows = pool.windows.iter().zip(samples);
        Self {
            id: pool.id.clone(),
            name: pool.name().to_owned(),
            remaining: pool.remaining,
            resets_at: pool.resets_at,
            used_at: samples.iter().flat_map(|all| all.windows(2)).filter_map(fell).max(),
            windows: windows
                .map(|(window, all)| QuotaWindowStatus::new(pool, window, all, clock))
                .collect(),
        }
    }

    /// The window that limits it now. Of equals, the one that resets last.
    pub(crate) fn lowest(&self) -> Option<(f64, &QuotaWindowStatus)> {
        let holding = self.windows.iter().filter(|w| !w.reset_passed || w.remaining == Some(1.0));
        (holding.filter_map(|window| Some((window.remaining?, window))))
            .min_by(|a, b| a.0.total_cmp(&b.0).then(b.1.resets_at.cmp(&a.1.resets_at)))
    }
}

impl QuotaWindowStatus {
    fn new(pool: &Pool, window: &QuotaWindow, samples: &[Sample], clock: &Clock) -> Self {
        let old = is_old(window.read_at, clock);
        let reset_passed = window.has_reset(clock.now);
        let forecast = if old || reset_passed { None } else { forecast::of(window, samples) };
        let name = words::window(pool.name(), &pool.id, &window.id, window.span);
        let mut summary = summary(window, forecast, clock);
        if old {
            summary += &format!(" (read {} ago)", age(clock.now.duration_since(window.read_at)));
        }
        Self {
            id: window.id.clone(),
            sentence: format!("{name}: {summary}"),
            name,
            span: window.span,
            remaining: window.remaining,
            amount: window.amount,
            resets_at: window.resets_at,
            reset_passed,
            disabled: window.disabled,
            read_at: window.read_at,
            stale: old || (reset_passed && window.is_touched()),
            forecast,
            summary,
        }
    }
}

fn is_old(read_at: Timestamp, clock: &Clock) -> bool {
    clock.now.duration_since(read_at).abs() > SHOWN_STALE_AFTER
}

/// Coarse, so that a menu does not change every minute.
fn age(age: SignedDuration) -> String {
    in_words(age, Style::SpelledCoarsely)
}

fn summary(window: &QuotaWindow, forecast: Option<Forecast>, clock: &Clock) -> String {
    let reset = |verb| window.resets_at.map(|at| format!(", {verb} {}", clock.when(at)));
    let Some(left) = window.remaining else {
        return match window.amount {
            _ if window.disabled => "unavailable while another limit is spent".into(),
            Some(amount) if !window.has_reset(clock.now) => {
                format!("{amount} left{}", reset("resets").unwrap_or_default())
            }
            _ => "unknown".into(),
        };
    };
    let percent = words::percent(left);
    match forecast {
        _ if !window.is_touched() => format!("{percent} left"),
        _ if window.has_reset(clock.now) => format!("unknown since its reset, {percent} before"),
        _ if left == 0.0 => format!("empty{}", reset("back").unwrap_or_default()),
        Some(Forecast::RunsOut { at }) if at <= clock.now => {
            format!("{percent} left, about to run out")
        }
        Some(Forecast::RunsOut { at }) => format!("{percent} left, runs out {}", clock.when(at)),
        Some(Forecast::Lasts { .. }) => {
            format!("{percent} left{}", reset("lasts until its reset").unwrap_or_default())
        }
        None => format!("{percent} left{}", reset("resets").unwrap_or_default()),
    }
}

/// A pool that was emptied days ago and then left alone must not hide the one being spent.
/// Until any is seen to fall, all count.
fn gauge(accounts: &[QuotaAccount]) -> Option<QuotaGauge> {
    let pools = (accounts.iter().filter(|account| account.in_use))
        .flat_map(|account| account.pools.iter().map(move |pool| (account, pool)));
    let known = pools.filter_map(|(account, pool)| Some((account, pool, pool.lowest()?)));
    let latest = known.clone().filter_map(|(_, pool, _)| pool.used_at).max();
    let in_use = known.filter(|(_, pool, _)| match (pool.used_at, latest) {
        (Some(used), Some(latest)) => latest.duration_since(used) <= IN_USE,
        (_, latest) => latest.is_none(),
    });
    let (account, pool, (remaining, window)) = in_use.min_by(|a, b| a.2.0.total_cmp(&b.2.0))?;
    Some(QuotaGauge {
        account: account.key.clone(),
        pool: pool.id.clone(),
        remaining,
        stale: window.stale || account.stale,
        sentence: window.sentence.clone(),
    })
}
