//! Takes the editor's messages one after another, and hands each to the back end that fits `agy`.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use agent_client_protocol::v1::schema::InitializeRequest;
use perigee_antigravity::agy::{Agy, Backend};
use perigee_base::{Problem, locked, settings};
use serde_json::{Value, json};

use super::commands;
use super::native::Native;
use super::print::{self, Print};
use super::state::Bridge;
use super::turn::Turn;
use crate::rpc::{self, Answer, Id, Message, fault};
use crate::{items, text};

enum BackEnd {
    Native(Box<Native>),
    Print(Arc<Print>),
}

/// Takes the editor's messages.
pub struct RequestRouter {
    bridge: Arc<Bridge>,
    /// The params of its `initialize`.
    hello: Option<Value>,
    back_end: Option<BackEnd>,
}

impl RequestRouter {
    pub fn new(bridge: Arc<Bridge>) -> Self {
        Self { bridge, hello: None, back_end: None }
    }

    /// Handles one message, and returns its answer. `None` if the message is answered elsewhere, or
    /// needs no answer.
    pub async fn take(&mut self, message: Message) -> Answer<Option<Value>> {
        let bridge = self.bridge.clone();
        let session = text(&message.params["sessionId"]).to_owned();
        if message.method == "session/new" {
            // This is how a user tries again after an appeal.
            bridge.is_suspended.store(false, Ordering::Relaxed);
        }
        match (&*message.method, message.id.clone()) {
            ("initialize", Some(_)) => return self.initialize(message.params).await.map(Some),
            ("session/prompt", Some(id)) => {
                return self.prompt(id, session, message).await.map(|()| None);
            }
            ("session/cancel" | "session/close", _) => {
                drop(locked(&bridge.cancels).remove(&session))
            }
            ("session/new" | "session/load" | "session/resume", _) => {
                bridge.options.services.refresh_quota()
            }
            _ => {}
        }
        match self.back_end().await? {
            BackEnd::Native(native) => native.take(message).await,
            BackEnd::Print(print) => print.take(message).await,
        }
    }

    /// Answers `initialize`. Succeeds without `agy` too, since editors show the error of a later
    /// request better.
    async fn initialize(&mut self, params: Value) -> Answer {
        rpc::parse::<InitializeRequest>(&params)?;
        self.bridge.host.meet(&params);
        if let Some(name) = params["clientInfo"]["name"].as_str() {
            self.bridge.sessions.set_editor(name);
        }
        self.hello = Some(params);
        self.back_end = None;
        match self.back_end().await {
            Ok(BackEnd::Native(native)) => native.introduce().await,
            _ => Ok(print::introduction()),
        }
    }

    async fn back_end(&mut self) -> Answer<&mut BackEnd> {
        let found = match self.back_end.take() {
            Some(known) => known,
            None => self.find().await.map_err(|problem| fault(&problem))?,
        };
        Ok(self.back_end.insert(found))
    }

    async fn find(&self) -> Result<BackEnd, Problem> {
        let (bridge, folders) = (self.bridge.clone(), &self.bridge.options.folders);
        let settings = settings::load(folders)?;
        let agy = Agy::find_as_user(folders, &settings.antigravity).await?;
        let version = agy.version().await?;
        let stall = Duration::from_secs(settings.ralph.stall_seconds.into());
        Ok(if Agy::backend(&version) == Backend::Native {
            let mut hello = self.hello.clone().unwrap_or_else(|| json!({"protocolVersion": 1}));
            hello["clientInfo"] = client_info(&hello["clientInfo"]);
            BackEnd::Native(Box::new(Native::new(bridge, agy, version, stall, hello)))
        } else {
            BackEnd::Print(Arc::new(Print::new(bridge, agy, version, stall)))
        })
    }

    async fn prompt(&mut self, id: Id, session: String, message: Message) -> Answer<()> {
        let (bridge, blocks) = (self.bridge.clone(), items(&message.params["prompt"]));
        if blocks.is_empty() {
            return Err(rpc::invalid("`prompt` must be a list of content blocks"));
        }
        let known = bridge.session(&session).await?;
        let typed =
            blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n");
        if let Some(command) = commands::Command::of(&typed) {
            if matches!(command, commands::Command::Loop(_)) {
                bridge.ensure_not_suspended()?;
            }
            let command = command.with_files(&message.params, &bridge.options.folders)?;
            command.start(Turn::begin(&bridge, id, &session, None), known);
            return Ok(());
        }
        bridge.ensure_not_suspended()?;
        let back_end = self.back_end().await?;
        if let Some(low) = bridge.options.services.low_quota(known.model_id.clone()).await {
            bridge.host.warn_once(&session, &low.key, &low.title, &low.detail);
        }
        let turn = Turn::begin(&bridge, id, &session, Some(&typed));
        match back_end {
            BackEnd::Native(native) => native.prompt(turn, message).await,
            BackEnd::Print(print) => drop(tokio::spawn(print.clone().prompt(turn, message.params))),
        }
        Ok(())
    }
}

/// Tells `agy` who the editor is, and that Perigee is between them.
fn client_info(editor: &Value) -> Value {
    let own_version = env!("CARGO_PKG_VERSION");
    let Some(name) = editor["name"].as_str().filter(|name| !name.is_empty()) else {
        return json!({"name": "perigee", "title": "Perigee (editor bridge)", "version": own_version});
    };
    let title = editor["title"].as_str().unwrap_or(name);
    let mut info = editor.clone();
    info["name"] = format!("{name} via perigee").into();
    info["title"] = format!("{title} via Perigee {own_version}").into();
    info
}
