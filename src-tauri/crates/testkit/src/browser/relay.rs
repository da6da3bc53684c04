//! The debugging port as Perigee sees it: a relay to Chromium's own, which a test can cut.

use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::{io, thread};

use tokio::task::JoinHandle;

use crate::{locked, runtime, wait_for};

/// A handle that can be cloned into a hook or another thread.
#[derive(Clone)]
pub struct Relay {
    port: u16,
    upstream: u16,
    listening: Arc<Mutex<Option<JoinHandle<()>>>>,
    clients: Arc<Mutex<Vec<Arc<TcpStream>>>>,
}

impl Relay {
    pub(super) fn start(port: u16, upstream: u16) -> Self {
        let listener = listen(port);
        let port = listener.local_addr().expect("the relay's address").port();
        let relay = Self { port, upstream, listening: Arc::default(), clients: Arc::default() };
        relay.serve(listener);
        relay
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Cuts every open connection. Nothing more passes once this returns.
    pub fn drop_connections(&self) {
        for client in locked(&self.clients).drain(..) {
            client.shutdown(Shutdown::Both).ok();
        }
    }

    /// Closes the port. Open connections stay.
    pub fn refuse_connections(&self) {
        if let Some(task) = locked(&self.listening).take() {
            task.abort();
            runtime().block_on(task).ok();
        }
    }

    /// Opens the port again.
    pub fn accept_connections(&self) {
        if locked(&self.listening).is_none() {
            self.serve(listen(self.port));
        }
    }

    fn serve(&self, listener: TcpListener) {
        let relay = self.clone();
        let task = runtime().spawn(async move {
            let listener = tokio::net::TcpListener::from_std(listener).expect("a listener");
            while let Ok((client, _)) = listener.accept().await {
                // A client that has left already needs no relay.
                client.into_std().and_then(|client| relay.connect(client)).ok();
            }
        });
        *locked(&self.listening) = Some(task);
    }

    fn connect(&self, client: TcpStream) -> io::Result<()> {
        let server = TcpStream::connect((Ipv4Addr::LOCALHOST, self.upstream))?;
        client.set_nonblocking(false)?;
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        let (client, server) = (Arc::new(client), Arc::new(server));
        locked(&self.clients).push(client.clone());
        for (from, to) in [(client.clone(), server.clone()), (server, client)] {
            let clients = self.clients.clone();
            thread::spawn(move || {
                io::copy(&mut &*from, &mut &*to).ok();
                to.shutdown(Shutdown::Both).ok();
                locked(&clients).retain(|client| !Arc::ptr_eq(client, &to));
            });
        }
        Ok(())
    }
}

/// A child that another test is starting holds a copy of a closed listener for an instant.
fn listen(port: u16) -> TcpListener {
    let what = format!("port {port} to be free");
    let listener = wait_for(&what, || TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok());
    listener.set_nonblocking(true).expect("a listener that does not block");
    listener
}
