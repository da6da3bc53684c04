//! Signs on disk that a client has been used, or is at work.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Client;

pub fn was_ever_used(home: &Path) -> bool {
    Client::ALL.into_iter().any(|client| folder(home, client).is_dir())
}

/// Whether one of the client's conversations was written `within` the last while.
pub fn is_at_work(home: &Path, client: Client, within: Duration) -> bool {
    let now = SystemTime::now();
    let is_recent = |written| now.duration_since(written).unwrap_or_else(|e| e.duration()) < within;
    let files = fs::read_dir(folder(home, client).join("conversations")).into_iter().flatten();
    files.filter_map(|file| file.ok()?.metadata().ok()?.modified().ok()).any(is_recent)
}

fn folder(home: &Path, client: Client) -> PathBuf {
    home.join(".gemini").join(client.folder())
}
