//! The server's command line, stdin, stdout and stderr.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use perigee_antigravity::server::Subject;

use super::channel_recorder::{ChannelRecorder, Route};
use super::frames::Framing;
use super::relay::{Watcher, framed, lines};
use super::server::Server;
use crate::ChannelLabel;
use crate::recorder::Side;

/// A server that `will_announce` a token of its own may log it first, so the trace waits for that.
pub fn record_command(channel_recorder: &ChannelRecorder, server: &Server, will_announce: bool) {
    let words = [server.program.as_os_str()].into_iter().chain(server.flags.0.iter().map(|w| &**w));
    let words = words.map(|word| word.to_string_lossy()).collect();
    let route = Route::new(ChannelLabel::Stdio, "cmdline", Side::Request);
    channel_recorder.hold_from(route.call(Timestamp::now(), Ok(words)));
    if !will_announce {
        channel_recorder.release();
    }
}

/// The server's output, on its way to the extension.
pub struct Draining(Receiver<()>);

impl Draining {
    /// A process that the server left running may keep its output open.
    pub fn wait(&self, patience: Duration) {
        let _ = self.0.recv_timeout(patience);
    }
}

pub fn relay(
    channel_recorder: &Arc<ChannelRecorder>,
    stdin: impl Write + Send + 'static,
    stdout: impl Read + Send + 'static,
    stderr: impl Read + Send + 'static,
) -> Draining {
    let reader = Arc::clone(channel_recorder);
    let input = framed(Framing::Protobuf, move |message| {
        let route = Route::new(ChannelLabel::Stdio, "STDIN", Side::Request);
        reader.record(route, message, |channel_recorder, bytes| {
            channel_recorder.protobuf(Subject::Stdin, &bytes)
        });
    });
    let output =
        |name| lines(channel_recorder, Route::new(ChannelLabel::Stdio, name, Side::Response));
    let (open, draining) = mpsc::channel();
    pump(io::stdin(), stdin, input, None);
    pump(stdout, io::stdout(), output("STDOUT"), Some(open.clone()));
    pump(stderr, io::stderr(), output("STDERR"), Some(open));
    Draining(draining)
}

/// When one end closes, so does the other, and `open` is dropped.
fn pump(
    mut from: impl Read + Send + 'static,
    mut to: impl Write + Send + 'static,
    mut watcher: impl Watcher,
    open: Option<Sender<()>>,
) {
    thread::spawn(move || {
        let mut buffer = vec![0; 16 << 10];
        loop {
            let chunk = match from.read(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Ok(0) | Err(_) => break,
                Ok(length) => &buffer[..length],
            };
            watcher(chunk);
            if to.write_all(chunk).and_then(|()| to.flush()).is_err() {
                break;
            }
        }
        watcher(&[]);
        drop(open);
    });
}
