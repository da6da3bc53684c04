//! The way to the real server: kept connections, verified TLS, and the user's own proxy.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::future::BoxFuture;
use hyper::body::Incoming;
use hyper::header::PROXY_AUTHORIZATION;
use hyper::http::uri::Scheme;
use hyper::{Request, Response, Uri};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::proxy::{SocksV4, SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use perigee_base::tls::cryptography;
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::OnceCell;
use tokio_rustls::TlsConnector;
use tower_service::Service;

use super::failure::{Failure, causes};
use super::loopback::is_loopback;
use super::roots;
use super::tee::Tee;
use super::variables::Variables;

pub const MOST_HEADERS: usize = 1000;
/// As in Go's own client.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const KEEPALIVE: Duration = Duration::from_secs(30);

pub trait Io: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Io for T {}

pub struct Upstream {
    client: Client<Dialer, Tee>,
    dialer: Dialer,
}

impl Upstream {
    pub fn from_environment(own_port: u16) -> Self {
        let dialer = Dialer { proxies: Some(Arc::new(Variables::current().proxies())), own_port };
        let client = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .http1_preserve_header_case(true)
            .http1_max_headers(MOST_HEADERS)
            .build(dialer.clone());
        Self { client, dialer }
    }

    pub async fn send(&self, mut request: Request<Tee>) -> Result<Response<Incoming>, Failure> {
        let proxy = self.dialer.plain_proxy(request.uri());
        if let Some(credentials) = proxy.as_ref().and_then(Intercept::basic_auth) {
            request.headers_mut().insert(PROXY_AUTHORIZATION, credentials.clone());
        }
        let target = request.uri().clone();
        self.client.request(request).await.map_err(|error| self.explain(&target, error.into()))
    }

    /// A bare connection to the host and port of `target`.
    pub async fn tunnel(&self, target: &Uri) -> Result<Box<dyn Io>, Failure> {
        self.dialer.tunnel(target).await.map_err(|failure| self.explain(target, failure))
    }

    /// Names the proxy on the way, since the fault may be there.
    fn explain(&self, target: &Uri, failure: Failure) -> Failure {
        let Some(proxy) = self.dialer.proxy(target) else { return failure };
        format!("by way of the proxy {}: {}", proxy.uri(), causes(&*failure)).into()
    }
}

/// Opens connections as the user's proxy variables say.
#[derive(Clone, Default)]
struct Dialer {
    proxies: Option<Arc<Matcher>>,
    /// A proxy there would be ourselves.
    own_port: u16,
}

impl Dialer {
    /// The user's proxy for `target`. Like Go, it asks no proxy for this machine.
    fn proxy(&self, target: &Uri) -> Option<Intercept> {
        let is_local = |address: &Uri| address.host().is_some_and(is_loopback);
        if is_local(target) {
            return None;
        }
        let proxy = self.proxies.as_ref()?.intercept(target)?;
        let is_ours = is_local(proxy.uri()) && proxy.uri().port_u16() == Some(self.own_port);
        (!is_ours).then_some(proxy)
    }

    /// The proxy that takes the request itself, and not a tunnel.
    fn plain_proxy(&self, target: &Uri) -> Option<Intercept> {
        let speaks_http =
            |proxy: &Intercept| matches!(proxy.uri().scheme_str(), Some("http" | "https"));
        self.proxy(target).filter(|proxy| !is_https(target) && speaks_http(proxy))
    }

    async fn tunnel(&self, target: &Uri) -> Result<Box<dyn Io>, Failure> {
        let Some(proxy) = self.proxy(target) else {
            return Ok(Box::new(tcp().call(target.clone()).await?.into_inner()));
        };
        let (address, target) = (proxy.uri().clone(), target.clone());
        match proxy.uri().scheme_str() {
            Some("socks4" | "socks4a") => {
                Ok(Box::new(SocksV4::new(address, tcp()).call(target).await?.into_inner()))
            }
            Some("socks5" | "socks5h") => {
                let mut socks = SocksV5::new(address, tcp());
                if let Some((user, password)) = proxy.raw_auth() {
                    socks = socks.with_auth(user.to_owned(), password.to_owned());
                }
                Ok(Box::new(socks.call(target).await?.into_inner()))
            }
            _ => {
                let mut tunnel = Tunnel::new(address, Self::default());
                if let Some(credentials) = proxy.basic_auth() {
                    tunnel = tunnel.with_auth(credentials.clone());
                }
                Ok(tunnel.call(target).await?.into_inner().stream)
            }
        }
    }

    async fn dial(self, target: Uri) -> Result<TokioIo<UpstreamConnection>, Failure> {
        let proxy = self.plain_proxy(&target);
        let (mut stream, peer): (Box<dyn Io>, _) = match &proxy {
            Some(proxy) => {
                (Box::new(tcp().call(proxy.uri().clone()).await?.into_inner()), proxy.uri())
            }
            None => (self.tunnel(&target).await?, &target),
        };
        if is_https(peer) {
            let name = ServerName::try_from(bare_host(peer).to_owned())?;
            stream = Box::new(tls().await?.connect(name, stream).await?);
        }
        Ok(TokioIo::new(UpstreamConnection { stream, to_proxy: proxy.is_some() }))
    }
}

impl Service<Uri> for Dialer {
    type Response = TokioIo<UpstreamConnection>;
    type Error = Failure;
    type Future = BoxFuture<'static, Result<Self::Response, Failure>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, target: Uri) -> Self::Future {
        Box::pin(self.clone().dial(target))
    }
}

fn tcp() -> HttpConnector {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp.set_keepalive(Some(KEEPALIVE));
    tcp
}

/// The connector for TLS. The roots are read when the first call needs them.
async fn tls() -> Result<&'static TlsConnector, Failure> {
    static TLS: OnceCell<TlsConnector> = OnceCell::const_new();
    TLS.get_or_try_init(|| async {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(tokio::task::spawn_blocking(roots::load).await?);
        let mut config = ClientConfig::builder_with_provider(cryptography())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(store)
            .with_no_client_auth();
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(Arc::new(config).into())
    })
    .await
}

fn is_https(address: &Uri) -> bool {
    address.scheme() == Some(&Scheme::HTTPS)
}

/// The host, without the brackets of IPv6.
fn bare_host(address: &Uri) -> &str {
    address.host().unwrap_or_default().trim_matches(['[', ']'])
}

struct UpstreamConnection {
    stream: Box<dyn Io>,
    to_proxy: bool,
}

impl Connection for UpstreamConnection {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.to_proxy)
    }
}

impl AsyncRead for UpstreamConnection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for UpstreamConnection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
