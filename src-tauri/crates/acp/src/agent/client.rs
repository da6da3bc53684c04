//! A loop's end of an ACP connection.

use std::time::Duration;

use agent_client_protocol::{Error, ErrorCode};
use perigee_antigravity::agy::native;
use perigee_antigravity::conversation::Location;
use perigee_base::{Code, Problem, Result};
use serde_json::{Value, json};
use tokio::process::Command;
use tokio::sync::mpsc;

use super::{AcpTurn, Event, Opened, Permission, Setting};
use crate::choices::Choices;
use crate::process::Process;
use crate::rpc::{Answer, Message, problem};
use crate::text;

/// The ids that agents give the mode in which they ask first.
const ASKING_MODES: [&str; 4] = ["default", "ask", "manual", "untrusted"];

pub struct Client {
    process: Process,
    /// Its answer to `initialize`.
    about: Value,
    session: Option<(String, Choices)>,
    heard: mpsc::UnboundedReceiver<Heard>,
    ear: mpsc::UnboundedSender<Heard>,
    pub turn: AcpTurn,
}

enum Heard {
    Message(Message),
    Reply(Answer),
}

impl Client {
    pub async fn start(command: Command, name: &str, stall: Duration) -> Result<Self> {
        let (ear, heard) = mpsc::unbounded_channel();
        let sender = ear.clone();
        let process = Process::start(command, name, stall, move |peer, message| {
            match (&*message.method, &message.id) {
                ("session/request_permission", Some(_)) | ("session/update", None) => {
                    let _ = sender.send(Heard::Message(message));
                }
                (_, Some(id)) => {
                    peer.respond(id.clone(), Err(Box::new(Error::method_not_found().into())))
                }
                _ => {}
            }
        })?;
        let us = json!({"name": "perigee", "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"protocolVersion": 1, "clientCapabilities": {}, "clientInfo": us});
        let about = process.call("initialize", hello).await.map_err(problem)?;
        if about["protocolVersion"] != 1 {
            let message = format!("`{name}` does not speak version 1 of ACP.");
            return Err(Problem::new(Code::AgyFailed, message, "Name an agent that does."));
        }
        Ok(Self { process, about, session: None, heard, ear, turn: AcpTurn::default() })
    }

    pub fn is_alive(&self) -> bool {
        !self.process.peer.is_closed()
    }

    pub async fn open(
        &mut self,
        setting: &Setting,
        id: Option<&str>,
        model: Option<&str>,
    ) -> Result<Option<Opened>> {
        let known = self.session.take_if(|(open, _)| Some(open.as_str()) == id);
        let (id, mut choices) = match known {
            Some(known) => known,
            None => match self.load(setting, id).await? {
                Some(loaded) => loaded,
                None => return Ok(None),
            },
        };
        if let Some(model) = model {
            choices.set_model(&self.process, &id, model).await.map_err(problem)?;
        }
        let modes = choices.modes();
        let asking = ASKING_MODES.into_iter().find(|mode| modes.iter().any(|it| it == mode));
        if let Some(mode) = asking {
            choices.set_mode(&self.process, &id, mode).await.map_err(problem)?;
        }
        let warning = choices.mode().filter(|_| asking.is_none()).map(|mode| {
            format!("The agent has no mode that is known to ask, so it works in \"{mode}\". The approval policy sees only what it asks for.")
        });
        self.session = Some((id.clone(), choices));
        Ok(Some(Opened { conversation: Some(id), warning }))
    }

    async fn load(
        &mut self,
        setting: &Setting,
        id: Option<&str>,
    ) -> Result<Option<(String, Choices)>> {
        let can = &self.about["agentCapabilities"];
        if let Some((old, _)) =
            self.session.take().filter(|_| can["sessionCapabilities"]["close"].is_object())
        {
            let _ = self.process.call("session/close", json!({ "sessionId": old })).await;
        }
        let mut params = json!({"cwd": setting.dir.to_string_lossy(), "mcpServers": []});
        let Some(id) = id else {
            let opened = self.process.call("session/new", params).await.map_err(problem)?;
            return Ok(Some((text(&opened["sessionId"]).into(), Choices(opened))));
        };
        // `agy` would open an empty one.
        if self.is_agy() && Location::of_id(&setting.folders.home, id).is_none() {
            return Ok(None);
        }
        let method = match can["sessionCapabilities"]["resume"].is_object() {
            true => "session/resume",
            false if can["loadSession"] == true => "session/load",
            false => return Ok(None),
        };
        params["sessionId"] = id.into();
        match self.process.call(method, params).await {
            Ok(loaded) => Ok(Some((id.into(), Choices(loaded)))),
            Err(fault) if !self.is_alive() || fault.code == ErrorCode::AUTH_REQUIRED.value() => {
                Err(problem(fault))
            }
            Err(_) => Ok(None),
        }
    }

    fn is_agy(&self) -> bool {
        self.about["agentInfo"]["name"] == native::NAME
    }

    pub fn send(&mut self, prompt: &str) {
        // A replay, or what an earlier turn left, is not this one's.
        while let Ok(heard) = self.heard.try_recv() {
            if let Heard::Message(Message { id: Some(id), .. }) = heard {
                self.process.peer.respond(id, Ok(json!({"outcome": {"outcome": "cancelled"}})));
            }
        }
        self.turn = AcpTurn::new(self.is_agy());
        let (ear, id) = (self.ear.clone(), self.session.as_ref().map(|(id, _)| id));
        let params = json!({"sessionId": id, "prompt": [{"type": "text", "text": prompt}]});
        self.process.peer.request("session/prompt", params, move |answer| {
            let _ = ear.send(Heard::Reply(answer));
        });
    }

    pub async fn next(&mut self) -> Event {
        loop {
            let event = match self.heard.recv().await {
                Some(Heard::Reply(answer)) => Some(self.turn.reply(answer.map_err(problem))),
                Some(Heard::Message(Message { id: Some(id), params, .. })) => {
                    Some(self.turn.request(id, &params))
                }
                Some(Heard::Message(Message { params, .. })) => {
                    let ours = self.session.as_mut().filter(|(id, _)| params["sessionId"] == **id);
                    ours.and_then(|(_, choices)| {
                        choices.note(&params["update"]);
                        self.turn.update(&params["update"])
                    })
                }
                None => std::future::pending().await,
            };
            if let Some(event) = event {
                return event;
            }
        }
    }

    pub fn answer(&self, permission: &Permission, allow: bool) {
        self.process.peer.respond(permission.id.clone(), Ok(permission.outcome(allow)));
    }
}
