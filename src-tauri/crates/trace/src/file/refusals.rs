//! Finds the refused calls in a trace. Processes that last for days ask again and again while the
//! file grows, so each line is read once and none is kept.

use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom};
use std::path::Path;

use jiff::Timestamp;
use memchr::memmem;
use perigee_antigravity::wire::Refusal;
use serde::{Deserialize, Serialize};

use super::entry::Dialect;
use super::index::Index;
use super::line::Line;
use super::start::Start;

/// A model call that the service refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RefusedCall {
    pub at: Timestamp,
    pub model: Option<String>,
    pub refusal: Refusal,
}

/// What has been read of one file.
#[derive(Default, Serialize, Deserialize)]
pub struct Refusals {
    offset: u64,
    /// The last for each model and reason.
    pub found: Vec<RefusedCall>,
}

impl Refusals {
    /// Reads the lines that were finished since the last time.
    pub fn read_on(&mut self, path: &Path, bytes: u64) -> io::Result<()> {
        if bytes < self.offset {
            *self = Self::default();
        } else if bytes == self.offset {
            return Ok(());
        }
        let mut reader = BufReader::new(File::open(path)?);
        let Ok(Start { line_end, .. }) = Start::read(reader.get_mut())? else { return Ok(()) };
        reader.seek(SeekFrom::Start(self.offset))?;
        let mut line = Vec::new();
        loop {
            let (read, length) = Line::read(&mut reader, line_end, &mut line)?;
            if read == Line::Unfinished {
                return Ok(());
            }
            self.offset += length;
            if let Some(new) = refused(path, &line) {
                self.found.retain(|old| {
                    old.model != new.model || old.refusal.reason != new.refusal.reason
                });
                self.found.push(new);
            }
        }
    }
}

fn refused(path: &Path, line: &[u8]) -> Option<RefusedCall> {
    memmem::find(line, br#""refusal""#)?;
    let mut index = Index::new(path);
    index.add(line, 0, 0, true).ok()?;
    let head = index.entries.pop().filter(|entry| entry.dialect == Dialect::Perigee)?.head;
    let summary = head.summary?;
    Some(RefusedCall { at: head.started?, model: summary.model, refusal: summary.refusal? })
}
