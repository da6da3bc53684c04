//! Quota: what is known of it, and keeping that fresh.

mod poller;
mod refresh;
pub mod status_line;
mod suspension;

use jiff::Timestamp;
pub use perigee_antigravity::quota::Source as QuotaSource;
pub use perigee_quota::Forecast as QuotaForecast;
pub use perigee_quota::alerts::{QuotaAlert, QuotaAlertKind};
pub use perigee_quota::history::{Sample as QuotaSample, Series as QuotaSeries};
use perigee_quota::schedule::Attempts;
pub use perigee_quota::schedule::RefreshReason;
pub use perigee_quota::status::{
    QuotaAccount, QuotaGauge, QuotaPool, QuotaStatus, QuotaWindowStatus,
};
pub use perigee_quota::suspension::Suspension;
use perigee_quota::words::Clock;

use crate::plugin::PartState;
use crate::{Perigee, Result};

impl Perigee {
    /// It asks no source. Its sentences depend on the time, so ask again every minute or so.
    pub fn quota(&self) -> Result<QuotaStatus> {
        let mut status = QuotaStatus::load(self.store(), &Clock::system())?;
        if !self.settings().is_ok_and(|settings| settings.quota.ask_agy_in_background) {
            let attempts = Attempts::load(self.store())?;
            let status_line_is_on =
                || self.plugin_status().is_ok_and(|plugin| plugin.status_line == PartState::On);
            status.advice =
                perigee_quota::advice::how_to_keep_fresh(&status, &attempts, status_line_is_on);
        }
        Ok(status)
    }

    pub fn quota_history(&self, from: Timestamp, to: Timestamp) -> Result<Vec<QuotaSeries>> {
        perigee_quota::history::between(self.store(), from, to)
    }
}
