//! What all parts of a bridge share: its options, the editor and the sessions.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use perigee_antigravity::conversation::{Follower, Location};
use perigee_base::Folders;
use perigee_base::process::Changes;
use tokio::sync::watch;

use super::account_notes::AccountNotes;
use super::faults::unknown_session;
use super::host::Host;
use super::services::BridgeServices;
use crate::rpc::{Answer, Peer};
use crate::sessions::{Session, Sessions};

/// How a bridge is set up.
pub struct Options {
    pub folders: Folders,
    pub skip_narration: bool,
    /// For `agy`.
    pub env: Changes,
    pub services: Arc<dyn BridgeServices>,
}

/// What all parts of a bridge share.
pub struct Bridge {
    pub options: Options,
    pub host: Arc<Host>,
    pub sessions: Sessions,
    pub cancels: Mutex<HashMap<String, watch::Sender<()>>>,
    pub is_suspended: AtomicBool,
    pub was_ever_suspended: AtomicBool,
    pub account_notes: AccountNotes,
}

impl Bridge {
    pub fn new(options: Options, editor: Peer) -> Self {
        Self {
            sessions: Sessions::new(&options.folders),
            options,
            host: Arc::new(Host::new(editor)),
            cancels: Mutex::default(),
            is_suspended: AtomicBool::new(false),
            was_ever_suspended: AtomicBool::new(false),
            account_notes: AccountNotes::default(),
        }
    }

    /// The session of this id. Opens one that was stored, as `agy-acp` does for a prompt with no
    /// load before it.
    pub async fn session(&self, id: &str) -> Answer<Session> {
        let session = self.sessions.find(id).await.ok_or_else(|| unknown_session(id))?;
        if self.sessions.get(id).is_none() {
            self.sessions.open(id, session.clone());
        }
        Ok(session)
    }

    /// Notes that the editor has seen the whole conversation. agy-acp would show all after
    /// `last_step_idx` again.
    pub fn note_seen(&self, id: &str) {
        let conversation = self.sessions.get(id).and_then(|it| it.conversation_id);
        let file = conversation.and_then(|it| Location::of_id(&self.options.folders.home, &it));
        if let Some(Ok(follower)) = file.map(|it| Follower::from_now(&it.path)) {
            self.change(id, |session| session.last_step_idx = follower.last_index());
        }
    }

    /// Changes an open session, and saves it if that made a difference.
    pub fn change(&self, id: &str, change: impl FnOnce(&mut Session)) {
        if self.sessions.change(id, change) {
            drop(self.sessions.save(id));
        }
    }
}
