//! `/quota` and `/loop`, which the bridge answers with no model call of its own.

use std::path::PathBuf;

use futures::future::BoxFuture;
use perigee_base::{Folders, Result};
use serde_json::{Value, json};

use super::{Turn, content, stop};
use crate::rpc::{Answer, fault};
use crate::sessions::Session;
use crate::{items, text};

/// What the bridge needs of Perigee's other jobs.
pub trait Extras: Send + Sync {
    /// As Markdown.
    fn quota(&self) -> BoxFuture<'_, Result<String>>;
    /// From the latest reading, at once.
    fn low_quota(&self, model: Option<&str>) -> Option<LowQuota>;
    /// In the background, if the reading is stale.
    fn refresh_quota(&self);
    /// Remembers that Google has suspended the account.
    fn note_suspension(&self);
    /// Remembers that the model has answered, so the account is not suspended.
    fn note_answered_turn(&self);
    /// Starts a run, and tells of it until it ends.
    fn run_loop<'a>(&'a self, task: &'a str, chat: &'a Chat) -> BoxFuture<'a, Result<()>>;
}

pub struct LowQuota {
    /// A session is told once for each.
    pub key: String,
    pub title: String,
    pub detail: String,
}

/// The editor's side of a command.
pub struct Chat {
    turn: Turn,
    pub dir: PathBuf,
    pub model: Option<String>,
}

impl Chat {
    pub fn say(&self, markdown: &str) {
        self.turn.bridge.host.say(&self.turn.session, markdown);
    }

    pub fn is_cancelled(&self) -> bool {
        self.turn.is_cancelled()
    }

    /// `then` hears whether the user allows it, if they answer.
    pub fn ask(&self, id: &str, title: &str, then: impl FnOnce(bool) + Send + 'static) {
        let option = |id, name| json!({"optionId": id, "name": name, "kind": id});
        let params = json!({
            "sessionId": self.turn.session,
            "toolCall": {"toolCallId": id, "title": title, "status": "pending"},
            "options": [option("allow_once", "Allow"), option("reject_once", "Refuse")],
        });
        self.turn.bridge.host.peer.request("session/request_permission", params, |answer| {
            if let Some(chosen) = answer.unwrap_or_default()["outcome"]["optionId"].as_str() {
                then(chosen == "allow_once");
            }
        });
    }
}

pub(super) enum Command {
    Quota,
    Loop(String),
}

impl Command {
    pub fn of(typed: &str) -> Option<Self> {
        let typed = typed.trim();
        let (name, rest) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
        match name.to_lowercase().as_str() {
            "/quota" => Some(Self::Quota),
            "/loop" => Some(Self::Loop(rest.into())),
            _ => None,
        }
    }

    /// Adds to a task the files that came with its text.
    pub fn with_files(self, params: &Value, folders: &Folders) -> Answer<Self> {
        let Self::Loop(task) = self else { return Ok(self) };
        let files: Vec<_> =
            items(&params["prompt"]).iter().filter(|it| it["type"] != "text").collect();
        let files = json!({"sessionId": params["sessionId"], "prompt": files});
        Ok(Self::Loop(format!("{task}\n{}", content::text(&files, &content::folder(folders))?.0)))
    }

    pub fn start(self, turn: Turn, session: Session) {
        tokio::spawn(async move {
            let (extras, cancelled) = (turn.bridge.options.extras.clone(), turn.cancelled());
            let chat = Chat { turn, dir: session.dir(), model: session.model_id };
            let done = match self {
                Self::Loop(task) => extras.run_loop(&task, &chat).await,
                Self::Quota => tokio::select! {
                    quota = extras.quota() => quota.map(|text| chat.say(&text)),
                    () = cancelled => Ok(()),
                },
            };
            chat.turn.end(done.map(|()| stop("end_turn")).map_err(|problem| fault(&problem)));
        });
    }
}

/// The update that lists our commands after the agent's own.
pub(super) fn listed(own: &Value) -> Value {
    let ours = [
        json!({"name": "quota", "description": "Show the quota that is left. It spends none."}),
        json!({"name": "loop", "description": "Work on a task until the tests pass", "input": {"hint": "task"}}),
    ];
    let own =
        items(own).iter().filter(|it| Command::of(&format!("/{}", text(&it["name"]))).is_none());
    let all: Value = own.cloned().chain(ours).collect();
    json!({"sessionUpdate": "available_commands_update", "availableCommands": all})
}
