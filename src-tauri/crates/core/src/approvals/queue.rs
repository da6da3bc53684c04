//! Carries out auto-accept's moves in one window, logs them, and brings back a person's answer.

use perigee_antigravity::panel::{Panel, PanelSnapshot};
use perigee_base::Store;
use perigee_ralph::approval::log::{self, Origin};
use perigee_ralph::approval::{ApprovalEffects, PendingApproval, Reply, Ruling};

use crate::Result;
use crate::approvals::ApprovalState;
use crate::runs::excerpt;

pub struct ApprovalQueue {
    store: Store,
    origin: Origin,
    /// The row and key of the matter that is before a person.
    open: Option<(i64, String)>,
}

impl ApprovalQueue {
    /// The caller must be the one in charge of the window, or of the run.
    pub fn new(store: &Store, origin: Origin) -> Result<Self> {
        log::withdraw_leftovers(store, &origin)?;
        Ok(Self { store: store.clone(), origin, open: None })
    }

    pub fn reply(&mut self) -> Result<Option<Reply>> {
        let Some((id, key)) = &self.open else { return Ok(None) };
        let allow = match log::get(&self.store, *id)?.map(|approval| approval.state) {
            Some(ApprovalState::Allowed) => true,
            Some(ApprovalState::Denied) => false,
            Some(ApprovalState::Pending) => return Ok(None),
            // Another process took it for a leftover. If it still stands, it is asked anew.
            Some(ApprovalState::Gone) | None => {
                self.open = None;
                return Ok(None);
            }
        };
        Ok(Some(Reply { key: key.clone(), allow }))
    }

    /// Puts `ask` before a person, in place of any other.
    pub fn show(&mut self, ask: Option<&PendingApproval>) -> Result<()> {
        let key = ask.map(|ask| &ask.about.key);
        if let Some((id, _)) = self.open.take_if(|(_, open)| Some(&*open) != key) {
            log::withdraw(&self.store, id)?;
        }
        if let (None, Some(ask)) = (&self.open, ask) {
            self.open = Some((log::ask(&self.store, &self.origin, ask)?, ask.about.key.clone()));
            self.tell("Asked a person about", &ask.about.subject, &ask.about.reason);
        }
        Ok(())
    }

    /// Returns the ruling if it took effect.
    pub async fn carry_out(
        &mut self,
        approval: ApprovalEffects,
        panel: &mut Panel,
        seen: &PanelSnapshot,
    ) -> Result<Option<Ruling>> {
        self.show(approval.ask.as_ref())?;
        let ruling = click_for_ruling(&approval, panel, seen).await;
        if let Some(ruling) = ruling {
            self.record(ruling)?;
        }
        Ok(ruling.cloned())
    }

    pub fn record(&mut self, ruling: &Ruling) -> Result<()> {
        let is_open = self.is_open(ruling);
        match self.open.take_if(|_| is_open) {
            Some((id, _)) => log::settle(&self.store, id, ruling.allow, ruling.by)?,
            None => log::decided(&self.store, &self.origin, &ruling.about, ruling.allow)?,
        }
        let verb = if ruling.allow { "allowed" } else { "refused" };
        self.tell(&format!("{:?} {verb}", ruling.by), &ruling.about.subject, &ruling.about.reason);
        Ok(())
    }

    fn is_open(&self, ruling: &Ruling) -> bool {
        self.open.as_ref().is_some_and(|(_, key)| *key == ruling.about.key)
    }

    fn tell(&self, what: &str, subject: &str, reason: &str) {
        let clean = |text| excerpt(text, 500);
        tracing::info!(
            "{what} {:?} in {:?}: {}",
            clean(subject),
            self.origin.window,
            clean(reason)
        );
    }
}

/// Makes the click that the ruling in `approval` needs, if any. Returns the ruling if it took effect.
pub async fn click_for_ruling<'a>(
    approval: &'a ApprovalEffects,
    panel: &mut Panel,
    seen: &PanelSnapshot,
) -> Option<&'a Ruling> {
    let ruling = approval.ruling.as_ref()?;
    let Some(action) = &ruling.action else { return Some(ruling) };
    let was_asked = approval.ask.as_ref().is_some_and(|ask| ask.about.key == ruling.about.key);
    // If the connection drops, the click may have landed. The log errs on saying so.
    let took_effect = panel.act(seen, action).await.unwrap_or(!was_asked);
    took_effect.then_some(ruling)
}

impl Drop for ApprovalQueue {
    fn drop(&mut self) {
        let _ = self.show(None);
    }
}
