//! Takes the work of a run in a worktree from its branch, as one change to the user's `HEAD`.

use std::collections::HashSet;

use perigee_base::words::listed;
use perigee_base::{Code, Problem, Result, git};

use super::entries::{self, Entries, Entry, Name};
use super::plan::{self, Choice};
use super::{Checkout, Choices, CommitContents};

const NOT_THE_AGENTS: &str = "the agent did not write it";

pub struct BranchWork<'a> {
    pub branch: &'a str,
    /// The branch's latest commit.
    pub tip: &'a str,
    /// The commit of the branch that `HEAD` already has the work of, if one was brought in.
    pub brought_in: Option<&'a str>,
    /// The names of the files that must not be committed.
    pub private: HashSet<Name>,
    /// Those of the files that the agent has changed. `None` if that is no longer known.
    pub agents: Option<HashSet<Name>>,
    pub list: Option<&'a Name>,
}

impl CommitContents {
    /// Plans the commit that brings a branch's work into `checkout`. Fails at a conflict.
    pub async fn from_branch(
        checkout: &Checkout,
        work: &BranchWork<'_>,
        choices: &Choices,
    ) -> Result<Self> {
        let fork = checkout.ask(&["merge-base", "HEAD", work.tip]).await?;
        let mut old = checkout.tree(fork.as_deref()).await?;
        let head = checkout.tree(checkout.head.as_deref()).await?;
        if work.brought_in.is_some() {
            // A file that was left out then is still as it was at the fork.
            for (name, entry) in entries::differences(&old, &checkout.tree(work.brought_in).await?)
            {
                if head.get(&name) != old.get(&name) {
                    old.remove(&name);
                    old.extend(entry.map(|entry| (name, entry)));
                }
            }
        }
        let changes = entries::differences(&old, &checkout.tree(Some(work.tip)).await?);
        let uncommitted = checkout.uncommitted().await?;
        let added: Vec<&Name> = changes.keys().filter(|name| !old.contains_key(*name)).collect();
        // Git refuses to say of a file whose folder is still a link here.
        let ignored = checkout.ignored(&added).await.unwrap_or_default();

        let mut contents = Self { needs_checking_out: true, ..Self::default() };
        let (mut conflicts, mut in_the_way) = (Vec::new(), Vec::new());
        for (name, new) in &changes {
            let (path, at_head) = (checkout.shown(name), head.get(name));
            let merged = checkout.merged(at_head, old.get(name), new.as_ref()).await?;
            if merged.as_ref().is_some_and(|merged| merged.as_ref() == at_head) {
                continue;
            }
            // Git would overwrite a file that it ignores.
            let is_taken = at_head.is_none()
                && checkout
                    .top
                    .join(git::path(name))
                    .symlink_metadata()
                    .is_ok_and(|it| !it.is_dir());
            let has_users_edits = is_taken || uncommitted.contains(name);
            let is_list = work.list == Some(name);
            let why = if work.private.contains(name) || ignored.contains(name) {
                Some(plan::PRIVATE)
            } else if choices.about(&path) == Some(Choice::Except) {
                Some(plan::EXCEPTED)
            } else {
                (is_list && (has_users_edits || merged.is_none())).then_some(plan::USERS_LIST)
            };
            let is_agents = work.agents.as_ref().is_none_or(|agents| agents.contains(name))
                || new.as_ref().is_some_and(|entry| entry.mode == Entry::SUBMODULE);
            let is_wanted = is_agents || is_list || choices.about(&path) == Some(Choice::Whole);
            match (why, merged) {
                (Some(why), _) => {
                    contents.is_partial |= !is_list;
                    contents.leave_out(path, why);
                }
                _ if !is_wanted => contents.offer(path, NOT_THE_AGENTS),
                (None, None) => conflicts.push(path),
                (None, Some(_)) if has_users_edits => in_the_way.push(path),
                (None, Some(merged)) => contents.add(name, path, at_head, merged, false),
            }
        }
        for name in contents.updates.iter().filter(|(_, new)| new.is_some()).map(|it| it.0) {
            if replaces_others(name, &head, &contents) {
                conflicts.push(checkout.shown(name));
            }
        }
        refuse_conflicts(work.branch, &conflicts, &in_the_way)?;
        Ok(contents)
    }
}

/// Whether a file would take the place of a folder that stays, or needs the place of a file.
fn replaces_others(name: &Name, head: &Entries, contents: &CommitContents) -> bool {
    let stays = |other: &[u8]| contents.updates.get(other) != Some(&None);
    let as_folder = [name, &b"/"[..]].concat();
    let mut within = head.range(as_folder.clone()..).take_while(|it| it.0.starts_with(&as_folder));
    let mut above = entries::folders_of(name);
    within.any(|(other, _)| stays(other)) || above.any(|it| head.contains_key(it) && stays(it))
}

fn refuse_conflicts(branch: &str, conflicts: &[String], in_the_way: &[String]) -> Result<()> {
    let names = |paths: &[String]| listed(paths.iter().map(String::as_str), paths.len());
    let (cause, fix) = if !conflicts.is_empty() {
        (
            format!("The run's work conflicts with your commits in {}.", names(conflicts)),
            format!("To resolve the conflict yourself, run `git merge {branch}`."),
        )
    } else if !in_the_way.is_empty() {
        (
            format!("The run's work would overwrite your changes to {}.", names(in_the_way)),
            "Commit or stash those changes, then try again.".to_owned(),
        )
    } else {
        return Ok(());
    };
    Err(Problem::new(Code::MergeConflict, format!("{cause} Nothing was changed."), fix))
}
