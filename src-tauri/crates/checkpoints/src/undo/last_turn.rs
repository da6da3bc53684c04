//! Finds the latest turn whose changes still stand.

use perigee_base::Result;

use super::{UndoRequest, UndoTarget};
use crate::journal::Journal;
use crate::{Author, Checkpoints, Snapshot, Span};

impl Checkpoints {
    /// The moment before that turn. It passes over the turns that changed nothing and those that
    /// were undone. If none is left, it is the present.
    pub(super) async fn before_last_turn<'a>(
        &self,
        spans: &'a [Span],
        present: &'a Snapshot,
    ) -> Result<UndoTarget<'a>> {
        let is_turn_or_undo = |span: &Span| matches!(span.author, Author::Agent | Author::Undo);
        let mut end = spans.len();
        while let Some(last) = spans[..end].iter().rposition(is_turn_or_undo) {
            if spans[last].author == Author::Undo {
                end = self.start_of_undone(spans, last, present).await?;
                continue;
            }
            let iteration = spans[last].iteration;
            let is_its = |span: &&Span| span.iteration == iteration && span.author != Author::Undo;
            end = last - spans[..last].iter().rev().take_while(is_its).count();
            if self.has_work_within(&spans[end..=last]).await? {
                return Ok(before(spans, end));
            }
        }
        let iteration = spans.last().map_or(0, |span| span.iteration);
        Ok(UndoTarget { iteration, snapshot: present, later: &[] })
    }

    /// The place of the first span that the undo at `place` took back. It is the undo's own if any
    /// of that stands, as when the undo left files out or was itself taken back.
    async fn start_of_undone(
        &self,
        spans: &[Span],
        place: usize,
        present: &Snapshot,
    ) -> Result<usize> {
        let Some(planned) = Journal::of(&self.folder, spans[place].id)?.undo else {
            return Ok(place);
        };
        let first = spans[..place].partition_point(|span| span.id < planned.first_span);
        let (left, _) =
            self.prepare(&UndoRequest::default(), &before(spans, first), present).await?;
        Ok(if left.is_empty() { first } else { place })
    }
}

fn before(spans: &[Span], first: usize) -> UndoTarget<'_> {
    UndoTarget {
        iteration: spans[..first].last().map_or(0, |span| span.iteration),
        snapshot: &spans[first].before,
        later: &spans[first..],
    }
}
