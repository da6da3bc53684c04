//! The sessions of the stand-in ACP agent, and its answers to a client's requests.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::task::AbortHandle;

use crate::agy::process::Process;
use crate::agy::shared::{MODELS, OPEN_TURNS, SUSPENSION, Shared};
use crate::locked;
use crate::window::state::fresh_number;

const MODES: [&str; 4] = ["default", "accept-edits", "auto", "plan"];
const PLAIN_MODES: [&str; 2] = ["yolo", "default"];
/// The values of the option `model`, to which `thought_level` adds.
const FAMILIES: [&str; 3] = ["gemini-3.8-flash", "claude-sonnet-5-5", "gpt-oss-120b-medium"];

pub(super) type Answer = Result<Value, (i64, &'static str)>;
pub(super) const INVALID: (i64, &str) = (-32602, "Invalid params");

pub(super) struct Server {
    pub shared: Arc<Shared>,
    pub process: Arc<Process>,
    pub is_plain: bool,
    pub client_has_forms: AtomicBool,
    pub sign_in: Mutex<&'static str>,
    pub sessions: Mutex<HashMap<String, Session>>,
    pub asked: Mutex<HashMap<String, oneshot::Sender<Value>>>,
}

pub(super) struct Session {
    pub dir: PathBuf,
    pub model: &'static str,
    pub mode: String,
    pub turn: Option<AbortHandle>,
    /// The id of the prompt that has no reply yet.
    pub prompt: Option<Value>,
    /// The ids of the tool calls that have not ended.
    pub open_calls: HashSet<String>,
}

impl Server {
    pub(super) fn answer(&self, method: &str, session: String, params: &Value) -> Answer {
        match method {
            "initialize" => {
                let has_forms = params["clientCapabilities"]["elicitation"]["form"].is_object();
                self.client_has_forms.store(has_forms, Ordering::Relaxed);
                Ok(self.introduce())
            }
            "authenticate" => self.authenticate(params),
            "session/new" | "session/load" | "session/resume" => self.open(method, session, params),
            "session/list" => {
                let state = self.shared.state();
                let all =
                    state.threads.iter().map(|(id, it)| json!({"sessionId": id, "cwd": it.dir}));
                Ok(json!({"sessions": all.collect::<Value>()}))
            }
            "session/close" => {
                self.cancel(&session);
                locked(&self.sessions).remove(&session).map(|_| json!({})).ok_or(INVALID)
            }
            "session/set_mode" => self.set(&session, "mode", &params["modeId"]).map(|_| json!({})),
            "session/set_model" => self.set(&session, "", &params["modelId"]).map(|_| json!({})),
            "session/set_config_option" if !self.is_plain => {
                self.set(&session, &text(&params["configId"]), &params["value"])
            }
            _ if method.starts_with('_') => Ok(json!({"echo": params})),
            _ => Err((-32601, "Method not found")),
        }
    }

    fn introduce(&self) -> Value {
        let version = self.shared.state().version.map(|part| part.to_string()).join(".");
        let name = if self.is_plain { "Plain" } else { "Antigravity ACP Server" };
        json!({
            "protocolVersion": 1,
            "agentCapabilities": {
                "loadSession": true,
                "load_session": true,
                "promptCapabilities": {"image": true, "audio": false, "embeddedContext": true},
                "sessionCapabilities": {"resume": {}, "close": {}, "load": {}, "list": {}},
            },
            "agentInfo": {"name": name, "version": version},
            "authMethods": [
                {"id": "oauth-personal", "name": "Log in with Google"},
                {"id": "gemini-api-key", "name": "Use a Gemini API key"},
                {"id": "agent-platform", "name": "Use Google Cloud"},
            ],
        })
    }

    fn authenticate(&self, params: &Value) -> Answer {
        let has_key = self.process.call.env.contains_key("GEMINI_API_KEY")
            || self.is_since([1, 5, 12]) && params["_meta"]["apiKey"].is_string();
        let sign_in = match params["methodId"].as_str() {
            Some("gemini-api-key") if has_key => "api-key",
            Some("agent-platform") => "cloud",
            Some("oauth-personal") => "account",
            _ => return Err((-32000, "Authentication required")),
        };
        if !self.shared.state().ignores_authentication {
            *locked(&self.sign_in) = sign_in;
        }
        Ok(json!({}))
    }

    fn open(&self, method: &str, mut id: String, params: &Value) -> Answer {
        let dir = PathBuf::from(params["cwd"].as_str().ok_or(INVALID)?);
        let refuses_unknown =
            self.is_plain || method == "session/load" && self.is_since(OPEN_TURNS);
        let sign_in = *locked(&self.sign_in);
        if sign_in == "account" && self.shared.state().is_suspended {
            return Err((-32000, SUSPENSION));
        } else if sign_in == "account" && self.shared.state().is_signed_out {
            return Err((-32000, "Authentication required"));
        } else if method == "session/new" {
            id = self.shared.open_conversation(dir.clone(), &self.process.call);
        } else if refuses_unknown && !self.shared.knows(&id) {
            return Err((-32002, "Resource not found"));
        } else if method == "session/load" {
            let history = self.shared.state().threads.get(&id).map(|it| it.history.clone());
            for (kind, text) in history.unwrap_or_default() {
                self.chunk(&id, kind, &text);
            }
        }
        let first_mode = self.shared.state().first_mode.clone();
        let mode = if self.is_plain { PLAIN_MODES[0].into() } else { first_mode };
        let session = Session {
            dir,
            model: MODELS[0].0,
            mode,
            turn: None,
            prompt: None,
            open_calls: HashSet::new(),
        };
        let mut models = MODELS.to_vec();
        models.retain(|(id, _)| sign_in != "api-key" || id.starts_with("gemini-"));
        let models: Value =
            models.iter().map(|(id, name)| json!({"modelId": id, "name": name})).collect();
        let modes: Value = self.modes().iter().map(|id| json!({"id": id, "name": id})).collect();
        let mut answer = json!({
            "models": {"availableModels": models, "currentModelId": session.model},
            "modes": {"availableModes": modes, "currentModeId": session.mode},
        });
        if method == "session/new" {
            answer["sessionId"] = id.as_str().into();
        }
        if method == "session/new" && sign_in == "account" && !self.is_plain {
            let tier = json!({"id": "g1-pro-tier", "name": "Google AI Pro"});
            answer["_meta"] = json!({"antigravity": {"tier": tier}});
        }
        if !self.is_plain {
            answer["configOptions"] = session.options();
        }
        locked(&self.sessions).insert(id, session);
        Ok(answer)
    }

    fn modes(&self) -> &'static [&'static str] {
        if self.is_plain { &PLAIN_MODES } else { &MODES }
    }

    /// With no `option`, the value is a whole model id.
    fn set(&self, session: &str, option: &str, value: &Value) -> Answer {
        let (mut sessions, value) = (locked(&self.sessions), text(value));
        let session = sessions.get_mut(session).ok_or(INVALID)?;
        let find = |id: &str| MODELS.iter().map(|it| it.0).find(|it| it.starts_with(id));
        match option {
            "mode" if self.modes().contains(&value.as_str()) => session.mode = value,
            "" => session.model = find(&value).filter(|id| **id == value).ok_or(INVALID)?,
            "model" if FAMILIES.contains(&value.as_str()) => {
                session.model = find(&value).ok_or(INVALID)?
            }
            "thought_level" => {
                session.model = find(&format!("{}-{value}", session.family())).ok_or(INVALID)?
            }
            _ => return Err(INVALID),
        }
        Ok(json!({"configOptions": session.options()}))
    }

    /// Whether it is `agy`, of this version or a later one.
    pub(super) fn is_since(&self, version: [u64; 3]) -> bool {
        !self.is_plain && self.shared.since(version)
    }

    pub(super) fn cancel(&self, session: &str) {
        if self.is_since(OPEN_TURNS) {
            self.process.end_commands();
            let open = locked(&self.sessions)
                .get_mut(session)
                .map(|it| std::mem::take(&mut it.open_calls));
            for id in open.unwrap_or_default() {
                let update = json!({"sessionUpdate": "tool_call_update", "toolCallId": id, "status": "failed"});
                self.update(session, update);
            }
        }
        self.stop(session, "cancelled");
    }

    /// Returns the client's whole response.
    pub(super) async fn request(&self, method: &str, params: Value) -> Value {
        let id = fresh_number().to_string();
        let (sender, answered) = oneshot::channel();
        locked(&self.asked).insert(id.clone(), sender);
        self.process.line(json!({"jsonrpc": "2.0", "method": method, "params": params, "id": id}));
        answered.await.unwrap_or_default()
    }

    pub(super) fn stop(&self, session: &str, reason: &str) {
        if let Some(turn) = locked(&self.sessions).get_mut(session).and_then(|it| it.turn.take()) {
            turn.abort();
        }
        self.end_prompt(session, Ok(json!({"stopReason": reason})));
    }

    pub(super) fn end_prompt(&self, session: &str, answer: Answer) {
        if let Some(id) = locked(&self.sessions).get_mut(session).and_then(|it| it.prompt.take()) {
            self.respond(&id, answer);
        }
    }

    pub(super) fn respond(&self, id: &Value, answer: Answer) {
        self.process.line(match answer {
            Ok(result) => json!({"jsonrpc": "2.0", "result": result, "id": id}),
            Err((code, message)) => {
                json!({"jsonrpc": "2.0", "error": {"code": code, "message": message}, "id": id})
            }
        });
    }

    pub(super) fn chunk(&self, session: &str, kind: &str, text: &str) {
        self.update(
            session,
            json!({"sessionUpdate": kind, "content": {"type": "text", "text": text}}),
        );
    }

    pub(super) fn update(&self, session: &str, update: Value) {
        let params = json!({"sessionId": session, "update": update});
        self.process.line(json!({"jsonrpc": "2.0", "method": "session/update", "params": params}));
    }
}

impl Session {
    fn family(&self) -> &'static str {
        FAMILIES.into_iter().find(|family| self.model.starts_with(family)).expect("a known model")
    }

    fn options(&self) -> Value {
        let select = |id: &str, current: &str, values: &[&str]| {
            let options: Value = values.iter().map(|it| json!({"value": it, "name": it})).collect();
            json!({"id": id, "name": id, "category": id, "type": "select", "currentValue": current, "options": options})
        };
        json!([
            select("model", self.family(), &FAMILIES),
            select(
                "thought_level",
                self.model.rsplit('-').next().unwrap_or_default(),
                &["low", "medium", "high"]
            ),
            select("mode", &self.mode, &MODES),
        ])
    }
}

pub(super) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
