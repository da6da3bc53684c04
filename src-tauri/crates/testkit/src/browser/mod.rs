//! Chromium in the part of Antigravity: its debugging port and its windows.

pub(crate) mod chromium;
mod host;
mod page;
mod relay;
mod site;
mod tab;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use axum::Router;

use self::chromium::Chromium;
pub use self::host::Host;
pub use self::page::Page;
pub use self::relay::Relay;
pub use self::site::Click;
use self::site::Site;
pub use self::tab::Tab;
use crate::window::Backend;
use crate::{Sandbox, locked};

/// Starts with no window. Dropping it closes the port and ends Chromium.
pub struct Antigravity {
    chromium: Arc<Chromium>,
    relay: Relay,
    sites: Mutex<Vec<Arc<Site>>>,
    backends: Mutex<Vec<Arc<Backend>>>,
}

impl Antigravity {
    /// Headless, on the port that the sandbox's settings name.
    pub fn start(sandbox: &Sandbox) -> Self {
        Self::start_on(sandbox.port())
    }

    /// Headless, on another of the sandbox's ports or, with 0, on one that the system picks.
    pub fn start_on(port: u16) -> Self {
        Self::launch(port, false)
    }

    /// With windows that a person can see and use.
    pub fn start_headed(sandbox: &Sandbox) -> Self {
        Self::launch(sandbox.port(), true)
    }

    fn launch(port: u16, headed: bool) -> Self {
        let chromium = Arc::new(Chromium::start(headed));
        let relay = Relay::start(port, chromium.port);
        Self { chromium, relay, sites: Mutex::default(), backends: Mutex::default() }
    }

    pub fn port(&self) -> u16 {
        self.relay.port()
    }

    /// Writes `DevToolsActivePort` in a [`Sandbox::data_folder`], and returns the file.
    pub fn write_active_port(&self, data_folder: &Path) -> PathBuf {
        let file = data_folder.join("DevToolsActivePort");
        fs::create_dir_all(data_folder).expect("Antigravity's data folder");
        fs::write(&file, format!("{}\n{}", self.port(), self.chromium.path))
            .expect("the port file");
        file
    }

    /// The debugging port, to cut or close it.
    pub fn relay(&self) -> Relay {
        self.relay.clone()
    }

    /// Opens a window whose panel is `html`, a document or a fragment.
    pub fn open_html(&self, host: Host, title: &str, html: &str) -> Page {
        self.open(host.clone(), |port| host.routes(port, title, html, str::to_owned))
    }

    /// [`Antigravity::open_html`] with a file, such as a capture of the real panel.
    pub fn open_file(&self, host: Host, title: &str, file: impl AsRef<Path>) -> Page {
        let file = file.as_ref();
        let html = fs::read_to_string(file).unwrap_or_else(|e| panic!("{}: {e}", file.display()));
        self.open_html(host, title, &html)
    }

    pub(crate) fn keep(&self, backend: Arc<Backend>) {
        locked(&self.backends).push(backend);
    }

    pub(crate) fn open(&self, host: Host, routes: impl FnOnce(u16) -> Router) -> Page {
        let site = Arc::new(Site::serve(routes));
        locked(&self.sites).push(site.clone());
        Page::open(self.chromium.clone(), site, host)
    }
}

impl Drop for Antigravity {
    fn drop(&mut self) {
        self.relay.refuse_connections();
        self.relay.drop_connections();
        self.chromium.end();
        for backend in locked(&self.backends).iter() {
            backend.shut_down();
        }
    }
}
