//! What the bridge gets of the quota, the account's standing and the loop.

use std::sync::{Arc, OnceLock};

use futures::future::BoxFuture;
use jiff::Timestamp;
use perigee_acp::bridge::{BridgeServices, Chat, LowQuota};
use perigee_antigravity::quota::Client;
use perigee_base::markdown::inline;
use perigee_quota::LatestReadings;

use super::blocking_pool::on_blocking_pool;
use super::run;
use crate::quota::{QuotaAccount, RefreshReason};
use crate::{Perigee, Result};

#[derive(Clone)]
pub struct PerigeeServices {
    /// Opened when it is first needed.
    perigee: Arc<OnceLock<Perigee>>,
    trace: bool,
}

impl PerigeeServices {
    pub fn new(trace: bool) -> Self {
        Self { perigee: Arc::default(), trace }
    }

    fn perigee(&self) -> Result<&Perigee> {
        match self.perigee.get() {
            Some(perigee) => Ok(perigee),
            None => Perigee::open().map(|opened| self.perigee.get_or_init(|| opened)),
        }
    }
}

impl BridgeServices for PerigeeServices {
    fn quota(&self) -> BoxFuture<'_, Result<String>> {
        let services = self.clone();
        Box::pin(on_blocking_pool(async move { quota_as_markdown(services.perigee()?).await }))
    }

    fn low_quota(&self, model: Option<String>) -> BoxFuture<'_, Option<LowQuota>> {
        let services = self.clone();
        let reading = async move { low_quota(services.perigee().ok()?, model.as_deref()) };
        Box::pin(on_blocking_pool(reading))
    }

    fn refresh_quota(&self) {
        let services = self.clone();
        let refreshing =
            async move { services.perigee()?.refresh_quota(RefreshReason::Hook).await };
        tokio::spawn(on_blocking_pool(refreshing));
    }

    fn note_suspension(&self) {
        if let Ok(perigee) = self.perigee() {
            perigee.note_suspension();
        }
    }

    fn note_answered_turn(&self) {
        if let Ok(perigee) = self.perigee() {
            perigee.note_answered_turn(Client::Cli);
        }
    }

    fn run_loop(&self, task: String, chat: Chat) -> BoxFuture<'_, Result<()>> {
        let services = self.clone();
        Box::pin(on_blocking_pool(async move {
            run::from_editor(services.perigee()?, &task, &chat, services.trace).await
        }))
    }
}

async fn quota_as_markdown(perigee: &Perigee) -> Result<String> {
    perigee.refresh_quota(RefreshReason::Shown).await?;
    let Some(account) = agys_account(perigee)? else {
        return perigee.quota()?.problem.map_or(Ok("agy's quota is not known.".into()), Err);
    };
    let windows = account.pools.iter().flat_map(|pool| &pool.windows);
    let rows = windows.map(|it| format!("- **{}:** {}\n", inline(&it.name), inline(&it.summary)));
    let age = perigee_quota::words::duration(Timestamp::now().duration_since(account.read_at));
    Ok(format!("{}\nRead {age} ago.\n", rows.collect::<String>()))
}

fn low_quota(perigee: &Perigee, model: Option<&str>) -> Option<LowQuota> {
    let (threshold, account) =
        (perigee.settings().ok()?.quota.threshold, agys_account(perigee).ok()??);
    let current = LatestReadings::stored(perigee.store()).ok()?;
    let own = model.and_then(|model| current.of(Some(Client::Cli))?.pool_of(model));
    let pools = account.pools.iter().filter(|pool| own.is_none_or(|own| own.id == pool.id));
    let windows =
        pools.flat_map(|pool| &pool.windows).filter(|it| !it.reset_passed && !it.disabled);
    let (left, window) =
        windows.filter_map(|it| Some((it.remaining?, it))).min_by(|a, b| a.0.total_cmp(&b.0))?;
    // Once more each time that what is left has halved.
    let stage = (threshold / (left * 100.0).max(1.0)).log2().floor();
    (left * 100.0 <= threshold).then(|| LowQuota {
        key: format!("{} {stage}", window.id),
        title: "Quota is running low.".into(),
        detail: format!("{}.", window.sentence),
    })
}

/// The account that `agy` is signed in to, or else the only one that is known.
fn agys_account(perigee: &Perigee) -> Result<Option<QuotaAccount>> {
    let current = LatestReadings::stored(perigee.store())?;
    let key = current.of(Some(Client::Cli)).map(perigee_quota::current::key);
    Ok(perigee.quota()?.accounts.into_iter().find(|account| Some(&*account.key) == key))
}
