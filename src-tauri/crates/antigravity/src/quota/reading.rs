//! One account's quota at one moment, whichever source told it.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::pools::{self, Span};

/// A busy agent can spend a good part of a 5-hour window in more time than this.
const STALE_AFTER: SignedDuration = SignedDuration::from_mins(10);

/// A program that signs in by itself, and so may use another account than the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Client {
    Cli,
    /// The 2.x app, and the 1.x editor whose folders it took over.
    App,
    /// The IDE from 2.0, and Google's VS Code extension.
    Ide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    StatusLine,
    /// `RetrieveUserQuotaSummary`.
    Summary,
    /// `agy -p /usage`.
    Usage,
    /// `GetUserStatus`.
    UserStatus,
    /// A call that was refused for lack of quota.
    Trace,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QuotaReading {
    pub source: Source,
    pub read_at: Timestamp,
    /// The email, in lower case.
    pub account: Option<String>,
    /// Those known to be signed in to this account.
    pub clients: Vec<Client>,
    pub plan: Option<String>,
    /// AI credits, which can carry a paid plan past an empty pool.
    pub credits: Option<u64>,
    pub agy_version: Option<String>,
    /// Tells apart the status lines of several `agy` that run at once.
    pub session: Option<String>,
    pub pools: Vec<Pool>,
}

/// Quota that a group of models shares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pool {
    pub id: String,
    /// That of its lowest window.
    pub remaining: Option<f64>,
    /// When its lowest window resets; if several are empty, the last of them.
    pub resets_at: Option<Timestamp>,
    pub windows: Vec<QuotaWindow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QuotaWindow {
    /// The bucket's id, or the pool's if the source does not say which window it means.
    pub id: String,
    pub span: Option<Span>,
    /// From 0 to 1. A disabled window has none.
    pub remaining: Option<f64>,
    /// A count, which some buckets give in place of a fraction.
    pub amount: Option<u64>,
    pub resets_at: Option<Timestamp>,
    /// Out of use while another window of the pool is empty.
    pub disabled: bool,
    /// Earlier than the reading's, if a poorer source has spoken since.
    pub read_at: Timestamp,
}

impl Client {
    pub const ALL: [Self; 3] = [Self::Cli, Self::App, Self::Ide];

    /// Its folder in `~/.gemini`, which is also its server's `--app_data_dir`.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Cli => "antigravity-cli",
            Self::App => "antigravity",
            Self::Ide => "antigravity-ide",
        }
    }

    pub fn from_folder(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|client| client.folder().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Cli => "agy",
            Self::App => "Antigravity",
            Self::Ide => "Antigravity IDE",
        }
    }
}

impl Source {
    /// Whether it tells every window, so that one which it leaves out is gone.
    pub fn is_complete(self) -> bool {
        matches!(self, Self::StatusLine | Self::Summary | Self::Usage)
    }
}

impl QuotaReading {
    /// Groups windows, each with the id of its pool. The account is still to be filled in.
    pub fn new(
        source: Source,
        read_at: Timestamp,
        windows: impl IntoIterator<Item = (String, QuotaWindow)>,
    ) -> Self {
        let mut windows: Vec<_> = windows.into_iter().collect();
        windows.sort_by_cached_key(|(pool, window)| {
            (pools::rank(pool), pool.clone(), window.span, window.id.clone())
        });
        windows.dedup_by(|a, b| a.1.id == b.1.id);
        let pool = |group: &[(String, QuotaWindow)]| {
            Pool::new(&group[0].0, group.iter().map(|(_, window)| window.clone()).collect())
        };
        Self {
            source,
            read_at,
            account: None,
            clients: Vec::new(),
            plan: None,
            credits: None,
            agy_version: None,
            session: None,
            pools: windows.chunk_by(|a, b| a.0 == b.0).map(pool).collect(),
        }
    }

    pub fn pool(&self, id: &str) -> Option<&Pool> {
        self.pools.iter().find(|pool| pool.id == id)
    }

    /// The pool that a model draws on, by the model's id or label.
    pub fn pool_of(&self, model: &str) -> Option<&Pool> {
        pools::of_model(model).iter().find_map(|id| self.pool(id))
    }

    pub fn windows(&self) -> impl Iterator<Item = (&Pool, &QuotaWindow)> {
        self.pools.iter().flat_map(|pool| pool.windows.iter().map(move |window| (pool, window)))
    }

    pub fn window(&self, id: &str) -> Option<&QuotaWindow> {
        self.windows().map(|(_, window)| window).find(|window| window.id == id)
    }

    /// Whether it is time to read again: this is old, or a window in use has reset since.
    pub fn is_stale(&self, now: Timestamp) -> bool {
        is_stale(self.read_at, now) || self.windows().any(|(_, window)| window.reset_unseen(now))
    }

    /// What still holds at `now`: a window whose reset has passed, or may have, is unknown.
    pub fn as_of(&self, now: Timestamp) -> Self {
        let outlived = |window: &QuotaWindow| {
            let length = window.span.unwrap_or(Span::FiveHours).length();
            window.resets_at.is_none() && now.duration_since(window.read_at) > length
        };
        let window = |window: &QuotaWindow| {
            if window.has_reset(now) || outlived(window) {
                QuotaWindow { remaining: None, amount: None, resets_at: None, ..window.clone() }
            } else {
                window.clone()
            }
        };
        let pool = |pool: &Pool| Pool::new(&pool.id, pool.windows.iter().map(window).collect());
        Self { pools: self.pools.iter().map(pool).collect(), ..self.clone() }
    }
}

impl Pool {
    fn new(id: &str, windows: Vec<QuotaWindow>) -> Self {
        let pool = Self { id: id.to_owned(), remaining: None, resets_at: None, windows };
        let lowest = pool.lowest();
        Self {
            remaining: lowest.and_then(|window| window.remaining),
            resets_at: lowest.and_then(|window| window.resets_at),
            ..pool
        }
    }

    pub fn name(&self) -> &str {
        pools::pool_name(&self.id)
    }

    /// The window that limits the pool. Of equals, the one that resets last.
    pub fn lowest(&self) -> Option<&QuotaWindow> {
        let known = self.windows.iter().filter_map(|window| Some((window.remaining?, window)));
        known
            .min_by(|a, b| a.0.total_cmp(&b.0).then(b.1.resets_at.cmp(&a.1.resets_at)))
            .map(|(_, window)| window)
    }

    /// Whether `remaining` is unknown, old, or from before a reset.
    pub fn is_stale(&self, now: Timestamp) -> bool {
        self.lowest().is_none_or(|window| is_stale(window.read_at, now) || window.has_reset(now))
    }
}

impl QuotaWindow {
    pub fn has_reset(&self, now: Timestamp) -> bool {
        self.resets_at.is_some_and(|reset| reset <= now)
    }

    /// An untouched window has not begun: its reset is always its length away.
    pub fn is_touched(&self) -> bool {
        self.remaining.is_some_and(|left| left < 1.0)
    }

    /// Whether it was in use, and has reset since it was read.
    pub fn reset_unseen(&self, now: Timestamp) -> bool {
        self.is_touched() && self.has_reset(now) && !self.has_reset(self.read_at)
    }
}

/// A reading from the future is stale too: the clock was set back.
fn is_stale(read_at: Timestamp, now: Timestamp) -> bool {
    now.duration_since(read_at).abs() > STALE_AFTER
}
