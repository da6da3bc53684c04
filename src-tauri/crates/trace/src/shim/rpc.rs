//! Calls over HTTP, most of them Connect with protobuf. A stream is recorded message by message.

use std::sync::Arc;

use bytes::Bytes;
use hyper::HeaderMap;
use hyper::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE};
use perigee_antigravity::server::{self, Decoded, Started, Subject};
use perigee_antigravity::wire;
use serde_json::Value;

use super::channel_recorder::{ChannelRecorder, Route};
use super::frames::{ENVELOPE_HEAD, Frame, Framer, Framing};
use super::relay;
use crate::ChannelLabel;
use crate::proxy::Tap;
use crate::recorder::body::{self, Omission};
use crate::recorder::{Hook, Plain, Side};

const OPAQUE: &str = "was left out, since this call carries credentials";

const COMPRESSED: u8 = 0x01;
/// Connect's and gRPC-Web's last message, which is text in any codec.
const TRAILER: u8 = 0x02 | 0x80;

/// Makes the tap for a channel. Unless `verbose`, it records only model calls.
pub fn tap(channel_recorder: &Arc<ChannelRecorder>, label: ChannelLabel, verbose: bool) -> Tap {
    let channel_recorder = Arc::clone(channel_recorder);
    Tap::with_hooks(&channel_recorder.recorder.clone(), label, move |head, headers| {
        let bearer =
            headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        if let Some((_, token)) = bearer {
            channel_recorder.learn(token);
        }
        if wire::is_model_call(&head.endpoint) {
            Some(Box::new(Plain))
        } else if verbose {
            hook(&channel_recorder, label, &head.endpoint)
        } else {
            None
        }
    })
}

/// Makes the hook that records a call. `None` for a call that is only counted.
pub fn hook(
    channel_recorder: &Arc<ChannelRecorder>,
    label: ChannelLabel,
    endpoint: &str,
) -> Option<Box<dyn Hook>> {
    if server::is_heartbeat(endpoint)
        && !channel_recorder.admits(&Route::new(label, endpoint, Side::Request), &[], 1)
    {
        return None;
    }
    let framers = [Framing::Envelopes; 2].map(Framer::new);
    Some(Box::new(Rpc {
        channel_recorder: Arc::clone(channel_recorder),
        label,
        endpoint: endpoint.to_owned(),
        framers,
    }))
}

struct Rpc {
    channel_recorder: Arc<ChannelRecorder>,
    label: ChannelLabel,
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
        self.label == ChannelLabel::Extension && server::is_started(&self.endpoint)
    }

    fn replace_request(&mut self, headers: &HeaderMap, body: Bytes) -> Bytes {
        let is_plain = Codec::of(headers) == Codec { protobuf: true, enveloped: false }
            && headers.get(CONTENT_ENCODING).is_none_or(|encoding| encoding == "identity");
        let started = if is_plain { Started::read(&body) } else { None };
        let swapped = started.and_then(|started| {
            Some(
                started
                    .with_lsp_port(relay::lsp(&self.channel_recorder, started.lsp_port()?).ok()?),
            )
        });
        self.learn_announced(headers, &body);
        self.channel_recorder.release();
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
        decode(&self.channel_recorder, &self.endpoint, side, Codec::of(headers).protobuf, body)
    }
}

impl Rpc {
    /// In any codec, since the lines that were held back may hold the token.
    fn learn_announced(&self, headers: &HeaderMap, body: &[u8]) -> Option<()> {
        let (codec, plain) = (Codec::of(headers), body::unpack(headers, body.to_vec()).ok()?);
        let message = plain.get(if codec.enveloped { ENVELOPE_HEAD } else { 0 }..)?;
        if codec.protobuf {
            self.channel_recorder.learn(Started::read(message)?.csrf_token()?);
        } else {
            self.channel_recorder
                .learn_from(Decoded::of_json(serde_json::from_slice(message).ok()?));
        }
        Some(())
    }

    fn record_envelope(&self, side: Side, codec: Codec, headers: &HeaderMap, frame: Frame) {
        let is_clean_end =
            |frame: &Vec<u8>| frame[0] & TRAILER != 0 && &frame[ENVELOPE_HEAD..] == b"{}";
        if frame.as_ref().is_ok_and(is_clean_end) {
            return;
        }
        let encoding = headers.get("connect-content-encoding").or(headers.get("grpc-encoding"));
        let packed = HeaderMap::from_iter(encoding.map(|name| (CONTENT_ENCODING, name.clone())));
        let endpoint = self.endpoint.clone();
        self.channel_recorder.record(
            Route::new(self.label, &endpoint, side),
            frame,
            move |channel_recorder, mut head| {
                let (mut message, flags) = (head.split_off(ENVELOPE_HEAD), head[0]);
                if flags & COMPRESSED != 0 {
                    message = body::unpack(&packed, message)?;
                }
                decode(
                    channel_recorder,
                    &endpoint,
                    side,
                    codec.protobuf && flags & TRAILER == 0,
                    &message,
                )
            },
        );
    }
}

fn decode(
    channel_recorder: &ChannelRecorder,
    endpoint: &str,
    side: Side,
    protobuf: bool,
    bytes: &[u8],
) -> Result<Value, Omission> {
    match side {
        _ if server::is_opaque(endpoint) => Err(OPAQUE.into()),
        _ if !protobuf => channel_recorder.document(bytes),
        Side::Request => channel_recorder.protobuf(Subject::Request(endpoint), bytes),
        Side::Response => channel_recorder.protobuf(Subject::Response(endpoint), bytes),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Read;
    use std::time::Duration;

    use flate2::Compression;
    use flate2::read::GzEncoder;
    use perigee_base::Folders;

    use super::*;
    use crate::recorder::Recorder;
    use crate::shim::descriptors::Descriptors;

    const SECRET: &str = "QmxTvLrZkWcNhYdPbJ";

    /// After `work`, a line of the server's that holds the secret is written without it.
    fn check_learnt(work: impl FnOnce(&Arc<ChannelRecorder>)) {
        let home = tempfile::tempdir().unwrap();
        let folders = Folders::within(home.path(), &home.path().join("data"));
        let recorder = Recorder::start(folders.traces(), "", |_| {});
        let channel_recorder =
            ChannelRecorder::new(recorder, Descriptors::new(&home.path().join("none"), &folders));
        work(&channel_recorder);
        let route = Route::new(ChannelLabel::Stdio, "STDERR", Side::Response);
        relay::lines(&channel_recorder, route)(format!("Using {SECRET}\n").as_bytes());
        let files = channel_recorder.recorder.finish(Duration::from_secs(300)).files;
        let text = fs::read_to_string(&files[0]).unwrap();
        assert!(text.contains("Using [REDACTED]") && !text.contains(SECRET), "{text}");
    }

    #[test]
    fn json_has_the_same_secret_names_as_protobuf() {
        for name in ["GITHUB_TOKEN", "serviceKey", "jwt"] {
            check_learnt(|channel_recorder| {
                let body = format!(r#"{{"env":[{{"{name}":"{SECRET}","HOME":"/me"}}]}}"#);
                let value =
                    decode(channel_recorder, "/a.B/C", Side::Request, false, body.as_bytes());
                let clean = serde_json::json!({"env": [{name: server::MASK, "HOME": "/me"}]});
                assert_eq!(value, Ok(clean));
            });
        }
    }

    #[test]
    fn protobuf_that_is_not_called_so_is_not_taken_for_text() {
        check_learnt(|channel_recorder| {
            let metadata = format!("\x1a\x12{SECRET}");
            let body =
                decode(channel_recorder, "/a.B/C", Side::Request, false, metadata.as_bytes());
            assert!(body.unwrap_err().contains("not text"));
            channel_recorder.protobuf(Subject::Stdin, metadata.as_bytes()).unwrap();
        });
    }

    #[test]
    fn the_announced_token_is_learnt_in_any_codec() {
        let (message, mut packed) = (format!("\x22\x12{SECRET}").into_bytes(), Vec::new());
        GzEncoder::new(&message[..], Compression::fast()).read_to_end(&mut packed).unwrap();
        for (kind, encoding, body) in [
            ("application/grpc", "identity", [b"\0\0\0\0\x14", &message[..]].concat()),
            ("application/proto", "identity", message),
            ("application/proto", "gzip", packed),
            ("application/json", "identity", format!(r#"{{"csrfToken":"{SECRET}"}}"#).into()),
        ] {
            let headers = [(CONTENT_TYPE, kind), (CONTENT_ENCODING, encoding)];
            let headers = headers.map(|(name, value)| (name, value.parse().unwrap()));
            check_learnt(|channel_recorder| {
                let mut call =
                    hook(channel_recorder, ChannelLabel::Extension, "/a.B/LanguageServerStarted")
                        .unwrap();
                let sent =
                    call.replace_request(&HeaderMap::from_iter(headers), body.clone().into());
                assert_eq!(sent, body);
            });
        }
    }
}
