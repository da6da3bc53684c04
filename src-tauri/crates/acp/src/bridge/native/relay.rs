//! What `agy acp` says, on its way to the editor, and what the bridge notes of it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use perigee_antigravity::agy::Version;
use perigee_antigravity::agy::native::{self, WarningFilter};
use perigee_antigravity::conversation::{self, Location};
use perigee_base::locked;
use serde_json::Value;
use tokio::time::Instant;

use crate::bridge::narration::Narration;
use crate::bridge::state::Bridge;
use crate::bridge::{commands, images};
use crate::choices::Choices;
use crate::rpc::{Message, Peer};
use crate::text;

pub struct Relay {
    pub(super) bridge: Arc<Bridge>,
    version: Version,
    /// Which `agy` of this bridge. Each numbers its requests from the start.
    number: u32,
    /// By the editor's id.
    open_sessions: Mutex<HashMap<String, OpenSession>>,
    /// `agy` may list them before the session is open.
    commands: Mutex<Value>,
    /// The ids of the tools that a cancel has left running.
    abandoned: Mutex<HashSet<String>>,
}

/// A session that this `agy` has open.
pub struct OpenSession {
    conversation: String,
    choices: Choices,
    pub narration: Narration,
    pub warnings: WarningFilter,
    pub prompts: usize,
    /// Whether it has had a prompt since it was opened, so that its text is no replay.
    pub was_prompted: bool,
    /// Whether the turn has started subagents, for which it stays open with no tool running.
    pub awaits_subagents: bool,
    /// The ids of the calls with which the model has asked the user something.
    pub unanswered_questions: HashSet<String>,
    /// The ids of the tools that have not ended.
    pub running: HashSet<String>,
    /// Requests that the editor has not answered.
    pub asked: usize,
    pub heard_at: Instant,
    /// The calls that may have made an image, and whose step has not been read yet.
    drawing: Vec<String>,
}

impl Relay {
    pub fn new(bridge: Arc<Bridge>, version: Version, number: u32) -> Self {
        let (open_sessions, commands, abandoned) = Default::default();
        Self { bridge, version, number, open_sessions, commands, abandoned }
    }

    pub fn add_session(&self, session: &str, conversation: &str) {
        let open = OpenSession {
            conversation: conversation.into(),
            choices: Choices::default(),
            narration: Narration::new(self.bridge.options.skip_narration),
            prompts: 0,
            running: HashSet::new(),
            asked: 0,
            heard_at: Instant::now(),
            warnings: WarningFilter::default(),
            was_prompted: false,
            awaits_subagents: false,
            unanswered_questions: HashSet::new(),
            drawing: Vec::new(),
        };
        let mut open_sessions = locked(&self.open_sessions);
        let open = open_sessions.entry(session.into()).or_insert(open);
        open.conversation = conversation.into();
        open.was_prompted = false;
    }

    pub fn remove_session(&self, session: &str) {
        locked(&self.open_sessions).remove(session);
    }

    pub fn with_session<T: Default>(
        &self,
        session: &str,
        job: impl FnOnce(&mut OpenSession) -> T,
    ) -> T {
        locked(&self.open_sessions).get_mut(session).map(job).unwrap_or_default()
    }

    pub fn has_session(&self, session: &str) -> bool {
        self.with_session(session, |_| true)
    }

    pub fn conversation(&self, session: &str) -> String {
        self.with_session(session, |open| open.conversation.clone())
    }

    /// Whether ending this `agy` would cut a session's work short.
    pub fn is_busy(&self) -> bool {
        locked(&self.open_sessions)
            .values()
            .any(|open| open.prompts > 0 || !open.running.is_empty())
    }

    /// After a cancel, the session's tools are no longer wanted, unless it has a new prompt.
    pub fn abandon(&self, session: &str) {
        let left = self.with_session(session, |open| match open.prompts {
            0 => std::mem::take(&mut open.running),
            _ => HashSet::new(),
        });
        if !native::confirms_cancels(&self.version) {
            locked(&self.abandoned).extend(left);
        }
    }

    pub fn has_only_abandoned_work(&self) -> bool {
        !self.is_busy() && !locked(&self.abandoned).is_empty()
    }

    /// Saves which conversation the session has. Until `agy` has taken a prompt, it has nothing
    /// that another could load.
    pub fn note_conversation(&self, session: &str) {
        let conversation = Some(self.conversation(session)).filter(|it| !it.is_empty());
        self.bridge.change(session, |open| {
            open.conversation_id = conversation.or(open.conversation_id.take())
        });
    }

    pub fn choices(&self, session: &str) -> Choices {
        self.with_session(session, |open| open.choices.clone())
    }

    pub fn set_choices(&self, session: &str, choices: Choices) {
        self.bridge.change(session, |open| {
            open.model_id = choices.model().or(open.model_id.take());
            open.mode_id = choices.mode().map(str::to_owned).or(open.mode_id.take());
        });
        self.with_session(session, |open| open.choices = choices);
    }

    pub fn note(&self, session: &str, news: &Value) {
        let mut choices = self.choices(session);
        choices.note(news);
        // While a session is being opened, `agy` tells of the defaults that it has reset it to.
        if !choices.0.is_null() {
            self.set_choices(session, choices);
        }
    }

    pub fn list_commands(&self, session: &str) {
        self.bridge.host.update(session, commands::listed(&locked(&self.commands)));
    }

    /// The editor's params, for `agy`.
    pub fn params_for_agy(&self, mut params: Value) -> Value {
        let conversation = self.conversation(text(&params["sessionId"]));
        if !conversation.is_empty() {
            params["sessionId"] = conversation.into();
        }
        params
    }

    pub fn pass_to_editor(
        self: &Arc<Self>,
        agy: &Peer,
        Message { id, method, mut params }: Message,
    ) {
        let open_sessions = locked(&self.open_sessions);
        let session =
            open_sessions.iter().find(|(_, open)| params["sessionId"] == open.conversation);
        let session = session.map(|(id, _)| id.clone()).unwrap_or_default();
        drop(open_sessions);
        if !session.is_empty() {
            params["sessionId"] = session.as_str().into();
        }
        let is_in_turn = self.with_session(&session, |open| {
            open.heard_at = Instant::now();
            open.asked += usize::from(id.is_some());
            open.prompts > 0
        });
        if is_in_turn {
            self.note_conversation(&session);
        }
        // An answer that comes late must not reach the next `agy`'s request with the same id.
        let renamed = |id: &dyn std::fmt::Display| {
            format!("{}-{}", self.number, id.to_string().trim_matches('"'))
        };
        if method == "$/cancel_request"
            && let Some(request) = params.get_mut("requestId")
        {
            *request = renamed(request).into();
        }
        if method == "session/update" && id.is_none() && params["update"].is_object() {
            if self.mend(&session, &mut params["update"]) {
                self.bridge.host.pass_update(params);
                self.show_images(&session);
            }
            return;
        }
        let (relay, agy, asking_session) = (self.clone(), agy.clone(), session.clone());
        let call = text(&params["toolCallId"]).to_owned();
        let message = Message { id: id.as_ref().map(|id| renamed(id).into()), method, params };
        self.bridge.host.peer.pass(message, move |answer| {
            relay.with_session(&asking_session, |open| {
                open.asked = open.asked.saturating_sub(1);
                open.heard_at = Instant::now();
                if answer.is_ok() {
                    open.unanswered_questions.remove(&call);
                }
            });
            if let Some(id) = id {
                agy.respond(id, answer);
            }
        });
        self.show_images(&session);
    }

    /// Returns whether the update goes on to the editor.
    fn mend(&self, session: &str, update: &mut Value) -> bool {
        match text(&update["sessionUpdate"]) {
            "agent_message_chunk"
                if self.has_session(session) && update["content"]["type"] == "text" =>
            {
                let shown = self.chunk(session, text(&update["content"]["text"]));
                update["content"]["text"] = shown.as_str().into();
                return !shown.is_empty();
            }
            "tool_call" | "user_message_chunk" => self.end_part(session),
            "agent_thought_chunk" => self.release_held_text(session),
            "current_mode_update" | "config_option_update" => self.note(session, update),
            "available_commands_update" => {
                *locked(&self.commands) = update["availableCommands"].clone();
                update["availableCommands"] =
                    commands::listed(&update["availableCommands"])["availableCommands"].take();
            }
            _ => {}
        }
        if let Some((id, status)) = update["toolCallId"].as_str().zip(update["status"].as_str()) {
            self.note_tool(session, id, status, update);
        }
        true
    }

    fn note_tool(&self, session: &str, id: &str, status: &str, update: &Value) {
        let name = text(&update["name"]);
        let has_ended = matches!(status, "completed" | "failed");
        if has_ended {
            locked(&self.abandoned).remove(id);
        }
        let holds_turn_open = native::holds_turn_open(&self.version, name, &update["rawInput"]);
        self.with_session(session, |open| {
            if has_ended {
                open.running.remove(id);
                open.unanswered_questions.remove(id);
            } else if name != native::QUESTION_TOOL {
                open.running.insert(id.into());
            } else if update["sessionUpdate"] == "tool_call" && open.prompts > 0 {
                open.unanswered_questions.insert(id.into());
            }
            open.awaits_subagents |= holds_turn_open && open.prompts > 0;
            if status == "completed" && native::may_draw(name) {
                open.drawing.push(id.into());
            }
        });
    }

    /// Shows the images that tools have generated. Only the database says where an image is, and
    /// its row may come a moment later.
    pub fn show_images(&self, session: &str) {
        let home = &self.bridge.options.folders.home;
        let calls = self.with_session(session, |it| std::mem::take(&mut it.drawing));
        let file = (!calls.is_empty())
            .then(|| Location::of_id(home, &self.conversation(session)))
            .flatten();
        let Some((file, read)) =
            file.and_then(|it| Some((it.path.clone(), conversation::read(&it.path).ok()?)))
        else {
            return;
        };
        for call in calls {
            let is_it = |step: &&conversation::Step| {
                step.call.as_ref().is_some_and(|it| it.id.as_ref() == Some(&call))
            };
            match read.steps.iter().rfind(is_it) {
                Some(step) if !step.status.is_settled() => {
                    self.with_session(session, |open| open.drawing.push(call))
                }
                Some(step) => {
                    for link in images::links(home, &file, step) {
                        self.bridge.host.say(session, &link);
                    }
                }
                None => {}
            }
        }
    }
}
