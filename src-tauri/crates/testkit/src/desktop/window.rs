//! The app's main window, driven through WebKit's WebDriver.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};

use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use serde_json::{Value, json};

use super::process::Process;
use crate::wait::PATIENCE;
use crate::{runtime, wait_for, wait_until};

/// WebDriver clicks where an element was, and a live page may have moved it since. This swallows
/// a click that misses, and notes one that lands. It also scrolls to the element, which WebDriver
/// does not do for one that a footer hides.
const AIM: &str = "(xpath) => {
    const find = () =>
        document.evaluate(xpath, document, null, XPathResult.FIRST_ORDERED_NODE_TYPE).singleNodeValue;
    find()?.scrollIntoView({ block: 'nearest' });
    window.clickLanded = false;
    removeEventListener('click', window.checkAim, true);
    window.checkAim = (click) => {
        window.clickLanded = find()?.contains(click.target) ?? false;
        if (window.clickLanded) return;
        click.preventDefault();
        click.stopPropagation();
    };
    addEventListener('click', window.checkAim, { capture: true, once: true });
}";

/// Dropping it ends the app.
pub struct Window {
    session: String,
    /// The app is its child, in its process group.
    driver: Process,
}

impl Window {
    pub(super) fn open(mut driver: Command, app: &Path, arguments: &[&str]) -> Self {
        let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|port| port.local_addr());
        let address = free.expect("a free port");
        driver.arg(format!("--port={}", address.port())).env("TAURI_WEBVIEW_AUTOMATION", "true");
        let driver = Process::start(driver.stdout(Stdio::null()));
        wait_until("WebDriver", || TcpStream::connect(address).is_ok());

        let options = json!({ "webkitgtk:browserOptions": { "binary": app, "args": arguments } });
        let sessions = format!("http://{address}/session");
        let created = post(&sessions, json!({ "capabilities": { "alwaysMatch": options } }));
        let id = created.expect("the app under WebDriver")["sessionId"].take();
        Self { session: format!("{sessions}/{}", id.as_str().expect("a session")), driver }
    }

    /// Opens the wizard, fills it in, and waits until it has found the check and the window.
    pub fn fill_wizard(&self, project: &Path, task: &str) {
        if self.eval("!document.getElementById('task')") == true {
            self.click_at("//nav[@aria-label='Views']/button[starts-with(@aria-label, 'Runs')]");
            self.click("New loop");
        }
        self.fill("project", &project.to_string_lossy());
        self.fill("task", task);
        wait_until("a detected command", || !self.value("check").is_empty());
        wait_until("its window", || self.eval("!document.querySelector('[aria-busy]')") == true);
    }

    /// Clicks through the wizard with its defaults, and returns once the Runs view shows the run.
    pub fn start_loop(&self, project: &Path, task: &str) {
        self.fill_wizard(project, task);
        self.click("Start");
        self.wait_for_text("Copy prompt");
    }

    /// Clicks the button or label that has this text or accessible name, once it is enabled.
    #[track_caller]
    pub fn click(&self, name: &str) {
        self.click_within("", name);
    }

    /// The same, below the elements that an XPath such as `//dialog` selects.
    #[track_caller]
    pub fn click_within(&self, parent: &str, name: &str) {
        // A title may end with the button's shortcut.
        let named = format!(
            r#"normalize-space()="{name}" or @aria-label="{name}" or @title="{name}"
               or starts-with(@title, "{name} (")"#
        );
        self.click_at(&format!(
            "{parent}//*[self::button or self::label][{named}][not(@disabled)]"
        ));
    }

    #[track_caller]
    pub fn click_at(&self, xpath: &str) {
        wait_until(&format!("a click on {xpath}"), || {
            self.eval(&format!("({AIM})({})", json!(xpath)));
            // A click that closes the window leaves nothing to ask.
            self.on_element(xpath, "click", json!({})).is_some()
                && self.try_eval("window.clickLanded") != Ok(json!(false))
        });
    }

    /// Picks the option of a `<select>` that starts with `label`. The driver cannot reach into
    /// the list that the system draws.
    #[track_caller]
    pub fn choose(&self, select: &str, label: &str) {
        let script = format!(
            "(list => {{
                const option = [...(list?.options ?? [])].find(it => it.text.startsWith({label:?}));
                if (!option) return false;
                option.selected = true;
                return list.dispatchEvent(new Event('change', {{ bubbles: true }}));
            }})(document.querySelector({select:?}))"
        );
        wait_until(&format!("{label} in {select}"), || self.eval(&script) == json!(true));
    }

    /// Drags the mouse through the middle of an element, between these shares of its width.
    #[track_caller]
    pub fn drag_across(&self, selector: &str, from: f64, to: f64) {
        let place =
            format!("document.querySelector('{selector}')?.getBoundingClientRect().toJSON()");
        let place = wait_for(selector, || {
            Some(self.eval(&place)).filter(|place| place["width"].as_f64() > Some(100.0))
        });
        let [x, y, width, height] =
            ["x", "y", "width", "height"].map(|side| place[side].as_f64().expect("a length"));
        let go = |share: f64| {
            let (x, y) = ((x + width * share) as i64, (y + height / 2.0) as i64);
            json!({ "type": "pointerMove", "x": x, "y": y })
        };
        let button = |way| json!({ "type": way, "button": 0 });
        let actions =
            [go(from), button("pointerDown"), go(from.midpoint(to)), go(to), button("pointerUp")];
        let mouse = json!({ "type": "pointer", "id": "mouse", "actions": actions });
        post(&format!("{}/actions", self.session), json!({ "actions": [mouse] })).expect("a drag");
    }

    /// Replaces the text of the field with this id, by typing.
    #[track_caller]
    pub fn fill(&self, id: &str, text: &str) {
        let field = format!("//*[@id='{id}']");
        wait_until(&format!("the field {id} to take {text:?}"), || {
            self.on_element(&field, "clear", json!({}));
            // WebKit's driver types a line feed only as the Enter key.
            self.on_element(&field, "value", json!({ "text": text.replace('\n', "\u{e007}") }));
            self.value(id) == text
        });
    }

    /// The text of the field with this id.
    pub fn value(&self, id: &str) -> String {
        self.string(&format!("document.getElementById('{id}')?.value"))
    }

    /// All the text on show.
    pub fn text(&self) -> String {
        self.string("document.body?.innerText")
    }

    #[track_caller]
    pub fn wait_for_text(&self, text: &str) {
        wait_until(&format!("the window to show {text:?}"), || self.text().contains(text));
    }

    /// The value of a JavaScript expression. A promise is awaited.
    pub fn eval(&self, expression: &str) -> Value {
        self.try_eval(expression).unwrap_or_else(|error| panic!("{expression}: {error}"))
    }

    /// SIGKILL for the app's whole process group.
    pub fn kill_group(mut self) {
        self.driver.kill_group();
    }

    fn string(&self, expression: &str) -> String {
        self.eval(expression).as_str().unwrap_or_default().to_owned()
    }

    fn try_eval(&self, expression: &str) -> Result<Value, String> {
        let script = json!({ "script": format!("return {expression}"), "args": [] });
        post(&format!("{}/execute/sync", self.session), script)
    }

    /// `None` while the element is missing, covered or being replaced.
    fn on_element(&self, xpath: &str, command: &str, body: Value) -> Option<Value> {
        let query = json!({ "using": "xpath", "value": xpath });
        let found = post(&format!("{}/element", self.session), query).ok()?;
        let element = found.as_object()?.values().next()?.as_str()?;
        post(&format!("{}/element/{element}/{command}", self.session), body).ok()
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The window showed: {:?}", self.try_eval("document.body.innerText"));
        }
    }
}

fn post(url: &str, body: Value) -> Result<Value, String> {
    let exchange = async {
        let request = hyper::Request::post(url).body(Full::<Bytes>::from(body.to_string()))?;
        let response = Client::builder(TokioExecutor::new()).build_http().request(request).await?;
        let succeeded = response.status().is_success();
        let bytes = response.into_body().collect().await?.to_bytes();
        let value = serde_json::from_slice::<Value>(&bytes)?["value"].take();
        if succeeded { Ok(value) } else { Err(value.to_string().into()) }
    };
    let answer: Result<Value, Box<dyn std::error::Error>> =
        runtime().block_on(async { tokio::time::timeout(PATIENCE, exchange).await? });
    answer.map_err(|error| error.to_string())
}
