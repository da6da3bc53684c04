//! Finds the copies of ignored files that no checkpoint holds. It remembers them, because the next
//! build may delete the originals.

use std::collections::{BTreeMap, BTreeSet};

use perigee_base::{Problem, Result};

use super::copied_lines::{FileVersion, files_with_copied_lines};
use super::model::{Entry, Name, text};
use super::texts::Texts;
use super::unheld_files::{self, LostFile, Timeline};
use super::{Checkpoints, Edit, Span, gaps, repository};

const FILE: &str = "private-copies.json";

impl Checkpoints {
    /// Those of the `shown` files that got their contents from such a file.
    pub(super) async fn copies_of_unheld_files<'a>(
        &self,
        shown: Vec<(&'a Name, &'a Entry)>,
        stories: &BTreeMap<Name, Vec<Edit>>,
        public: &[FileVersion<'_>],
    ) -> Result<Vec<&'a Name>> {
        let inventories = gaps::inventories(&self.folder)?;
        let Some(timeline) = timeline(&self.spans()?, stories) else { return Ok(Vec::new()) };
        if shown.is_empty() || inventories.is_empty() {
            return Ok(Vec::new());
        }
        let (scope, path) = (self.scope().clone(), self.folder.path.join(FILE));
        let reading = tokio::task::spawn_blocking(move || {
            let places: Vec<String> = inventories.keys().cloned().collect();
            let contents = unheld_files::contents(&scope, &places, &timeline);
            (contents, unheld_files::losses(&scope, &inventories))
        });
        let (contents, losses) =
            reading.await.map_err(|e| Problem::io("read", &self.scope().root, &e.into()))?;
        let mut copies =
            files_with_copied_lines(self.repository(), shown.clone(), &contents, public).await?;
        copies.extend(self.files_like_lost_ones(&shown, stories, &losses).await?);

        let mut known: BTreeSet<String> =
            serde_json::from_slice(&repository::read(&path)?).unwrap_or_default();
        let known_before = known.len();
        known.extend(copies.into_iter().map(|name| text(name)));
        if known.len() > known_before
            && let Err(problem) =
                repository::write(&path, serde_json::json!(known).to_string().as_bytes())
        {
            tracing::warn!("Could not note which files are private: {problem}");
        }
        let names = shown.into_iter().map(|(name, _)| name);
        Ok(names.filter(|name| known.contains(&text(name))).collect())
    }

    /// Those that a command made, and that have the name or the size of a file that is lost.
    async fn files_like_lost_ones<'a>(
        &self,
        shown: &[(&'a Name, &Entry)],
        stories: &BTreeMap<Name, Vec<Edit>>,
        losses: &[LostFile],
    ) -> Result<Vec<&'a Name>> {
        if losses.is_empty() {
            return Ok(Vec::new());
        }
        let mut made = Vec::new();
        for (name, _) in shown {
            let first = stories.get(*name).and_then(|edits| edits.first());
            if let Some(edit) = first.filter(|edit| edit.is_during_command && !edit.old.exists()) {
                made.extend(edit.new.0.as_ref().map(|entry| (*name, entry)));
            }
        }
        let mut alike = Vec::new();
        for (name, size) in Texts::of(self.repository(), made).await?.into_sizes() {
            if size > 0 && unheld_files::resembles_lost_file(&text(name), size, losses) {
                alike.push(name);
            }
        }
        Ok(alike)
    }
}

fn timeline(spans: &[Span], stories: &BTreeMap<Name, Vec<Edit>>) -> Option<Timeline> {
    let mut first_steps = BTreeMap::new();
    for edit in stories.values().flatten().filter(|edit| edit.is_agents_in(None)) {
        let step = first_steps.entry(edit.iteration).or_insert(edit.step);
        *step = edit.step.min(*step);
    }
    let mut first_steps_by_time = Vec::new();
    for span in spans {
        if let Some(step) = first_steps.remove(&Some(span.iteration)) {
            first_steps_by_time.push((span.started_at, step));
        }
    }
    Some(Timeline { started_at: spans.first()?.started_at, iterations: first_steps_by_time })
}
