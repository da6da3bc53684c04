//! What an iteration did to the files, apart from what running the tests leaves behind.

use std::collections::HashSet;

use perigee_base::{Result, files};
use serde::{Deserialize, Serialize};

use super::digest;
use crate::checkpoint::{Author, Checkpoints, Snapshot};
use crate::verify::{is_by_product, is_source};

/// So many new or rewritten lines are progress, even while the check fails as before.
const SUBSTANTIAL_LINES: usize = 5;
/// An iteration that changes more files than this is not picking at the same lines.
const MAX_FILES_READ: usize = 30;
const COMMENTS: [&str; 7] = ["# ", "//", "/*", "* ", "-- ", ";", "<!--"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Work {
    /// The exclusive or of each changed file as it was and as it is. So it is 0 for no change, and
    /// changes that undo each other cancel out.
    pub change: u64,
    /// It added lines, or changed some that the agent had not written itself.
    pub is_new: bool,
    pub is_substantial: bool,
}

impl Work {
    /// `None` if the iteration has no checkpoints.
    pub async fn of(checkpoints: &Checkpoints, iteration: u32) -> Result<Option<Self>> {
        let spans = checkpoints.spans()?;
        let (mut work, mut gain, mut files_read) = (None, Gain::default(), 0);
        for (at, span) in spans.iter().enumerate() {
            let is_its = span.iteration == iteration && span.author == Author::Agent;
            let Some(after) = span.after.as_ref().filter(|_| is_its) else { continue };
            let work: &mut Self = work.get_or_insert_default();
            // The check ran since the span before, and the agent may well have run it too.
            let mut reports = HashSet::new();
            if let Some(earlier) = spans[..at].last().and_then(|span| span.after.as_ref()) {
                let between = checkpoints.changes(earlier, &span.before).await?;
                reports.extend(between.into_iter().map(|file| file.path));
            }
            let is_work = |path: &String| {
                !is_by_product(path) && (is_source(path) || !reports.contains(path))
            };
            let now = checkpoints.changes(&span.before, after).await?;
            let then = checkpoints.changes(after, &span.before).await?;
            for file in now.iter().chain(&then).filter(|file| is_work(&file.path)) {
                work.change ^= digest([file.path.as_str(), file.blob.as_deref().unwrap_or("")]);
            }
            let paths: Vec<_> =
                now.iter().map(|file| &file.path).filter(|path| is_work(path)).collect();
            for path in paths {
                files_read += 1;
                if files_read <= MAX_FILES_READ {
                    let original = text(checkpoints, &spans[0].before, path).await?;
                    let old = text(checkpoints, &span.before, path).await?;
                    let new = text(checkpoints, after, path).await?;
                    gain.add(original.as_deref(), old.as_deref(), new.as_deref());
                }
            }
        }
        let is_substantial = gain.is_substantial() || files_read > MAX_FILES_READ;
        Ok(work.map(|work| Self { is_new: gain.is_new(), is_substantial, ..work }))
    }
}

async fn text(checkpoints: &Checkpoints, at: &Snapshot, path: &str) -> Result<Option<String>> {
    Ok(checkpoints.read(at, path).await?.map(|bytes| files::decode(&bytes)))
}

/// How far edits went beyond the agent's own earlier lines.
#[derive(Default)]
struct Gain {
    /// Lines and files added, less those removed.
    growth: isize,
    /// The same for lines that differ in more than their numbers.
    variety: isize,
    /// Lines that the project had before the run, and that were changed or removed.
    rewritten: usize,
}

impl Gain {
    fn add(&mut self, original: Option<&str>, old: Option<&str>, new: Option<&str>) {
        let size = |text: Option<&str>| (code(text).count() + usize::from(text.is_some())) as isize;
        let variety = |text| {
            let shapes = code(text).map(|line| line.replace(|c: char| c.is_ascii_digit(), ""));
            shapes.collect::<HashSet<_>>().len() as isize
        };
        self.growth += size(new) - size(old);
        self.variety += variety(new) - variety(old);
        let (original, kept): (HashSet<_>, HashSet<_>) =
            (code(original).collect(), code(new).collect());
        self.rewritten +=
            code(old).filter(|line| original.contains(line) && !kept.contains(line)).count();
    }

    fn is_new(&self) -> bool {
        self.growth > 0 || self.rewritten > 0
    }

    fn is_substantial(&self) -> bool {
        self.variety >= SUBSTANTIAL_LINES as isize || self.rewritten >= SUBSTANTIAL_LINES
    }
}

fn code(text: Option<&str>) -> impl Iterator<Item = &str> {
    let is_comment = |line: &str| COMMENTS.iter().any(|start| line.starts_with(start));
    let lines = text.unwrap_or_default().lines().map(str::trim);
    lines.filter(move |line| !line.is_empty() && !is_comment(line))
}
