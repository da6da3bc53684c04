//! Calls over HTTP, most of them Connect with protobuf. A stream is recorded message by message.

use std::sync::Arc;

use bytes::Bytes;
use hyper::HeaderMap;
use hyper::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE};
use perigee_antigravity::server::{self, Started, Subject};
use perigee_antigravity::wire;
use serde_json::Value;

use super::frames::{ENVELOPE_HEAD, Frame, Framer, Framing};
use super::relay;
use super::scribe::{Route, Scribe};
use crate::Label;
use crate::proxy::Tap;
use crate::recorder::body::{self, Omission};
use crate::recorder::{Hook, Plain, Side};

const OPAQUE: &str = "was left out, since this call carries credentials";

const COMPRESSED: u8 = 0x01;
/// Connect's and gRPC-Web's last message, which is text in any codec.
const TRAILER: u8 = 0x02 | 0x80;

/// Unless `verbose`, it records only model calls.
pub fn tap(scribe: &Arc<Scribe>, label: Label, verbose: bool) -> Tap {
    let scribe = Arc::clone(scribe);
    Tap::with_hooks(&scribe.recorder.clone(), label, move |head, headers| {
        let bearer =
            headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        bearer.inspect(|(_, token)| scribe.learn(token));
        match wire::is_model_call(&head.endpoint) {
            true => Some(Box::new(Plain)),
            false if verbose => hook(&scribe, label, &head.endpoint),
            false => None,
        }
    })
}

/// `None` for a call that is only counted.
pub fn hook(scribe: &Arc<Scribe>, label: Label, endpoint: &str) -> Option<Box<dyn Hook>> {
    if server::is_heartbeat(endpoint)
        && !scribe.admits(&Route::new(label, endpoint, Side::Request), &[], 1)
    {
        return None;
    }
    let framers = [Framing::Envelopes; 2].map(Framer::new);
    Some(Box::new(Rpc {
        scribe: Arc::clone(scribe),
        label,
        endpoint: endpoint.to_owned(),
        framers,
    }))
}

struct Rpc {
    scribe: Arc<Scribe>,
    label: Label,
    endpoint: String,
    /// By side.
    framers: [Framer; 2],
}

/// What a body's headers say of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Codec {
    protobuf: bool,
    enveloped: bool,
}

impl Codec {
    fn of(headers: &HeaderMap) -> Self {
        let kind = headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        let kind = kind.unwrap_or_default().to_ascii_lowercase();
        let enveloped =
            ["application/connect+", "application/grpc"].iter().any(|k| kind.starts_with(k));
        Self {
            protobuf: kind.contains("proto") || (enveloped && !kind.contains("json")),
            enveloped,
        }
    }
}

impl Hook for Rpc {
    fn replaces_request(&self) -> bool {
        self.label == Label::Extension && server::is_started(&self.endpoint)
    }

    fn replace_request(&mut self, headers: &HeaderMap, body: Bytes) -> Bytes {
        let is_plain = Codec::of(headers) == Codec { protobuf: true, enveloped: false }
            && headers.get(CONTENT_ENCODING).is_none_or(|encoding| encoding == "identity");
        let swapped = Started::read(&body).filter(|_| is_plain).and_then(|started| {
            started.csrf_token().inspect(|token| self.scribe.learn(token));
            Some(started.with_lsp_port(relay::lsp(&self.scribe, started.lsp_port()?).ok()?))
        });
        self.scribe.release();
        swapped.map_or(body, Bytes::from)
    }

    fn keeps(&mut self, side: Side, headers: &HeaderMap, chunk: &[u8]) -> bool {
        let codec = Codec::of(headers);
        if codec.enveloped {
            for frame in self.framers[side as usize].push(chunk) {
                self.record_envelope(side, codec, headers, frame);
            }
        }
        !codec.enveloped
    }

    fn decode(&mut self, side: Side, headers: &HeaderMap, body: &[u8]) -> Result<Value, Omission> {
        decode(&self.scribe, &self.endpoint, side, Codec::of(headers).protobuf, body)
    }
}

impl Rpc {
    fn record_envelope(&self, side: Side, codec: Codec, headers: &HeaderMap, frame: Frame) {
        let is_clean_end =
            |frame: &Vec<u8>| frame[0] & TRAILER != 0 && &frame[ENVELOPE_HEAD..] == b"{}";
        if frame.as_ref().is_ok_and(is_clean_end) {
            return;
        }
        let encoding = headers.get("connect-content-encoding").or(headers.get("grpc-encoding"));
        let packed = HeaderMap::from_iter(encoding.map(|name| (CONTENT_ENCODING, name.clone())));
        let endpoint = self.endpoint.clone();
        self.scribe.record(
            Route::new(self.label, &endpoint, side),
            frame,
            move |scribe, mut head| {
                let (mut message, flags) = (head.split_off(ENVELOPE_HEAD), head[0]);
                if flags & COMPRESSED != 0 {
                    message = body::unpack(&packed, message)?;
                }
                decode(scribe, &endpoint, side, codec.protobuf && flags & TRAILER == 0, &message)
            },
        );
    }
}

fn decode(
    scribe: &Scribe,
    endpoint: &str,
    side: Side,
    protobuf: bool,
    bytes: &[u8],
) -> Result<Value, Omission> {
    match side {
        _ if server::is_opaque(endpoint) => Err(OPAQUE.into()),
        _ if !protobuf => scribe.document(bytes),
        Side::Request => scribe.protobuf(Subject::Request(endpoint), bytes),
        Side::Response => scribe.protobuf(Subject::Response(endpoint), bytes),
    }
}
