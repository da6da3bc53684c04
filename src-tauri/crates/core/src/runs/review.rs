//! The changes of a whole run, as the user reviews them.

use std::collections::HashSet;

use perigee_checkpoints::{
    Author, FileChange, FileChangeKind, FileDiff, FileHistory, Patches, WorkFile,
};
use perigee_ralph::proof::belongs_to_tests;
use perigee_ralph::run::{iterations, ledger};
use serde::Serialize;
use ts_rs::TS;

use crate::{Perigee, Result};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct ReviewedFile {
    #[serde(flatten)]
    pub diff: FileDiff,
    /// It is a test or belongs to the tests, or the proof found a changed test in it.
    pub test: bool,
    /// An undo has taken this change back.
    pub dropped: bool,
    /// What a reviewer should know of it, such as "new" or "changed test".
    pub marks: Vec<String>,
}

impl Perigee {
    /// Lists every file that a run has changed, with those that were dropped.
    pub async fn changes(&self, id: &str, patches: Patches<'_>) -> Result<Vec<ReviewedFile>> {
        let record = ledger::find(self.store(), id)?;
        let work = self.settled(&record).await?.work(patches).await?;
        let findings =
            iterations::detail(self.store(), record, u32::MAX)?.findings.unwrap_or_default();
        let about_tests = findings.iter().filter(|finding| !finding.tests.is_empty());
        let with_changed_tests: HashSet<&String> = about_tests.map(|it| &it.path).collect();
        let reviewed = |WorkFile { diff, history }| {
            let path = &diff.change.path;
            let test = belongs_to_tests(path) || with_changed_tests.contains(path);
            let marks = marks(&diff.change, &history, test);
            ReviewedFile { diff, test, dropped: history.is_dropped, marks }
        };
        Ok(work.into_iter().map(reviewed).collect())
    }
}

fn marks(change: &FileChange, history: &FileHistory, is_test: bool) -> Vec<String> {
    let kind = match (change.kind, is_test) {
        (FileChangeKind::Added, false) => Some("new"),
        (FileChangeKind::Added, true) => Some("new test"),
        (FileChangeKind::Modified, false) => None,
        (FileChangeKind::Modified, true) => Some("changed test"),
        (FileChangeKind::Deleted, false) => Some("deleted"),
        (FileChangeKind::Deleted, true) => Some("deleted test"),
    };
    let marks = [
        kind,
        change.private.then_some("private"),
        (!change.private && change.added.is_none()).then_some("binary"),
        (history.author == Author::Check).then_some("written by the check"),
        (history.author == Author::Perigee).then_some("ticked by Perigee"),
        history.is_mixed.then_some("with your edits"),
    ];
    marks.into_iter().flatten().map(str::to_owned).collect()
}
