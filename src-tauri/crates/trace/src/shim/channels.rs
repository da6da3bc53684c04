//! Puts the recorder into each of the server's channels. One that cannot be set up is left as it is.
//!
//! IDE 2.x is reported to send its server another address after the start, with `SetCloudCodeURL`.
//! That call passes unchanged, and which address then counts is unknown. If the new one does, model
//! calls bypass the recorder. If `CLOUD_CODE_URL` does, they keep going to the address from the
//! start, so a switch to an account with another host needs a reload of the window.

use std::any::Any;
use std::env;
use std::io::{self, IsTerminal, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use perigee_antigravity::cloud;
use perigee_antigravity::server::flags::{
    ANALYTICS_URL, API_URL, CLOUD_URL, CSRF_TOKEN, EXTENSION_PORT, INFERENCE_URL, PARENT_PIPE,
};

use super::channel_recorder::ChannelRecorder;
use super::descriptors::Descriptors;
use super::server::{Detour, Server};
use super::stdio::{self, Draining};
use super::{entry, relay, rpc};
use crate::ChannelLabel;
use crate::proxy::{Proxy, Tap, reverse};
use crate::recorder::{Recorder, RecorderEvent};
use crate::shadow::{Evidence, Tracing};

/// For the last output, and again for the last records.
const PATIENCE: Duration = Duration::from_secs(10);

const URL_FLAGS: [(&str, ChannelLabel); 3] = [
    (INFERENCE_URL, ChannelLabel::Inference),
    (API_URL, ChannelLabel::Api),
    (ANALYTICS_URL, ChannelLabel::Analytics),
];

pub struct Channels {
    channel_recorder: Arc<ChannelRecorder>,
    evidence: Evidence,
    /// Proxies and sockets, which close when dropped.
    held: Vec<Box<dyn Any>>,
    draining: Option<Draining>,
}

impl Channels {
    /// Starts the recorder and its proxies. It must be called within a Tokio runtime, and does
    /// nothing slow.
    pub fn open(tracing: Tracing, server: &Server, viewer: &'static str) -> (Self, Detour) {
        let Tracing { verbose, folders, evidence } = tracing;
        let told = evidence.clone();
        let recorder = Recorder::start(folders.traces(), viewer, move |event| match event {
            RecorderEvent::Recorded { model_call: true } => told.call_seen(),
            RecorderEvent::Recorded { model_call: false } => {}
            RecorderEvent::Gap { reason } => told.gap(&format!("Calls went unrecorded: {reason}.")),
        });
        let channel_recorder =
            ChannelRecorder::new(recorder, Descriptors::new(&server.program, &folders));
        for secret in server.flags.secrets() {
            channel_recorder.learn(secret);
        }

        let mut channels = Self { channel_recorder, evidence, held: Vec::new(), draining: None };
        let mut detour = Detour::default();
        channels.cloud(server, verbose, &mut detour);
        if verbose {
            channels.the_rest(server, &mut detour);
        }
        (channels, detour)
    }

    /// Puts a proxy before the cloud's address. Which of the flag and the variable a server prefers
    /// is unknown, so each keeps its target.
    fn cloud(&mut self, server: &Server, verbose: bool, detour: &mut Detour) {
        let tap = rpc::tap(&self.channel_recorder, ChannelLabel::Cloud, verbose);
        let flag = server.flags.get(CLOUD_URL);
        let by_flag =
            flag.and_then(|url| self.proxy(ChannelLabel::Cloud, url, tap.clone())).map(Proxy::url);
        detour.flags.extend(by_flag.clone().map(|url| (CLOUD_URL.to_owned(), url)));
        detour.cloud_url = match env::var_os(cloud::URL_VARIABLE).filter(|url| !url.is_empty()) {
            Some(own) => {
                self.proxy(ChannelLabel::Cloud, &own.to_string_lossy(), tap).map(Proxy::url)
            }
            // The host depends on the account, and a wrong guess would break the IDE.
            None if flag.is_none() => {
                self.skip(ChannelLabel::Cloud, "the IDE did not say where its calls go")
            }
            None => by_flag,
        };
    }

    fn the_rest(&mut self, server: &Server, detour: &mut Detour) {
        let flags = &server.flags;
        let mut change = |name: &str, value: Option<String>| {
            detour.flags.extend(value.map(|value| (name.to_owned(), value)));
            detour.flags.iter().any(|(changed, _)| changed == name)
        };
        for (name, label) in URL_FLAGS {
            let tap = rpc::tap(&self.channel_recorder, label, true);
            change(
                name,
                flags.get(name).and_then(|url| self.proxy(label, url, tap)).map(Proxy::url),
            );
        }
        let port = flags.get(EXTENSION_PORT).filter(|port| *port != "0").and_then(|port| {
            let tap = rpc::tap(&self.channel_recorder, ChannelLabel::Extension, true);
            self.proxy(ChannelLabel::Extension, &format!("http://127.0.0.1:{port}"), tap)
        });
        let will_announce = change(EXTENSION_PORT, port.map(|proxy| proxy.port().to_string()));
        stdio::record_command(&self.channel_recorder, server, will_announce);

        let pipe = flags.get(PARENT_PIPE).and_then(|path| {
            let relay = relay::parent_pipe(&self.channel_recorder, path);
            self.hold(ChannelLabel::Uds, relay).map(|relay| relay.address.clone())
        });
        change(PARENT_PIPE, pipe);
        if let Some(token) = flags.get(CSRF_TOKEN) {
            self.hold(ChannelLabel::Https, entry::listen(&self.channel_recorder, token));
        }
        detour.stdio = !io::stdin().is_terminal();
        tokio::spawn(Arc::clone(&self.channel_recorder).unfold_now_and_then());
    }

    fn proxy(&mut self, label: ChannelLabel, to: &str, tap: Tap) -> Option<&Proxy> {
        self.hold(label, reverse::start(0, to, tap))
    }

    fn hold<T: Any>(&mut self, label: ChannelLabel, opened: io::Result<T>) -> Option<&T> {
        match opened {
            Ok(opened) => self.held.push_mut(Box::new(opened)).downcast_ref(),
            Err(error) => self.skip(label, &error.to_string()),
        }
    }

    fn skip<T>(&self, label: ChannelLabel, why: &str) -> Option<T> {
        self.evidence.gap(&format!("The channel {} is not traced: {why}.", label.as_str()));
        None
    }

    /// Joins the server's ends to this process's own stdio.
    pub fn relay_stdio(
        &mut self,
        stdin: impl Write + Send + 'static,
        stdout: impl Read + Send + 'static,
        stderr: impl Read + Send + 'static,
    ) {
        self.draining = Some(stdio::relay(&self.channel_recorder, stdin, stdout, stderr));
    }

    /// Closes the channels and finishes the trace, once the server has ended.
    pub fn close(self) {
        drop(self.held);
        if let Some(draining) = self.draining {
            draining.wait(PATIENCE);
        }
        self.channel_recorder.finish(PATIENCE);
    }
}
