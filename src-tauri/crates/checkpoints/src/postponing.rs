//! Says which files a look during a turn need not read, so that one which keeps changing, as a log
//! does, does not fill the disk. A save by the user never becomes the agent's by this.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use perigee_base::Result;

use super::capture::{FoundChange, FoundKind};
use super::journal::{self, Event, Journal, Period};
use super::layout::RunFolder;
use super::model::{Name, is_within, text};

/// A file that has cost more is read only once while a tool runs that may write it.
const COSTLY_BYTES: u64 = 4 << 20;
/// A file that has cost more while no tool ran is left for the span's end, and is then the user's.
pub const MAX_BYTES_OUTSIDE_TOOLS: u64 = 512 << 20;
const LEAST_COST_OF_A_READ: u64 = 32 << 10;

/// What each file has cost during one span.
#[derive(Default)]
pub struct Costs(pub(super) HashMap<Name, Cost>);

#[derive(Default)]
pub struct Cost {
    bytes: u64,
    /// It is counted once the file is costly.
    pub(super) bytes_outside_tools: u64,
    /// The start of the look that last read it.
    read_at: Timestamp,
}

impl Costs {
    /// The files that a look at `now` leaves as they were last seen.
    pub fn postponed(&self, run: &RunFolder, span: i64, now: Timestamp) -> Result<HashSet<Name>> {
        let mut postponed = HashSet::new();
        if !self.has_costly_file() {
            return Ok(postponed);
        }
        let journal = Journal::of(run, span)?;
        for (name, cost) in self.0.iter().filter(|(_, cost)| cost.bytes > COSTLY_BYTES) {
            let unread = Period(cost.read_at, now);
            let is_all_the_agents =
                tool_periods(&journal, name).any(|tool| tool.0 <= unread.0 && unread.1 <= tool.1);
            if is_all_the_agents || cost.bytes_outside_tools > MAX_BYTES_OUTSIDE_TOOLS {
                postponed.insert(name.clone());
            }
        }
        Ok(postponed)
    }

    /// Counts what a look has read. `period` is from the start of the look before to its own.
    pub fn count(
        &mut self,
        run: &RunFolder,
        span: i64,
        changes: &[FoundChange],
        period: Period,
    ) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let journal = if self.has_costly_file() { Some(Journal::of(run, span)?) } else { None };
        for FoundChange { name, kind } in changes {
            let FoundKind::File { found, .. } = kind else { continue };
            let bytes = found.len().max(LEAST_COST_OF_A_READ);
            let cost = self.0.entry(name.clone()).or_default();
            if let Some(journal) = &journal
                && cost.bytes > COSTLY_BYTES
                && !tool_periods(journal, name).any(|tool| tool.overlaps(period))
            {
                if cost.bytes_outside_tools + bytes > MAX_BYTES_OUTSIDE_TOOLS {
                    journal::append(run, span, &Event::LeftToUser(text(name)))?;
                }
                cost.bytes_outside_tools += bytes;
            }
            cost.bytes += bytes;
            cost.read_at = period.1;
        }
        Ok(())
    }

    fn has_costly_file(&self) -> bool {
        self.0.values().any(|cost| cost.bytes > COSTLY_BYTES)
    }
}

/// When the tools ran that may have written the file.
fn tool_periods(journal: &Journal, name: &[u8]) -> impl Iterator<Item = Period> {
    let name = text(name);
    let tools = journal.tools.iter().flat_map(|tools| tools.values());
    let writers = tools.filter(move |tool| {
        tool.names.as_ref().is_none_or(|names| names.iter().any(|named| is_within(&name, named)))
    });
    writers.map(|tool| tool.period)
}
