//! One conversation in full, read from its file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use perigee_antigravity::conversation::{self, Location, Step, Subagent, UnknownStep, Unreadable};
use perigee_base::{Code, Problem, Result, files};
use serde::Serialize;
use ts_rs::TS;

use crate::entry::Entry;
use crate::index::{Index, OnProgress};
use crate::spending::{FAMILY, TokensByModel};
use crate::{ConversationSummary, History, Tally, list, mask};

/// Images past this many bytes in one conversation keep only their paths.
const MOST_IMAGE_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(rename = "ShownConversation")]
pub struct ConversationDetails {
    #[serde(flatten)]
    pub summary: ConversationSummary,
    /// Without those of its subagents.
    pub own_tokens: Tally,
    pub file: String,
    pub steps: Vec<Step>,
    /// Its subagents, and theirs.
    pub children: Vec<ChildConversation>,
    pub unknown_steps: Vec<UnknownStep>,
    /// A sentence for each thing that could not be read or counted.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(rename = "ChildConversation")]
pub struct ChildConversation {
    pub id: String,
    pub parent: String,
    /// `None`, like `file`, if it cannot be shown.
    pub title: Option<String>,
    pub file: Option<String>,
    /// Its own.
    pub tokens: Tally,
}

/// What only the index knows of a conversation.
#[derive(Default)]
struct Relatives {
    id: Option<String>,
    parent: Option<String>,
    workspace: Option<String>,
    /// The id of each subagent in its family, after its parent's.
    links: Vec<(String, String)>,
}

impl History {
    /// `name` is a conversation's id, the start of one, or the path of a database or a transcript.
    pub fn show(&self, name: &str, progress: OnProgress) -> Result<ConversationDetails> {
        let path = files::expand_home(Path::new(name), &self.folders.home);
        if path.is_file() || name.contains(['/', '\\', '.']) {
            let path = std::path::absolute(&path).map_err(|e| Problem::io("read", &path, &e))?;
            return self.read(&path, Relatives::default());
        }
        let (path, relatives) = self.ask(progress, |index| find(index, name.trim()))??;
        self.read(&path, relatives)
    }

    fn read(&self, path: &Path, relatives: Relatives) -> Result<ConversationDetails> {
        let home = &self.folders.home;
        let location = Location::of_file(home, path).map_err(|e| Problem::io("read", path, &e))?;
        let mut it = conversation::read(path).map_err(|why| unreadable(path.display(), &why))?;
        let id = relatives.id.unwrap_or_else(|| it.id.clone());
        let catalog = conversation::catalog_for(home, path);
        let entry = Entry::new(&id, &location, &it, catalog.get(&id));

        let mut family = Family { links: relatives.links, ..Family::default() };
        family.seen.insert(id.clone());
        let own_tokens = family.add(&entry);
        let mut children = Vec::new();
        while let Some((parent, parents_file, Subagent { id, log, .. })) = family.waiting.pop() {
            let found = Location::of_subagent(home, &parents_file, &id, log.as_deref());
            let child = match found {
                Some(location) => Entry::read(&id, &location, catalog.get(&id)).0,
                None => {
                    let warning = format!("Subagent {id} left no database or transcript to count.");
                    Entry { warning: Some(warning), ..Entry::lost(&id, entry.updated_at) }
                }
            };
            let tokens = family.add(&child);
            let file = if child.title.is_some() { child.file } else { None };
            let file = file.map(|path| path.display().to_string());
            children.push(ChildConversation { id, parent, title: child.title, file, tokens });
        }

        for step in &mut it.steps {
            mask::step(step);
        }
        load_images(&mut it.steps, &mut family.warnings);
        let parent = relatives.parent.or(entry.parent);
        let summary = ConversationSummary {
            resume: list::resume(entry.client, &id, parent.as_deref(), path),
            id,
            title: entry.title.unwrap_or_default(),
            product: entry.client,
            workspace: entry.workspace.or(relatives.workspace),
            parent,
            started_at: entry.started_at,
            updated_at: entry.updated_at,
            prompts: entry.prompts,
            models: family.spending.models(),
            subagents: children.len() as u32,
            tokens: family.spending.total(),
            wastes: entry.wastes,
            failure: entry.failure,
        };
        Ok(ConversationDetails {
            summary,
            own_tokens,
            file: path.display().to_string(),
            steps: it.steps,
            children,
            unknown_steps: it.unknown_steps,
            warnings: family.warnings,
        })
    }
}

/// Adds up a conversation and its subagents, each once.
#[derive(Default)]
struct Family {
    links: Vec<(String, String)>,
    seen: HashSet<String>,
    /// The next subagent last, each after its parent's id and file.
    waiting: Vec<(String, PathBuf, Subagent)>,
    spending: TokensByModel,
    warnings: Vec<String>,
}

impl Family {
    /// Returns the member's own tokens.
    fn add(&mut self, member: &Entry) -> Tally {
        let started = member.subagents.iter().map(|(child, _)| child.clone());
        let stated = self.links.iter().filter(|(parent, _)| *parent == member.id);
        let stated = stated.map(|(_, id)| Subagent { id: id.clone(), role: None, log: None });
        let new: Vec<_> =
            started.chain(stated).filter(|it| self.seen.insert(it.id.clone())).collect();
        let file = member.file.clone().unwrap_or_default();
        self.waiting.extend(new.into_iter().rev().map(|it| (member.id.clone(), file.clone(), it)));

        for call in &member.calls {
            self.spending.add(call.model.clone(), call.tokens.into());
        }
        let unmeasured = member.calls.iter().filter(|it| it.tokens.is_none());
        let steps: Vec<_> = unmeasured.filter_map(|call| Some(call.step?.to_string())).collect();
        self.warnings.extend(member.warning.clone());
        self.warnings.extend((!steps.is_empty()).then(|| {
            let (noun, list) = (if steps.len() == 1 { "step" } else { "steps" }, steps.join(", "));
            format!("Antigravity recorded no tokens for {noun} {list} of {}.", member.id)
        }));
        member.calls.iter().map(|call| call.tokens.into()).sum()
    }
}

fn load_images(steps: &mut [Step], warnings: &mut Vec<String>) {
    let mut bytes = 0;
    for image in steps.iter_mut().flat_map(|step| &mut step.images) {
        if let Some(Err(why)) = (bytes < MOST_IMAGE_BYTES).then(|| image.load()) {
            warnings.push(format!("Skipped {}: {why}.", image.path.as_deref().unwrap_or_default()));
        }
        bytes += image.data.as_ref().map_or(0, String::len);
    }
}

fn find(index: &Index, name: &str) -> rusqlite::Result<Result<(PathBuf, Relatives)>> {
    let mut matches: Vec<(i64, String, String)> = index
        .db
        .prepare(
            "SELECT key, id, file FROM conversations
             WHERE file NOT NULL AND ?1 != '' AND lower(substr(id, 1, length(?1))) = lower(?1)
             ORDER BY id = ?1 DESC, id LIMIT 4",
        )?
        .query_map([name], |row| row.try_into())?
        .collect::<rusqlite::Result<_>>()?;
    if matches.first().is_some_and(|first| first.1 == name) {
        matches.truncate(1);
    }
    let (key, id, file) = match &matches[..] {
        [only] => only.clone(),
        [] if !name.is_empty() && index.encrypted.keys().any(|id| id.starts_with(name)) => {
            return Ok(Err(unreadable(format!("conversation {name}"), &Unreadable::Encrypted)));
        }
        [] => {
            let message = format!("No conversation's id begins with {name:?}.");
            let fix = "`perigee history list` shows the ids.";
            return Ok(Err(Problem::new(Code::ConversationNotFound, message, fix)));
        }
        several => {
            let ids: Vec<_> = several.iter().map(|it| it.1.as_str()).collect();
            let message = format!("Several ids begin with {name:?}, such as {}.", ids.join(", "));
            return Ok(Err(Problem::new(Code::Usage, message, "Give more of the id.")));
        }
    };
    let links = index
        .db
        .prepare(&format!(
            "{FAMILY} SELECT parent.id, it.id FROM family CROSS JOIN conversations it USING (key)
             JOIN conversations parent ON parent.key = it.parent ORDER BY it.started_at"
        ))?
        .query_map([key], |row| row.try_into())?
        .collect::<rusqlite::Result<_>>()?;
    let (parent, workspace) = index.db.query_row(
        "SELECT (SELECT id FROM conversations WHERE key = it.parent),
             (SELECT workspace FROM conversations WHERE key = it.root)
         FROM conversations it WHERE key = ?",
        [key],
        |row| row.try_into(),
    )?;
    Ok(Ok((file.into(), Relatives { id: Some(id), parent, workspace, links })))
}

fn unreadable(what: impl std::fmt::Display, why: &Unreadable) -> Problem {
    let fix = match why {
        Unreadable::Io(_) => "Check the file's permissions, then try again.",
        Unreadable::Changing => "Try again in a moment.",
        Unreadable::Empty => "If you copied a database, copy its -wal file too.",
        Unreadable::Encrypted | Unreadable::Damaged(_) => "Open it in Antigravity.",
        Unreadable::Foreign => {
            "Name a file from a conversations folder in ~/.gemini, or update Perigee."
        }
    };
    Problem::new(Code::ConversationUnreadable, format!("Could not read {what}: {why}."), fix)
}
