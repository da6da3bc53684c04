//! The extension's calls to its server. They are TLS with a certificate that the extension pins,
//! so a script watches them from inside the editor, and reports them here.
//!
//! The script wraps Node's `http`, `https` and `http2`, and reports only the calls that carry this
//! window's CSRF token. If it fails, the extension runs without it.

use std::collections::HashMap;
use std::sync::Arc;
use std::{env, io};

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::{HeaderMap, StatusCode};
use jiff::Timestamp;
use perigee_antigravity::server::CSRF_HEADER;
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::channel_recorder::ChannelRecorder;
use super::frames::{Framer, Framing};
use super::relay::pipe;
use super::rpc;
use crate::recorder::{Ending, Flight, Side};
use crate::{CallOverview, ChannelLabel, Headers};

/// The variable in which the script leaves its address for the shim.
pub const ADDRESS: &str = "PERIGEE_SHIM_CALLS";

const MOST_OPEN_CALLS: usize = 1024;

/// CommonJS for the shadow's top folder, which loads `original_main`, a path from that folder.
pub fn entry_script(original_main: &str) -> String {
    let main = Value::from(original_main).to_string();
    include_str!("entry.cjs").replace("\"ORIGINAL_MAIN\"", &main)
}

#[derive(Deserialize)]
struct Report {
    id: u64,
    #[serde(flatten)]
    event: RecorderEvent,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum RecorderEvent {
    Open {
        method: Option<String>,
        endpoint: String,
        headers: Headers,
    },
    Sent {
        bytes: String,
    },
    /// All of the request has been sent.
    Whole,
    Answer {
        status: u16,
        headers: Headers,
    },
    Received {
        bytes: String,
    },
    End {
        error: Option<String>,
        cancelled: Option<bool>,
    },
    Lost,
}

/// Asks the script for the calls that carry `token`.
pub fn listen(channel_recorder: &Arc<ChannelRecorder>, token: &str) -> io::Result<()> {
    let address =
        env::var(ADDRESS).map_err(|_| io::Error::other("the entry script did not attach"))?;
    let (channel_recorder, greeting) =
        (Arc::clone(channel_recorder), format!("{CSRF_HEADER} {token}\n"));
    tokio::spawn(async move {
        let mut script = pipe::connect(&address).await?;
        script.write_all(greeting.as_bytes()).await?;
        let (mut lines, mut calls) = (Framer::new(Framing::Lines), HashMap::new());
        let mut buffer = vec![0; 16 << 10];
        while let length @ 1.. = script.read(&mut buffer).await.unwrap_or(0) {
            for line in lines.push(&buffer[..length]).into_iter().flatten() {
                serde_json::from_slice(&line)
                    .ok()
                    .and_then(|report| follow(&channel_recorder, &mut calls, report));
            }
        }
        for call in calls.values() {
            call.end(Ending::Cancelled);
        }
        io::Result::Ok(())
    });
    Ok(())
}

fn follow(
    channel_recorder: &Arc<ChannelRecorder>,
    calls: &mut HashMap<u64, Arc<Flight>>,
    report: Report,
) -> Option<()> {
    let Report { id, event } = report;
    match event {
        RecorderEvent::Open { .. } if calls.len() >= MOST_OPEN_CALLS => {
            channel_recorder.recorder.skip("too many calls are open")
        }
        RecorderEvent::Open { method, endpoint, headers } => {
            // As antigravity-trace has it.
            let endpoint = endpoint.trim_start_matches('/').to_owned();
            let hook = rpc::hook(channel_recorder, ChannelLabel::Https, &endpoint)?;
            let (label, started) =
                (ChannelLabel::Https.as_str().to_owned(), Some(Timestamp::now()));
            let head = CallOverview { label, endpoint, started, method, ..CallOverview::default() };
            calls.insert(
                id,
                Flight::begin(&channel_recorder.recorder, head, &header_map(&headers), hook),
            );
        }
        RecorderEvent::Sent { bytes } => {
            calls.get(&id)?.chunk(Side::Request, &BASE64_STANDARD.decode(bytes).ok()?.into())
        }
        RecorderEvent::Answer { status, headers } => {
            calls.get(&id)?.answered(StatusCode::from_u16(status).ok()?, &header_map(&headers));
        }
        RecorderEvent::Received { bytes } => {
            calls.get(&id)?.chunk(Side::Response, &BASE64_STANDARD.decode(bytes).ok()?.into());
        }
        RecorderEvent::Whole => calls.get(&id)?.passed(Side::Request),
        RecorderEvent::End { error, cancelled } => {
            calls.remove(&id)?.end(match (error, cancelled) {
                (Some(error), _) => Ending::Broken(error),
                (None, Some(true)) => Ending::Cancelled,
                (None, _) => Ending::Complete,
            })
        }
        RecorderEvent::Lost => {
            calls.remove(&id);
            channel_recorder.recorder.skip("the recorder does not keep up with the extension");
        }
    }
    Some(())
}

/// The pseudo-headers of HTTP/2 are no valid names, and so drop out.
fn header_map(headers: &Headers) -> HeaderMap {
    let pairs = headers.iter().flat_map(|(name, value)| {
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        values.iter().filter_map(|value| {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            Some((name.parse::<hyper::header::HeaderName>().ok()?, text.parse().ok()?))
        })
    });
    pairs.collect()
}
