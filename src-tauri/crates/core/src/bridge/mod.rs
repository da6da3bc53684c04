//! The ACP bridge, joined to the quota, the loop and the recorder.

mod run;

use std::sync::{Arc, OnceLock};

use futures::future::BoxFuture;
use jiff::Timestamp;
use perigee_acp::bridge::{Chat, Extras, LowQuota, Options, serve};
pub use perigee_acp::sessions::BridgeSession;
use perigee_antigravity::quota::Client;
use perigee_base::logs;
use perigee_base::markdown::inline;
use perigee_quota::Current;

use crate::quota::{Occasion, QuotaAccount};
use crate::traces::RecordRequest;
use crate::traces::recording::{Tracing, adopt_login_variables};
use crate::{Folders, Perigee, Result};

#[derive(Clone, Copy, Debug)]
pub struct BridgeRequest {
    pub skip_narration: bool,
    pub trace: bool,
}

/// Serves the editor on stdin and stdout until it has gone, or `until` comes. A damaged store or a
/// failed recorder does not stop it.
pub async fn serve_editor(
    request: BridgeRequest,
    viewer: &'static str,
    tell: fn(&str),
    until: impl Future<Output = ()>,
) -> Result<()> {
    let folders = Folders::find()?;
    if folders.create().is_ok() {
        logs::start(&folders);
    }
    let mut tracing = None;
    if request.trace {
        let recording = RecordRequest { background: true, ..RecordRequest::default() };
        adopt_login_variables(&recording).await;
        tracing = Some(Tracing::start(&folders, &recording, viewer, tell)?);
    }
    let options = Options {
        folders,
        skip_narration: request.skip_narration,
        env: tracing.as_ref().map(Tracing::changes).unwrap_or_default(),
        extras: Arc::new(Joined { perigee: OnceLock::new(), trace: request.trace }),
    };
    tokio::select! {
        () = serve(options, tokio::io::stdin(), tokio::io::stdout()) => {}
        () = until => {}
    }
    tracing.map(Tracing::finish);
    Ok(())
}

impl Perigee {
    /// Those that an editor has open. The one that changed last comes first.
    pub fn bridge_sessions(&self) -> Result<Vec<BridgeSession>> {
        perigee_acp::sessions::live(self.store())
    }

    /// The account that `agy` is signed in to, or else the only one that is known.
    fn agys_account(&self) -> Result<Option<QuotaAccount>> {
        let current = Current::stored(self.store())?;
        let key = current.of(Some(Client::Cli)).map(perigee_quota::current::key);
        Ok(self.quota()?.accounts.into_iter().find(|account| Some(&*account.key) == key))
    }
}

struct Joined {
    /// Opened when it is first needed.
    perigee: OnceLock<Perigee>,
    trace: bool,
}

impl Joined {
    fn perigee(&self) -> Result<&Perigee> {
        match self.perigee.get() {
            Some(perigee) => Ok(perigee),
            None => Perigee::open().map(|opened| self.perigee.get_or_init(|| opened)),
        }
    }
}

impl Extras for Joined {
    fn quota(&self) -> BoxFuture<'_, Result<String>> {
        Box::pin(async {
            let perigee = self.perigee()?;
            perigee.refresh_quota(Occasion::Shown).await?;
            let Some(account) = perigee.agys_account()? else {
                return perigee
                    .quota()?
                    .problem
                    .map_or(Ok("agy's quota is not known.".into()), Err);
            };
            let windows = account.pools.iter().flat_map(|pool| &pool.windows);
            let rows =
                windows.map(|it| format!("- **{}:** {}\n", inline(&it.name), inline(&it.summary)));
            let age =
                perigee_quota::words::duration(Timestamp::now().duration_since(account.read_at));
            Ok(format!("{}\nRead {age} ago.\n", rows.collect::<String>()))
        })
    }

    fn low_quota(&self, model: Option<&str>) -> Option<LowQuota> {
        let perigee = self.perigee().ok()?;
        let (threshold, account) =
            (perigee.settings().ok()?.quota.threshold, perigee.agys_account().ok()??);
        let current = Current::stored(perigee.store()).ok()?;
        let own = model.and_then(|model| current.of(Some(Client::Cli))?.pool_of(model));
        let pools = account.pools.iter().filter(|pool| own.is_none_or(|own| own.id == pool.id));
        let windows =
            pools.flat_map(|pool| &pool.windows).filter(|it| !it.reset_passed && !it.disabled);
        let (left, window) = windows
            .filter_map(|it| Some((it.remaining?, it)))
            .min_by(|a, b| a.0.total_cmp(&b.0))?;
        // Once more each time that what is left has halved.
        let stage = (threshold / (left * 100.0).max(1.0)).log2().floor();
        (left * 100.0 <= threshold).then(|| LowQuota {
            key: format!("{} {stage}", window.id),
            title: "Quota is running low.".into(),
            detail: format!("{}.", window.sentence),
        })
    }

    fn refresh_quota(&self) {
        if let Ok(perigee) = self.perigee().cloned() {
            tokio::spawn(async move { perigee.refresh_quota(Occasion::Hook).await });
        }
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

    fn run_loop<'a>(&'a self, task: &'a str, chat: &'a Chat) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move { run::from_editor(self.perigee()?, task, chat, self.trace).await })
    }
}
