//! What the agents in one project have done, and when. It is a file with a line of JSON for each
//! event, which a hook can add to without a store or a lock. All conversations in the project share
//! it, so a turn also learns what its subagents and its neighbours did.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use perigee_antigravity::agy::native::FileEffect;
use perigee_antigravity::hooks::{AgentActivity, HookInput, ToolEffect};
use serde::{Deserialize, Serialize};

use super::reading_commands::only_reads;
use super::{places, workspaces};
use crate::{Folders, Problem, Result, files};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    pub conversation: String,
    pub what: Happening,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Happening {
    TurnStarted,
    /// With the number of steps before it.
    ModelCall(u32),
    ToolStarted(ToolCall),
    ToolEnded(ToolCall),
    Stopped,
    /// As the status line was told.
    Activity(AgentActivity),
}

/// A call without its arguments, which may hold secrets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub step: Option<u32>,
    pub effect: FileEffect,
    pub link: Option<SubagentLink>,
}

/// How a call ties a subagent to its parent, which no input names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SubagentLink {
    Starts,
    WritesTo(String),
}

impl ToolCall {
    pub fn of(input: &HookInput) -> Self {
        let call = input.tool_call.clone().unwrap_or_default();
        let (effect, link) = match call.effect() {
            ToolEffect::Write(path) | ToolEffect::Edit(path) => {
                let from = input.cwd.as_ref().or(input.workspace_paths.first());
                let path = from.map_or_else(|| PathBuf::from(&path), |from| from.join(&path));
                (FileEffect::Writes(vec![path]), None)
            }
            ToolEffect::Command { line, .. } if only_reads(&line) => (FileEffect::Nothing, None),
            ToolEffect::StartSubagent => (call.file_effect(), Some(SubagentLink::Starts)),
            ToolEffect::Message { recipient } => {
                (call.file_effect(), Some(SubagentLink::WritesTo(recipient)))
            }
            _ => (call.file_effect(), None),
        };
        Self { step: input.step_idx, effect, link }
    }
}

/// Adds to the journal of each of the input's workspaces that has one.
pub fn note(folders: &Folders, input: &HookInput, what: Happening) -> Result<()> {
    let root_of = |workspace: &PathBuf| workspaces::root_of(workspace, &folders.home);
    let mut roots: Vec<_> = input.workspace_paths.iter().map(root_of).collect();
    roots.sort();
    roots.dedup();
    for root in roots {
        Journal::of(folders, &root).add(&input.conversation_id, what.clone())?;
    }
    Ok(())
}

pub struct Journal(PathBuf);

impl Journal {
    pub fn of(folders: &Folders, root: &Path) -> Self {
        Self(places::journal(folders, root))
    }

    /// Makes the file if it is missing.
    pub fn create(&self) -> Result<()> {
        let created = files::create_private_folder(self.0.parent().unwrap_or(&self.0))
            .and_then(|()| files::open_private(&self.0));
        created.map(drop).map_err(|e| Problem::io("create", &self.0, &e))
    }

    /// Notes that a turn starts, and returns a place in the file that is not after that.
    pub fn start_turn(&self, conversation: &str, first_step: u32) -> Result<u64> {
        self.create()?;
        let start = self.size();
        self.add(conversation, Happening::TurnStarted)?;
        self.add(conversation, Happening::ModelCall(first_step))?;
        Ok(start)
    }

    /// Adds an entry, unless the project has no journal and so no turn.
    pub fn add(&self, conversation: &str, what: Happening) -> Result<()> {
        let entry = Entry { at: Timestamp::now(), conversation: conversation.to_owned(), what };
        let add = || -> io::Result<()> {
            // One write, so that the lines of two hooks do not mix.
            let line = [&serde_json::to_vec(&entry)?[..], b"\n"].concat();
            File::options().append(true).open(&self.0)?.write_all(&line)
        };
        match add() {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(Problem::io("write", &self.0, &error))
            }
            _ => Ok(()),
        }
    }

    pub fn size(&self) -> u64 {
        self.0.metadata().map_or(0, |found| found.len())
    }

    /// The entries that lie wholly between two places in the file.
    pub fn entries(&self, from: u64, to: u64) -> Vec<Entry> {
        let mut bytes = Vec::new();
        let _ = File::open(&self.0).and_then(|mut file| {
            file.seek(SeekFrom::Start(from))?;
            file.take(to.saturating_sub(from)).read_to_end(&mut bytes)
        });
        let lines = bytes.split(|&byte| byte == b'\n');
        lines.filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }
}
