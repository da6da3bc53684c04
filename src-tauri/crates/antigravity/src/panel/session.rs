//! An attachment to one window's panel.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use perigee_base::{Code, Problem, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::cdp::Link;
use super::reading::Reading;
use super::window::{Host, Window};

const SELECTORS: &str = include_str!("page/selectors.toml");
const SOURCES: [&str; 5] = [
    include_str!("page/dom.js"),
    include_str!("page/view.js"),
    include_str!("page/offers.js"),
    include_str!("page/read.js"),
    include_str!("page/act.js"),
];

/// The script is sent once per page load, and kept there under a name that tells its versions apart.
struct Script {
    slot: String,
    install: String,
}

static SCRIPT: LazyLock<Script> = LazyLock::new(|| {
    let selectors: Value = toml_edit::de::from_str(SELECTORS).expect("selectors.toml is valid");
    let body = format!("((selectors) => {{ {}\nreturn perform; }})({selectors})", SOURCES.concat());
    let mut hasher = DefaultHasher::new();
    body.hash(&mut hasher);
    let slot = format!("window[Symbol.for('perigee.{:x}')]", hasher.finish());
    Script { install: format!("({slot} = {body})"), slot }
});

/// Something to do in the panel. It is done only if the panel still shows what was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// `project` is the folder's name, for an app that lists projects.
    NewConversation {
        project: String,
    },
    Paste(String),
    /// Clicks Send, if the editor reads back as this text.
    Send(String),
    Stop,
    /// Clicks the control of the offer with this key that allows, or the one that refuses.
    Answer {
        key: String,
        allow: bool,
    },
}

pub struct Panel {
    link: Link,
    session: String,
    host: Host,
}

impl Panel {
    pub async fn attach(window: &Window) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Attached {
            session_id: String,
        }
        let mut link = Link::connect(&window.endpoint).await?;
        let target = json!({ "targetId": window.target, "flatten": true });
        let attached: Attached = link.call(None, "Target.attachToTarget", target).await?;
        Ok(Self { link, session: attached.session_id, host: window.host })
    }

    pub async fn read(&mut self) -> Result<Reading> {
        let reading: Option<Reading> = self.perform(json!({ "action": "read" })).await?;
        Ok(reading.map(|reading| reading.hosted_by(self.host)).unwrap_or_default())
    }

    /// Returns whether it was done. After an error, that is unknown.
    pub async fn act(&mut self, seen: &Reading, action: &Action) -> Result<bool> {
        let mut order = match action {
            Action::NewConversation { project } => {
                json!({ "action": "new_conversation", "text": project })
            }
            Action::Paste(text) => json!({ "action": "paste", "text": text }),
            Action::Send(text) => json!({ "action": "send", "text": text }),
            Action::Stop => json!({ "action": "stop" }),
            Action::Answer { key, allow } => {
                json!({ "action": "answer", "key": key, "allow": allow })
            }
        };
        order["place"] = seen.place_key.as_str().into();
        self.perform(order).await
    }

    async fn perform<T: DeserializeOwned>(&mut self, order: Value) -> Result<T> {
        let arguments = format!("({}, {order})", self.host != Host::Workbench);
        let mut result = self.evaluate(format!("{}?.{arguments}", SCRIPT.slot)).await?;
        if result["type"] == "undefined" {
            result = self.evaluate(format!("{}{arguments}", SCRIPT.install)).await?;
        }
        serde_json::from_value(result["value"].take()).map_err(failed)
    }

    async fn evaluate(&mut self, expression: String) -> Result<Value> {
        let params =
            json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut answer: Value =
            self.link.call(Some(&self.session), "Runtime.evaluate", params).await?;
        if answer.get("exceptionDetails").is_some() {
            let description = answer["result"]["description"].as_str().unwrap_or("an exception");
            return Err(failed(description.lines().next().unwrap_or_default()));
        }
        Ok(answer["result"].take())
    }
}

fn failed(cause: impl std::fmt::Display) -> Problem {
    Problem::new(
        Code::UnknownPanel,
        format!("The agent panel could not be read: {cause}."),
        "Antigravity may have changed it. Update Perigee, or report this with Antigravity's version.",
    )
}
