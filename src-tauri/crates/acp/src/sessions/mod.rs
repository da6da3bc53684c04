//! The sessions that editors open through the bridge.
//!
//! Each is kept twice. agy-acp's file has the last word, since agy-acp may have carried the session
//! on. The store has what agy-acp drops when it writes, and says which sessions are open. Either
//! one is enough for the bridge to work.

mod ledger;
mod original;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use jiff::Timestamp;
use ledger::Ledger;
pub use ledger::{BridgeSession, live};
use original::SessionsFile;
pub use original::folder as original_folder;
use perigee_base::{Code, Folders, Problem};
use serde::{Deserialize, Serialize};

use crate::{items, locked, text};

/// The names are those in agy-acp's file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub conversation_id: Option<String>,
    /// The last step of the conversation that the editor has seen.
    pub last_step_idx: i64,
    /// An id or a label from `agy models`, or a whole line of it.
    pub model_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
    pub additional_directories: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<Timestamp>,
    /// How many prompts await their answer.
    #[serde(skip)]
    pub prompts: usize,
}

impl Default for Session {
    fn default() -> Self {
        Self {
            conversation_id: None,
            last_step_idx: -1,
            model_id: None,
            cwd: None,
            additional_directories: Vec::new(),
            mode_id: None,
            title: None,
            updated_at: None,
            prompts: 0,
        }
    }
}

impl Session {
    /// agy-acp worked in the folder in which it was started, and at first did not note it.
    pub fn dir(&self) -> PathBuf {
        self.cwd.clone().or_else(|| std::env::current_dir().ok()).unwrap_or_default()
    }

    /// Takes its folders from the editor's request.
    pub(crate) fn place(&mut self, params: &serde_json::Value) -> Result<(), Problem> {
        let cwd = PathBuf::from(text(&params["cwd"]));
        if !cwd.is_absolute() || !cwd.is_dir() {
            let message =
                format!("`cwd` is \"{}\", which is no folder's full path.", cwd.display());
            return Err(Problem::new(
                Code::FolderNotFound,
                message,
                "Open a folder in the editor.",
            ));
        }
        self.cwd = Some(cwd);
        let more = items(&params["additionalDirectories"]).iter().map(|it| PathBuf::from(text(it)));
        self.additional_directories = more.filter(|folder| folder.is_absolute()).collect();
        Ok(())
    }

    fn or(self, other: Self) -> Self {
        let has_folders = self.cwd.is_some();
        Self {
            cwd: self.cwd.or(other.cwd),
            additional_directories: match has_folders {
                true => self.additional_directories,
                false => other.additional_directories,
            },
            mode_id: self.mode_id.or(other.mode_id),
            title: self.title.or(other.title),
            updated_at: self.updated_at.or(other.updated_at),
            ..self
        }
    }
}

/// Cheap to clone. Nothing is opened before it is needed.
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

    /// Only one that is open here.
    pub fn get(&self, id: &str) -> Option<Session> {
        locked(&self.0.open).get(id).cloned()
    }

    pub fn open_ids(&self) -> Vec<String> {
        locked(&self.0.open).keys().cloned().collect()
    }

    /// Open or not.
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

    /// Begins at once, and goes on if nobody waits. A failure is logged: the session works on.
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
        let closing = move || shared.ledger().iter().for_each(|ledger| ledger.close(Some(&id)));
        let _ = tokio::task::spawn_blocking(closing).await;
    }

    /// For the end of the process: finishes every save.
    pub fn close_all(&self) {
        let unsaved = locked(&self.0.unsaved).clone();
        unsaved.iter().for_each(|id| self.0.save(id));
        let _turn = locked(&self.0.saving);
        locked(&self.0.open).clear();
        self.0.ledger.get().into_iter().flatten().for_each(|ledger| ledger.close(None));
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
        let is_unsaved = locked(&self.unsaved).remove(id);
        let Some(session) = locked(&self.open).get(id).filter(|_| is_unsaved).cloned() else {
            return;
        };
        let stored = self.ledger().map(|ledger| ledger.put(id, &session, self.editor.get()));
        let written = self.file.write(id, &session);
        for problem in [stored.and_then(Result::err), written.err()].into_iter().flatten() {
            tracing::warn!("A session was not saved: {problem}");
        }
    }
}
