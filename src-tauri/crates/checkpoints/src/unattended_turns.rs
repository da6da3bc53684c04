//! Turns that no process stays with, of which each step is taken by a short-lived one.

use jiff::Timestamp;
use perigee_base::Result;

use super::journal::{self, Event, Journal, Tool};
use super::model::{is_within, text};
use super::{Author, Checkpoints, Snapshot, Span, ToolRun, spans};

impl Checkpoints {
    /// Opens a span of the agent's that began in the past, when the files were as in `before`.
    pub fn begin_since(&self, iteration: u32, before: &Snapshot, at: Timestamp) -> Result<()> {
        spans::begin(&self.store, &self.folder.run, iteration, Author::Agent, before, at).map(drop)
    }

    /// Notes what is new about the tools of the open span, and about those that other agents ran
    /// in the folder meanwhile. Returns whether that may explain a change to a file.
    pub fn update_tools(&self, own: &[ToolRun], others: &[ToolRun]) -> Result<bool> {
        let Some(span) = self.open_span()?.filter(|span| span.author == Author::Agent) else {
            return Ok(false);
        };
        let journal = Journal::of(&self.folder, span.id)?;
        let is_news = |tool: &Tool| match journal.tools.as_ref().and_then(|it| it.get(&tool.id)) {
            Some(known) => known != tool,
            None => tool.names != Some(Vec::new()),
        };
        // These tools ran on this machine, so a path that leads elsewhere is no file of the project.
        let entry_of = |tool: &ToolRun| {
            let entry = self.journal_entry_of(tool);
            Tool { names: entry.names.or(tool.files.as_ref().map(|_| Vec::new())), ..entry }
        };
        let own: Vec<_> = own.iter().map(entry_of).filter(is_news).collect();
        let has_news = !own.is_empty();
        if has_news || journal.tools.is_none() {
            journal::append(&self.folder, span.id, &Event::Tools(own))?;
        }
        let mut others: Vec<_> = others.iter().map(entry_of).collect();
        others.retain(|tool| journal.others_tools.get(&tool.id) != Some(tool));
        if !others.is_empty() {
            journal::append(&self.folder, span.id, &Event::OthersTools(others))?;
        }
        Ok(has_news)
    }

    /// Whether the agent changed anything in its latest span of an iteration, as far as the files
    /// were looked at.
    pub async fn has_fresh_work_in(&self, iteration: u32) -> Result<bool> {
        let is_its = |span: &Span| span.author == Author::Agent && span.iteration == iteration;
        let latest = self.spans()?.into_iter().rfind(is_its);
        self.holding(self.has_work_within(latest.as_slice())).await
    }

    /// A file that a tool wrote counts even if the user saved it again before the next look.
    pub(super) async fn has_work_within(&self, spans: &[Span]) -> Result<bool> {
        let Some(first) = spans.first() else { return Ok(false) };
        let mut written = Vec::new();
        for span in spans {
            let tools = Journal::of(&self.folder, span.id)?.tools.unwrap_or_default();
            written.extend(tools.into_values().filter_map(|tool| tool.names).flatten());
        }
        for (name, edits) in self.edits(&first.before, spans, None).await? {
            let mut own = edits.iter().filter(|edit| edit.is_agents_in(None));
            let has_work = match (own.next(), own.next_back()) {
                (Some(first), last) => first.old != last.unwrap_or(first).new,
                (None, _) => written.iter().any(|named| is_within(&text(&name), named)),
            };
            if has_work {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Forgets the agent's spans of an iteration. What changed in them is then the user's.
    pub fn forget_turn(&self, iteration: u32) -> Result<()> {
        for span in self.spans()? {
            if span.author == Author::Agent && span.iteration == iteration {
                spans::remove(&self.store, span.id)?;
                journal::remove(&self.folder, span.id);
            }
        }
        Ok(())
    }
}
