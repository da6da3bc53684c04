//! A file open in Chromium, used with a real pointer and keyboard.

use std::cell::Cell;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use url::Url;

use super::chromium::Chromium;
use crate::wait::PATIENCE;
use crate::wait_for;

/// It has a Chromium of its own, which ends when it is dropped.
pub struct Tab {
    chromium: Chromium,
    target: String,
    visits: Cell<u32>,
}

impl Tab {
    pub fn blank() -> Self {
        let chromium = Chromium::start(false);
        let window = json!({"url": "about:blank", "newWindow": true, "width": 1200, "height": 900});
        let created = chromium.call("Target.createTarget", window).expect("a new window");
        let target = created["targetId"].as_str().expect("the window's id").to_owned();
        Self { chromium, target, visits: Cell::new(0) }
    }

    /// Returns once the file has loaded. Its uncaught errors are from then on in `window.errors`.
    pub fn open(&self, file: &Path) {
        // The query tells this visit from an earlier one to the same file.
        let query = self.visits.replace(self.visits.get() + 1).to_string();
        let mut url = Url::from_file_path(file).expect("an absolute path");
        url.set_query(Some(&query));
        self.call("Page.navigate", json!({ "url": url.as_str() }));
        self.wait_until_loaded(&format!("location.search === '?{query}'"));
    }

    /// Reloads the file, and returns as [`Tab::open`] does.
    pub fn reload(&self) {
        self.eval("window.isStale = true");
        self.call("Page.reload", json!({}));
        self.wait_until_loaded("!window.isStale");
    }

    fn wait_until_loaded(&self, is_new_page: &str) {
        let loaded = format!(
            "{is_new_page} && new Promise(loaded => {{
                window.errors = [];
                addEventListener('error', event => errors.push(event.message));
                addEventListener('unhandledrejection', event => errors.push(`${{event.reason}}`));
                addEventListener('load', () => loaded(true));
                if (document.readyState === 'complete') loaded(true);
            }})"
        );
        wait_for("the file to load", || self.try_eval(&loaded).ok().filter(|it| it == true));
    }

    /// Leaves the page that is open, and does not wait for the new one to load.
    pub fn visit(&self, url: &str) {
        self.call("Page.navigate", json!({ "url": url }));
    }

    /// Runs JavaScript, awaits the result and returns it as JSON.
    #[track_caller]
    pub fn eval(&self, script: &str) -> Value {
        self.try_eval(script).expect("the script to run")
    }

    /// The text of each match as a person reads it, with single spaces for all white space.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let script =
            format!("{}.map(it => it.innerText.replace(/\\s+/g, ' ').trim())", all(selector));
        serde_json::from_value(self.eval(&script)).expect("texts")
    }

    /// Waits until the matches, taken together, have these texts in this order.
    #[track_caller]
    pub fn shows(&self, selector: &str, texts: &[&str]) {
        self.settles(selector, texts, |found| {
            let whole = found.join(" ");
            let after = |rest: &str, text| Some(rest.split_once(text)?.1.to_owned());
            texts.iter().try_fold(whole, |rest, text| after(&rest, *text)).is_some()
        });
    }

    /// Waits until the matches are exactly these.
    #[track_caller]
    pub fn lists(&self, selector: &str, texts: &[&str]) {
        self.settles(selector, texts, |found| found == texts);
    }

    /// Clicks the middle of the first match that has the text.
    #[track_caller]
    pub fn click(&self, selector: &str, text: &str) {
        self.click_along(selector, text, 0.5);
    }

    /// [`Tab::click`] at a fraction of the width.
    #[track_caller]
    pub fn click_along(&self, selector: &str, text: &str, fraction: f64) {
        let script = format!(
            "{}.filter(it => it.innerText.includes({})).slice(0, 1).map(it => {{
                it.scrollIntoView({{ block: 'nearest' }});
                const box = it.getBoundingClientRect();
                return [box.x + box.width * {fraction}, box.y + box.height / 2];
            }})",
            all(selector),
            json!(text)
        );
        let point =
            wait_for(&format!("{selector} with {text:?}"), || self.eval(&script).get(0).cloned());
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// A key by its `KeyboardEvent.key`.
    pub fn press(&self, key: &str) {
        for kind in ["keyDown", "keyUp"] {
            self.call("Input.dispatchKeyEvent", json!({ "type": kind, "key": key }));
        }
    }

    /// Into the field that has the focus.
    pub fn type_text(&self, text: &str) {
        self.call("Input.insertText", json!({ "text": text }));
    }

    /// Into the field that has the focus.
    pub fn paste(&self) {
        self.call("Input.dispatchKeyEvent", json!({ "type": "keyDown", "commands": ["paste"] }));
    }

    #[track_caller]
    fn settles(&self, selector: &str, wanted: &[&str], holds: impl Fn(&[String]) -> bool) {
        let started = Instant::now();
        loop {
            let found = self.texts(selector);
            if holds(&found) {
                return;
            }
            assert!(started.elapsed() < PATIENCE, "{selector} has {found:?}, not {wanted:?}");
            sleep(Duration::from_millis(25));
        }
    }

    fn call(&self, method: &'static str, parameters: Value) {
        self.chromium.call_target(&self.target, method, parameters).expect("Chromium to comply");
    }

    fn try_eval(&self, script: &str) -> Result<Value, String> {
        self.chromium.evaluate(&self.target, script)
    }
}

fn all(selector: &str) -> String {
    format!("[...document.querySelectorAll({})]", json!(selector))
}
