//! A run's feed as lines for a terminal.

use std::collections::HashMap;

use perigee_core::runs::{FeedEntry, FeedKind, FeedState, excerpt};
use perigee_core::{Perigee, Result};

/// `loop show` has one line for an entry, of up to this many characters.
const SHORT: usize = 160;

/// Reads each change to an iteration's feed once.
pub struct FeedReader {
    iteration: u32,
    revision: u32,
    /// What has been printed of the entries that still run, by their numbers.
    printed: HashMap<u32, String>,
}

impl FeedReader {
    pub fn starting_at(iteration: u32) -> Self {
        Self { iteration, revision: 0, printed: HashMap::new() }
    }

    /// What has changed in the feed of `iteration`. One that has been left behind has no news.
    pub fn news(&mut self, perigee: &Perigee, id: &str, iteration: u32) -> Result<Vec<FeedEntry>> {
        if iteration < self.iteration {
            return Ok(Vec::new());
        }
        if iteration > self.iteration {
            *self = Self::starting_at(iteration);
        }
        let entries = perigee.feed(id, iteration, self.revision)?;
        self.revision = entries.iter().map(|entry| entry.revision).fold(self.revision, u32::max);
        Ok(entries)
    }

    /// Words what is new in an entry, if a reader needs to know.
    pub fn lines(&mut self, entry: &FeedEntry) -> Option<String> {
        let printed = self.printed.remove(&entry.number);
        if entry.state == FeedState::Running {
            self.printed.insert(entry.number, entry.text.clone());
        }
        let text = match (printed, entry.kind, entry.state) {
            (Some(printed), FeedKind::Thought, _) => {
                entry.text.strip_prefix(&printed).unwrap_or(&entry.text).trim()
            }
            (Some(printed), _, FeedState::Running | FeedState::Done) if printed == entry.text => "",
            _ => &entry.text,
        };
        // Every line is indented, so that none can pass for one of Perigee's own.
        let lines = Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()));
        (!lines.is_empty()).then(|| format!("  {:<8}{}", label(entry), lines.join("\n          ")))
    }
}

/// The last `most` entries of an iteration, for its receipt.
pub fn summary(entries: &[&FeedEntry], most: usize) -> String {
    let Some(last) = entries.last() else { return String::new() };
    let shown = &entries[entries.len().saturating_sub(most)..];
    let mut text = "  What it did:\n".to_owned();
    let left_out = (last.number as usize).saturating_sub(shown.len());
    if left_out > 0 {
        let kept = entries.len() - shown.len();
        text += &format!("    … {left_out} earlier entries, {kept} of them in --json\n");
    }
    for entry in shown {
        let line = match entry.kind {
            FeedKind::Plan => entry.text.replace('\n', "; "),
            FeedKind::Thought | FeedKind::Tool => entry.text.clone(),
        };
        text += &format!("    {:<8}{}\n", label(entry), excerpt(&line, SHORT));
    }
    text
}

fn label(entry: &FeedEntry) -> &'static str {
    match (entry.kind, entry.state) {
        (FeedKind::Plan, _) => "plan",
        (FeedKind::Thought, _) => "thought",
        (FeedKind::Tool, FeedState::Running | FeedState::Done) => "tool",
        (FeedKind::Tool, FeedState::Failed) => "FAILED",
        (FeedKind::Tool, FeedState::Unknown) => "no end",
    }
}
