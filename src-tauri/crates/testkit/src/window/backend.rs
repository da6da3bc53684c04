//! What stands behind a live window's page: it takes the page's actions and runs the turns.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::extract::{Path, State as Shared};
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::record::{Answer, Message, PromptKind};
use super::state::{self, Activity, State, Turn, now_ms};
use super::steps;
use super::turn::ActiveTurn;
use crate::{Agent, locked, runtime};

const SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/main.js"));
const STYLE: &str = include_str!(concat!(env!("OUT_DIR"), "/main.css"));

type Hook = Box<dyn FnOnce() + Send>;

pub(crate) struct Backend {
    pub project: PathBuf,
    pub state: watch::Sender<State>,
    pub on_next_message: Mutex<Option<Hook>>,
    agent: Agent,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
enum Action {
    Send { text: String },
    Stop,
    Answer { prompt: usize, answer: Answer },
    Show { conversation: usize },
    NewConversation { project: Option<String> },
    WrongClick { control: String },
}

impl Backend {
    pub fn new(project: PathBuf, state: State, agent: Agent) -> Arc<Self> {
        let state = watch::Sender::new(state);
        Arc::new(Self { project, state, on_next_message: Mutex::default(), agent })
    }

    pub fn routes(self: &Arc<Self>) -> Router {
        Router::new()
            .route("/testkit/panel.js", get(([(CONTENT_TYPE, "text/javascript")], SCRIPT)))
            .route("/testkit/panel.css", get(([(CONTENT_TYPE, "text/css")], STYLE)))
            .route("/testkit/state/{version}", get(state_from))
            .route("/testkit/act", post(act))
            .with_state(self.clone())
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        state::change(&self.state, change)
    }

    /// Ends every turn, so that no agent outlives its window.
    pub fn shut_down(&self) {
        self.change(|state| {
            for index in 0..state.conversations.len() {
                state.end_turn(index);
            }
        });
    }

    pub fn answer(self: &Arc<Self>, state: &mut State, prompt: usize, answer: Answer) {
        state.prompts[prompt].answers.push(answer);
        let (backend, lingers) = (self.clone(), state.options.prompt_lingers);
        runtime().spawn(async move {
            tokio::time::sleep(lingers).await;
            backend.change(|state| state.prompts[prompt].showing = false);
        });
    }

    /// Ends the conversation's turn, and starts on the next message in its queue.
    pub fn next_turn(self: &Arc<Self>, state: &mut State, index: usize) {
        state.end_turn(index);
        let conversation = &mut state.conversations[index];
        let Some(message) = conversation.queue.pop_front() else { return };
        let turn = ActiveTurn::new(
            self.project.clone(),
            self.state.clone(),
            index,
            conversation.turns.len(),
        );
        let steps = self.agent.steps(&message);
        let backend = self.clone();
        let worker = runtime().spawn(async move {
            turn.begin().await;
            steps::take_all(steps, &turn).await;
            turn.change(|state| backend.next_turn(state, index));
        });
        conversation.worker = Some(worker.abort_handle());
        conversation.activity = Activity::Lull;
        let started_ms = now_ms();
        conversation.turns.push(Turn { message, items: Vec::new(), started_ms, ended_ms: None });
        state.withdraw_prompts(index, &[PromptKind::Edits]);
    }

    fn receive(self: &Arc<Self>, state: &mut State, text: String) {
        let index = state.showing.unwrap_or_else(|| state.add_conversation("Agent"));
        let conversation = &mut state.conversations[index];
        let queued = !matches!(conversation.activity, Activity::Idle | Activity::Paused);
        state.record.messages.push(Message {
            text: text.clone(),
            conversation: conversation.id.clone(),
            project: conversation.project.clone(),
            queued,
            at: Instant::now(),
        });
        conversation.queue.push_back(text);
        if !queued {
            self.next_turn(state, index);
        }
    }

    /// Returns whether the action took effect.
    fn apply(self: &Arc<Self>, state: &mut State, action: Action) -> bool {
        match action {
            Action::Send { .. } if std::mem::take(&mut state.ignores_next_send) => return false,
            Action::Send { text } => self.receive(state, text),
            Action::Stop => {
                state.record.stops += 1;
                if let Some(index) = state.showing {
                    self.next_turn(state, index);
                }
            }
            Action::Answer { prompt, answer } => {
                let asked = &state.prompts[prompt];
                if answer == Answer::AlwaysAllowed || !asked.answers.is_empty() {
                    let (subject, earlier) = (&asked.subject, &asked.answers);
                    state
                        .record
                        .wrong_clicks
                        .push(format!("{answer:?} after {earlier:?}: {subject}"));
                }
                self.answer(state, prompt, answer);
            }
            Action::Show { conversation } => state.showing = Some(conversation),
            Action::NewConversation { project } => {
                state.showing = None;
                state.chosen_project = project;
            }
            Action::WrongClick { control } => state.record.wrong_clicks.push(control),
        }
        true
    }
}

/// Answers once the state has reached `version`.
async fn state_from(
    Shared(backend): Shared<Arc<Backend>>,
    Path(version): Path<u64>,
) -> Json<Value> {
    let mut states = backend.state.subscribe();
    let state = states.wait_for(|state| state.version >= version).await;
    Json(json!(*state.expect("the backend holds the sender")))
}

async fn act(Shared(backend): Shared<Arc<Backend>>, Json(action): Json<Action>) -> Json<bool> {
    let sends = matches!(action, Action::Send { .. });
    let applied = backend.change(|state| backend.apply(state, action));
    let hook = locked(&backend.on_next_message).take_if(|_| sends && applied);
    if let Some(hook) = hook {
        tokio::task::spawn_blocking(hook).await.expect("the test's hook not to panic");
    }
    Json(applied)
}
