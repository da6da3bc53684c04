//! A turn in progress, as the agent's steps act on it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::sleep;

use super::options::Options;
use super::record::{Answer, PromptKind};
use super::state::{self, Activity, Conversation, Item, State, Task, fresh_number};
use crate::runtime;

pub(crate) struct ActiveTurn {
    project: PathBuf,
    state: watch::Sender<State>,
    conversation: usize,
    turn: usize,
}

impl ActiveTurn {
    pub(super) fn new(
        project: PathBuf,
        state: watch::Sender<State>,
        conversation: usize,
        turn: usize,
    ) -> Self {
        Self { project, state, conversation, turn }
    }

    /// Does what the panel does between a message and the first step.
    pub(super) async fn begin(&self) {
        self.look_idle(self.options().idle_after_send).await;
        if self.turn == 0 {
            // A conversation gets its title some time after its first message.
            let title = format!("Working On Task {}", self.conversation + 1);
            self.change_conversation(|conversation| conversation.title = title);
        }
    }

    pub fn project(&self) -> &Path {
        &self.project
    }

    pub fn options(&self) -> Options {
        self.state.borrow().options.clone()
    }

    /// The conversation's id, and the message that began this turn.
    pub fn request(&self) -> (String, String) {
        let conversation = &self.state.borrow().conversations[self.conversation];
        (conversation.id.clone(), conversation.turns[self.turn].message.clone())
    }

    pub fn change_items<T>(&self, change: impl FnOnce(&mut Vec<Item>) -> T) -> Option<T> {
        self.change_conversation(|conversation| change(&mut conversation.turns[self.turn].items))
    }

    pub fn add(&self, item: Item) {
        self.change_items(|items| items.push(item));
    }

    pub async fn look_idle(&self, time: Duration) {
        if !time.is_zero() {
            self.set_activity(Activity::Lull);
            sleep(time).await;
        }
        self.set_activity(Activity::Busy);
    }

    /// Shows a prompt and goes on.
    pub fn show(&self, kind: PromptKind, subject: &str) {
        self.change(|state| state.add_prompt(self.conversation, kind, subject));
    }

    /// Shows a prompt and waits for its answer. Also returns the subject, which may have changed.
    pub async fn ask(&self, kind: PromptKind, subject: &str) -> Option<(Answer, String)> {
        let id = self.change(|state| {
            state.conversations[self.conversation].activity = match kind {
                PromptKind::Plan | PromptKind::Error => Activity::Paused,
                _ => Activity::Waiting,
            };
            state.add_prompt(self.conversation, kind, subject)
        })?;
        let mut states = self.state.subscribe();
        let gone = states.wait_for(|state| !state.prompts[id].showing).await;
        let prompt = gone.ok()?.prompts[id].clone();
        self.set_activity(Activity::Busy);
        Some((*prompt.answers.first()?, prompt.subject))
    }

    /// Lists a task until `done`, whatever becomes of the turn.
    pub fn start_task(&self, name: String, blocked: bool, done: impl Future + Send + 'static) {
        let id = fresh_number();
        self.change_conversation(|conversation| {
            conversation.tasks.push(Task { id, name, blocked })
        });
        let shared = self.state.clone();
        let index = self.conversation;
        runtime().spawn(async move {
            done.await;
            state::change(&shared, |state| {
                state.conversations[index].tasks.retain(|task| task.id != id)
            });
        });
    }

    fn set_activity(&self, activity: Activity) {
        self.change_conversation(|conversation| conversation.activity = activity);
    }

    fn change_conversation<T>(&self, change: impl FnOnce(&mut Conversation) -> T) -> Option<T> {
        self.change(|state| change(&mut state.conversations[self.conversation]))
    }

    /// Changes the state, unless the turn has been stopped: its task runs on until it next waits.
    pub(super) fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> Option<T> {
        state::change(&self.state, |state| {
            let ended = state.conversations[self.conversation].turns[self.turn].ended_ms;
            ended.is_none().then(|| change(state))
        })
    }
}
