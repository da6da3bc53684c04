//! What all channels share: from the bytes of a message to a clean record.
//!
//! Relays only copy bytes here. Decoding is left to the recorder's own thread.

use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use perigee_antigravity::server::{Decoded, Subject};
use perigee_base::locked;
use serde_json::Value;

use super::descriptors::Descriptors;
use super::fold::Fold;
use super::frames::Frame;
use super::screen::{self, Screen};
use crate::recorder::body::{self, Omission};
use crate::recorder::{Recorder, Side};
use crate::{Call, CallOverview, ChannelLabel};

/// Access tokens are renewed every hour. Later ones are still known by name and by prefix.
const MOST_SECRETS: usize = 256;
const SHORTEST_SECRET: usize = 8;
/// Decoded, protobuf takes many times its size.
const LARGEST_PROTOBUF: usize = 16 << 20;
/// As long as the extension waits for its server.
const LONGEST_HOLD: Duration = Duration::from_secs(60);
const FOLDING_PERIOD: Duration = Duration::from_secs(300);

pub struct ChannelRecorder {
    pub recorder: Recorder,
    descriptors: Descriptors,
    secrets: Mutex<Vec<String>>,
    /// Only the recorder's thread locks it, for it may be held for long.
    screen: Mutex<Screen>,
    fold: Mutex<Fold<Repeat>>,
    hold: Mutex<Option<Sender<()>>>,
}

/// Where a message passed.
#[derive(Clone, Debug)]
pub struct Route {
    pub label: ChannelLabel,
    pub endpoint: String,
    pub side: Side,
}

/// The last of a fold, with its text if that is short.
struct Repeat(Route, Option<Vec<u8>>);

impl Route {
    pub fn new(label: ChannelLabel, endpoint: impl Into<String>, side: Side) -> Self {
        Self { label, endpoint: endpoint.into(), side }
    }

    pub fn call(self, started: Timestamp, body: Result<Value, Omission>) -> Call {
        let (label, started) = (self.label.as_str().to_owned(), Some(started));
        let head =
            CallOverview { label, endpoint: self.endpoint, started, ..CallOverview::default() };
        let mut call = Call { head, ..Call::default() };
        match (body, self.side) {
            (Ok(body), Side::Request) => call.request = Some(body),
            (Ok(body), Side::Response) => call.response = Some(body),
            (Err(why), _) => call.head.incomplete = Some(format!("The message {why}.")),
        }
        call
    }
}

impl ChannelRecorder {
    pub fn new(recorder: Recorder, descriptors: Descriptors) -> Arc<Self> {
        let (secrets, screen, fold, hold) = Default::default();
        Arc::new(Self { recorder, descriptors, secrets, screen, fold, hold })
    }

    /// Keeps `secret` out of every record that is not yet written, in any encoding.
    pub fn learn(&self, secret: &str) {
        let mut secrets = locked(&self.secrets);
        let is_new = !secrets.iter().any(|known| known == secret);
        if is_new && secret.len() >= SHORTEST_SECRET && secrets.len() < MOST_SECRETS {
            for form in &screen::forms(secret) {
                self.recorder.register_secret(form);
            }
            secrets.push(secret.to_owned());
        }
    }

    pub fn learn_from(&self, Decoded { value, secrets }: Decoded) -> Value {
        // What follows a scheme such as `Bearer`.
        let secrets = secrets.iter().filter_map(|secret| secret.rsplit(' ').next());
        for secret in secrets {
            if screen::is_distinctive(secret) {
                self.learn(secret);
            }
        }
        value
    }

    /// Writes neither `first` nor what follows it until [`Self::release`], or a minute.
    pub fn hold_from(&self, first: Call) {
        let (hold, held) = mpsc::channel();
        *locked(&self.hold) = Some(hold);
        self.recorder.record_with(0, move || {
            let _ = held.recv_timeout(LONGEST_HOLD);
            first
        });
    }

    pub fn release(&self) {
        locked(&self.hold).take();
    }

    /// Records one message on its own.
    pub fn record(
        self: &Arc<Self>,
        route: Route,
        frame: Frame,
        decode: impl FnOnce(&Self, Vec<u8>) -> Result<Value, Omission> + Send + 'static,
    ) {
        self.record_as(frame, move |channel_recorder, frame| {
            (route, frame.and_then(|f| decode(channel_recorder, f)))
        });
    }

    /// The same, for a message that is named by what it holds.
    pub fn record_as(
        self: &Arc<Self>,
        frame: Frame,
        decode: impl FnOnce(&Self, Frame) -> (Route, Result<Value, Omission>) + Send + 'static,
    ) {
        let (channel_recorder, now) = (Arc::clone(self), Timestamp::now());
        self.recorder.record_with(frame.as_ref().map_or(0, Vec::len), move || {
            let (route, body) = decode(&channel_recorder, frame);
            route.call(now, body)
        });
    }

    /// Whether this is among the first few of its kind, and so to be recorded. If not, it is counted.
    pub fn admits(self: &Arc<Self>, route: &Route, text: &[u8], few: u32) -> bool {
        if locked(&self.fold).is_full() {
            self.unfold();
        }
        let sample = (1..=2048).contains(&text.len()).then(|| text.to_vec());
        let kind = (route.label.as_str(), &route.endpoint);
        locked(&self.fold).admits(kind, text, few, Repeat(route.clone(), sample))
    }

    pub async fn unfold_now_and_then(self: Arc<Self>) {
        loop {
            tokio::time::sleep(FOLDING_PERIOD).await;
            self.unfold();
        }
    }

    fn unfold(self: &Arc<Self>) {
        let folds = locked(&self.fold).take();
        for (count, Repeat(route, sample)) in folds {
            let (channel_recorder, now) = (Arc::clone(self), Timestamp::now());
            self.recorder.record_with(0, move || {
                let last = sample
                    .ok_or_else(Omission::default)
                    .and_then(|text| channel_recorder.text(&text));
                let mut call = route.call(now, last);
                call.head.incomplete = Some(format!("Repeats folded into this record: {count}."));
                call
            });
        }
    }

    pub fn finish(self: &Arc<Self>, patience: Duration) {
        self.release();
        self.unfold();
        self.recorder.finish(patience);
    }

    pub fn protobuf(&self, subject: Subject, bytes: &[u8]) -> Result<Value, Omission> {
        if bytes.len() > LARGEST_PROTOBUF {
            return Err(
                format!("was left out, since it is over {} MiB", LARGEST_PROTOBUF >> 20).into()
            );
        }
        let decoded = self.descriptors.with_schema(|schema| schema.decode(subject, bytes));
        let decoded = decoded
            .ok_or("was left out, since it is not whole protobuf and could hide a secret")?;
        Ok(self.screened(self.learn_from(decoded)))
    }

    /// JSON, the events of a stream, or else text.
    pub fn document(&self, bytes: &[u8]) -> Result<Value, Omission> {
        let decoded = Decoded::of_json(body::decode(as_text(bytes)?.as_bytes()));
        Ok(self.screened(self.learn_from(decoded)))
    }

    pub fn text(&self, bytes: &[u8]) -> Result<Value, Omission> {
        Ok(self.screened(as_text(bytes)?.into()))
    }

    fn screened(&self, mut value: Value) -> Value {
        let mut screen = locked(&self.screen);
        screen.catch_up(&locked(&self.secrets));
        screen.apply(&mut value);
        value
    }
}

/// Reads bytes as plain text. With control bytes it may be UTF-16 or protobuf, in which no secret
/// would be found.
fn as_text(bytes: &[u8]) -> Result<&str, Omission> {
    let is_plain = |byte: &u8| *byte >= b' ' || b"\t\n\r\x1b".contains(byte);
    let text = if bytes.iter().all(is_plain) { str::from_utf8(bytes).ok() } else { None };
    text.ok_or("was left out, since it is not text and could hide a secret".into())
}
