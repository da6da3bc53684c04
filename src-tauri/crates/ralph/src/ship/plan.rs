//! What a commit of a run's work holds, what it leaves out, and what the user must decide.

use std::collections::BTreeSet;

use perigee_checkpoints::FileChangeKind;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::entries::{Entry, Name, Updates};

pub(super) const PRIVATE: &str = "git ignores it, or it holds text from a file that git ignores";
pub(super) const EXCEPTED: &str = "you left it out";
pub(super) const USERS_LIST: &str = "it is the task list, and has edits of yours";

/// The user's answers, as files and folders from the project's folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(default)]
pub struct Choices {
    /// Of these, only the agent's lines are committed.
    pub agent_lines: Vec<String>,
    /// These are committed as they are now, with the user's lines.
    pub whole: Vec<String>,
    pub except: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Choice {
    AgentLines,
    Whole,
    Except,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct CommitContents {
    pub files: Vec<CommittedFile>,
    /// The files that both changed and that have no answer yet.
    pub shared: Vec<SharedFile>,
    pub left_out: Vec<LeftOut>,
    /// Whether it differs from the work that was checked in more than ignored files and reports.
    pub is_partial: bool,
    #[serde(skip)]
    pub(super) updates: Updates,
    /// What the user's index is to hold of these files afterwards.
    #[serde(skip)]
    pub(super) staged: Updates,
    /// The files whose working copy has lines that are not to be committed.
    #[serde(skip)]
    pub(super) split: BTreeSet<Name>,
    /// Whether the working tree does not have the work yet.
    #[serde(skip)]
    pub(super) needs_checking_out: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct CommittedFile {
    pub path: String,
    pub kind: FileChangeKind,
    /// It changed while a command of the agent's ran, so someone else may have changed it.
    pub during_command: bool,
    #[serde(skip)]
    pub(super) name: Name,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct SharedFile {
    pub path: String,
    /// Whether the agent's lines can be committed without the others.
    pub is_separable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct LeftOut {
    pub path: String,
    /// As in "only the check wrote it".
    pub why: String,
    /// Whether the user can have it committed whole.
    pub is_optional: bool,
}

impl LeftOut {
    pub fn is_users_list(&self) -> bool {
        self.why == USERS_LIST
    }
}

impl Choices {
    /// The answer that names `path` most closely.
    pub(super) fn about(&self, path: &str) -> Option<Choice> {
        let covering = self.all().filter(|(chosen, _)| covers(chosen, path));
        covering.max_by_key(|(chosen, _)| tidy(chosen).len()).map(|(_, choice)| choice)
    }

    /// An answer that names none of these files, and so is probably mistyped.
    pub fn stray(&self, paths: &[&str]) -> Option<&str> {
        let mut chosen = self.all().map(|(chosen, _)| chosen);
        chosen.find(|chosen| !paths.iter().any(|path| covers(chosen, path)))
    }

    /// The more careful answers come last, and win a tie.
    fn all(&self) -> impl Iterator<Item = (&str, Choice)> {
        let lists = [
            (&self.whole, Choice::Whole),
            (&self.agent_lines, Choice::AgentLines),
            (&self.except, Choice::Except),
        ];
        lists.into_iter().flat_map(|(paths, choice)| paths.iter().map(move |it| (&**it, choice)))
    }
}

fn tidy(chosen: &str) -> String {
    let parts = chosen.split(std::path::is_separator).filter(|part| !matches!(*part, "" | "."));
    parts.collect::<Vec<_>>().join("/")
}

fn covers(chosen: &str, path: &str) -> bool {
    let folder = tidy(chosen);
    let is_within =
        path.strip_prefix(&folder).is_some_and(|it| it.is_empty() || it.starts_with('/'));
    is_within || (folder.is_empty() && !chosen.is_empty())
}

impl CommitContents {
    /// Has the commit change a file from `head` to `new`.
    pub(super) fn add(
        &mut self,
        name: &Name,
        path: String,
        head: Option<&Entry>,
        new: Option<Entry>,
        during_command: bool,
    ) {
        let kind = match (head, &new) {
            (None, _) => FileChangeKind::Added,
            (_, None) => FileChangeKind::Deleted,
            _ => FileChangeKind::Modified,
        };
        self.files.push(CommittedFile { path, kind, during_command, name: name.clone() });
        self.updates.insert(name.clone(), new);
    }

    /// Leaves a file out until the user asks for it.
    pub(super) fn offer(&mut self, path: String, why: &str) {
        self.left_out.push(LeftOut { path, why: why.into(), is_optional: true });
    }

    pub(super) fn leave_out(&mut self, path: String, why: &str) {
        self.left_out.push(LeftOut { path, why: why.into(), is_optional: false });
    }
}
