//! Keeps the quota fresh for as long as the tray or `quota --watch` runs.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use perigee_quota::schedule::TICK;
use perigee_quota::words::Clock;
use perigee_quota::{alerts, suspension};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::{QuotaAlert, QuotaStatus, RefreshReason};
use crate::{Perigee, Result};

/// A refresh writes several times in a row.
const BETWEEN_LOOKS: Duration = Duration::from_millis(500);

impl Perigee {
    /// Polls for ever, and reports each alert once, however often Perigee is restarted.
    pub async fn poll_quota(&self, mut on_alert: impl FnMut(QuotaAlert)) -> Infallible {
        self.follow_quota(|status| {
            if status.suspension.is_some() {
                if let Ok(Some(alert)) = suspension::take_alert(self.store()) {
                    on_alert(alert);
                }
                // That a pool is back would be no true news now.
                return;
            }
            let due = self.settings().and_then(|settings| {
                alerts::take(self.store(), status, settings.quota.threshold, &Clock::system())
            });
            for alert in due.into_iter().flatten() {
                on_alert(alert);
            }
        })
        .await
    }

    /// Polls for ever, and reports the status whenever it may have changed. Alerts are left to
    /// the tray.
    pub async fn follow_quota(&self, mut on_status: impl FnMut(&QuotaStatus)) -> Infallible {
        let changed = Arc::new(Notify::new());
        let signal = changed.clone();
        // Without a watch, changes show at the next tick.
        let _watch = self.watch_status(move || signal.notify_one());
        let report = async {
            loop {
                if let Ok(status) = self.quota() {
                    on_status(&status);
                }
                sleep(BETWEEN_LOOKS).await;
                let _ = timeout(TICK, changed.notified()).await;
            }
        };
        tokio::select! {
            never = self.refresh_on_schedule() => never,
            never = report => never,
        }
    }

    async fn refresh_on_schedule(&self) -> Infallible {
        let mut occasion = RefreshReason::Woke;
        let mut last: Result<()> = Ok(());
        loop {
            let outcome = self.refresh_quota(occasion).await;
            if let Err(problem) = &outcome
                && outcome != last
            {
                tracing::warn!("Could not refresh the quota: {problem}");
            }
            last = outcome;
            let before = Timestamp::now();
            sleep(TICK).await;
            occasion = RefreshReason::after_tick(Timestamp::now().duration_since(before));
        }
    }
}

#[cfg(test)]
mod tests {
    use perigee_antigravity::quota::answers;
    use perigee_base::{Folders, Store};
    use serde_json::json;
    use tokio::sync::mpsc;

    use super::*;

    #[tokio::test]
    async fn a_reading_from_another_process_gives_its_alert_once_across_restarts() {
        let own = tempfile::tempdir().unwrap();
        let folders = Folders::within(own.path(), own.path());
        let perigee = Perigee::with_store(Store::open(&folders).unwrap());
        let nowhere = own.path().join("install/none");
        let settings = format!("[antigravity]\npath = {nowhere:?}\nagy = {nowhere:?}");
        std::fs::write(folders.settings(), settings).unwrap();

        for (left, title) in [(0.1, "Gemini quota is low"), (0.9, "Gemini quota is back")] {
            let (polling, (sender, mut alerts)) = (perigee.clone(), mpsc::unbounded_channel());
            let poller =
                tokio::spawn(
                    async move { polling.poll_quota(|alert| drop(sender.send(alert))).await },
                );
            tokio::task::yield_now().await;
            let stdin = json!({ "quota": { "gemini-5h": { "remaining_fraction": left } } });
            let reading = answers::status_line(&stdin, Timestamp::now()).unwrap();
            perigee_quota::record_if_new(&folders, reading).unwrap();
            let alert = timeout(Duration::from_secs(90), alerts.recv()).await.unwrap().unwrap();
            assert_eq!(alert.title, title);
            poller.abort();
        }
    }
}
