//! `conversation_summaries.db`: a product's own list, which has the titles that it shows.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::model::given;
use super::snapshot::Database;
use super::{Stamp, Unreadable, database, folders, uri};
use crate::quota::Client;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Listing {
    pub title: Option<String>,
    /// What the product shows when there is no title.
    pub preview: Option<String>,
    pub workspace: Option<String>,
    pub parent: Option<String>,
}

fn path(home: &Path, client: Client) -> PathBuf {
    folders::data_folder(home, client).join("conversation_summaries.db")
}

/// `None` if the product keeps no catalog.
pub fn catalog_stamp(home: &Path, client: Client) -> Option<Stamp> {
    Stamp::of(&path(home, client)).ok()
}

/// By the conversations' ids. An error comes with the file's path.
pub fn catalog(
    home: &Path,
    client: Client,
) -> Result<HashMap<String, Listing>, (PathBuf, Unreadable)> {
    let path = path(home, client);
    if !path.exists() {
        return Ok(HashMap::new());
    }
    let read = Database::new(&path).read(|db| {
        // Versions differ in their columns.
        let mut rows = database::prepare(db, "SELECT * FROM conversation_summaries")?;
        let columns =
            ["conversation_id", "title", "preview", "workspace_uris", "parent_conversation_id"]
                .map(|name| rows.column_index(name).ok());
        let listings = rows.query_map([], |row| {
            let [id, title, preview, workspaces, parent] =
                columns.map(|column| given(row.get(column?).ok()?));
            let workspaces =
                workspaces.and_then(|json| serde_json::from_str::<Vec<String>>(&json).ok());
            let workspace = workspaces.and_then(|all| given(uri::path(all.first()?)));
            Ok((id.unwrap_or_default(), Listing { title, preview, workspace, parent }))
        })?;
        Ok(listings.collect::<Result<_, _>>()?)
    });
    match read {
        Err(Unreadable::Empty) => Ok(HashMap::new()),
        read => read.map_err(|why| (path, why)),
    }
}
