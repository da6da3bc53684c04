//! The servers of today's products: `agy --hub`, which the IDE from 2.6 and Google's VS Code
//! extension start, and the app's, which from 2.34 keeps its CSRF token in a file.

use std::path::{Path, PathBuf};

use perigee_base::files;
use serde::Deserialize;

use super::Client;
use crate::agy::editors_folder;

/// What a server writes of itself in `hub_<port>.json`. It is not `Debug`, for its token's sake.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DaemonFile {
    pid: u32,
    csrf_token: String,
}

/// Whether these flags make `agy` an editor's server.
pub fn is_started_by(flags: &[String]) -> bool {
    flags.iter().any(|word| matches!(word.as_str(), "--hub" | "-hub" | "--hub=true" | "-hub=true"))
}

/// Where the editors keep the `agy` that they download.
pub fn editors_agy(home: &Path) -> PathBuf {
    editors_folder(home).join(format!("agy{}", std::env::consts::EXE_SUFFIX))
}

/// The token that process `pid` wrote down for one of its `ports`. Files outlive their servers, so
/// one that names another process is passed over.
pub fn token_in_file(home: &Path, pid: u32, ports: &[u16]) -> Option<String> {
    let folder = home.join(".gemini").join(Client::App.folder()).join("daemon");
    ports.iter().find_map(|port| {
        let text = files::read_text(&folder.join(format!("hub_{port}.json"))).ok()??;
        let file: DaemonFile = serde_json::from_str(&text).ok()?;
        (file.pid == pid && !file.csrf_token.is_empty()).then_some(file.csrf_token)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_file_counts_only_for_its_own_process_and_port() {
        let home = tempfile::tempdir().unwrap();
        let file = home.path().join(".gemini/antigravity/daemon/hub_4100.json");
        let token = |text: &str, pid, ports: &[u16]| {
            files::replace(&file, text.as_bytes()).unwrap();
            token_in_file(home.path(), pid, ports)
        };
        let written = r#"{"pid": 7, "httpPort": 4100, "csrfToken": "t"}"#;
        assert_eq!(token(written, 7, &[4099, 4100]).as_deref(), Some("t"));
        assert_eq!(token(&format!("\u{feff}{written}\r\n"), 7, &[4100]).as_deref(), Some("t"));
        assert_eq!(token(written, 8, &[4100]), None);
        assert_eq!(token(written, 7, &[4101]), None);
        assert_eq!(token(&written[..20], 7, &[4100]), None);
    }
}
