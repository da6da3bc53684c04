//! How a running command speaks to the user.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;
use tokio::sync::watch;

use super::host::Host;

/// The editor's side of a command.
pub struct Chat {
    pub(super) host: Arc<Host>,
    pub(super) session: String,
    /// Its sender is dropped by a cancel.
    pub(super) cancel: watch::Receiver<()>,
    pub dir: PathBuf,
    pub model: Option<String>,
}

impl Chat {
    pub fn say(&self, markdown: &str) {
        self.host.say(&self.session, markdown);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.has_changed().is_err()
    }

    /// Asks the user for a permission. `then` hears whether the user allows it, if they answer.
    pub fn ask(&self, id: &str, title: &str, then: impl FnOnce(bool) + Send + 'static) {
        let option = |id, name| json!({"optionId": id, "name": name, "kind": id});
        let params = json!({
            "sessionId": self.session,
            "toolCall": {"toolCallId": id, "title": title, "status": "pending"},
            "options": [option("allow_once", "Allow"), option("reject_once", "Refuse")],
        });
        self.host.peer.request("session/request_permission", params, |answer| {
            if let Some(chosen) = answer.unwrap_or_default()["outcome"]["optionId"].as_str() {
                then(chosen == "allow_once");
            }
        });
    }
}
