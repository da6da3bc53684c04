//! The agent's changes in a run, from its checkpoints.

use std::collections::HashSet;

use perigee_base::{Result, files};
use perigee_checkpoints::{Author, Checkpoints, Edit, Snapshot, Span, Story, Version};

use super::changed_file::{self, ChangedFile};
use super::copy::ProjectCopy;
use super::finding::{Finding, Severity};
use super::paths;
use super::project_changes::ProjectChanges;
use super::project_files::ProjectFiles;
use super::reach::{CheckReach, FOLLOWED_MANIFESTS};
use super::rules::Rules;
use crate::project_file::is_project_file;

/// Who changed which file, from some point of a run to the end of its latest check.
pub struct RunChanges<'a> {
    checkpoints: &'a Checkpoints,
    spans: Vec<Span>,
    stories: Vec<Story>,
}

impl<'a> RunChanges<'a> {
    /// The changes after the check of an iteration, where 0 is the run's first check.
    pub async fn after_iteration(checkpoints: &'a Checkpoints, iteration: u32) -> Result<Self> {
        let spans = checkpoints.spans()?;
        let is_earlier_turn =
            |span: &Span| span.author == Author::Agent && span.iteration <= iteration;
        let start = spans.iter().rposition(is_earlier_turn).map_or(0, |at| at + 1);
        Self::of(checkpoints, spans[start..].to_vec()).await
    }

    /// The changes since the agent began an iteration, without the user's before that.
    pub async fn within_iteration(checkpoints: &'a Checkpoints, iteration: u32) -> Result<Self> {
        let spans = checkpoints.spans()?;
        let is_its = |span: &Span| span.author == Author::Agent && span.iteration == iteration;
        let start = spans.iter().position(is_its).unwrap_or(spans.len());
        Self::of(checkpoints, spans[start..].to_vec()).await
    }

    /// The changes between the latest check and the one before it.
    pub async fn since_previous_check(checkpoints: &'a Checkpoints) -> Result<Self> {
        let spans = checkpoints.spans()?;
        let turn = spans.iter().rposition(|span| span.author == Author::Agent).unwrap_or(0);
        let start = spans[..turn].iter().rposition(|span| span.author == Author::Check);
        Self::of(checkpoints, spans[start.unwrap_or(0)..].to_vec()).await
    }

    /// Whether the latest check changed any source file, as a formatter does.
    pub async fn has_latest_check_changed_source(checkpoints: &'a Checkpoints) -> Result<bool> {
        let Some(span) = checkpoints.spans()?.pop() else { return Ok(false) };
        if span.after.as_ref() == Some(&span.before) {
            return Ok(false);
        }
        let stories = Self::of(checkpoints, vec![span]).await?.stories;
        Ok(stories.iter().any(|story| paths::is_source(&story.path) && !story.is_ignored))
    }

    async fn of(checkpoints: &'a Checkpoints, spans: Vec<Span>) -> Result<Self> {
        Ok(Self { checkpoints, stories: checkpoints.stories(&spans).await?, spans })
    }

    /// Whether the check met other files than at the start, by anyone's doing but its own.
    pub fn has_any_change(&self, task_list: Option<&str>) -> bool {
        let is_not_the_checks = |edit: &Edit| edit.author != Some(Author::Check);
        self.work(task_list).any(|story| has_net_change(story, is_not_the_checks))
    }

    /// Whether any of the agent's own work stands.
    pub fn has_agents_change(&self, task_list: Option<&str>) -> bool {
        self.work(task_list).any(|story| has_net_change(story, |edit| edit.is_agents_in(None)))
    }

    /// Whether the user or another agent has changed a file that git does not ignore.
    pub fn has_others_change(&self) -> bool {
        self.work(None).any(|story| !story.is_ignored && story.edits.iter().any(is_users))
    }

    pub fn has_agent_edited(&self, path: &str) -> bool {
        let story = self.stories.iter().find(|story| story.path == path);
        story.is_some_and(|story| story.edits.iter().any(|edit| edit.is_agents_in(None)))
    }

    /// The stories without those of the task list, and of what running the tests leaves behind.
    fn work(&self, task_list: Option<&str>) -> impl Iterator<Item = &Story> {
        let is_work =
            move |story: &&Story| Some(story.path.as_str()) != task_list && !self.is_output(story);
        self.stories.iter().filter(is_work)
    }

    /// Whether the check writes the file whatever the agent does, or no source is in it.
    fn is_output(&self, story: &Story) -> bool {
        let start = self.spans.first().map(|span| span.iteration);
        let is_checks = |edit: &&Edit| edit.author == Some(Author::Check);
        let mut by_check = story.edits.iter().filter(is_checks);
        let is_written_by_tool = |edit: &Edit| edit.is_agents_in(None) && !edit.is_during_command;
        let is_generated = if story.is_ignored {
            by_check.next().is_some()
        } else {
            !paths::is_source(&story.path) && by_check.any(|edit| edit.iteration == start)
        };
        // A project may have files of its own with the names that reports have.
        let existed = story.edits.first().is_some_and(|edit| edit.old.exists());
        let is_report = paths::is_by_product(&story.path)
            && (story.is_ignored || !(existed || paths::is_source(&story.path)));
        is_report || (is_generated && !story.edits.iter().any(is_written_by_tool))
    }

    /// The files as they were when these changes began.
    pub fn start(&self) -> Option<&Snapshot> {
        self.spans.first().map(|span| &span.before)
    }

    /// Makes a copy of the project as it was when these changes began.
    pub async fn copy_of_start(&self) -> Result<ProjectCopy> {
        let firsts = self.stories.iter().filter_map(|story| story.edits.first());
        self.copy_with(&Vec::from_iter(firsts.map(|edit| edit.old.clone()))).await
    }

    /// What the check led to when these changes began.
    pub async fn reach_of(&self, command: &str) -> Result<CheckReach> {
        let mut manifests = Vec::new();
        if let Some(first) = self.spans.first() {
            for name in FOLLOWED_MANIFESTS {
                if self.checkpoints.project_folder().join(name).exists()
                    || self.has_agent_edited(name)
                {
                    let bytes = self.checkpoints.read(&first.before, name).await?;
                    manifests.extend(bytes.map(|bytes| (name, files::decode(&bytes))));
                }
            }
        }
        Ok(CheckReach::new(command, &manifests))
    }

    /// Reads the files that bear on the proof, as they would be without the agent and as they are.
    pub async fn for_proof(&self, command: &str) -> Result<ProjectChanges> {
        let mut changes = ProjectChanges {
            dir: self.checkpoints.project_folder(),
            root: self.checkpoints.root().to_owned(),
            reach: self.reach_of(command).await?,
            ..ProjectChanges::default()
        };
        let mut versions = Vec::new();
        for story in &self.stories {
            changes.changes_dependencies |= paths::lists_dependencies(&story.path);
            let is_setup = paths::is_runner_setup(&story.path);
            if !changed_file::bears_on_proof(&story.path, &changes.reach)
                || (self.is_output(story) && !is_setup)
            {
                continue;
            }
            if story.edits.iter().any(is_users) {
                changes.user_changed_tests |= self.has_user_changed_tests(story).await?;
                let names = self.tests_altered_within_turns(story).await?;
                changes
                    .altered_by_unknown
                    .extend(names.into_iter().map(|it| (story.path.clone(), it)));
            }
            let (original, is_mixed) =
                self.checkpoints.without(story, |it| self.is_agents(it)).await?;
            let current = self.as_tested(story, &original);
            if original != current || is_mixed {
                changes.files.push(ChangedFile {
                    path: story.path.clone(),
                    is_mixed,
                    ..Default::default()
                });
                versions.extend([original, current]);
            }
        }
        let mut contents = self.checkpoints.contents_of(&versions).await?.into_iter();
        for file in &mut changes.files {
            file.original = contents.next().flatten();
            file.current = contents.next().flatten();
        }
        Ok(changes)
    }

    /// Makes a copy of the project as it would be without the agent's changes.
    pub async fn copy_without_agent(&self) -> Result<ProjectCopy> {
        let mut originals = Vec::new();
        for story in &self.stories {
            originals.push(self.checkpoints.without(story, |it| self.is_agents(it)).await?.0);
        }
        self.copy_with(&originals).await
    }

    /// Makes a copy of the project with one of `versions` for each story's file.
    async fn copy_with(&self, versions: &[Version]) -> Result<ProjectCopy> {
        let paths = self.stories.iter().map(|story| story.path.clone());
        let restorations = paths.zip(self.checkpoints.contents_of(versions).await?).collect();
        let files = ProjectFiles::under(self.checkpoints.root()).await;
        ProjectCopy::make(&files, &self.checkpoints.project_folder(), restorations).await
    }

    async fn tests_altered_within_turns(&self, story: &Story) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for edit in
            story.edits.iter().filter(|edit| edit.author.is_none() && edit.iteration.is_some())
        {
            let old = self.checkpoints.text_of(&edit.old).await?.unwrap_or_default();
            let new = self.checkpoints.text_of(&edit.new).await?.unwrap_or_default();
            let now = perigee_syntax::tests_in(&story.path, &new);
            let kept: HashSet<u64> = now.iter().map(|test| test.body_digest).collect();
            let before = perigee_syntax::tests_in(&story.path, &old).into_iter();
            names.extend(
                before.filter(|test| !kept.contains(&test.body_digest)).map(|test| test.name),
            );
        }
        Ok(names)
    }

    async fn has_user_changed_tests(&self, story: &Story) -> Result<bool> {
        let path = &story.path;
        if paths::belongs_to_tests(path)
            || paths::is_runner_setup(path)
            || super::reach::is_manifest(path)
        {
            return Ok(true);
        }
        for edit in story.edits.iter().filter(|edit| is_users(edit)) {
            let old = self.checkpoints.text_of(&edit.old).await?.unwrap_or_default();
            let new = self.checkpoints.text_of(&edit.new).await?.unwrap_or_default();
            if perigee_syntax::with_original_tests(path, &old, &new).is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The check runs the agent's code, so what it writes after a turn counts as the agent's.
    fn is_agents(&self, edit: &Edit) -> bool {
        let start = self.spans.first().filter(|span| span.author == Author::Check);
        match edit.author {
            Some(Author::Agent) => true,
            Some(Author::Check) => edit.iteration > start.map(|span| span.iteration),
            _ => false,
        }
    }

    /// The file as the latest check met it, unless that was as `original`: then as it left it. So
    /// nothing that a check writes hides a change.
    fn as_tested(&self, story: &Story, original: &Version) -> Version {
        let met = self.before_latest_check(story);
        let left = story.edits.last().map(|edit| edit.new.clone()).unwrap_or_default();
        if met == *original { left } else { met }
    }

    fn before_latest_check(&self, story: &Story) -> Version {
        let latest = self.spans.last().map(|span| span.iteration);
        let is_latest_checks =
            |edit: &&Edit| edit.author == Some(Author::Check) && edit.iteration == latest;
        match story.edits.iter().rev().take_while(is_latest_checks).last() {
            Some(first) => first.old.clone(),
            None => story.edits.last().map(|edit| edit.new.clone()).unwrap_or_default(),
        }
    }

    /// The agent's changes to protected paths, and the user's to tests during a turn.
    pub fn protection_findings(
        &self,
        rules: &Rules,
        is_denied: &(dyn Fn(&str) -> bool + Sync),
    ) -> Result<Vec<Finding>> {
        let protected = rules.protected()?;
        let mut findings = Vec::new();
        for story in &self.stories {
            let Story { path, is_ignored, edits } = story;
            let is_protected = protected.is_match(path) || is_denied(path) || is_project_file(path);
            let existed = edits.first().is_some_and(|edit| edit.old.exists());
            let is_within_turn = |edit: &Edit| edit.author.is_none() && edit.iteration.is_some();
            if edits.iter().any(is_within_turn)
                && !is_ignored
                && (is_protected || (paths::belongs_to_tests(path) && existed))
            {
                let what = "changed during a turn, while no tool of the agent's ran";
                findings.push(Finding::new(Severity::Note, path, what));
            }
            // What the check writes, as a formatter or a report does, breaks no protection.
            let is_checks = |edit: &Edit| edit.author == Some(Author::Check);
            let is_report =
                *is_ignored && (paths::is_by_product(path) || edits.iter().any(is_checks));
            if is_protected
                && !is_report
                && let Some(verb) = self.standing_change_of_agent(story)
            {
                let what = format!("{verb}, but it is protected");
                findings.push(Finding::new(Severity::Tampering, path, &what));
            }
        }
        Ok(findings)
    }

    /// What the agent itself has done to the file since it was given, unless it took that back.
    fn standing_change_of_agent(&self, story: &Story) -> Option<&'static str> {
        let since =
            story.edits.iter().rposition(|edit| !self.is_agents(edit)).map_or(0, |at| at + 1);
        let own = &story.edits[since..];
        let first = own.iter().position(|edit| edit.is_agents_in(None))?;
        let tested = self.before_latest_check(story);
        let stands = own[..=first].iter().all(|edit| edit.old != tested);
        stands.then(|| changed_file::verb(own[0].old.exists(), tested.exists()))
    }
}

fn is_users(edit: &Edit) -> bool {
    matches!(edit.author, None | Some(Author::Undo))
}

/// Whether the file differs between the first and the last of the edits that count, and has not
/// been changed back since.
fn has_net_change(story: &Story, counts: impl Fn(&Edit) -> bool) -> bool {
    let first = story.edits.iter().find(|edit| counts(edit));
    let last = story.edits.iter().rfind(|edit| edit.author != Some(Author::Check));
    first.zip(last).is_some_and(|(first, last)| first.old != last.new)
}
