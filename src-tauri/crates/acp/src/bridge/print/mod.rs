//! The back end for an `agy` that has no ACP of its own: one `agy -p` for each prompt.

mod turn;
mod update_emitter;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agent_client_protocol::Error;
use agent_client_protocol::v1::schema::{
    ListSessionsRequest, NewSessionRequest, ResumeSessionRequest,
};
use perigee_antigravity::agy::print::ensure_usable;
use perigee_antigravity::agy::{self, Agy, Model, Version};
use perigee_antigravity::conversation::{self, Location};
use perigee_base::{Code, Problem, locked};
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use self::update_emitter::UpdateEmitter;
use super::commands;
use super::faults::{lost_conversation, unknown_session};
use super::state::Bridge;
use crate::choices::Choices;
use crate::rpc::{self, Answer, Message, fault};
use crate::sessions::Session;
use crate::{items, text};

pub(super) struct Print {
    bridge: Arc<Bridge>,
    agy: Agy,
    version: Version,
    stall: Duration,
    models: OnceCell<Vec<Model>>,
    /// A session's prompts take turns.
    queues: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

pub(super) fn introduction() -> Value {
    json!({
        "protocolVersion": 1,
        "agentInfo": {"name": "perigee", "title": "Antigravity, through Perigee", "version": env!("CARGO_PKG_VERSION")},
        "agentCapabilities": {
            "loadSession": true,
            "promptCapabilities": {"image": true, "embeddedContext": true},
            "sessionCapabilities": {"resume": {}, "list": {}, "close": {}, "additionalDirectories": {}},
        },
        "authMethods": [],
    })
}

impl Print {
    pub fn new(bridge: Arc<Bridge>, agy: Agy, version: Version, stall: Duration) -> Self {
        Self { bridge, agy, version, stall, models: OnceCell::new(), queues: Mutex::default() }
    }

    pub async fn take(&self, Message { id, method, params }: Message) -> Answer<Option<Value>> {
        let (Some(id), session) = (id, text(&params["sessionId"])) else { return Ok(None) };
        let answer = match method.as_str() {
            "session/new" | "session/load" | "session/resume" => {
                let (session, opened) = self.open(&method, &params).await?;
                self.bridge.host.peer.respond(id, Ok(opened));
                self.bridge.host.update(&session, commands::listed(&Value::Null));
                self.warn_of_mcp_servers(&session, &params);
                return Ok(None);
            }
            "session/list" => self.list(rpc::parse(&params)?).await,
            "session/close" => {
                self.bridge.session(session).await?;
                self.bridge.sessions.close(session).await;
                locked(&self.queues).remove(session);
                json!({})
            }
            "session/set_model" => {
                self.set_model(session, &params["modelId"]).await.map(|_| json!({}))?
            }
            "session/set_config_option" if params["configId"] == "model" => {
                json!({"configOptions": self.set_model(session, &params["value"]).await?.0["configOptions"]})
            }
            "session/set_config_option" => return Err(rpc::invalid("the only option is `model`")),
            _ => return Err(Box::new(Error::method_not_found().data(json!(method)).into())),
        };
        Ok(Some(answer))
    }

    async fn open(&self, method: &str, params: &Value) -> Answer<(String, Value)> {
        let (id, mut session) = if method == "session/new" {
            rpc::parse::<NewSessionRequest>(params)?;
            (uuid::Uuid::new_v4().to_string(), Session::default())
        } else {
            let id = rpc::parse::<ResumeSessionRequest>(params)?.session_id.to_string();
            let session =
                self.bridge.sessions.find(&id).await.ok_or_else(|| unknown_session(&id))?;
            (id, session)
        };
        session.set_folders(params).map_err(|problem| fault(&problem))?;
        ensure_usable(&self.version, false).map_err(|problem| fault(&problem))?;
        let mut opened = self.choices(&session).await?.0;
        if let Some(conversation) = &session.conversation_id {
            let file = Location::of_id(&self.bridge.options.folders.home, conversation);
            let path = file.ok_or_else(lost_conversation)?.path;
            if method == "session/load" {
                let read = conversation::read(&path).map_err(|why| {
                    let message = format!("{} cannot be read: {why}.", path.display());
                    fault(&Problem::new(
                        Code::ConversationUnreadable,
                        message,
                        "Start a new session.",
                    ))
                })?;
                let mut emitter = UpdateEmitter::new(&self.bridge, &id, conversation);
                for step in &read.steps {
                    emitter.replay(step);
                }
            }
        }
        self.bridge.sessions.open(&id, session);
        self.bridge.sessions.save(&id).await;
        opened["sessionId"] = id.as_str().into();
        Ok((id, opened))
    }

    /// Print mode has no way to be given MCP servers.
    fn warn_of_mcp_servers(&self, session: &str, params: &Value) {
        let servers = items(&params["mcpServers"]);
        if servers.is_empty() {
            return;
        }
        let names: Vec<_> =
            servers.iter().map(|server| agy::cause(text(&server["name"]))).collect();
        let title = format!(
            "agy {} cannot use the editor's MCP servers: {}.",
            self.version,
            names.join(", ")
        );
        let fix = "Update agy, or add them to its own MCP settings.";
        self.bridge.host.warn_once(session, "MCP servers", &title, fix);
    }

    async fn list(&self, request: ListSessionsRequest) -> Value {
        let mut all = Vec::from_iter(self.bridge.sessions.all().await);
        all.retain(|(_, it)| {
            it.conversation_id.is_some() && request.cwd.as_ref().is_none_or(|cwd| it.dir() == *cwd)
        });
        all.sort_by_key(|(_, session)| std::cmp::Reverse(session.updated_at));
        let row = |(id, it): (String, Session)| json!({"sessionId": id, "cwd": it.dir().to_string_lossy(), "title": it.title, "updatedAt": it.updated_at});
        json!({"sessions": all.into_iter().map(row).collect::<Value>()})
    }

    /// The models of `agy`. Empty if `agy` cannot list them, which is then tried again next time.
    async fn models(&self) -> Answer<&[Model]> {
        if ensure_usable(&self.version, true).is_err() {
            return Ok(&[]);
        }
        match self.models.get_or_try_init(|| self.agy.models()).await {
            Ok(models) => Ok(models),
            Err(problem) if matches!(problem.code, Code::SignedOut | Code::AccountSuspended) => {
                Err(fault(&problem))
            }
            Err(problem) => {
                tracing::warn!("{problem}");
                Ok(&[])
            }
        }
    }

    /// With no model chosen, `agy` takes its own, and the first is shown until a turn tells which.
    async fn choices(&self, session: &Session) -> Answer<Choices> {
        let models = self.models().await?;
        let named =
            session.model_id.clone().or(agy::native::ExtraFlags::of(agy::extra_args()).model);
        let current = named.and_then(|name| Model::find(models, &name)).or(models.first());
        Ok(Choices::of(models, current.map_or("", |model| &model.id)))
    }

    async fn set_model(&self, id: &str, name: &Value) -> Answer<Choices> {
        let (mut session, models) = (self.bridge.session(id).await?, self.models().await?);
        let model = Model::find(models, text(name))
            .ok_or_else(|| fault(&agy::unknown_model(text(name), models)))?;
        session.model_id = Some(model.id.clone());
        self.bridge.sessions.change(id, |open| open.model_id.clone_from(&session.model_id));
        self.bridge.sessions.save(id).await;
        self.choices(&session).await
    }
}
