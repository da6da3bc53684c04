//! The sessions that editors open through the bridge.
//!
//! Each is kept twice. agy-acp's file has the last word, since agy-acp may have carried the session
//! on. The store has what agy-acp drops when it writes, and says which sessions are open. Either
//! one is enough for the bridge to work.

mod ledger;
mod original;
mod session;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock};

use ledger::Ledger;
pub use ledger::{BridgeSession, live};
use original::SessionsFile;
pub use original::folder as original_folder;
use perigee_base::{Folders, locked};
pub use session::Session;

/// The open and the saved sessions. Cheap to clone. Nothing is opened before it is needed.
#[derive(Clone)]
pub struct Sessions(Arc<Shared>);

struct Shared {
    folders: Folders,
    file: SessionsFile,
    ledger: OnceLock<Option<Ledger>>,
    editor: OnceLock<String>,
    open: Mutex<HashMap<String, Session>>,
    unsaved: Mutex<HashSet<String>>,
    /// Saves wait here, and not each in a thread, while the store is locked.
    queue: tokio::sync::Mutex<()>,
    /// Held from taking a session's state until it is written, so that the latest is written last.
    saving: Mutex<()>,
}

impl Sessions {
    pub fn new(folders: &Folders) -> Self {
        Self(Arc::new(Shared {
            folders: folders.clone(),
            file: SessionsFile::new(&folders.home),
            ledger: OnceLock::new(),
            editor: OnceLock::new(),
            open: Mutex::default(),
            unsaved: Mutex::default(),
            queue: tokio::sync::Mutex::default(),
            saving: Mutex::default(),
        }))
    }

    pub fn set_editor(&self, name: &str) {
        let _ = self.0.editor.set(name.to_owned());
    }

    /// A session that is open here.
    pub fn get(&self, id: &str) -> Option<Session> {
        locked(&self.0.open).get(id).cloned()
    }

    pub fn open_ids(&self) -> Vec<String> {
        locked(&self.0.open).keys().cloned().collect()
    }

    /// A session, open or not.
    pub async fn find(&self, id: &str) -> Option<Session> {
        match self.get(id) {
            None => self.all().await.remove(id),
            open => open,
        }
    }

    pub async fn all(&self) -> BTreeMap<String, Session> {
        let shared = self.0.clone();
        let mut all = tokio::task::spawn_blocking(move || shared.saved()).await.unwrap_or_default();
        all.extend(locked(&self.0.open).clone());
        all
    }

    pub fn open(&self, id: &str, session: Session) {
        locked(&self.0.open).insert(id.to_owned(), session);
    }

    /// Changes an open session in memory. Returns whether it is different now.
    pub fn change(&self, id: &str, change: impl FnOnce(&mut Session)) -> bool {
        locked(&self.0.open).get_mut(id).is_some_and(|session| {
            let before = session.clone();
            change(session);
            *session != before
        })
    }

    /// Saves a session. Begins at once, and goes on if nobody waits. A failure is logged: the
    /// session works on.
    pub fn save(&self, id: &str) -> impl Future<Output = ()> + use<> {
        let (shared, id) = (self.0.clone(), id.to_owned());
        locked(&shared.unsaved).insert(id.clone());
        let saving = tokio::spawn(async move {
            let (_place, shared) = (shared.queue.lock().await, shared.clone());
            tokio::task::spawn_blocking(move || shared.save(&id)).await
        });
        async { drop(saving.await) }
    }

    pub async fn close(&self, id: &str) {
        self.save(id).await;
        locked(&self.0.open).remove(id);
        let (shared, id) = (self.0.clone(), id.to_owned());
        let closing = move || {
            if let Some(ledger) = shared.ledger() {
                ledger.close(Some(&id));
            }
        };
        let _ = tokio::task::spawn_blocking(closing).await;
    }

    /// For the end of the process: finishes every save.
    pub fn close_all(&self) {
        let unsaved = locked(&self.0.unsaved).clone();
        for id in &unsaved {
            self.0.save(id);
        }
        let _turn = locked(&self.0.saving);
        locked(&self.0.open).clear();
        if let Some(Some(ledger)) = self.0.ledger.get() {
            ledger.close(None);
        }
    }
}

impl Shared {
    fn ledger(&self) -> Option<&Ledger> {
        let warn = |problem: &_| tracing::warn!("The app will not list this bridge: {problem}");
        self.ledger.get_or_init(|| Ledger::open(&self.folders).inspect_err(warn).ok()).as_ref()
    }

    fn saved(&self) -> BTreeMap<String, Session> {
        let mut all = self.ledger().map(Ledger::all).unwrap_or_default();
        let read = self.file.read().inspect_err(|problem| tracing::warn!("{problem}"));
        for (id, session) in read.unwrap_or_default() {
            let ours = all.remove(&id).unwrap_or_default();
            all.insert(id, session.or(ours));
        }
        all
    }

    fn save(&self, id: &str) {
        let _turn = locked(&self.saving);
        if !locked(&self.unsaved).remove(id) {
            return;
        }
        let Some(session) = locked(&self.open).get(id).cloned() else {
            return;
        };
        let stored = self.ledger().map(|ledger| ledger.put(id, &session, self.editor.get()));
        let written = self.file.write(id, &session);
        for problem in [stored.and_then(Result::err), written.err()].into_iter().flatten() {
            tracing::warn!("A session was not saved: {problem}");
        }
    }
}
