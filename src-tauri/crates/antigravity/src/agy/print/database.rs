//! A turn on the versions that print no events, read from the conversation's database.
//!
//! These do not say which conversation they open. It is the new file that begins with our prompt,
//! and of Perigee's processes only one at a time waits for a file with the same prompt.

use std::collections::HashSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use perigee_base::{Code, Folders, Lock, Problem, Result};

use super::limits::POLL;
use super::{Event, Prompt, Reader, arguments};
use crate::conversation::{self, Follower, Kind, Update};

/// Prompts share this many locks, so that lock files do not pile up.
const LOCKS: u64 = 64;

pub(super) enum DatabaseWatcher {
    Seeking { folder: PathBuf, others: HashSet<String>, prompt: String, _lock: Lock },
    Following { id: String, follower: Box<Follower> },
}

impl DatabaseWatcher {
    /// To be called before `agy` starts. `None` if the conversation is lost.
    pub async fn begin(folders: &Folders, prompt: &Prompt) -> Result<Option<Self>> {
        let folder = conversation::cli_databases(&folders.home);
        let Some(id) = prompt.conversation.clone() else {
            let prompt = arguments::as_argument(prompt.text.trim());
            let _lock = lock(folders, &prompt).await?;
            return Ok(Some(Self::Seeking {
                others: ids(&folder).collect(),
                folder,
                prompt,
                _lock,
            }));
        };
        let path = file(&folder, &id);
        if !conversation::is_id(&id) || !path.exists() {
            return Ok(None);
        }
        let follower = Follower::from_now(&path).map_err(|why| {
            let message = format!("{} cannot be read: {why}.", path.display());
            Problem::new(Code::ConversationUnreadable, message, "Start a new conversation.")
        })?;
        Ok(Some(Self::Following { id, follower: Box::new(follower) }))
    }

    pub fn poll(&mut self, reader: &mut Reader) -> Vec<Event> {
        if let Self::Seeking { folder, others, prompt, .. } = self
            && let Some(id) = find(folder, others, prompt)
        {
            *self =
                Self::Following { follower: Box::new(Follower::new(&file(folder, &id), -1)), id };
        }
        let Self::Following { id, follower } = self else { return Vec::new() };
        let mut events = Vec::from_iter(reader.conversation(id));
        // A failed read loses nothing, and the next may work.
        for update in follower.poll().unwrap_or_default() {
            if let Update::Step { step, new_text, replaces } = update {
                events.extend(reader.step(*step, if replaces { String::new() } else { new_text }));
            }
        }
        events
    }
}

async fn lock(folders: &Folders, prompt: &str) -> Result<Lock> {
    let mut hasher = DefaultHasher::new();
    prompt.hash(&mut hasher);
    let name = format!("agy prompt {}", hasher.finish() % LOCKS);
    loop {
        match Lock::take(folders, &name)? {
            Some(lock) => return Ok(lock),
            None => tokio::time::sleep(5 * POLL).await,
        }
    }
}

/// Adds to `others` each new conversation that began with another prompt.
fn find(folder: &Path, others: &mut HashSet<String>, prompt: &str) -> Option<String> {
    let new: Vec<String> = ids(folder).filter(|id| !others.contains(id)).collect();
    for id in new {
        let Ok(found) = conversation::read(&file(folder, &id)) else { continue };
        let Some(first) = found.steps.iter().find(|step| step.kind == Kind::User) else { continue };
        if first.text.trim() == prompt {
            return Some(id);
        }
        others.insert(id);
    }
    None
}

fn ids(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".db")?.to_owned()))
}

fn file(folder: &Path, id: &str) -> PathBuf {
    folder.join(format!("{id}.db"))
}
