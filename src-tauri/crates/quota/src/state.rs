//! Small values that Perigee's processes share through the store.

use rusqlite::{OptionalExtension, Transaction};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// All of these can be found out again, so one that is missing or unreadable starts afresh.
pub trait State: Default + Serialize + DeserializeOwned {
    const NAME: &str;

    fn get(db: &Transaction) -> rusqlite::Result<Self> {
        let query = "SELECT value FROM quota_state WHERE name = ?";
        let json: Option<String> =
            db.query_row(query, [Self::NAME], |row| row.get(0)).optional()?;
        Ok(json.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default())
    }

    fn put(&self, db: &Transaction) -> rusqlite::Result<()> {
        let json = serde_json::to_string(self)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
        db.execute("REPLACE INTO quota_state VALUES (?, ?)", (Self::NAME, json)).map(drop)
    }
}
