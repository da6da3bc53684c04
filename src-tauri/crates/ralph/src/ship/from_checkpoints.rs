//! Tells the agent's work from the user's in a checkout that both have worked in.

use std::collections::HashSet;

use perigee_base::{Result, git};
use perigee_checkpoints::{Author, Checkpoints, Version, WorkFile};

use super::carried_lines::carriers;
use super::entries::{BEHIND_LINK, Entry, IN_OTHER_REPOSITORY, Name};
use super::plan::{self, Choice};
use super::{Checkout, Choices, CommitContents, SharedFile};

const BY_CHECK: &str = "only the check wrote it";
const TAKEN_BACK: &str = "the agent's change is no longer in it";

/// One file in each of its places, as git stores it.
struct FileState<'a> {
    work: &'a WorkFile,
    name: &'a Name,
    head: Option<&'a Entry>,
    staged: Option<&'a Entry>,
    now: Option<&'a Entry>,
}

/// What `HEAD` and the index hold once the agent's lines alone are committed.
struct AgentsLines {
    committed: Option<Entry>,
    staged: Option<Entry>,
    /// Whether the user has staged lines of their own.
    has_staged_lines: bool,
}

struct Comparison<'a> {
    checkout: &'a Checkout,
    checkpoints: &'a Checkpoints,
    /// Whether git notices which files can be executed.
    sees_modes: bool,
    /// The new files that hold lines of the user's from another file.
    carriers: HashSet<Name>,
}

impl CommitContents {
    /// Plans the commit of a run that worked in `checkout` itself. `list` is its task list.
    pub async fn from_checkpoints(
        checkout: &Checkout,
        checkpoints: &Checkpoints,
        work: &[WorkFile],
        list: Option<&Name>,
        choices: &Choices,
    ) -> Result<Self> {
        let mut contents = Self::default();
        let head = checkout.tree(checkout.head.as_deref()).await?;
        let mut files = Vec::new();
        for file in work {
            let path = checkpoints.root().join(git::path(&file.history.name));
            let name = checkout.name_of(&path);
            match name.as_ref().map_or(Some(IN_OTHER_REPOSITORY), |it| checkout.obstacle(&head, it))
            {
                None => files.extend(name.map(|name| (name, file))),
                Some(_) if file.history.is_dropped => {}
                // What was in a folder goes with it when a link takes its place.
                Some(BEHIND_LINK) if file.history.alone.as_ref().is_some_and(|it| !it.exists()) => {
                }
                Some(why) => {
                    contents.is_partial = true;
                    contents.leave_out(file.diff.change.path.clone(), why);
                }
            }
        }
        let names: Vec<&Name> = files.iter().map(|(name, _)| name).collect();
        let ignored = checkout.ignored(&names).await?;
        let is_private = |(name, file): &mut (Name, &WorkFile)| {
            file.diff.change.private || ignored.contains(name)
        };
        for (name, file) in files.extract_if(.., is_private) {
            if !file.history.is_dropped {
                contents.is_partial |= !ignored.contains(&name);
                contents.leave_out(file.diff.change.path.clone(), plan::PRIVATE);
            }
        }

        let staged = checkout.staged(&head).await?;
        let now = checkout.working(&files.iter().map(|(name, _)| name).collect::<Vec<_>>()).await?;
        let file_mode = checkout.ask(&["config", "--bool", "core.fileMode"]).await?;
        let sees_modes = file_mode.as_deref() != Some("false");
        let carriers = carriers(checkout, checkpoints, &files, &head, &now).await?;
        let comparison = Comparison { checkout, checkpoints, sees_modes, carriers };
        for (name, work) in &files {
            let (head, staged, now) = (head.get(name), staged.get(name), now.get(name));
            let state = FileState { work, name, head, staged, now };
            let choice = choices.about(&work.diff.change.path);
            contents.decide(&comparison, &state, choice, list == Some(name)).await?;
        }
        contents.left_out.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(contents)
    }

    async fn decide(
        &mut self,
        comparison: &Comparison<'_>,
        file: &FileState<'_>,
        choice: Option<Choice>,
        is_list: bool,
    ) -> Result<()> {
        let (path, history) = (file.work.diff.change.path.clone(), &file.work.history);
        let is_checks = history.author == Author::Check;
        let lines = if is_checks { None } else { comparison.agents_lines(file).await? };
        if lines.as_ref().is_some_and(|lines| lines.committed.as_ref() == file.head) {
            // It is committed already, or was dropped.
            self.is_partial |= !history.is_dropped && !is_list && file.now != file.head;
            return Ok(());
        }
        let is_as_found = comparison.stored(file, &history.found).await?.as_ref() == file.now;
        if file.now == file.head || (is_as_found && !history.is_dropped) {
            if is_as_found && !is_checks && !history.is_dropped {
                self.is_partial |= !is_list;
                self.leave_out(path, TAKEN_BACK);
            }
            return Ok(());
        }
        let is_agents_alone =
            |lines: &AgentsLines| lines.committed.as_ref() == file.now && !lines.has_staged_lines;
        match (choice, lines) {
            (Some(Choice::Except), _) => {
                self.is_partial |= !is_checks && !is_list;
                self.leave_out(path, plan::EXCEPTED);
            }
            (_, Some(lines)) if is_agents_alone(&lines) => self.take(file, lines),
            (Some(Choice::Whole), _) => {
                let merged = comparison.checkout.merged(file.staged, file.head, file.now).await?;
                let (committed, staged) = (file.now.cloned(), merged.unwrap_or(file.now.cloned()));
                self.is_partial |= !is_checks && !is_list;
                self.take(file, AgentsLines { committed, staged, has_staged_lines: false });
            }
            (Some(Choice::AgentLines), Some(lines)) => {
                self.is_partial |= !is_list;
                self.split.insert(file.name.clone());
                self.take(file, lines);
            }
            _ if is_checks || is_list => {
                self.offer(path, if is_checks { BY_CHECK } else { plan::USERS_LIST });
            }
            (_, lines) => self.shared.push(SharedFile { path, is_separable: lines.is_some() }),
        }
        Ok(())
    }

    fn take(&mut self, file: &FileState<'_>, lines: AgentsLines) {
        let WorkFile { diff, history } = file.work;
        let path = diff.change.path.clone();
        self.add(file.name, path, file.head, lines.committed, history.is_during_command);
        self.staged.insert(file.name.clone(), lines.staged);
    }
}

impl Comparison<'_> {
    /// `None` if the agent's lines cannot be told from the others.
    async fn agents_lines(&self, file: &FileState<'_>) -> Result<Option<AgentsLines>> {
        let history = &file.work.history;
        let (mut found, mut alone) = (&history.found, history.alone.as_ref());
        // Once the user has committed their last save, what came before it no longer matters.
        if history.after_users.is_some()
            && self.stored(file, &history.users).await?.as_ref() == file.head
        {
            (found, alone) = (&history.users, history.after_users.as_ref());
        }
        let (Some(alone), false) = (alone, self.carriers.contains(file.name)) else {
            return Ok(None);
        };
        let (found, alone) = (self.stored(file, found).await?, self.stored(file, alone).await?);
        // The agent or an earlier commit of the run may have committed part of the work.
        let is_on_the_way = file.head == found.as_ref()
            || (self.is_stage(file, file.head).await? && self.was_committed(file, &found).await?);
        let old = if is_on_the_way { file.head } else { found.as_ref() };
        let Some(committed) = self.checkout.merged(file.head, old, alone.as_ref()).await? else {
            return Ok(None);
        };
        let is_staged_by_agent = file.staged == file.head
            || file.staged == committed.as_ref()
            || (is_on_the_way && self.is_stage(file, file.staged).await?);
        let mut staged = Some(committed.clone());
        if !is_staged_by_agent && committed.as_ref() != file.head {
            staged = self.checkout.merged(file.staged, file.head, committed.as_ref()).await?;
        }
        let has_staged_lines = !is_staged_by_agent;
        Ok(staged.map(|staged| AgentsLines { committed, staged, has_staged_lines }))
    }

    async fn is_stage(&self, file: &FileState<'_>, entry: Option<&Entry>) -> Result<bool> {
        for stage in file.work.history.stages.iter().rev() {
            if self.stored(file, stage).await?.as_ref() == entry {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the file had no lines of the user's when the run found it. An agent that stashes
    /// such lines for a while also passes through the version that `HEAD` has.
    async fn was_committed(&self, file: &FileState<'_>, found: &Option<Entry>) -> Result<bool> {
        let Some(found) = found else { return Ok(true) };
        let log = self.checkout.git().args(["--literal-pathspecs", "log", "-1", "--format=%H"]);
        let log = log.arg(format!("--find-object={}", found.id)).args(["HEAD", "--"]);
        Ok(log.arg(git::path(file.name)).answer().await?.is_some_and(|commit| !commit.is_empty()))
    }

    /// A version from a checkpoint, as `git add` would have stored it.
    async fn stored(&self, file: &FileState<'_>, version: &Version) -> Result<Option<Entry>> {
        let Some((id, mode)) = version.id().zip(version.git_mode()) else { return Ok(None) };
        let known: Vec<&Entry> = file.now.into_iter().chain(file.head).collect();
        let mut entry = Entry { mode: mode.into(), id: id.into() };
        if !self.sees_modes && entry.is_file() {
            let trusted = known.iter().find(|known| known.is_file());
            entry.mode = trusted.map_or("100644".into(), |known| known.mode.clone());
        }
        if known.iter().all(|known| known.id != id) {
            let contents = self.checkpoints.contents_of(std::slice::from_ref(version)).await?;
            let bytes =
                contents.into_iter().flatten().next().map(|it| it.bytes).unwrap_or_default();
            entry.id = if mode == Entry::LINK {
                self.checkout.store(bytes).await?
            } else {
                self.checkout.store_cleaned(file.name, bytes).await?
            };
        }
        Ok(Some(entry))
    }
}
