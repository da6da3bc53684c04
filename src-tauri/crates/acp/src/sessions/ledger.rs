//! Sessions in the store. One is live while the bridge that has it open holds its lock.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use perigee_base::{Folders, Lock, Result, Store};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Session;

/// A session that an editor has open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct BridgeSession {
    pub id: String,
    /// As it names itself.
    pub editor: Option<String>,
    pub dir: PathBuf,
    /// `None` before the first prompt.
    pub title: Option<String>,
    /// `None` for `agy`'s own choice.
    pub model: Option<String>,
    /// Its id in the history.
    pub conversation: Option<String>,
    /// A prompt awaits its answer.
    pub busy: bool,
    #[ts(type = "string")]
    pub updated_at: Timestamp,
}

#[derive(Serialize, Deserialize)]
struct Row {
    #[serde(flatten)]
    session: Session,
    editor: Option<String>,
    #[serde(default)]
    busy: bool,
}

pub(super) struct Ledger {
    store: Store,
    name: String,
    _lock: Lock,
}

/// The sessions that editors have open. The one that changed last comes first.
pub fn live(store: &Store) -> Result<Vec<BridgeSession>> {
    let sql = "SELECT id, session, bridge, updated_at FROM bridge_sessions WHERE bridge NOT NULL";
    let rows: Vec<(String, String, String, String)> =
        store.read(|db| db.prepare(sql)?.query_map([], |row| row.try_into())?.collect())?;
    let held = rows.into_iter().filter(|row| Lock::is_held(store.folders(), &row.2));
    let shown = held.filter_map(|(id, json, _, updated_at)| {
        let Row { session, editor, busy } = serde_json::from_str(&json).ok()?;
        Some(BridgeSession {
            id,
            editor,
            dir: session.cwd.unwrap_or_default(),
            title: session.title,
            model: session.model_id,
            conversation: session.conversation_id,
            busy,
            updated_at: updated_at.parse().ok()?,
        })
    });
    let mut all: Vec<_> = shown.collect();
    all.sort_by_key(|session| std::cmp::Reverse(session.updated_at));
    Ok(all)
}

impl Ledger {
    /// Takes the first free lock, so that there are no more of them than bridges at one time.
    pub fn open(folders: &Folders) -> Result<Self> {
        let store = Store::open(folders)?;
        let mut number = 0;
        loop {
            number += 1;
            let name = format!("bridge-{number}");
            if !Lock::is_held(folders, &name)
                && let Some(_lock) = Lock::take(folders, &name)?
            {
                let ledger = Self { store, name, _lock };
                // Its last holder may have been killed.
                ledger.close(None);
                return Ok(ledger);
            }
        }
    }

    pub fn all(&self) -> BTreeMap<String, Session> {
        let sql = "SELECT id, session FROM bridge_sessions";
        let rows: Result<Vec<(String, String)>> =
            self.store.read(|db| db.prepare(sql)?.query_map([], |row| row.try_into())?.collect());
        let rows = rows.inspect_err(|problem| tracing::warn!("{problem}")).unwrap_or_default();
        let parse = |(id, json): (_, String)| Some((id, serde_json::from_str(&json).ok()?));
        rows.into_iter().filter_map(parse).collect()
    }

    pub fn put(&self, id: &str, session: &Session, editor: Option<&String>) -> Result<()> {
        let busy = session.prompts > 0;
        let row = Row { session: session.clone(), editor: editor.cloned(), busy };
        let json = serde_json::to_string(&row).unwrap_or_default();
        let values = (id, json, &self.name, Timestamp::now().to_string());
        self.store
            .write(|db| db.execute("REPLACE INTO bridge_sessions VALUES (?, ?, ?, ?)", values))?;
        Ok(())
    }

    /// Marks one session as closed, or all of this bridge.
    pub fn close(&self, id: Option<&str>) {
        let sql =
            "UPDATE bridge_sessions SET bridge = NULL WHERE bridge = ? AND id = ifnull(?, id)";
        if let Err(problem) = self.store.write(|db| db.execute(sql, (&self.name, id))) {
            tracing::warn!("{problem}");
        }
    }
}
