//! Relays for the channels that are plain bytes: LSP over TCP, and the parent's pipe.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::channel_recorder::{ChannelRecorder, Route};
use super::frames::{Frame, Framer, Framing};
use crate::ChannelLabel;
use crate::proxy::peer;
use crate::recorder::Side;

/// After a failure to accept, which most likely means that file descriptors have run out.
const RETRY: Duration = Duration::from_millis(50);

/// Is shown each chunk of one direction before it is passed on, and an empty one at the end.
pub trait Watcher: FnMut(&[u8]) + Send + 'static {}

impl<T: FnMut(&[u8]) + Send + 'static> Watcher for T {}

/// A watcher that hands over whole messages.
pub fn framed(framing: Framing, mut each: impl FnMut(Frame) + Send + 'static) -> impl Watcher {
    let mut framer = Framer::new(framing);
    move |chunk: &[u8]| match chunk {
        [] => {
            if let Some(frame) = framer.finish() {
                each(frame);
            }
        }
        _ => {
            for frame in framer.push(chunk) {
                each(frame);
            }
        }
    }
}

/// Stands in for the LSP port `to`, and returns its own.
pub fn lsp(channel_recorder: &Arc<ChannelRecorder>, to: u16) -> io::Result<u16> {
    let channel_recorder = Arc::clone(channel_recorder);
    let watcher = move |direction: &'static str, side| {
        let channel_recorder = Arc::clone(&channel_recorder);
        framed(Framing::ContentLength, move |frame| {
            channel_recorder.record_as(frame, move |channel_recorder, frame| {
                let message = frame.and_then(|bytes| channel_recorder.document(&bytes));
                let method = message.as_ref().ok().and_then(|message| message["method"].as_str());
                let endpoint = format!("{direction}:{}", method.unwrap_or("[response]"));
                (Route::new(ChannelLabel::Lsp, endpoint, side), message)
            });
        })
    };
    port(to, move || {
        (watcher("extension->go", Side::Request), watcher("extension<-go", Side::Response))
    })
}

/// Stands in for the loopback port `to` until the runtime ends, and returns its own. `watchers`
/// are those of each connection's way there and way back. Another user's connection is closed.
pub fn port<A: Watcher, B: Watcher>(
    to: u16,
    watchers: impl Fn() -> (A, B) + Send + 'static,
) -> io::Result<u16> {
    let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    let (port, listener) = (listener.local_addr()?.port(), TcpListener::from_std(listener)?);
    tokio::spawn(async move {
        loop {
            let Ok((client, _)) = listener.accept().await else {
                tokio::time::sleep(RETRY).await;
                continue;
            };
            let watchers = watchers();
            tokio::spawn(async move {
                if !peer::is_own_user(&client).await {
                    return Ok(());
                }
                let target = TcpStream::connect((Ipv4Addr::LOCALHOST, to)).await?;
                let _ = (client.set_nodelay(true), target.set_nodelay(true));
                join(client, target, watchers).await
            });
        }
    });
    Ok(port)
}

/// Stands in for the pipe at `to`, by which the server notices that its extension is gone.
pub fn parent_pipe(
    channel_recorder: &Arc<ChannelRecorder>,
    to: &str,
) -> io::Result<pipe::PipeEndpoint> {
    let (place, mut listener) = pipe::listen()?;
    let (channel_recorder, to) = (Arc::clone(channel_recorder), to.to_owned());
    tokio::spawn(async move {
        loop {
            let Ok(client) = pipe::accept(&mut listener).await else {
                tokio::time::sleep(RETRY).await;
                continue;
            };
            let there = Route::new(ChannelLabel::Uds, "client->target", Side::Request);
            let back = Route::new(ChannelLabel::Uds, "target->client", Side::Response);
            // No real server is known to write here, so this may be all that the channel shows.
            let opened = Route::new(ChannelLabel::Uds, "connect", Side::Request);
            let path = Value::from(to.as_str());
            channel_recorder.record(opened, Ok(Vec::new()), |_, _| Ok(path));
            let (watchers, to) =
                ((lines(&channel_recorder, there), lines(&channel_recorder, back)), to.clone());
            tokio::spawn(async move { join(client, pipe::connect(&to).await?, watchers).await });
        }
    });
    Ok(place)
}

/// A watcher that records each line, and folds repeats.
pub fn lines(channel_recorder: &Arc<ChannelRecorder>, route: Route) -> impl Watcher + use<> {
    const FEW: u32 = 3;
    let channel_recorder = Arc::clone(channel_recorder);
    framed(Framing::Lines, move |line| {
        let text = line.as_deref().unwrap_or(b"");
        let is_blank = line.is_ok() && text.is_empty();
        if !is_blank && channel_recorder.admits(&route, text, FEW) {
            channel_recorder
                .record(route.clone(), line, |channel_recorder, line| channel_recorder.text(&line));
        }
    })
}

/// It ends when the target hangs up, since a named pipe cannot be half closed.
async fn join(
    client: impl AsyncRead + AsyncWrite,
    target: impl AsyncRead + AsyncWrite,
    (there, back): (impl Watcher, impl Watcher),
) -> io::Result<()> {
    let ((from_client, to_client), (from_target, to_target)) =
        (tokio::io::split(client), tokio::io::split(target));
    let there = async {
        let _ = pump(from_client, to_target, there).await;
        std::future::pending().await
    };
    tokio::select! {
        never = there => never,
        ended = pump(from_target, to_client, back) => ended,
    }
}

async fn pump(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    mut watcher: impl Watcher,
) -> io::Result<()> {
    let mut buffer = vec![0; 16 << 10];
    loop {
        let length = from.read(&mut buffer).await.unwrap_or(0);
        watcher(&buffer[..length]);
        if length == 0 {
            return to.shutdown().await;
        }
        to.write_all(&buffer[..length]).await?;
    }
}

#[cfg(unix)]
pub mod pipe {
    use std::io;

    use tokio::net::{UnixListener, UnixStream};

    pub struct PipeEndpoint {
        pub address: String,
        _folder: tempfile::TempDir,
    }

    pub fn listen() -> io::Result<(PipeEndpoint, UnixListener)> {
        let folder = crate::shim::setup::socket_folder()?;
        let address = folder.path().join("parent").to_string_lossy().into_owned();
        let listener = UnixListener::bind(&address)?;
        Ok((PipeEndpoint { address, _folder: folder }, listener))
    }

    pub async fn accept(listener: &mut UnixListener) -> io::Result<UnixStream> {
        Ok(listener.accept().await?.0)
    }

    pub async fn connect(address: &str) -> io::Result<UnixStream> {
        UnixStream::connect(address).await
    }
}

#[cfg(windows)]
pub mod pipe {
    use std::hash::{BuildHasher, RandomState};
    use std::io;

    use tokio::net::windows::named_pipe::{
        ClientOptions, NamedPipeClient, NamedPipeServer, ServerOptions,
    };

    const ERROR_PIPE_BUSY: i32 = 231;

    pub struct PipeEndpoint {
        pub address: String,
    }

    /// Its address, and the instance that waits for the next client.
    type Listener = (String, NamedPipeServer);

    pub fn listen() -> io::Result<(PipeEndpoint, Listener)> {
        let address = format!(r"\\.\pipe\perigee-{:016x}", RandomState::new().hash_one(0));
        let first = ServerOptions::new().first_pipe_instance(true).create(&address)?;
        Ok((PipeEndpoint { address: address.clone() }, (address, first)))
    }

    pub async fn accept((address, waiting): &mut Listener) -> io::Result<NamedPipeServer> {
        waiting.connect().await?;
        Ok(std::mem::replace(waiting, ServerOptions::new().create(address)?))
    }

    pub async fn connect(address: &str) -> io::Result<NamedPipeClient> {
        loop {
            match ClientOptions::new().open(address) {
                Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {
                    tokio::time::sleep(crate::shim::relay::RETRY).await;
                }
                opened => return opened,
            }
        }
    }
}
