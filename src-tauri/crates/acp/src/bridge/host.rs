//! The editor, and what the bridge itself tells it.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use perigee_base::locked;
use serde_json::{Value, json};

use crate::rpc::Peer;

pub struct Host {
    pub peer: Peer,
    shows_notices: AtomicBool,
    warned: Mutex<HashSet<(String, String)>>,
    early: Mutex<Option<Early>>,
}

/// The updates of a new session, whose id the editor does not have yet.
struct Early {
    known: Vec<String>,
    updates: Vec<Value>,
}

impl Host {
    pub fn new(peer: Peer) -> Self {
        let (shows_notices, warned, early) = Default::default();
        Self { peer, shows_notices, warned, early }
    }

    pub fn meet(&self, hello: &Value) {
        let shows = hello["clientCapabilities"]["session"]["notices"].is_object();
        self.shows_notices.store(shows, Ordering::Relaxed);
    }

    pub fn update(&self, session: &str, update: Value) {
        self.pass_update(json!({"sessionId": session, "update": update}));
    }

    pub fn pass_update(&self, params: Value) {
        match &mut *locked(&self.early) {
            Some(early) if !early.known.iter().any(|id| params["sessionId"] == **id) => {
                early.updates.push(params)
            }
            _ => self.peer.notify("session/update", params),
        }
    }

    /// Holds back the updates of all but the `known` sessions.
    pub fn hold(&self, known: Vec<String>) {
        *locked(&self.early) = Some(Early { known, updates: Vec::new() });
    }

    /// Sends the updates that were held back. Leaves out models and modes, of which the answer to
    /// `session/new` has had the last word.
    pub fn release(&self) {
        let mut early = locked(&self.early);
        for params in early.take().into_iter().flat_map(|it| it.updates) {
            let kind = &params["update"]["sessionUpdate"];
            if kind != "config_option_update" && kind != "current_mode_update" {
                self.peer.notify("session/update", params);
            }
        }
    }

    pub fn chunk(&self, session: &str, kind: &str, text: &str) {
        if !text.is_empty() {
            self.update(
                session,
                json!({"sessionUpdate": kind, "content": {"type": "text", "text": text}}),
            );
        }
    }

    pub fn say(&self, session: &str, markdown: &str) {
        self.chunk(session, "agent_message_chunk", markdown);
    }

    /// Shows a warning. As a notice, or for an editor that has none, as a block that cannot pass
    /// for the model's.
    pub fn warn(&self, session: &str, title: &str, detail: &str) {
        if self.shows_notices.load(Ordering::Relaxed) {
            let notice = json!({"sessionUpdate": "notice", "severity": "warning", "title": title, "description": detail});
            self.update(session, notice);
        } else {
            let text = perigee_base::markdown::inline(format!("{title} {detail}").trim());
            self.say(session, &format!("\n\n> **Perigee:** {text}\n\n"));
        }
    }

    pub fn warn_once(&self, session: &str, key: &str, title: &str, detail: &str) {
        if locked(&self.warned).insert((session.into(), key.into())) {
            self.warn(session, title, detail);
        }
    }
}
