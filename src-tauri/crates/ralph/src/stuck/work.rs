//! What an iteration did to the files, apart from what running the tests leaves behind.

use std::collections::HashSet;

use perigee_base::Result;
use perigee_checkpoints::{Author, Checkpoints, Edit, Span, Story};
use serde::{Deserialize, Serialize};

use super::digest::digest;
use crate::proof::{is_by_product, is_source};

/// So many new or rewritten lines are progress, even while the check fails as before.
const SUBSTANTIAL_LINES: usize = 5;
/// An iteration that changes more files than this is not picking at the same lines.
const MAX_FILES_READ: usize = 30;
const COMMENTS: [&str; 7] = ["# ", "//", "/*", "* ", "-- ", ";", "<!--"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkDigest {
    /// The exclusive or of each changed file as it was and as it is. So it is 0 for no change, and
    /// changes that undo each other cancel out.
    pub change: u64,
    /// It added lines, or changed some that the agent had not written itself.
    pub is_new: bool,
    pub is_substantial: bool,
}

impl WorkDigest {
    /// Sums up the work of an iteration within these spans.
    ///
    /// `None` if the iteration has no checkpoints.
    pub async fn of(
        checkpoints: &Checkpoints,
        spans: &[Span],
        iteration: u32,
    ) -> Result<Option<Self>> {
        let is_its = |span: &Span| span.iteration == iteration && span.author == Author::Agent;
        if !spans.iter().any(|span| is_its(span) && span.after.is_some()) {
            return Ok(None);
        }
        let (mut change, mut gain, mut files_read) = (0, Gain::default(), 0);
        for story in checkpoints.stories(spans).await? {
            let own: Vec<_> =
                story.edits.iter().filter(|it| it.is_agents_in(Some(iteration))).collect();
            let (Some(first), Some(last)) = (own.first(), own.last()) else { continue };
            if first.old == last.new || !is_work(&story, &own) {
                continue;
            }
            for version in [&first.old, &last.new] {
                change ^= digest([story.path.as_str(), version.id().unwrap_or("")]);
            }
            files_read += 1;
            if files_read <= MAX_FILES_READ {
                let original = checkpoints.text_of(&story.edits[0].old).await?;
                let old = checkpoints.text_of(&first.old).await?;
                let new = checkpoints.text_of(&last.new).await?;
                gain.add(original.as_deref(), old.as_deref(), new.as_deref());
            }
        }
        let is_substantial = gain.is_substantial() || files_read > MAX_FILES_READ;
        Ok(Some(Self { change, is_new: gain.is_new(), is_substantial }))
    }
}

/// Whether the agent's `own` edits to a file are more than what running the program leaves behind.
fn is_work(story: &Story, own: &[&Edit]) -> bool {
    // What the check writes, the agent writes too when it runs the check.
    let is_checks = |edit: &Edit| edit.author == Some(Author::Check);
    let is_report = !is_source(&story.path) && story.edits.iter().any(is_checks);
    let is_side_effect =
        (story.is_ignored || is_report) && own.iter().all(|edit| edit.is_during_command);
    let is_source_of_project = is_source(&story.path) && !story.is_ignored;
    (is_source_of_project || !is_by_product(&story.path)) && !is_side_effect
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
