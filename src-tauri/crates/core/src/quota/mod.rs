//! Quota: what is known of it, and keeping that fresh.

mod poller;
mod refresh;

use jiff::Timestamp;
pub use perigee_antigravity::quota::Source as QuotaSource;
pub use perigee_quota::Forecast as QuotaForecast;
pub use perigee_quota::alerts::{QuotaAlert, QuotaAlertKind};
pub use perigee_quota::history::{Sample as QuotaSample, Series as QuotaSeries};
pub use perigee_quota::schedule::Occasion;
pub use perigee_quota::status::{QuotaAccount, QuotaGauge, QuotaPool, QuotaStatus, QuotaWindow};
use perigee_quota::words::Clock;

use crate::{Perigee, Result};

impl Perigee {
    /// From the store alone. Its sentences depend on the time, so ask again every minute or so.
    pub fn quota(&self) -> Result<QuotaStatus> {
        QuotaStatus::load(self.store(), &Clock::system())
    }

    pub fn quota_history(&self, from: Timestamp, to: Timestamp) -> Result<Vec<QuotaSeries>> {
        perigee_quota::history::between(self.store(), from, to)
    }
}
