//! The conversations of a live window. The page draws their JSON: see `panel/src/state.ts`.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use serde::Serialize;
use tokio::sync::watch;
use tokio::task::AbortHandle;

use super::options::{Generation, Options};
use super::record::{Prompt, PromptKind, Record};

#[derive(Serialize)]
pub(crate) struct State {
    pub version: u64,
    pub generation: Generation,
    pub options: Options,
    pub project: String,
    /// The project of the next new conversation.
    pub chosen_project: Option<String>,
    pub conversations: Vec<Conversation>,
    /// None for a new conversation, which exists only from its first message on.
    pub showing: Option<usize>,
    pub prompts: Vec<Prompt>,
    pub unrecognisable: bool,
    pub suspension: Option<SuspensionNotice>,
    #[serde(skip)]
    pub ignores_next_send: bool,
    #[serde(skip)]
    pub record: Record,
}

/// The ways in which a panel might show a suspension. All are constructed: reports say only that
/// there is a notice with an appeal button.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SuspensionNotice {
    /// Google's sentence in an error row that ends the latest turn, and a banner with Retry.
    ErrorRow,
    /// Other words and an appeal button, above the message box.
    Banner,
    /// The same, in place of the whole chat.
    WholePanel,
}

#[derive(Serialize)]
pub(crate) struct Conversation {
    pub id: String,
    pub title: String,
    pub project: Option<String>,
    pub activity: Activity,
    pub turns: Vec<Turn>,
    pub queue: VecDeque<String>,
    pub tasks: Vec<Task>,
    #[serde(skip)]
    pub worker: Option<AbortHandle>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Activity {
    Idle,
    /// In a turn, but looking idle.
    Lull,
    Busy,
    /// For a permission or an answer, with stop showing.
    Waiting,
    /// For Proceed or Retry. It looks idle, and a new message takes over.
    Paused,
}

#[derive(Serialize)]
pub(crate) struct Turn {
    pub message: String,
    pub items: Vec<Item>,
    pub started_ms: u128,
    pub ended_ms: Option<u128>,
}

#[derive(Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Item {
    Thinking { text: String },
    Answer { text: String },
    Error { text: String },
    Tool { verb: &'static str, subject: String },
    Command { command: String, output: String, exit_code: Option<i64> },
}

/// Work that outlives its turn: a command in the background, or a blocked subagent.
#[derive(Serialize)]
pub(crate) struct Task {
    pub id: u64,
    pub name: String,
    pub blocked: bool,
}

impl State {
    pub fn new(options: Options, project: String) -> Self {
        Self {
            version: 0,
            generation: options.generation,
            options,
            chosen_project: Some(project.clone()),
            project,
            conversations: Vec::new(),
            showing: None,
            prompts: Vec::new(),
            unrecognisable: false,
            suspension: None,
            ignores_next_send: false,
            record: Record::default(),
        }
    }

    /// Adds a conversation and shows it.
    pub fn add_conversation(&mut self, title: &str) -> usize {
        self.conversations.push(Conversation {
            id: format!("{:08x}-0000-4000-8000-{:012x}", std::process::id(), fresh_number()),
            title: title.to_owned(),
            project: self.chosen_project.clone(),
            activity: Activity::Idle,
            turns: Vec::new(),
            queue: VecDeque::new(),
            tasks: Vec::new(),
            worker: None,
        });
        *self.showing.insert(self.conversations.len() - 1)
    }

    pub fn add_prompt(&mut self, conversation: usize, kind: PromptKind, subject: &str) -> usize {
        let id = self.prompts.len();
        self.prompts.push(Prompt {
            id,
            kind,
            subject: subject.to_owned(),
            conversation: self.conversations[conversation].id.clone(),
            answers: Vec::new(),
            showing: true,
        });
        id
    }

    pub fn withdraw_prompts(&mut self, conversation: usize, but: &[PromptKind]) {
        let id = &self.conversations[conversation].id;
        for prompt in &mut self.prompts {
            prompt.showing &= prompt.conversation != *id || but.contains(&prompt.kind);
        }
    }

    /// Ends the conversation's turn, if it has one.
    pub fn end_turn(&mut self, index: usize) {
        let conversation = &mut self.conversations[index];
        let (Some(worker), Some(turn)) =
            (conversation.worker.take(), conversation.turns.last_mut())
        else {
            return;
        };
        worker.abort();
        turn.ended_ms = Some(now_ms());
        conversation.activity = Activity::Idle;
        self.withdraw_prompts(index, &[PromptKind::Edits, PromptKind::Quota]);
        self.record.turn_ends.push(Instant::now());
    }
}

pub(crate) fn fresh_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub(super) fn now_ms() -> u128 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis()
}

/// Changes the state, and tells those who watch it of its new version.
pub(super) fn change<T>(shared: &watch::Sender<State>, change: impl FnOnce(&mut State) -> T) -> T {
    let mut result = None;
    shared.send_modify(|state| {
        state.version += 1;
        result = Some(change(state));
    });
    result.expect("send_modify calls its closure")
}
