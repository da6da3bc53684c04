//! `export --otlp`: sends ended runs to a collector that the user names, each span once.

mod collector;
mod spans;

use rusqlite::params;
use serde::Serialize;

use self::collector::Collector;
use crate::{Perigee, Result};

/// Well below the 4 MiB that collectors take by default.
const BATCH_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Default)]
pub struct ExportRequest {
    pub url: String,
    /// Each as `Name=value`.
    pub headers: Vec<String>,
    /// Tasks, prompts and answers.
    pub with_text: bool,
    /// Also what this collector has had.
    pub again: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Exported {
    pub runs: u32,
    pub spans: usize,
}

impl Perigee {
    /// Blocks. After a failure, the next export sends the rest.
    pub fn export(&self, request: &ExportRequest) -> Result<Exported> {
        let (collector, mut sent) = (Collector::new(request)?, Exported::default());
        let mut rejection = None;
        for summary in self.runs()?.into_iter().rev().filter(|run| run.outcome.is_some()) {
            let has = |span: &[u8]| {
                let sql = "SELECT 1 FROM exported WHERE run_id = ? AND collector = ? AND span = ?";
                let known = self
                    .store()
                    .read(|db| db.prepare(sql)?.exists(params![summary.id, collector.key, span]));
                !request.again && known == Ok(true)
            };
            // The run's own span goes last, so with it all have gone.
            if has(&spans::root_id(&summary)) {
                continue;
            }
            let (run, calls) = (self.run(&summary.id)?, self.model_calls(&summary.id)?);
            let mut left = spans::of(&run, &calls, request.with_text)
                .into_iter()
                .filter(|it| !has(&it.span_id))
                .peekable();
            while left.peek().is_some() {
                let (mut batch, mut bytes) = (Vec::new(), 0);
                while let Some(span) = left.next_if(|_| bytes < BATCH_BYTES) {
                    bytes += prost::Message::encoded_len(&span);
                    batch.push(span);
                }
                let ids: Vec<_> = batch.iter().map(|span| span.span_id.clone()).collect();
                rejection = collector.send(batch)?.or(rejection);
                self.store().write(|db| {
                    let mut note = db.prepare("INSERT OR IGNORE INTO exported VALUES (?, ?, ?)")?;
                    ids.iter().try_for_each(|id| {
                        note.execute(params![summary.id, collector.key, id]).map(drop)
                    })
                })?;
                sent.spans += ids.len();
            }
            sent.runs += 1;
        }
        rejection.map_or(Ok(sent), Err)
    }
}
