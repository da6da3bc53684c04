//! A body that shows each chunk to the recorder as it passes.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http_body_util::{Either, Full};
use hyper::body::{Body, Frame, Incoming, SizeHint};
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::failure::{Failure, causes};
use crate::recorder::{Ending, Flight, Side};

/// One side of a recorded call. The call ends when its response is dropped.
pub struct RecordedSide {
    flight: Arc<Flight>,
    side: Side,
}

impl RecordedSide {
    pub fn new(flight: Arc<Flight>, side: Side) -> Self {
        Self { flight, side }
    }

    fn broke(&self, failure: &Failure) {
        self.flight.end(match self.side {
            Side::Request => Ending::Cancelled,
            Side::Response => {
                Ending::Broken(format!("The response broke off: {}.", causes(&**failure)))
            }
        });
    }
}

impl Drop for RecordedSide {
    fn drop(&mut self) {
        // In a task, so that the last bytes are sent before the writer's thread wakes.
        if let (Side::Response, Ok(runtime)) = (self.side, Handle::try_current()) {
            let flight = Arc::clone(&self.flight);
            runtime.spawn(async move { flight.end(Ending::Cancelled) });
        }
    }
}

pub struct Tee {
    body: Either<Incoming, Full<Bytes>>,
    watch: Option<RecordedSide>,
    failure: Option<Failure>,
    /// Gets what is left of it when it is dropped.
    heir: Option<oneshot::Sender<Tee>>,
}

impl Tee {
    pub fn new(body: Either<Incoming, Full<Bytes>>, watch: Option<RecordedSide>) -> Self {
        let mut tee = Self { body, watch, failure: None, heir: None };
        tee.note_end(false);
        tee
    }

    /// An answer of our own.
    pub fn of(text: String) -> Self {
        Self::new(Either::Right(text.into()), None)
    }

    pub fn leaving_rest_to(mut self, heir: oneshot::Sender<Self>) -> Self {
        self.heir = Some(heir);
        self
    }

    /// Tells the recorder if the body has ended. hyper does not ask a body for more once it knows
    /// that there is none.
    fn note_end(&mut self, ended: bool) {
        if let Some(watch) = self.watch.take_if(|_| ended || self.body.is_end_stream()) {
            watch.flight.passed(watch.side);
        }
    }
}

impl Drop for Tee {
    fn drop(&mut self) {
        if let Some(heir) = self.heir.take() {
            let _ = heir.send(std::mem::replace(self, Self::of(String::new())));
        }
    }
}

impl Body for Tee {
    type Data = Bytes;
    type Error = Failure;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Failure>>> {
        if let Some(failure) = self.failure.take() {
            return Poll::Ready(Some(Err(failure)));
        }
        match ready!(Pin::new(&mut self.body).poll_frame(context)).transpose() {
            Ok(frame) => {
                let chunk = frame.as_ref().and_then(Frame::data_ref);
                if let (Some(watch), Some(chunk)) = (&self.watch, chunk) {
                    watch.flight.chunk(watch.side, chunk);
                }
                self.note_end(chunk.is_none());
                Poll::Ready(frame.map(Ok))
            }
            Err(failure) => {
                if let Some(watch) = self.watch.take() {
                    watch.broke(&failure);
                }
                // On a failure hyper drops what it has not sent, so it gets a turn to send first.
                self.failure = Some(failure);
                context.waker().wake_by_ref();
                Poll::Pending
            }
        }
    }

    fn is_end_stream(&self) -> bool {
        self.failure.is_none() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
