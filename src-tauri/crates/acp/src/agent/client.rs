//! A loop's end of an ACP connection.

use agent_client_protocol::Error;
use perigee_antigravity::agy::sign_in::Credentials;
use perigee_antigravity::agy::{Version, native};
use perigee_antigravity::conversation::Location;
use perigee_base::{Code, Problem, Result};
use serde_json::{Value, json};
use tokio::process::Command;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::turn::{AcpTurn, Habits};
use super::{Event, Opened, Program, Setting, sign_in};
use crate::choices::Choices;
use crate::process::Process;
use crate::rpc::{Answer, Id, Message, problem};
use crate::text;

/// The ids that agents give the mode in which they ask first.
const ASKING_MODES: [&str; 4] = ["default", "ask", "manual", "untrusted"];
const PERMISSION: &str = "session/request_permission";
const QUESTION: &str = "elicitation/create";

pub struct Client {
    process: Process,
    /// Its answer to `initialize`.
    about: Value,
    session: Option<(String, Choices)>,
    heard: mpsc::UnboundedReceiver<Heard>,
    ear: mpsc::UnboundedSender<Heard>,
    heard_at: Instant,
    habits: Habits,
    pub(super) turn: AcpTurn,
}

enum Heard {
    Message(Message),
    Reply(Answer),
}

impl Client {
    pub async fn start(command: Command, name: &str, setting: &Setting) -> Result<Self> {
        let (ear, heard) = mpsc::unbounded_channel();
        let sender = ear.clone();
        let process = Process::start(command, name, setting.stall, move |peer, message| {
            match (&*message.method, &message.id) {
                (PERMISSION | QUESTION, Some(_)) | ("session/update", None) => {
                    let _ = sender.send(Heard::Message(message));
                }
                (_, Some(id)) => {
                    peer.respond(id.clone(), Err(Box::new(Error::method_not_found().into())))
                }
                _ => {}
            }
        })?;
        let hello = json!({
            "protocolVersion": 1,
            "clientCapabilities": {"elicitation": {"form": {}}},
            "clientInfo": {
                "name": "perigee",
                "title": "Perigee (automated loop)",
                "version": env!("CARGO_PKG_VERSION"),
            },
        });
        let about = process.call("initialize", hello).await.map_err(problem)?;
        if about["protocolVersion"] != 1 {
            let message = format!("`{name}` does not speak version 1 of ACP.");
            return Err(Problem::new(Code::AgyFailed, message, "Name an agent that does."));
        }
        sign_in::ensure_risk_accepted(setting, &about)?;
        Ok(Self {
            process,
            about,
            session: None,
            heard,
            ear,
            heard_at: Instant::now(),
            habits: Habits::default(),
            turn: AcpTurn::default(),
        })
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
        self.habits = habits(&setting.program, &self.about["agentInfo"]);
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
        let (models, model) = (choices.models(), choices.model());
        self.session = Some((id.clone(), choices));
        Ok(Some(Opened { conversation: Some(id), warning, models, model }))
    }

    async fn load(
        &mut self,
        setting: &Setting,
        id: Option<&str>,
    ) -> Result<Option<(String, Choices)>> {
        let is_first_session = self.session.is_none();
        if let Some((old, _)) = self.session.take() {
            self.close(&old).await;
        }
        let Some(id) = id else { return self.open_new(setting).await.map(Some) };
        // Only a new session is known to tell which sign-in is in use.
        if is_first_session && setting.credentials != Credentials::Account {
            let (trial, _) = self.open_new(setting).await?;
            self.close(&trial).await;
        }
        let can = &self.about["agentCapabilities"];
        let Habits { is_agy, refuses_unknown_sessions, .. } = self.habits;
        let is_on_disk = || Location::of_id(&setting.folders.home, id).is_some();
        let can_resume = can["sessionCapabilities"]["resume"].is_object();
        let method = if is_agy && !is_on_disk() {
            // An older `agy` would open an empty session.
            if !refuses_unknown_sessions {
                return Ok(None);
            }
            "session/load"
        } else if can_resume {
            "session/resume"
        } else if can["loadSession"] == true {
            "session/load"
        } else {
            return Ok(None);
        };
        let mut params = setting.session_parameters();
        params["sessionId"] = id.into();
        sign_in::authenticate(&self.process, setting, &self.about).await?;
        match self.process.call(method, params).await.map_err(problem) {
            Ok(loaded) => {
                let choices = Choices(loaded);
                setting.credentials.ensure_in_use(&choices.0, &choices.models())?;
                Ok(Some((id.into(), choices)))
            }
            Err(problem) if matches!(problem.code, Code::SignedOut | Code::AccountSuspended) => {
                Err(setting.credentials.explain(problem))
            }
            Err(problem) if !self.is_alive() => Err(problem),
            Err(_) => Ok(None),
        }
    }

    async fn open_new(&self, setting: &Setting) -> Result<(String, Choices)> {
        sign_in::authenticate(&self.process, setting, &self.about).await?;
        let opened = self.process.call("session/new", setting.session_parameters()).await;
        let choices = Choices(opened.map_err(|fault| setting.credentials.explain(problem(fault)))?);
        setting.credentials.ensure_in_use(&choices.0, &choices.models())?;
        Ok((text(&choices.0["sessionId"]).into(), choices))
    }

    async fn close(&self, session: &str) {
        if self.about["agentCapabilities"]["sessionCapabilities"]["close"].is_object() {
            let _ = self.process.call("session/close", json!({ "sessionId": session })).await;
        }
    }

    pub fn send(&mut self, prompt: &str) {
        // A replay, or what an earlier turn left, is not this one's.
        while let Ok(heard) = self.heard.try_recv() {
            match heard {
                Heard::Message(Message { id: Some(id), method, .. }) if method == QUESTION => {
                    self.respond(&id, json!({"action": "cancel"}));
                }
                Heard::Message(Message { id: Some(id), .. }) => {
                    self.respond(&id, json!({"outcome": {"outcome": "cancelled"}}));
                }
                _ => {}
            }
        }
        self.turn = self.turn.next_turn(self.habits);
        let (ear, id) = (self.ear.clone(), self.session.as_ref().map(|(id, _)| id));
        let params = json!({"sessionId": id, "prompt": [{"type": "text", "text": prompt}]});
        self.process.peer.request("session/prompt", params, move |answer| {
            let _ = ear.send(Heard::Reply(answer));
        });
    }

    pub async fn next(&mut self) -> Event {
        loop {
            if let Some(event) = self.turn.next_event() {
                return event;
            }
            let may_be_stuck = self.turn.is_dead_end() && self.is_alive();
            tokio::select! {
                biased;
                Some(heard) = self.heard.recv() => self.take(heard),
                // Background work keeps the prompt open. Ending the agent brings the reply.
                () = sleep_until(self.heard_at + native::DEAD_END_SILENCE), if may_be_stuck => {
                    let message = "agy was ended, because its model cannot answer.";
                    self.process.end(&Problem::new(Code::AgyFailed, message, "Try again later."));
                }
            }
        }
    }

    fn take(&mut self, heard: Heard) {
        self.heard_at = Instant::now();
        match heard {
            Heard::Reply(answer) => self.turn.reply(answer.map_err(problem)),
            Heard::Message(Message { id: Some(id), method, params }) if method == QUESTION => {
                self.turn.question(id, &params);
            }
            Heard::Message(Message { id: Some(id), params, .. }) => {
                self.turn.permission(id, &params)
            }
            Heard::Message(Message { params, .. }) => {
                if let Some((id, choices)) = &mut self.session
                    && params["sessionId"] == **id
                {
                    choices.note(&params["update"]);
                    self.turn.update(&params["update"]);
                }
            }
        }
    }

    pub fn respond(&self, request: &Id, result: Value) {
        self.process.peer.respond(request.clone(), Ok(result));
    }
}

/// `agy` is known by the program that was started, or by its name behind any other command.
fn habits(program: &Program, agent_info: &Value) -> Habits {
    let version = match program {
        Program::Agy(_, version) => Some(version.clone()),
        _ if agent_info["name"] == native::NAME => {
            Version::parse(text(&agent_info["version"])).ok()
        }
        _ => return Habits::default(),
    };
    Habits {
        is_agy: true,
        keeps_turns_open: version.as_ref().is_some_and(native::keeps_turns_open),
        refuses_unknown_sessions: version.as_ref().is_some_and(native::refuses_unknown_sessions),
    }
}
