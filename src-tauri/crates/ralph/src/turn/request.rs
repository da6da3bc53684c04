//! What an agent needs to take one turn.

use std::path::PathBuf;

use super::conversation::ConversationState;
use crate::run::{Progress, RunSpec, prompt};

#[derive(Clone, Debug)]
pub struct TurnRequest {
    /// The run's id.
    pub run: String,
    pub dir: PathBuf,
    /// How the prompt begins, by which it is known in a conversation.
    pub marker: String,
    pub prompt: String,
    pub model: Option<String>,
    /// Where the prompt goes, and how far it has got.
    pub conversation: ConversationState,
}

impl TurnRequest {
    /// The turn of the iteration in `progress`.
    pub fn new(run: &str, spec: &RunSpec, progress: &Progress) -> Self {
        Self {
            run: run.to_owned(),
            dir: spec.dir.clone(),
            marker: progress.sent().marker(run),
            prompt: prompt::for_iteration(run, spec, progress),
            model: progress.model(spec).map(str::to_owned),
            conversation: progress.conversation.clone(),
        }
    }
}
