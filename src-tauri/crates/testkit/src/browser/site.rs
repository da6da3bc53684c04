//! The loopback server behind one window, and the record of what was done to its pages.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};

use axum::response::Html;
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use serde::Deserialize;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::{locked, runtime};

/// The control that was clicked: the event's target, or the button or link around it.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
pub struct Click {
    pub tag: String,
    /// Its text, with white space collapsed.
    pub text: String,
    pub attributes: BTreeMap<String, String>,
}

impl Click {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.get(name).map(String::as_str)
    }
}

#[derive(Deserialize)]
struct Key {
    key: String,
}

pub(super) struct Site {
    pub port: u16,
    pub clicks: Arc<Mutex<Vec<Click>>>,
    pub keys: Arc<Mutex<Vec<String>>>,
    task: JoinHandle<()>,
}

impl Site {
    /// `routes` is given the port, which a page needs to embed another origin.
    pub fn serve(routes: impl FnOnce(u16) -> Router) -> Self {
        let listener = runtime().block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
        let listener = listener.expect("a loopback port");
        let port = listener.local_addr().expect("the site's address").port();
        let (clicks, keys) = (Arc::<Mutex<Vec<_>>>::default(), Arc::<Mutex<Vec<_>>>::default());
        let (click_log, key_log) = (clicks.clone(), keys.clone());
        let click = move |Json(click)| async move { locked(&click_log).push(click) };
        let key = move |Json(Key { key })| async move { locked(&key_log).push(key) };
        let routes =
            routes(port).route("/testkit/click", post(click)).route("/testkit/keydown", post(key));
        let task = runtime().spawn(async {
            axum::serve(listener, routes).await.expect("the site to be served");
        });
        Self { port, clicks, keys, task }
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Serves `html` with the recorder. It goes last, where the parser takes it into the body
/// whether `html` is a document or a fragment, and then removes itself.
pub(super) fn document(html: &str, title: Option<&str>) -> MethodRouter {
    let recorder = include_str!(concat!(env!("OUT_DIR"), "/recorder.js"));
    let title = title.map_or_else(String::new, |title| {
        format!("document.title = {};", serde_json::json!(title)).replace('<', "\\u003c")
    });
    let html = format!("{html}<script>{recorder}{title}document.currentScript.remove()</script>");
    get(move || async move { Html(html) })
}
