//! `/quota` and `/loop`, which the bridge answers with no model call of its own.

use perigee_base::Folders;
use serde_json::{Value, json};

use super::chat::Chat;
use super::content;
use super::turn::{Turn, stop};
use crate::rpc::{Answer, fault};
use crate::sessions::Session;
use crate::{items, text};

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
            let services = turn.bridge.options.services.clone();
            let cancelled = turn.cancelled();
            let chat = Chat {
                host: turn.bridge.host.clone(),
                session: turn.session.clone(),
                cancel: turn.cancel.clone(),
                dir: session.dir(),
                model: session.model_id,
            };
            let done = match self {
                Self::Loop(task) => services.run_loop(task, chat).await,
                Self::Quota => tokio::select! {
                    quota = services.quota() => quota.map(|text| chat.say(&text)),
                    () = cancelled => Ok(()),
                },
            };
            turn.end(done.map(|()| stop("end_turn")).map_err(|problem| fault(&problem)));
        });
    }
}

/// The update that lists our commands after the agent's own.
pub(super) fn listed(own: &Value) -> Value {
    let ours = [
        json!({"name": "quota", "description": "Show how much quota is left, without using any."}),
        json!({"name": "loop", "description": "Work on a task until the tests pass", "input": {"hint": "task"}}),
    ];
    let own =
        items(own).iter().filter(|it| Command::of(&format!("/{}", text(&it["name"]))).is_none());
    let all: Value = own.cloned().chain(ours).collect();
    json!({"sessionUpdate": "available_commands_update", "availableCommands": all})
}
