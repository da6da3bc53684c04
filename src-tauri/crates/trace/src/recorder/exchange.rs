//! An HTTP call in flight. Its bytes are only gathered here; the writer's thread decodes them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use bytes::{Bytes, BytesMut};
use hyper::{HeaderMap, StatusCode};
use perigee_base::locked;
use serde_json::Value;

use super::Recorder;
use super::body::{self, LARGEST_BODY, Omission};
use crate::{Call, CallOverview, Headers};

/// A smaller chunk is copied, since sharing it would keep a whole read buffer alive.
const SMALLEST_SHARED: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Request,
    Response,
}

/// Special treatment for one recorded call. By default it changes nothing.
pub trait Hook: Send {
    /// Whether to hold the request back until its body is whole, for [`Hook::replace_request`].
    /// Only for a body that is known to be small.
    fn replaces_request(&self) -> bool {
        false
    }

    /// The body to forward and record in place of `body`.
    fn replace_request(&mut self, _headers: &HeaderMap, body: Bytes) -> Bytes {
        body
    }

    /// Sees each chunk as it passes, so it must be quick. Returns whether to keep the chunk for
    /// [`Hook::decode`]; a stream that stays open is better recorded message by message.
    fn keeps(&mut self, _side: Side, _headers: &HeaderMap, _chunk: &[u8]) -> bool {
        true
    }

    /// Runs on the writer's thread, on the chunks that were kept, with `Content-Encoding` undone.
    /// An error says why the body is left out, and completes "The request …".
    fn decode(
        &mut self,
        _side: Side,
        _headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Value, Omission> {
        Ok(body::decode(body))
    }
}

/// Records a call as it is.
pub struct Plain;

impl Hook for Plain {}

pub(crate) enum Ending {
    Complete,
    /// Counts as complete if the response has passed in full.
    Cancelled,
    Broken(String),
}

#[derive(Default)]
struct Message {
    headers: HeaderMap,
    /// These and then `tail` are the body, unless `size` is over the limit.
    parts: Vec<Bytes>,
    tail: BytesMut,
    size: usize,
    whole: bool,
}

impl Message {
    fn new(headers: &HeaderMap) -> Self {
        Self { headers: headers.clone(), ..Self::default() }
    }

    fn keep(&mut self, chunk: &Bytes) {
        self.size = self.size.saturating_add(chunk.len());
        if self.size > LARGEST_BODY {
            (self.parts, self.tail) = Default::default();
        } else if chunk.len() < SMALLEST_SHARED {
            self.tail.extend_from_slice(chunk);
        } else {
            self.parts.extend([self.tail.split().freeze(), chunk.clone()]);
        }
    }

    fn take_body(&mut self) -> Result<Vec<u8>, Omission> {
        self.parts.push(self.tail.split().freeze());
        let bytes = std::mem::take(&mut self.parts).concat();
        if self.size > LARGEST_BODY {
            Err(body::too_large())
        } else {
            body::unpack(&self.headers, bytes)
        }
    }
}

struct Exchange {
    head: CallOverview,
    start: Instant,
    hook: Box<dyn Hook>,
    request: Message,
    response: Option<Message>,
}

/// A call that has not been handed to the writer yet. The first ending counts.
pub(crate) struct Flight {
    recorder: Recorder,
    exchange: Mutex<Option<Exchange>>,
}

impl Flight {
    pub fn begin(
        recorder: &Recorder,
        head: CallOverview,
        headers: &HeaderMap,
        hook: Box<dyn Hook>,
    ) -> Arc<Self> {
        let (start, request) = (Instant::now(), Message::new(headers));
        let exchange = Mutex::new(Some(Exchange { head, start, hook, request, response: None }));
        let flight = Arc::new(Self { recorder: recorder.clone(), exchange });
        recorder.follow(Arc::<Self>::downgrade(&flight));
        flight
    }

    pub fn replace_request(&self, body: Bytes) -> Bytes {
        self.update(|call| call.hook.replace_request(&call.request.headers, body.clone()))
            .unwrap_or(body)
    }

    pub fn answered(&self, status: StatusCode, headers: &HeaderMap) {
        self.update(|call| {
            call.head.status = Some(status.as_u16());
            call.response = Some(Message::new(headers));
        });
    }

    pub fn chunk(&self, side: Side, chunk: &Bytes) {
        self.update(|call| {
            let message = match (side, &mut call.response) {
                (Side::Response, Some(response)) => {
                    call.head.first_event.get_or_insert_with(|| seconds_since(call.start));
                    response
                }
                _ => &mut call.request,
            };
            if call.hook.keeps(side, &message.headers, chunk) {
                message.keep(chunk);
            }
        });
    }

    /// Notes that the body has passed in full.
    pub fn passed(&self, side: Side) {
        self.update(|call| match (side, &mut call.response) {
            (Side::Response, Some(response)) => response.whole = true,
            _ => call.request.whole = true,
        });
    }

    pub fn end(&self, ending: Ending) {
        let Some(mut call) = locked(&self.exchange).take() else { return };
        call.head.duration = Some(seconds_since(call.start));
        match ending {
            Ending::Complete => {
                if let Some(response) = &mut call.response {
                    response.whole = true;
                }
            }
            Ending::Cancelled if call.response.as_ref().is_some_and(|response| response.whole) => {}
            Ending::Cancelled => call.head.cancelled = Some(true),
            Ending::Broken(why) => call.head.error = Some(why),
        }
        let messages = call.response.iter().chain([&call.request]);
        let size = messages.map(|message| message.size).filter(|size| *size <= LARGEST_BODY).sum();
        self.recorder.record_with(size, || call.decode());
    }

    /// Changes the call, unless it has ended. A hook that panics costs the record, and not the
    /// call.
    fn update<T>(&self, change: impl FnOnce(&mut Exchange) -> T) -> Option<T> {
        let mut slot = locked(&self.exchange);
        let call = slot.as_mut()?;
        let result = catch_unwind(AssertUnwindSafe(|| change(call))).ok();
        if result.is_none() {
            *slot = None;
            self.recorder.skip(super::FAULT);
        }
        result
    }
}

impl super::OpenCall for Flight {
    fn cancel(&self) {
        self.end(Ending::Cancelled);
    }
}

impl Exchange {
    fn decode(mut self) -> Call {
        let mut notes = Vec::new();
        let mut decode = |side, name, mut message: Message| {
            let body = message.take_body().and_then(|bytes| {
                (!bytes.is_empty())
                    .then(|| self.hook.decode(side, &message.headers, &bytes))
                    .transpose()
            });
            match &body {
                Err(why) => notes.push(format!("The {name} {why}.")),
                Ok(_) if !message.whole => notes.push(format!("The {name} was cut short.")),
                Ok(_) => {}
            }
            (body.ok().flatten(), Some(by_name(&message.headers)))
        };
        let (request, req_headers) = decode(Side::Request, "request", self.request);
        let response = self.response.map(|response| decode(Side::Response, "response", response));
        let (response, resp_headers) = response.unwrap_or_default();
        self.head.incomplete = (!notes.is_empty()).then(|| notes.join(" "));
        Call { head: self.head, request, req_headers, response, resp_headers }
    }
}

fn by_name(headers: &HeaderMap) -> Headers {
    let values = |name| {
        let texts =
            headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
        match <[Value; 1]>::try_from(texts.map(Value::from).collect::<Vec<_>>()) {
            Ok([only]) => only,
            Err(several) => several.into(),
        }
    };
    headers.keys().map(|name| (name.to_string(), values(name))).collect()
}

fn seconds_since(start: Instant) -> f64 {
    start.elapsed().as_micros() as f64 / 1e6
}
