//! Opening sessions in `agy acp`, which forgets model and mode, and may load any id.

use agent_client_protocol::ErrorCode;
use perigee_antigravity::agy::{self, native};
use perigee_antigravity::conversation::Location;
use serde_json::{Value, json};

use super::{AgyConnection, Native};
use crate::bridge::faults::{lost_conversation, unknown_session};
use crate::choices::Choices;
use crate::rpc::{self, Answer, Fault, fault};
use crate::sessions::Session;
use crate::{items, text};

const MAX_PAGES: usize = 100;

impl Native {
    /// Opens a session. Returns the session's id, and the answer for the editor.
    pub(super) async fn open(
        &mut self,
        method: &str,
        params: &Value,
    ) -> Answer<(AgyConnection, String, Value)> {
        let id = if method == "session/new" { None } else { params["sessionId"].as_str() };
        let stored = match id {
            None if method == "session/new" => Some(Session::default()),
            None => return Err(rpc::invalid("missing field `sessionId`")),
            Some(id) => self.bridge.sessions.find(id).await,
        };
        let is_ours = stored.is_some();
        let mut session = stored
            .unwrap_or(Session { conversation_id: id.map(str::to_owned), ..Session::default() });
        session.set_folders(params).map_err(|problem| fault(&problem))?;
        let connection = self.connection(Some(&session.dir())).await?;
        if !is_ours && self.would_open_empty(&connection, method, id.unwrap_or_default()).await {
            return Err(unknown_session(id.unwrap_or_default()));
        }
        let id = self.open_in_agy(&connection, method, id, session, params.clone()).await?;
        self.requests.insert(id.clone(), params.clone());
        self.bridge.sessions.save(&id).await;
        let mut opened = connection.relay.choices(&id).0;
        opened["sessionId"] = id.as_str().into();
        Ok((connection, id, opened))
    }

    /// An `agy` that has the session open.
    pub(super) async fn connection_with_session(&mut self, id: &str) -> Answer<AgyConnection> {
        let session = self.bridge.session(id).await?;
        let connection = self.connection(Some(&session.dir())).await?;
        if !connection.relay.has_session(id) {
            let usual = || json!({"cwd": session.dir().to_string_lossy(), "mcpServers": []});
            let params = self.requests.get(id).cloned().unwrap_or_else(usual);
            self.open_in_agy(&connection, "session/resume", Some(id), session, params).await?;
        }
        Ok(connection)
    }

    async fn open_in_agy(
        &self,
        connection: &AgyConnection,
        method: &str,
        id: Option<&str>,
        session: Session,
        mut params: Value,
    ) -> Answer<String> {
        let (id, conversation, opened) = match (id, &session.conversation_id) {
            (Some(id), Some(conversation)) => {
                if self.would_open_empty(connection, method, conversation).await {
                    return Err(lost_conversation());
                }
                // Its replay comes before its answer.
                let running = connection.relay.with_session(id, |open| open.running.clone());
                connection.relay.add_session(id, conversation);
                params["sessionId"] = conversation.as_str().into();
                let opened = connection.process.call(method, params).await;
                let opened = opened
                    .inspect_err(|_| connection.relay.remove_session(id))
                    .map_err(explained)?;
                // It may tell of tools that never ended.
                connection
                    .relay
                    .with_session(id, |open| open.running.retain(|tool| running.contains(tool)));
                connection.relay.end_part(id);
                (id.to_owned(), conversation.clone(), opened)
            }
            // It has had no prompt, so there is nothing to load.
            _ => {
                params.as_object_mut().map(|params| params.shift_remove("sessionId"));
                params["mcpServers"] = items(&params["mcpServers"]).into();
                let opened =
                    connection.process.call("session/new", params).await.map_err(explained)?;
                let conversation = text(&opened["sessionId"]).to_owned();
                let id = id.unwrap_or(&conversation).to_owned();
                connection.relay.add_session(&id, &conversation);
                (id, conversation, opened)
            }
        };
        let mut choices = Choices(if opened.is_object() { opened } else { json!({}) });
        let model = session.model_id.as_ref().or(self.extra.model.as_ref());
        if let Some(model) = model
            && choices.set_model(&connection.process, &conversation, model).await.is_err()
        {
            self.bridge.host.warn(
                &id,
                &format!("agy no longer has the model {model}."),
                "agy's default model is used instead.",
            );
        }
        if let Some(mode) = session.mode_id.as_ref().or(self.extra.mode.as_ref())
            && choices.modes().contains(mode)
        {
            choices.set_mode(&connection.process, &conversation, mode).await?;
        }
        if native::ignores_cwd(&self.version) && connection.dir != session.dir() {
            let title = format!(
                "This agy may run commands in {}, where another session is at work.",
                connection.dir.display()
            );
            self.bridge.host.warn(&id, &title, "Update agy.");
        }
        let prompts = self.bridge.sessions.get(&id).map_or(0, |open| open.prompts);
        self.bridge.sessions.open(&id, Session { prompts, ..session });
        connection.relay.set_choices(&id, choices);
        Ok(id)
    }

    /// Whether `agy` lacks the conversation, and would open an empty one without saying so.
    async fn would_open_empty(
        &self,
        connection: &AgyConnection,
        method: &str,
        conversation: &str,
    ) -> bool {
        let would_refuse =
            method == "session/load" && native::refuses_unknown_sessions(&self.version);
        !would_refuse && !self.has(connection, conversation).await
    }

    async fn has(&self, connection: &AgyConnection, conversation: &str) -> bool {
        if Location::of_id(&self.bridge.options.folders.home, conversation).is_some() {
            return true;
        }
        // Its flags can move its data elsewhere.
        let mut params = json!({});
        for _ in 0..MAX_PAGES {
            let page = connection.process.call("session/list", params).await.unwrap_or_default();
            let is_there =
                items(&page["sessions"]).iter().any(|it| it["sessionId"] == conversation);
            if is_there || !page["nextCursor"].is_string() {
                return is_there;
            }
            params = json!({"cursor": page["nextCursor"]});
        }
        false
    }

    /// Lists the sessions. A session that began in print mode has an id of its own, under which it
    /// is listed.
    pub(super) async fn list(&mut self, params: Value) -> Answer {
        let mut page = self.connection(None).await?.process.call("session/list", params).await?;
        let ours = self.bridge.sessions.all().await;
        for listed in page.get_mut("sessions").and_then(Value::as_array_mut).into_iter().flatten() {
            let is_it = |session: &Session| {
                session.conversation_id.as_deref() == Some(text(&listed["sessionId"]))
            };
            if let Some((id, _)) = ours.iter().find(|(_, session)| is_it(session)) {
                listed["sessionId"] = id.as_str().into();
            }
        }
        Ok(page)
    }
}

fn explained(mut fault: Fault) -> Fault {
    if fault.code == ErrorCode::RESOURCE_NOT_FOUND.value() {
        return lost_conversation();
    }
    if fault.code == ErrorCode::AUTH_REQUIRED.value() {
        fault.message = format!("{}. {}", fault.message.trim_end_matches('.'), agy::signed_out());
    }
    fault
}
