//! The back end that relays to `agy acp`, and mends its gaps.
//!
//! One `agy` serves all sessions. If it stops, or is ended for a cancel, the next request starts
//! another and takes its session up again.

mod answer;
mod open;
mod relay;
mod turn;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use perigee_antigravity::agy::native::{self, Extra};
use perigee_antigravity::agy::{self, Agy, Version};
use perigee_base::process::set_variables;
use serde_json::{Value, json};

use self::relay::Relay;
use super::Bridge;
use crate::process::Process;
use crate::rpc::{Answer, Message, fault};
use crate::text;

pub(super) struct Native {
    bridge: Arc<Bridge>,
    agy: Agy,
    version: Version,
    stall: Duration,
    hello: Value,
    extra: Extra,
    link: Option<Link>,
    starts: u32,
    /// The params with which the editor opened each session.
    requests: HashMap<String, Value>,
}

/// A running `agy acp`.
#[derive(Clone)]
struct Link {
    process: Arc<Process>,
    relay: Arc<Relay>,
    dir: PathBuf,
    /// Its answer to `initialize`.
    about: Value,
}

impl Native {
    pub fn new(
        bridge: Arc<Bridge>,
        agy: Agy,
        version: Version,
        stall: Duration,
        hello: Value,
    ) -> Self {
        let extra = Extra::of(agy::extra_args());
        if !extra.unknown.is_empty() {
            eprintln!(
                "perigee: `agy acp` does not take {} from AGY_EXTRA_ARGS.",
                extra.unknown.join(" ")
            );
        }
        Self {
            bridge,
            agy,
            version,
            stall,
            hello,
            extra,
            link: None,
            starts: 0,
            requests: HashMap::new(),
        }
    }

    pub async fn introduce(&mut self) -> Answer {
        Ok(self.link(None).await?.about)
    }

    pub async fn take(&mut self, message: Message) -> Answer<Option<Value>> {
        let (params, session) = (&message.params, text(&message.params["sessionId"]).to_owned());
        let is_model = params["configId"] == "model";
        match (message.method.as_str(), message.id.clone()) {
            ("session/new" | "session/load" | "session/resume", Some(id)) => {
                if message.method == "session/new" {
                    self.bridge.host.hold(self.bridge.sessions.open_ids());
                }
                let (link, session, opened) = self.open(&message.method, params).await?;
                self.bridge.host.peer.respond(id, Ok(opened));
                link.relay.list_commands(&session);
            }
            ("session/list", Some(_)) => return self.list(message.params).await.map(Some),
            ("session/set_model", Some(_)) => {
                self.set_model(&session, text(&params["modelId"])).await?;
                return Ok(Some(json!({})));
            }
            ("session/set_config_option" | "session/set_mode", Some(_)) => {
                let link = self.seated(&session).await?;
                // The editor may have kept a model from `agy models`.
                if is_model && !link.relay.choices(&session).offers("model", text(&params["value"]))
                {
                    let options =
                        &self.set_model(&session, text(&params["value"])).await?["configOptions"];
                    return Ok(Some(json!({ "configOptions": options })));
                }
                let answer =
                    link.process.call(&message.method, link.relay.inward(params.clone())).await?;
                link.relay.note(&session, &answer);
                link.relay.note(&session, &json!({"currentModeId": params["modeId"]}));
                self.bridge.sessions.save(&session).await;
                return Ok(Some(answer));
            }
            ("session/close", Some(_)) => {
                return self.close(&session, message.params).await.map(Some);
            }
            // No `agy` is started only to be told this.
            ("session/cancel", _) if !self.link.as_ref().is_some_and(Link::is_alive) => {}
            (_, id) => {
                let link = match self.bridge.sessions.get(&session) {
                    Some(_) if id.is_some() => self.seated(&session).await?,
                    _ => self.link(None).await?,
                };
                let is_cancel = message.method == "session/cancel";
                let bridge = self.bridge.clone();
                let params = link.relay.inward(message.params);
                link.process.peer.pass(Message { params, ..message }, move |answer| {
                    if let Some(id) = id {
                        bridge.host.peer.respond(id, bridge.notice_suspension(answer));
                    }
                });
                if is_cancel {
                    link.abandon(&session);
                }
            }
        }
        Ok(None)
    }

    async fn set_model(&mut self, session: &str, name: &str) -> Answer {
        let link = self.seated(session).await?;
        let mut choices = link.relay.choices(session);
        choices.set_model(&link.process, &link.relay.conversation(session), name).await?;
        link.relay.set_choices(session, choices.clone());
        self.bridge.sessions.save(session).await;
        Ok(choices.0)
    }

    async fn close(&mut self, session: &str, params: Value) -> Answer {
        self.bridge.session(session).await?;
        let mut answer = json!({});
        if let Some(link) = self.link.as_ref().filter(|it| it.is_alive() && it.relay.seats(session))
        {
            match link.process.call("session/close", link.relay.inward(params)).await {
                Err(_) if !link.is_alive() => {}
                closed => answer = closed?,
            }
            link.abandon(session);
            link.relay.unseat(session);
        }
        self.requests.remove(session);
        self.bridge.sessions.close(session).await;
        Ok(answer)
    }

    /// Some versions run commands where they were started, so that is `dir` if nothing is lost by it.
    async fn link(&mut self, dir: Option<&Path>) -> Answer<Link> {
        let wanted = dir.filter(|_| native::ignores_cwd(&self.version));
        let will_do = |link: &Link| {
            link.is_alive() && (wanted.is_none_or(|dir| dir == link.dir) || link.relay.is_busy())
        };
        if let Some(link) = self.link.clone().filter(will_do) {
            return Ok(link);
        }
        self.link = None;
        self.starts += 1;
        let dir = dir.map(Path::to_owned).or(std::env::current_dir().ok());
        let dir = dir.unwrap_or_else(|| self.bridge.options.folders.home.clone());
        let mut command = self.agy.command().await;
        command.arg(native::ARGUMENT).args(&self.extra.arguments).current_dir(&dir);
        set_variables(command.as_std_mut(), &self.bridge.options.env);
        let relay = Arc::new(Relay::new(self.bridge.clone(), self.version.clone(), self.starts));
        let listener = relay.clone();
        let process = Process::start(command, "agy acp", self.stall, move |agy, it| {
            listener.outward(agy, it)
        });
        let process = Arc::new(process.map_err(|problem| fault(&problem))?);
        let about = process.call("initialize", self.hello.clone()).await?;
        Ok(self.link.insert(Link { process, relay, dir, about }).clone())
    }
}

impl Link {
    fn is_alive(&self) -> bool {
        !self.process.peer.is_closed()
    }
}
