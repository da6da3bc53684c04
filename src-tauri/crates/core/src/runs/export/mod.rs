//! `export --otlp`: sends ended runs to a collector that the user names, each span once.

mod backoff;
mod collector;
mod request;
mod response;
mod spans;

use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use rusqlite::params;
use serde::Serialize;

use self::collector::{Collector, Delivery};
pub use self::request::ExportRequest;
use crate::runs::RunSummary;
use crate::{Code, Perigee, Problem, Result};

/// Well below the 1 MiB that a proxy in front of a collector often takes at most.
const BATCH_BYTES: usize = 512 << 10;
/// Of the batches that were not accepted, the error describes so many.
const DESCRIBED_BATCHES: usize = 3;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Exported {
    pub runs: u32,
    pub spans: usize,
    /// What the collector said of spans that it accepted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// One export, and what has come of it so far.
struct Exporter<'a> {
    perigee: &'a Perigee,
    request: &'a ExportRequest,
    collector: Collector,
    exported: Exported,
    /// A sentence for each batch that was not accepted whole.
    setbacks: Vec<String>,
    rejected_spans: usize,
    has_unsent_spans: bool,
}

impl Perigee {
    /// Blocks. A run that the collector does not accept holds up no other, and is reported at the
    /// end. The next export sends what has neither arrived nor been rejected.
    pub fn export(&self, request: &ExportRequest) -> Result<Exported> {
        let mut exporter = Exporter {
            perigee: self,
            request,
            collector: Collector::new(request)?,
            exported: Exported::default(),
            setbacks: Vec::new(),
            rejected_spans: 0,
            has_unsent_spans: false,
        };
        let runs = self.runs()?;
        for run in runs.iter().rev().filter(|run| run.outcome.is_some()) {
            if let Err(stop) = exporter.send_run(run) {
                return exporter.report(Some(stop));
            }
        }
        exporter.report(None)
    }
}

impl Exporter<'_> {
    fn send_run(&mut self, summary: &RunSummary) -> Result<()> {
        let id = &summary.id;
        // The run's own span goes last, so with it all have gone.
        if self.was_sent(id, &spans::root_id(summary)) {
            return Ok(());
        }
        let run = self.perigee.run(id)?;
        let mut unsent = spans::of(&run, &self.perigee.model_calls(id)?, self.request.with_text);
        unsent.retain(|span| !self.was_sent(id, &span.span_id));

        let setbacks_before = self.setbacks.len();
        for batch in batches(unsent) {
            let span_ids: Vec<_> = batch.iter().map(|span| span.span_id.clone()).collect();
            match self.collector.send(batch)? {
                Delivery::Accepted { warning } => {
                    self.exported.spans += span_ids.len();
                    if let Some(warning) = warning.map(|what| self.collector.sentence(&what))
                        && !self.exported.warnings.contains(&warning)
                    {
                        self.exported.warnings.push(warning);
                    }
                }
                Delivery::Rejected { spans, what } => {
                    self.rejected_spans += spans;
                    self.note_setback(id, &what);
                }
                Delivery::Failed { what } => {
                    self.has_unsent_spans = true;
                    self.note_setback(id, &what);
                    return Ok(());
                }
            }
            self.mark_as_sent(id, &span_ids)?;
        }
        if self.setbacks.len() == setbacks_before {
            self.exported.runs += 1;
        }
        Ok(())
    }

    fn note_setback(&mut self, run_id: &str, what: &str) {
        let sentence = format!("Run {run_id}: {}", self.collector.sentence(what));
        tracing::warn!("{sentence}");
        self.setbacks.push(sentence);
    }

    fn was_sent(&self, run_id: &str, span_id: &[u8]) -> bool {
        let sql = "SELECT 1 FROM exported WHERE run_id = ? AND collector = ? AND span = ?";
        let row = params![run_id, self.collector.key, span_id];
        !self.request.again
            && self.perigee.store().read(|db| db.prepare(sql)?.exists(row)) == Ok(true)
    }

    fn mark_as_sent(&self, run_id: &str, span_ids: &[Vec<u8>]) -> Result<()> {
        self.perigee.store().write(|db| {
            let mut insert = db.prepare("INSERT OR IGNORE INTO exported VALUES (?, ?, ?)")?;
            for span_id in span_ids {
                insert.execute(params![run_id, self.collector.key, span_id])?;
            }
            Ok(())
        })
    }

    /// `stopped_by` is the problem that ended the export early, if one did.
    fn report(self, stopped_by: Option<Problem>) -> Result<Exported> {
        if self.setbacks.is_empty() {
            return stopped_by.map_or(Ok(self.exported), Err);
        }
        let mut sentences: Vec<_> = self.setbacks.iter().take(DESCRIBED_BATCHES).cloned().collect();
        if self.setbacks.len() > DESCRIBED_BATCHES {
            sentences.push(format!("Perigee's log names all {} batches.", self.setbacks.len()));
        }
        match self.exported.runs {
            0 => {}
            1 => sentences.push("1 other run was sent in full.".to_owned()),
            runs => sentences.push(format!("{runs} other runs were sent in full.")),
        }
        let mut fixes = vec!["Look at the collector's log."];
        if self.rejected_spans > 0 {
            fixes.push("Rejected spans are not sent again, unless you add --all.");
        }
        if self.has_unsent_spans {
            fixes.push("The next export sends what has not arrived.");
        }
        if let Some(problem) = &stopped_by {
            sentences.push(problem.message.clone());
            fixes.push(&problem.fix);
        }
        Err(Problem::new(Code::ExportFailed, sentences.join(" "), fixes.join(" ")))
    }
}

/// Keeps the order. A span that is larger than a batch goes alone, so that no other shares its fate.
fn batches(spans: Vec<Span>) -> Vec<Vec<Span>> {
    let mut batches: Vec<Vec<Span>> = Vec::new();
    let mut bytes = 0;
    for span in spans {
        let length = span.encoded_len();
        bytes += length;
        match batches.last_mut() {
            Some(batch) if bytes <= BATCH_BYTES => batch.push(span),
            _ => {
                batches.push(vec![span]);
                bytes = length;
            }
        }
    }
    batches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_batch_passes_the_limit_but_for_one_large_span() {
        let span = |kibibytes: usize| Span { name: "x".repeat(kibibytes << 10), ..Span::default() };
        let batches = batches([200, 200, 200, 900, 1, 1].map(span).into());
        assert_eq!(batches.iter().map(Vec::len).collect::<Vec<_>>(), [2, 1, 1, 2]);
    }
}
