//! An attachment to one window's panel.

use std::sync::Arc;

use perigee_base::{Code, Problem, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::cdp::{CdpConnection, lost};
use super::script::{Script, SelectorOverrides};
use super::snapshot::PanelSnapshot;
use super::structure::{self, Outline};
use super::window::{Host, Window};

/// Something to do in the panel. It is done only if the panel still shows what was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// `project` is the folder's name, for an app that lists projects.
    NewConversation {
        project: String,
    },
    Paste(String),
    /// Empties the editor, if its draft starts with this text.
    Discard(String),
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
    link: CdpConnection,
    session: String,
    host: Host,
    overrides: SelectorOverrides,
    script: Arc<Script>,
    /// Identifies the load of the page that was first read.
    page_load: Option<String>,
}

impl Panel {
    pub async fn attach(window: &Window) -> Result<Self> {
        let mut link = CdpConnection::connect(&window.endpoint).await?;
        let session = link.attach(&window.target).await?;
        let overrides = SelectorOverrides::none(&window.selectors);
        let script = overrides.script();
        Ok(Self { link, session, host: window.host, script, overrides, page_load: None })
    }

    /// Fails once the page has loaded anew, because it may then have another folder open.
    pub async fn read(&mut self) -> Result<PanelSnapshot> {
        #[derive(Deserialize)]
        struct Answer {
            page_load: String,
            reading: Option<PanelSnapshot>,
        }
        self.follow_overrides().await?;
        let answer: Answer = self.perform(json!({ "action": "read" })).await?;
        if *self.page_load.get_or_insert_with(|| answer.page_load.clone()) != answer.page_load {
            return Err(lost("the window has reloaded"));
        }
        Ok(answer.reading.map(|reading| reading.hosted_by(self.host)).unwrap_or_default())
    }

    /// The panel's elements, or the window's if no panel is recognised, as indented lines.
    /// Nothing that a person, the model or a command wrote is in it.
    pub async fn structure(&mut self) -> Result<String> {
        // With a file that cannot be used, the built-in selectors still say something.
        self.follow_overrides().await.ok();
        let outline: Outline = self.perform(json!({ "action": "outline" })).await?;
        Ok(structure::describe(&outline))
    }

    /// Takes up the user's selectors if they have changed. Only a browser can say that they parse.
    async fn follow_overrides(&mut self) -> Result<()> {
        let now = SelectorOverrides::read(&self.overrides.file)?;
        if now != self.overrides {
            let order = json!({ "action": "vet", "entries": now.entries });
            if let Some(cause) = self.perform::<Option<String>>(order).await? {
                return Err(now.unusable(&cause));
            }
            (self.script, self.overrides) = (now.script(), now);
        }
        Ok(())
    }

    /// Returns whether it was done. After an error, that is unknown.
    pub async fn act(&mut self, seen: &PanelSnapshot, action: &Action) -> Result<bool> {
        let mut order = match action {
            Action::NewConversation { project } => {
                json!({ "action": "new_conversation", "text": project })
            }
            Action::Discard(start) => json!({ "action": "discard", "text": start }),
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
        let mut result = self.evaluate(format!("{}?.{arguments}", self.script.slot)).await?;
        if result["type"] == "undefined" {
            result = self.evaluate(format!("{}{arguments}", self.script.install)).await?;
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
