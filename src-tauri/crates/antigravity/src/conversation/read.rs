//! Reads a conversation from either of its two kinds of file.

use std::path::Path;

use super::{Conversation, Image, Kind, Location, Step, Unreadable, database, transcript};

/// Reads a database, or a `.jsonl` transcript, as far as it goes.
pub fn read(path: &Path) -> Result<Conversation, Unreadable> {
    if transcript::is_one(path) { transcript::read(path) } else { database::read(path, |_| {}) }
}

/// Reads the outline of a conversation. Enough to count a conversation's calls, in little memory
/// however long it is: of its steps' text only the start of each prompt, and of its tool calls only
/// those that started subagents.
pub fn outline(path: &Path) -> Result<Conversation, Unreadable> {
    let thin = |step: &mut Step| {
        let kept = if step.kind == Kind::User { 200 } else { 0 };
        step.text = step.text.trim_start().chars().take(kept).collect();
        step.call.take_if(|call| call.subagents.is_empty());
        step.images = Vec::new();
    };
    if transcript::is_one(path) { transcript::read(path) } else { database::read(path, thin) }
}

/// The images that a finished step of the conversation at `path` has generated. Newer versions
/// draw in a subagent.
pub fn generated_images(home: &Path, path: &Path, step: &Step) -> Vec<Image> {
    let mut images = Vec::new();
    if step.is_drawing() {
        images.clone_from(&step.images);
    }
    for subagent in step.call.iter().flat_map(|call| &call.subagents) {
        let location = Location::of_subagent(home, path, &subagent.id, subagent.log.as_deref());
        if let Some(location) = location
            && let Ok(conversation) = read(&location.path)
        {
            let drawings = conversation.steps.into_iter().filter(Step::is_drawing);
            images.extend(drawings.flat_map(|drawing| drawing.images));
        }
    }
    images
}
