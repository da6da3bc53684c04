//! A session's model and mode, which agents offer as config options, in older forms, or in both.

use agent_client_protocol::v1::schema::{
    SessionConfigValueId, SetSessionConfigOptionRequest, SetSessionModeRequest,
};
use perigee_antigravity::agy::{Model, native, unknown_model};
use serde_json::{Value, json};

use crate::process::Process;
use crate::rpc::{Answer, fault};
use crate::{items, text};

/// What an agent answered to `session/new`, `load` or `resume`, kept up to date.
#[derive(Clone, Debug, Default)]
pub struct Choices(pub Value);

impl Choices {
    /// Offers a plain list of models, in both forms.
    pub fn of(models: &[Model], current: &str) -> Self {
        if models.is_empty() {
            return Self(json!({}));
        }
        let list = |key: &str| -> Value {
            models.iter().map(|model| json!({key: model.id, "name": model.label})).collect()
        };
        Self(json!({
            "models": {"currentModelId": current, "availableModels": list("modelId")},
            "configOptions": [{
                "id": "model", "name": "Model", "category": "model", "type": "select",
                "currentValue": current, "options": list("value"),
            }],
        }))
    }

    /// The current model with its thought level, as `agy models` has it.
    pub fn model(&self) -> Option<String> {
        let Some(model) = self.current("model") else {
            return self.0["models"]["currentModelId"].as_str().map(str::to_owned);
        };
        let whole = self.current("thought_level").map(|level| native::model_id(model, level));
        let is_listed = |id: &String| self.models().iter().any(|model| model.id == *id);
        Some(whole.filter(is_listed).unwrap_or(model.into()))
    }

    pub fn mode(&self) -> Option<&str> {
        self.current("mode").or(self.0["modes"]["currentModeId"].as_str())
    }

    pub fn modes(&self) -> Vec<String> {
        let older =
            items(&self.0["modes"]["availableModes"]).iter().map(|it| text(&it["id"]).into());
        self.values("mode").into_iter().map(|it| it.id).chain(older).collect()
    }

    /// Whether `value` is one of those of the option with this id.
    pub fn offers(&self, id: &str, value: &str) -> bool {
        self.values(id).iter().any(|it| it.id == value)
    }

    /// Takes in an answer or an update that may have `configOptions` or `currentModeId`.
    pub fn note(&mut self, news: &Value) {
        let Some(all) = self.0.as_object_mut() else { return };
        all.extend(news.get("configOptions").map(|it| ("configOptions".into(), it.clone())));
        let mode = news["currentModeId"].as_str().or(self.mode()).map(Value::from);
        let model = self.model().map(Value::from);
        let place = items(&self.0["configOptions"]).iter().position(|it| is_for(it, "mode"));
        let option = format!("/configOptions/{}/currentValue", place.unwrap_or(usize::MAX));
        for (pointer, value) in [
            (option.as_str(), &mode),
            ("/modes/currentModeId", &mode),
            ("/models/currentModelId", &model),
        ] {
            if let Some((old, new)) = self.0.pointer_mut(pointer).zip(value.clone()) {
                *old = new;
            }
        }
    }

    /// Has the agent change to the model of this id or label.
    pub async fn set_model(&mut self, agent: &Process, session: &str, name: &str) -> Answer<()> {
        let (listed, options) = (self.models(), self.values("model"));
        let Some(Model { id, .. }) = Model::find(&listed, name).or(Model::find(&options, name))
        else {
            let all = if listed.is_empty() { &options } else { &listed };
            return Err(fault(&unknown_model(name, all)));
        };
        match native::model_and_level(id) {
            _ if self.model().as_ref() == Some(id) => {}
            _ if self.offers("model", id) => self.set(agent, session, "model", id).await?,
            Some((model, level)) if self.offers("model", model) => {
                self.set(agent, session, "model", model).await?;
                self.set(agent, session, "thought_level", level).await?;
            }
            _ => {
                // The protocol has dropped this method, so the crate has no type for it.
                agent
                    .call("session/set_model", json!({"sessionId": session, "modelId": id}))
                    .await?;
                if let Some(current) = self.0.pointer_mut("/models/currentModelId") {
                    *current = id.as_str().into();
                }
            }
        }
        Ok(())
    }

    pub async fn set_mode(&mut self, agent: &Process, session: &str, mode: &str) -> Answer<()> {
        if self.mode() == Some(mode) {
            return Ok(());
        } else if self.offers("mode", mode) {
            return self.set(agent, session, "mode", mode).await;
        }
        agent.request(&SetSessionModeRequest::new(session.to_owned(), mode.to_owned())).await?;
        self.note(&json!({ "currentModeId": mode }));
        Ok(())
    }

    async fn set(&mut self, agent: &Process, session: &str, kind: &str, value: &str) -> Answer<()> {
        let id = self.option(kind).map_or(kind, |option| text(&option["id"]));
        let value = SessionConfigValueId::new(value);
        let request = SetSessionConfigOptionRequest::new(session.to_owned(), id.to_owned(), value);
        self.note(&agent.request(&request).await?);
        Ok(())
    }

    pub fn models(&self) -> Vec<Model> {
        items(&self.0["models"]["availableModels"]).iter().map(|it| named(it, "modelId")).collect()
    }

    fn option(&self, kind: &str) -> Option<&Value> {
        items(&self.0["configOptions"]).iter().find(|option| is_for(option, kind))
    }

    fn current(&self, kind: &str) -> Option<&str> {
        self.option(kind)?["currentValue"].as_str()
    }

    /// The values that an option offers. They may come in groups.
    fn values(&self, kind: &str) -> Vec<Model> {
        let top = self.option(kind).map_or(&[][..], |option| items(&option["options"]));
        let all = top.iter().flat_map(|it| items(&it["options"]).iter().chain([it]));
        all.filter(|it| it["value"].is_string()).map(|it| named(it, "value")).collect()
    }
}

fn is_for(option: &Value, kind: &str) -> bool {
    option["category"] == kind || option["id"] == kind
}

fn named(choice: &Value, key: &str) -> Model {
    Model { id: text(&choice[key]).into(), label: text(&choice["name"]).into() }
}
