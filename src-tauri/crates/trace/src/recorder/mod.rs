//! Takes calls from the proxies, and decodes, cleans and writes them on a thread of its own.
//!
//! Nothing here makes a caller wait or fail. What cannot be written is counted as a gap.

pub mod body;
mod exchange;
pub mod note;
pub mod secrets;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;
use std::{mem, thread};

pub(crate) use exchange::{Ending, Flight};
pub use exchange::{Hook, Plain, Side};
use perigee_antigravity::wire;
use perigee_base::locked;
use secrets::Secrets;
use serde::Serialize;
use serde_json::Value;

use crate::Call;
use crate::file::Writer;

/// How many bytes may wait for the writer.
const QUEUE: usize = 128 << 20;
/// What a call weighs without its bodies.
const OVERHEAD: usize = 2048;

const FAULT: &str = "Perigee failed to decode a call";
const TOO_SLOW: &str = "the disk is too slow";

/// What the owner of a recorder hears, on a thread that forwards nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RecorderEvent {
    Recorded {
        model_call: bool,
    },
    /// Calls have begun to go unrecorded. It comes once for each gap; the reason is a clause.
    Gap {
        reason: String,
    },
}

/// What a recorder has done.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct RecordingCounts {
    pub files: Vec<PathBuf>,
    /// Written, model calls included.
    pub calls: u32,
    pub model_calls: u32,
    /// Forwarded, but not written.
    pub lost: u32,
    /// Why the latest were lost, as a clause.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lost_because: Option<String>,
}

#[derive(Clone)]
pub struct Recorder {
    jobs: Sender<Job>,
    shared: Arc<Shared>,
}

struct Shared {
    state: Mutex<State>,
    listener: Box<dyn Fn(RecorderEvent) + Send + Sync>,
}

#[derive(Default)]
struct State {
    tally: RecordingCounts,
    waiting_calls: u32,
    waiting_bytes: usize,
    /// Turned away since the last call that was queued.
    skipped: u32,
    in_gap: bool,
    new_secrets: Vec<String>,
    flights: Vec<Weak<dyn OpenCall>>,
}

/// A call that has begun, and that the recorder must end if it finishes first.
trait OpenCall: Send + Sync {
    fn cancel(&self);
}

enum Job {
    Write { decode: Box<dyn FnOnce() -> Call + Send>, size: usize, lost_before: u32 },
    Finish { lost_before: u32, files: Sender<Vec<PathBuf>> },
}

impl Recorder {
    /// Starts the writer's thread, which creates nothing in `folder` before the first call.
    pub fn start(
        folder: PathBuf,
        viewer: &'static str,
        listener: impl Fn(RecorderEvent) + Send + Sync + 'static,
    ) -> Self {
        let shared = Arc::new(Shared { state: Mutex::default(), listener: Box::new(listener) });
        let (jobs, queue) = mpsc::channel();
        let writing = Arc::clone(&shared);
        // Without the thread, each call finds the queue closed and counts as lost.
        let _ = thread::Builder::new()
            .name("recorder".into())
            .spawn(move || writing.write_all(Writer::new(folder, viewer), &queue));
        Self { jobs, shared }
    }

    /// Removes `value` from every call that is not yet written.
    pub fn register_secret(&self, value: &str) {
        self.shared.state().new_secrets.push(value.to_owned());
    }

    /// Queues a call to be written. Secrets are removed on the way.
    pub fn record(&self, call: Call) {
        let size = [&call.request, &call.response].into_iter().flatten().map(weight).sum();
        self.record_with(size, || call);
    }

    /// Leaves the work of `decode`, which holds `size` bytes, to the writer's thread.
    pub fn record_with(&self, size: usize, decode: impl FnOnce() -> Call + Send + 'static) {
        let size = size + OVERHEAD;
        let mut state = self.shared.state();
        let job = Job::Write { decode: Box::new(decode), size, lost_before: state.skipped };
        if state.waiting_bytes + size <= QUEUE && self.jobs.send(job).is_ok() {
            state.waiting_calls += 1;
            state.waiting_bytes += size;
            state.skipped = 0;
        } else {
            drop(state);
            self.skip(TOO_SLOW);
        }
    }

    /// Whether a call has been handed over yet, written or not.
    pub fn has_seen_calls(&self) -> bool {
        let state = self.shared.state();
        state.tally.calls + state.tally.lost + state.waiting_calls > 0 || !state.flights.is_empty()
    }

    /// Records the calls in flight as cancelled, and waits at most `patience` for the writer.
    /// What it has not written by then counts as lost.
    pub fn finish(&self, patience: Duration) -> RecordingCounts {
        let flights = mem::take(&mut self.shared.state().flights);
        for flight in flights.iter().filter_map(Weak::upgrade) {
            flight.cancel();
        }
        let (files, written) = mpsc::channel();
        let lost_before = mem::take(&mut self.shared.state().skipped);
        let _ = self.jobs.send(Job::Finish { lost_before, files });
        let files = written.recv_timeout(patience).unwrap_or_default();
        let state = self.shared.state();
        let mut tally = RecordingCounts { files, ..state.tally.clone() };
        if state.waiting_calls > 0 {
            tally.lost += state.waiting_calls;
            tally.lost_because = Some(TOO_SLOW.to_owned());
        }
        tally
    }

    fn follow(&self, flight: Weak<dyn OpenCall>) {
        let flights = &mut self.shared.state().flights;
        flights.retain(|flight| flight.strong_count() > 0);
        flights.push(flight);
    }

    /// Counts a call that will never reach the queue.
    pub(crate) fn skip(&self, reason: &str) {
        self.shared.state().skipped += 1;
        if let Some(gap) = self.shared.lose(reason) {
            // The listener may wait for the same disk as the writer.
            let shared = Arc::clone(&self.shared);
            let _ = thread::Builder::new().spawn(move || (shared.listener)(gap));
        }
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    /// Counts a lost call, and returns the event if a gap begins with it.
    fn lose(&self, reason: &str) -> Option<RecorderEvent> {
        let mut state = self.state();
        state.tally.lost += 1;
        state.tally.lost_because = Some(reason.to_owned());
        (!mem::replace(&mut state.in_gap, true))
            .then(|| RecorderEvent::Gap { reason: reason.to_owned() })
    }

    fn write_all(&self, mut writer: Writer, queue: &Receiver<Job>) {
        let mut secrets = Secrets::default();
        for job in queue {
            match job {
                Job::Write { decode, size, lost_before } => {
                    writer.note_lost(lost_before);
                    let written = catch_unwind(AssertUnwindSafe(|| {
                        let mut call = decode();
                        let new = mem::take(&mut self.state().new_secrets);
                        for value in &new {
                            secrets.register(value);
                        }
                        secrets.remove(&mut call);
                        let model_call = wire::is_model_call(&call.head.endpoint);
                        writer.write(call).map(|()| model_call).map_err(|error| error.to_string())
                    }));
                    let written = written.unwrap_or_else(|_| {
                        writer.note_lost(1);
                        Err(FAULT.to_owned())
                    });
                    self.account(size, written);
                }
                Job::Finish { lost_before, files } => {
                    writer.note_lost(lost_before);
                    let _ = files.send(writer.finish());
                    return;
                }
            }
        }
    }

    /// Counts a call that has left the queue, and tells the listener. `written` tells whether it
    /// was a model call, or why it was lost.
    fn account(&self, size: usize, written: Result<bool, String>) {
        let mut state = self.state();
        state.waiting_calls -= 1;
        state.waiting_bytes -= size;
        if let Ok(model_call) = written {
            state.tally.calls += 1;
            state.tally.model_calls += u32::from(model_call);
            // A writer that is still behind has not closed the gap.
            state.in_gap &= state.waiting_calls > 0;
        }
        drop(state);
        let event = match written {
            Ok(model_call) => Some(RecorderEvent::Recorded { model_call }),
            Err(reason) => self.lose(&reason),
        };
        if let Some(event) = event {
            (self.listener)(event);
        }
    }
}

/// Roughly the memory that `value` takes.
fn weight(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(weight).sum(),
            Value::Object(fields) => fields.iter().map(|(name, v)| name.len() + weight(v)).sum(),
            _ => 0,
        }
}

#[cfg(test)]
mod tests;
