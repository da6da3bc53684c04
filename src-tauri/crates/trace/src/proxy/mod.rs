//! Loopback proxies that forward each call unchanged and at once, and hand the recorder a copy.
//! They serve only the user who started them.

mod authority;
mod failure;
pub mod forward;
mod loopback;
pub(crate) mod peer;
mod relay;
pub mod reverse;
mod roots;
mod tap;
mod tee;
mod upstream;
pub mod variables;

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use hyper::StatusCode;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::AbortHandle;

pub use self::tap::Tap;
pub use crate::recorder::{Hook, Plain, Side};

const OTHER_USER: &str = "Perigee's recorder serves only the user who started it, and this \
    connection is not known to be that user's. Run the program as the same user, without sudo.";

/// How long another user may hold a connection, to be told why it is not served.
const REFUSAL_TIME: Duration = Duration::from_secs(5);

/// A listening proxy. It takes no new connection once it is dropped.
pub struct Proxy {
    port: u16,
    accepting: AbortHandle,
}

impl Proxy {
    /// Listens on loopback, and serves this user's connections. It must be called within a Tokio
    /// runtime.
    fn listen<F>(
        port: u16,
        serve: impl Fn(TcpStream) -> F + Send + Sync + 'static,
    ) -> io::Result<Self>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let listener = TcpListener::from_std(listener)?;
        let serve = Arc::new(serve);
        let accepting = tokio::spawn(async move {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => {
                        let _ = stream.set_nodelay(true);
                        let serve = Arc::clone(&serve);
                        tokio::spawn(async move {
                            if peer::is_own_user(&stream).await {
                                serve(stream).await;
                            } else {
                                refuse(stream).await;
                            }
                        });
                    }
                    // Out of file descriptors, most likely.
                    Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                }
            }
        });
        Ok(Self { port, accepting: accepting.abort_handle() })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The proxy's address, with no trailing slash.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}

async fn refuse(stream: TcpStream) {
    let answer = |_| async { relay::refusal(StatusCode::FORBIDDEN, OTHER_USER) };
    let _ = tokio::time::timeout(REFUSAL_TIME, relay::serve(stream, answer)).await;
}
